"""Everything that decides what the Explore view shows."""

from typing import Any, Literal, get_args

from msgspec import Struct
from msgspec.structs import replace

from kpm_engine.data.sources.data_file import DataFile
from kpm_engine.data.sources.sources import Benchmark, Generated, Source, find_source
from kpm_engine.data.sources.tabular import Tabular
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.plotting.zoom import Zoom
from kpm_engine.results.stored.model import StoredModel
from kpm_engine.results.thresholds import Thresholds
from kpm_engine.runtime.arrays import Bounds as Bounds
from kpm_engine.runtime.arrays import Numbers
from kpm_engine.runtime.messages import require_number, require_whole

ASPECT_RANGE = (0.2, 5.0)
MAX_THRESHOLD = 1e9
PlaneName = Literal["exact", "columns", "kernel", "metric", "linear"]
# The panels that take turns in one place.
LowerPanel = Literal["rows", "classes", "eigenfunctions"]
ErrorPanel = Literal["roc", "precision-recall", "confusion", "hinge"]


class View(Struct, frozen=True, kw_only=True):
    """What is computed for drawing."""

    plane: PlaneName | None = None  # None: exact with more than two features, else the columns
    axes: tuple[int, int] = (0, 1)
    aspect: float = 1.15  # the boundary plot's width over its height
    bounds: Bounds | None = None  # set to keep the plot still while the data change
    zoom: Zoom | None = None  # the part of a slice that is traced
    first_function: int | None = None  # of the strip; None for the first of all
    function: int | None = None  # the eigenfunction drawn in place of the score
    compares: bool = False  # that function is set beside its truth instead, if there is one
    bayes: bool = False
    resampled: bool = False  # the boundaries that fresh samples give
    svm_cost: float | None = None  # None for the cross-validated C
    validated_curve: bool = False  # the cross-validated error at every D
    study: str = ""  # the open tab, which takes the place of the lower panel
    lower_panel: LowerPanel = "eigenfunctions"
    panels: tuple[str, ...] = ()  # in place of both: those that a lesson or a figure names
    error_panel: ErrorPanel | None = None  # beside the held-out confusion; None to suit the data
    column: str | None = None  # whose effect on the score is shown; None for the most important
    focus: str | None = None  # the class whose curves are shown; None for the last, or the event
    preview: bool = False  # fit only a subsample of large data

    def check(self) -> None:
        require_number("aspect", self.aspect, *ASPECT_RANGE)
        for number in (self.first_function, self.function, *(axis + 1 for axis in self.axes)):
            require_whole("The number of a function or an axis", 1 if number is None else number, 1)
        if self.zoom is not None:
            self.zoom.check()
        if self.bounds is not None:
            left, right, bottom, top = self.bounds
            require_number("The view's size", min(right - left, top - bottom), 1e-300, 1e300)

    @property
    def tab(self) -> str:
        return self.study or self.lower_panel

    def with_tab(self, name: str) -> "View":
        view = replace(
            self,
            study=name,
            panels=(),
            compares=False,
            function=None if self.compares else self.function,
        )
        return replace(view, study="", lower_panel=name) if name in get_args(LowerPanel) else view


class Pin(Struct, frozen=True, kw_only=True):
    """A boundary that is kept to compare with."""

    line: Numbers
    axis_names: tuple[str, str]  # of the plane that it lies in
    caption: str

    def __post_init__(self) -> None:
        self.line.check("f", None, 2)


class Show(Struct, frozen=True, kw_only=True):
    """What is drawn. Changing these computes nothing."""

    margins: bool = True
    mistakes: bool = True
    test_error: bool = True  # and the test risk
    test_risk: bool = False  # even while the error is hidden
    whole_curve: bool = False  # and not a close-up of the slope
    test_points: bool = False
    choice: bool = True  # the rule's, with its evidence; hidden so that a class can guess
    model: bool = True  # the classifier in the main picture; hidden for a lesson on the kernel
    pin: Pin | None = None
    point: int | None = None  # the training row around which the Matrix tab draws the kernel

    def __post_init__(self) -> None:
        require_whole("point", self.point or 0, 0)


