"""The settings of every workspace, as one value.

Their fields are the keys of the scene file. A later version may add fields with defaults, but must
migrate any that it renames.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from kpm_engine.datasets.benchmarks import BENCHMARKS
from kpm_engine.datasets.bundled import BUNDLED
from kpm_engine.datasets.data_file import DataFile
from kpm_engine.datasets.generators import GENERATORS
from kpm_engine.datasets.painted import Painted
from kpm_engine.datasets.sources import Benchmark, Bundled, Generated, Source
from kpm_engine.runtime.messages import require_one_of
from kpm_engine.theory.populations import LAWS
from kpm_engine.theory.settings import REPEATS_AT_A_TIME, SpectrumSettings
from kpm_engine.workspaces.any_curve import CurveSettings
from kpm_engine.workspaces.explore.panels import STUDIES
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.labs.settings import LabSettings
from kpm_engine.workspaces.panels import PANELS_BY_WORKSPACE

Workspace = Literal["explore", "spectrum", "curve", "labs"]
_BUILT_IN = {Generated: list(GENERATORS), Benchmark: list(BENCHMARKS), Bundled: list(BUNDLED)}


class Scene(Struct, frozen=True, kw_only=True):
    workspace: Workspace = "explore"
    explore: Settings = Settings()
    shelved: Painted | None = None  # the last painting, while other data are on show
    spectrum: SpectrumSettings = SpectrumSettings(repeats=REPEATS_AT_A_TIME)
    curve: CurveSettings = CurveSettings()
    labs: LabSettings = LabSettings()

    def check(self) -> None:
        """Refuse values that the controls could not show. Others are checked when they are used."""
        law = self.spectrum.law
        if isinstance(law, str):
            require_one_of("law", law, list(LAWS))
        for source in (self.explore.source, law):
            if not isinstance(source, str) and type(source) in _BUILT_IN:
                require_one_of("The data's name", source.name, _BUILT_IN[type(source)])
        self.explore.model.check()
        require_one_of("study", self.explore.view.study, list(STUDIES))
        self.explore.view.check()
        self.spectrum.check()
        self.labs.check()

    def portable(self) -> "Scene":
        """Return a copy to share with others: without folder names, or the bounds from a drag."""
        view = replace(self.explore.view, bounds=None)
        law = self.spectrum.law
        return replace(
            self,
            explore=replace(self.explore, source=_portable(self.explore.source), view=view),
            spectrum=replace(self.spectrum, law=law if isinstance(law, str) else _portable(law)),
            curve=replace(self.curve, name=Path(self.curve.name).name),
        )


def _portable(source: Source) -> Source:
    if not isinstance(source, DataFile):
        return source
    return replace(source, name=source.title, test_name=source.test_title)


def with_tab_for(scene: Scene, panels: Sequence[str]) -> Scene:
    """Return the scene with the tab open that holds those panels."""
    page = next(
        filter(None, (PANELS_BY_WORKSPACE[scene.workspace][name].page for name in panels)), None
    )
    settings = getattr(scene, scene.workspace)
    if isinstance(settings, Settings):
        view, page = settings.view, page or settings.view.study
        settings = replace(settings, view=replace(view, study=page, svm=view.svm or page == "svm"))
    elif page is not None:
        settings = replace(settings, page=page)
    return replace(scene, **{scene.workspace: settings})
