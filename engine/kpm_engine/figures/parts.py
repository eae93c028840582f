"""The panels of a figure, computed from a scene with no window."""

from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from kpm_engine.core.messages import InputError, require_one_of
from kpm_engine.data.painted import Painted
from kpm_engine.pipeline.any_curve import CurveExplorer
from kpm_engine.pipeline.explorer import Explorer
from kpm_engine.pipeline.labs.explorer import LabExplorer
from kpm_engine.pipeline.settings import Settings
from kpm_engine.pipeline.spectral.explorer import SpectrumExplorer
from kpm_engine.plots import panels
from kpm_engine.plots.boundary import canvas_plot
from kpm_engine.plots.marks import Gallery, Plot
from kpm_engine.plots.panels import PanelKind
from kpm_engine.scenes.scene import Scene

KINDS = {
    "explore": panels.EXPLORE,
    "spectrum": panels.SPECTRUM,
    "curve": panels.CURVE,
    "labs": panels.LABS,
}


@dataclass(frozen=True, eq=False)
class Part:
    name: str
    title: str
    content: Plot | Gallery
    aspect: float | None = None  # of the frame, where distances must keep their proportions


def parts_of(scene: Scene, panel: str | None = None) -> list[Part]:
    """Those that the scene has on show, or the one named, whichever tab it is under."""
    kinds = KINDS[scene.workspace]
    if panel is not None:
        require_one_of("--panel", panel, list(kinds))
    page = None if panel is None else kinds[panel].page
    settings = getattr(scene, scene.workspace)
    subject: tuple[Any, ...]
    if isinstance(settings, Settings):
        if isinstance(source := settings.source, Painted) and source.lack:
            return [_canvas(source, settings.view.aspect, panel)]
        view, page = settings.view, page or settings.view.study
        view = replace(view, study=page, svm=view.svm or page == "svm")
        subject = (Explorer().compute(replace(settings, view=view)), settings.show)
    elif scene.workspace == "curve":
        subject = (CurveExplorer().compute(settings),)
    else:
        page = page or settings.page
        explorer = LabExplorer() if scene.workspace == "labs" else SpectrumExplorer()
        subject = (explorer.compute(replace(settings, page=page)),)

    def is_wanted(kind: PanelKind) -> bool:
        if panel is not None:
            return kind.name == panel
        return kind.page in (None, page) and kind.is_shown(*subject)

    aspects = {"boundary": scene.explore.view.aspect}
    return [
        Part(kind.name, kind.title, kind.describe(*subject), aspects.get(kind.name))
        for kind in filter(is_wanted, kinds.values())
    ]


def _canvas(painting: Painted, aspect: float, panel: str | None) -> Part:
    if panel not in (None, "boundary"):
        raise InputError("The scene's painting has too few points or classes for that panel.")
    return Part("boundary", "Points", canvas_plot(painting, aspect), aspect)