class Saved:
    """A stored model, with the data and the settings that it was saved with."""

    def __init__(self, source: Source, model: ModelSettings, stored: StoredModel) -> None:
        self.source, self.model, self.stored = source, model, stored


class Settings(Struct, frozen=True, kw_only=True):
    source: Source = find_source("banana-like")
    model: ModelSettings = ModelSettings(select="slope")
    thresholds: Thresholds = ()
    view: View = View()
    show: Show = Show()
    saved: Saved | None = None  # a scene's file keeps this apart from the settings

    @property
    def stored(self) -> StoredModel | None:
        """The model that came with the scene, unless its data or its settings have been changed."""
        saved = self.saved
        if saved is None or (saved.source, saved.model) != (self.source, self.model):
            return None
        return replace(saved.stored, thresholds=self.thresholds)

    def with_stored(self, stored: StoredModel | None) -> "Settings":
        return replace(self, saved=stored and Saved(self.source, self.model, stored))

    @property
    def subject(self) -> str:
        return self.source.name

    @property
    def learns_metric(self) -> bool:
        return self.model.learns_metric(data_have_sigma=not isinstance(self.source, Tabular))

    def changed(self, part: str, **fields: Any) -> "Settings":
        """Change fields of one part of the settings: source, model, view or show."""
        return replace(self, **{part: replace(getattr(self, part), **fields)})

    def choosing(self, **fields: Any) -> "Settings":
        """Set D, λ, the stretch or the rule. Each clears those before it. With none, use the rule.

        A learned metric stays, so that the new choice is made on the curve that is on show.
        """
        order = ("dim", "penalty", "stretch", "select")
        reach = max(
            (order.index(name) for name in fields if name in order), default=1 if fields else 3
        )
        model = replace(self.model, **dict.fromkeys(order[:reach]) | fields)
        if self.learns_metric:
            model = replace(model, learn_metric=None)
            if not replace(self, model=model).learns_metric:
                model = replace(model, learn_metric=True)
        return replace(self, model=model)

    @property
    def machine(self) -> ModelSettings:
        """The settings of the projection machine whose curve is on show."""
        model = self.model
        if model.rule_name != "auto":
            return model
        return replace(
            model, select="slope", learn_metric=self.learns_metric, balanced=bool(model.balanced)
        )

    def with_threshold(self, name: str, threshold: float | None) -> "Settings":
        """Move one class's threshold. None puts it back to 0."""
        thresholds = {**dict(self.thresholds), name: threshold}
        return replace(self, thresholds=tuple(sorted((k, t) for k, t in thresholds.items() if t)))

    def check_thresholds(self) -> None:
        for _, threshold in self.thresholds:
            require_number("threshold", threshold, -MAX_THRESHOLD, MAX_THRESHOLD)

    def with_largest(self, largest: int | None) -> "Settings":
        dimension = self.model.dim
        if dimension is not None and largest is not None:
            dimension = min(dimension, max(largest, 1))
        return self.changed("model", max_dim=largest, dim=dimension)


# A sample whose risk runs straight along the whole of its longest chord.
OPENING_SEED = 22
OPENING = Settings(source=replace(Settings().source, seed=OPENING_SEED))


def opening_settings(source: Source) -> Settings:
    model = ModelSettings(select=opening_rule(source))
    return Settings(source=source, model=model, view=opening_view(source))


def opening_view(source: Source) -> View:
    """Choose the panels that data open on. A wide table opens on its rows."""
    is_narrow = isinstance(source, DataFile) and len(source.table.columns) <= 3
    is_wide = isinstance(source, Tabular) and not is_narrow
    return View(lower_panel="rows") if is_wide else View()


def opening_rule(source: Source) -> str:
    """Name the rule that data open on. The slope heuristic suits the data that it is taught on,
    while a table or a painting opens on the model that `fit` gives."""
    return "slope" if isinstance(source, Generated | Benchmark) else ModelSettings().select
