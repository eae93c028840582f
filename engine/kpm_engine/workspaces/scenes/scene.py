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
from kpm_engine.runtime.messages import require_one_of
from kpm_engine.theory.populations import LAWS
from kpm_engine.theory.settings import REPEATS_AT_A_TIME, SpectrumSettings
from kpm_engine.workspaces.any_curve import CurveSettings
from kpm_engine.workspaces.explore.panels import STUDIES
from kpm_engine.workspaces.explore.settings import ErrorPanel, LowerPanel, Settings
from kpm_engine.workspaces.labs.settings import MORE_PLOTS, LabSettings
from kpm_engine.workspaces.panels import PANELS_BY_WORKSPACE
from kpm_engine.workspaces.scenes.worksheet import Worksheet

Workspace = Literal["explore", "spectrum", "curve", "labs"]
_BUILT_IN = {
    Generated: [*GENERATORS, *FUNCTIONS],
    Benchmark: list(BENCHMARKS),
    Bundled: list(BUNDLED),
}


class Scene(Struct, frozen=True, kw_only=True):
    workspace: Workspace = "explore"
    explore: Settings = Settings()
    shelved: Painted | None = None  # the last painting, while other data are on show
    spectrum: SpectrumSettings = SpectrumSettings(repeats=REPEATS_AT_A_TIME)
    curve: CurveSettings = CurveSettings()
    labs: LabSettings = LabSettings()
    worksheet: "Worksheet[Scene]" = Worksheet()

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
        require_one_of("study", self.explore.view.study, list(STUDIES))
        self.explore.view.check()
        self.explore.check_thresholds()
        self.spectrum.check()
        self.labs.check()
        self.worksheet.check()
        for scene in self.worksheet.scenes():
            scene.check()

    def view_alone(self) -> "Scene":
        """Return the settings without the answers to lessons, and without a stored model."""
        return replace(self, explore=self.explore.with_stored(None), worksheet=Worksheet())

    def workspace_alone(self) -> "Scene":
        """Return the settings of the workspace on show, with the defaults for all else."""
        own = {self.workspace: getattr(self.view_alone(), self.workspace)}
        return Scene(workspace=self.workspace, **own)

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


def with_tab_for(scene: Scene, panels: Sequence[str]) -> Scene:
    """Return the scene with the tab open that holds those panels."""
    page = next(
        filter(None, (PANELS_BY_WORKSPACE[scene.workspace][name].page for name in panels)), None
    )
    settings = getattr(scene, scene.workspace)
    if isinstance(settings, Settings):
        view, page = settings.view, page or settings.view.study
        shown = {"study": page, "svm": view.svm or page == "svm"}
        for field, names in (("lower_panel", LowerPanel), ("error_panel", ErrorPanel)):
            if named := [name for name in panels if name in get_args(names)]:
                shown[field] = named[0]
        settings = replace(settings, view=replace(view, **shown))
    elif page is not None:
        settings = replace(settings, page=page)
        if isinstance(settings, LabSettings) and set(panels) & set(MORE_PLOTS):
            settings = settings.with_noise(more_plots=True)
    return replace(scene, **{scene.workspace: settings})
