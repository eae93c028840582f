"""The settings of every workspace, as one value.

Their fields are the keys of the scene file. A later version may add fields with defaults, but must
migrate any that it renames.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, get_args

from msgspec import Struct
from msgspec.structs import replace

from kpm_engine.data.sources.benchmarks import BENCHMARKS
from kpm_engine.data.sources.bundled import BUNDLED
from kpm_engine.data.sources.data_file import DataFile
from kpm_engine.data.sources.functions import FUNCTIONS
from kpm_engine.data.sources.generators import GENERATORS
from kpm_engine.data.sources.painted import Painted
from kpm_engine.data.sources.sources import Benchmark, Bundled, Generated, Source
from kpm_engine.plotting.zoom import Zoom
from kpm_engine.runtime.messages import require_one_of
from kpm_engine.theory.populations import LAWS
from kpm_engine.theory.settings import REPEATS_AT_A_TIME, SpectrumSettings
from kpm_engine.workspaces.any_curve import CurveSettings
from kpm_engine.workspaces.explore.lower import large_function
from kpm_engine.workspaces.explore.panels import STUDIES, open_panels
from kpm_engine.workspaces.explore.settings import ErrorPanel, Settings
from kpm_engine.workspaces.explore.tabs import baseline
from kpm_engine.workspaces.labs.settings import MORE_PLOTS, LabSettings
from kpm_engine.workspaces.panels import PANELS_BY_WORKSPACE
from kpm_engine.workspaces.scenes.worksheet import Worksheet

Workspace = Literal["explore", "spectrum", "curve", "labs"]
_BUILT_IN = {
    Generated: [*GENERATORS, *FUNCTIONS],
    Benchmark: list(BENCHMARKS),
    Bundled: list(BUNDLED),
}


class PanelZoom(Struct, frozen=True):
    workspace: Workspace
    panel: str
    zoom: Zoom


class Scene(Struct, frozen=True, kw_only=True):
    workspace: Workspace = "explore"
    explore: Settings = Settings()
    shelved: Painted | None = None  # the last painting, while other data are on show
    spectrum: SpectrumSettings = SpectrumSettings(repeats=REPEATS_AT_A_TIME)
    curve: CurveSettings = CurveSettings()
    labs: LabSettings = LabSettings()
    worksheet: "Worksheet[Scene]" = Worksheet()
    zooms: tuple[PanelZoom, ...] = ()

    @property
    def shows_no_label(self) -> bool:
        return self.workspace == "spectrum" and self.spectrum.is_table

    def check(self) -> None:
        """Refuse values that the controls could not show. Others are checked when they are used."""
        law = self.spectrum.law
        if isinstance(law, str):
            require_one_of("law", law, list(LAWS))
        for source in (self.explore.source, law):
            if not isinstance(source, str) and type(source) in _BUILT_IN:
                require_one_of("The data's name", source.name, _BUILT_IN[type(source)])
        self.explore.model.check()
        require_one_of("study", self.explore.view.tab, list(STUDIES))
        for name in self.explore.view.panels:
            require_one_of(
                "A panel", name, [one.name for study in STUDIES.values() for one in study.panels]
            )
        self.explore.view.check()
        self.explore.check_thresholds()
        self.spectrum.check()
        self.labs.check()
        self.worksheet.check()
        for one in self.zooms:
            one.zoom.check()
        for scene in self.worksheet.scenes():
            scene.check()

    def view_alone(self) -> "Scene":
        """Return the settings without the answers to lessons, and without a stored model."""
        return replace(self, explore=self.explore.with_stored(None), worksheet=Worksheet())

    def zoom_of(self, panel: str) -> Zoom | None:
        """Return the zoom of a panel of the workspace on show."""
        return {(one.workspace, one.panel): one.zoom for one in self.zooms}.get(
            (self.workspace, panel)
        )

    def with_zoom(self, panel: str, zoom: Zoom | None) -> "Scene":
        place = (self.workspace, panel)
        others = tuple(one for one in self.zooms if (one.workspace, one.panel) != place)
        scene = replace(self, zooms=(*others, PanelZoom(*place, zoom)) if zoom else others)
        if place == ("explore", "boundary"):  # which is traced again at the new scale
            return replace(scene, explore=scene.explore.changed("view", zoom=zoom))
        return scene

    def without_stale_zooms(self, before: "Scene") -> "Scene":
        """Drop the zooms of every workspace whose data have been replaced."""
        kept = (
            one
            for one in self.zooms
            if getattr(self, one.workspace).subject == getattr(before, one.workspace).subject
        )
        return replace(self, zooms=tuple(kept))

    def workspace_alone(self) -> "Scene":
        """Return the settings of the workspace on show, with the defaults for all else."""
        own = {self.workspace: getattr(self.view_alone(), self.workspace)}
        zooms = tuple(one for one in self.zooms if one.workspace == self.workspace)
        return Scene(workspace=self.workspace, zooms=zooms, **own)

    @property
    def own_data(self) -> list[object]:
        """List the tables and paintings in the settings, as opposed to built-in data."""
        sources = (self.explore.source, self.spectrum.law, self.shelved)
        own = [source for source in sources if isinstance(source, DataFile | Painted)]
        return [*own, *filter(None, (self.curve.table, self.labs.stability.table))]

    @property
    def has_data_beyond_its_lesson(self) -> bool:
        sheet = self.worksheet.open_sheet
        lessons = sheet.step_as_seen(sheet.step or 0).scene.own_data if sheet else []
        return any(data not in lessons for data in self.own_data)

    def portable(self) -> "Scene":
        """Return a copy to share with others: without folder names, or the bounds from a drag."""
        view = replace(self.explore.view, bounds=None)
        law = self.spectrum.law
        return replace(
            self,
            explore=replace(
                self.explore, source=_portable(self.explore.source), view=view, saved=None
            ),
            spectrum=replace(self.spectrum, law=law if isinstance(law, str) else _portable(law)),
            curve=replace(self.curve, name=Path(self.curve.name).name),
            worksheet=self.worksheet.with_scenes(Scene.portable),
        )


def _portable(source: Source) -> Source:
    if not isinstance(source, DataFile):
        return source
    return replace(source, name=source.title, test_name=source.test_title)


def name_the_plane(view: dict[str, Any], is_pinned: bool = False) -> None:
    """Convert, in place, the keys with which format 1 chose a plane.

    A plane that the user chose or drew on stays. One that was only the default gives way to
    today's default.
    """
    if view.pop("components", True) is False:
        view["plane"] = "columns"
    elif view.get("plane") is None:
        is_chosen = is_pinned or view.get("bounds") or list(view.get("axes", [0, 1])) != [0, 1]
        view["plane"] = "linear" if is_chosen else None


def name_the_tab(view: dict[str, Any]) -> None:
    """Convert, in place, the keys with which formats 1 and 2 chose a tab and drew the SVM."""
    if view.get("study") in ("penalty", "firmness", "rules"):
        view["study"] = "trust"
    if view.pop("svm", False) and view.get("study") != "svm":
        study = STUDIES.get(view.get("study", ""))
        view["study"] = study.name if study else "svm"
        view["panels"] = [one.name for one in (*study.panels, *baseline.PANELS)] if study else []


def with_tab_for(scene: Scene, panels: Sequence[str]) -> Scene:
    """Return the scene with those panels open."""
    kinds, settings = PANELS_BY_WORKSPACE[scene.workspace], getattr(scene, scene.workspace)
    under_tabs = tuple(name for name in panels if kinds[name].page)
    page = kinds[under_tabs[0]].page if under_tabs else None
    if isinstance(settings, Settings):
        view = settings.view
        if page is not None:
            # A tab that is open stays so, since it may draw on the main panels.
            kept = [one.name for one in open_panels(view) if view.study and one.page != page]
            view = replace(view.with_tab(page), panels=tuple(dict.fromkeys([*under_tabs, *kept])))
        if named := [name for name in panels if name in get_args(ErrorPanel)]:
            view = replace(view, error_panel=named[0])
        if "resampled" in panels:
            view = replace(view, resampled=True)
        if large := {one.name for one in large_function.PANELS} & set(panels):
            view = replace(view, function=view.function or 1)
        settings = replace(
            settings, view=replace(view, compares=bool(large) if panels else view.compares)
        )
    elif page is not None:
        settings = replace(settings, page=page)
        if isinstance(settings, LabSettings) and set(panels) & set(MORE_PLOTS):
            settings = settings.with_noise(more_plots=True)
    return replace(scene, **{scene.workspace: settings})
