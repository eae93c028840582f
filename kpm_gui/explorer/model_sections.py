"""Build the controls for the kernel and the dimension."""

import math
from functools import partial

from msgspec.structs import replace

from kpm_engine.data.sources.tabular import Tabular
from kpm_engine.machine.settings import KERNELS, MAX_DEGREE, WAYS, ModelSettings
from kpm_engine.workspaces.explore.choosing.dimension_axis import rounded, shown_decision
from kpm_engine.workspaces.explore.choosing.stretch import with_end
from kpm_engine.workspaces.explore.picture.classes import shown_name
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.explore.snapshot import DECISION, Snapshot
from kpm_gui.explorer.document import ExploreDocument
from kpm_gui.explorer.section import Section
from kpm_gui.widgets.inputs import Chooser
from kpm_gui.widgets.kernel_parameters import KernelParameters
from kpm_gui.widgets.labels import plain_tooltip
from kpm_gui.widgets.number_control import NumberControl, Scale

SIGMA_REACH = 20  # the slider runs this many times below and above the data's own scale
RULE_OPTIONS = [(way.title, name) for name, way in WAYS.items()]
KERNEL_OPTIONS = [(kind.title, name) for name, kind in KERNELS.items()]
SEVERAL = ("Smooth, rough, linear", "")
BY_HAND = "by hand"
MAX_NAME_LETTERS = 11


class KernelSection(Section):
    def __init__(self, document: ExploreDocument) -> None:
        super().__init__("Kernel", document)
        self._kernel = self.add_chooser(Chooser("Kernel", "", KERNEL_OPTIONS), self._set_kernel)
        self.sigma = self.add_number(
            NumberControl("Width σ", "How far a point's influence reaches", sigma_scale(1.0)),
            self.setter("model", "sigma"),
        )
        self._degree = self.add_number(
            NumberControl("Degree", "The polynomial's degree", Scale.whole(1, MAX_DEGREE)),
            self.setter("model", "degree"),
        )
        self._own_parameters = KernelParameters()
        self._own_parameters.changed.connect(self.setter("model", "kernel_params"))
        self._own_parameters.dragging.connect(document.set_dragging)
        self.column.addWidget(self._own_parameters)
        self.fold_the_rest()
        self._metric = self.add_check_box(
            "Learn metric",
            "Learn from the labels how much each column counts in a distance. The "
            "average does this on a table, unless you set σ",
            "model",
            "learn_metric",
        )

    def follow(self, settings: Settings, snapshot: Snapshot | None) -> None:
        model, kind = settings.model, KERNELS[settings.model.kernel_name]
        may_add = replace(model, kernel=None).adds_kernels(not isinstance(settings.source, Tabular))
        self._kernel.set_options([SEVERAL, *KERNEL_OPTIONS] if may_add else KERNEL_OPTIONS)
        self._kernel.set_value("" if may_add and model.kernel is None else model.kernel_name)
        self._kernel.setToolTip(plain_tooltip(f"How alike two points are: {kind.formula}"))
        self.sigma.setVisible("sigma" in kind.parameters())
        self._degree.setVisible("degree" in kind.parameters())
        self._degree.show_value(model.degree)
        self._own_parameters.follow(kind.own_parameters, model.kernel_params)
        width = snapshot.default_sigma if snapshot else getattr(settings.source, "sigma", None)
        scale = sigma_scale(width) if width else None
        sigma = model.sigma
        self._metric.setChecked(settings.learns_metric)
        if isinstance(sigma, str) or (sigma is None and settings.learns_metric):
            sigma = snapshot.machine.spec.sigma if snapshot else None
        self.sigma.show_value(sigma or width, scale, can_reset=model.sigma is not None)

    def _set_kernel(self, name: str) -> None:
        self.document.edit("model", kernel=name or None)


class DimensionSection(Section):
    def __init__(self, document: ExploreDocument) -> None:
        super().__init__("Dimension", document)
        self._last_dimension = 1
        self._rule = self.add_chooser(Chooser("Rule", "", RULE_OPTIONS), self._set_rule)
        self.dimension = self.add_number(
            NumberControl(
                "Dimension D", "How many eigenfunctions the model may use", Scale.whole(1, 50)
            ),
            self._set_dimension,
        )
        self.dimension.slider.setObjectName("accent")
        self.fold_the_rest()
        self._stretch: tuple[int, int] | None = None
        self._ends = {
            end: self._add_end(end, name)
            for end, name in (("low", "Straight from D"), ("high", "Straight to D"))
        }
        self._penalty = self.add_number(
            NumberControl(
                "Penalty λ",
                "The price of each dimension: D minimises the risk plus λ × D",
                Scale(1e-5, 1, 250, is_log=True),
            ),
            lambda penalty: document.choose(penalty=penalty),
        )
        self._penalty.field.setPlaceholderText("none")
        self._largest = self.add_number(
            NumberControl("Largest D", "How far the risk curve is solved", Scale.whole(2, 150)),
            document.set_largest,
        )

    def follow(self, settings: Settings, snapshot: Snapshot | None) -> None:
        model = settings.model
        self._show_rule(model)
        decision = shown_decision(snapshot) if snapshot else None
        stretch = decision.stretch if decision else None
        self._stretch = model.stretch or ((stretch.low, stretch.high) if stretch else None)
        for control, end in zip(self._ends.values(), self._stretch or (None, None), strict=True):
            control.show_value(end, can_reset=model.stretch is not None)
        if snapshot is None:
            self.dimension.show_value(model.dim, can_reset=model.dim is not None)
            self._penalty.show_value(model.penalty, can_reset=model.penalty is not None)
            self._largest.show_value(model.max_dim, can_reset=model.max_dim is not None)
            return
        self._last_dimension = snapshot.last_dimension
        if DECISION not in snapshot.pending:
            self.dimension.label.setText(_title_of_dimension(snapshot))
        usable = len(snapshot.eigenvalues)
        dimension = min(model.dim, usable) if model.dim else snapshot.dimension
        self.dimension.show_value(dimension, Scale.whole(1, usable), model.dim is not None)
        penalty = model.penalty
        if penalty is None and decision is not None and decision.penalty is not None:
            penalty = rounded(decision.penalty)
        self._penalty.show_value(penalty, _penalty_scale(snapshot), model.penalty is not None)
        largest = model.max_dim or snapshot.last_dimension
        self._largest.show_value(largest, can_reset=model.max_dim is not None)

    def _show_rule(self, model: ModelSettings) -> None:
        title = _title_by_hand(model)
        if not self._rule.view().isVisible():
            self._rule.set_options([(title, BY_HAND), *RULE_OPTIONS] if title else RULE_OPTIONS)
        self._rule.set_value(BY_HAND if title else model.rule_name)
        self._rule.setToolTip(
            plain_tooltip(f"How D is chosen. {WAYS[model.rule_name].description}")
        )

    def _add_end(self, end: str, name: str) -> NumberControl:
        tooltip = "An end of the stretch where the risk runs straight"
        return self.add_number(
            NumberControl(name, tooltip, Scale.whole(1, 2), has_slider=False),
            partial(self._set_end, end),
        )

    def _set_end(self, end: str, place: int | None) -> None:
        last = max(self._last_dimension, 2)
        self.document.choose(
            stretch=None
            if place is None
            else with_end(self._stretch or (1, last), end, place, last)
        )

    def _set_rule(self, name: str) -> None:
        if name != BY_HAND:
            self.document.choose(select=name)
        # Under a norm bound, picking the automatic rule can leave the settings as they were.
        self._show_rule(self.document.settings.model)

    def _set_dimension(self, dimension: int | None) -> None:
        if dimension is not None and dimension > self._last_dimension:
            self.document.choose(dim=dimension, max_dim=dimension)
        else:
            self.document.choose(dim=dimension)


def _title_by_hand(model: ModelSettings) -> str:
    """Name what overrides the rule, if anything does."""
    titles = {
        "D set by hand": model.dim,
        "λ set by hand": model.penalty,
        "Your stretch": model.stretch,
    }
    return next((title for title, value in titles.items() if value is not None), "")


def _title_of_dimension(snapshot: Snapshot) -> str:
    """Say what the slider's D is, where it is not the dimension of the whole model."""
    if not snapshot.shows_machine:
        return "Try a dimension D"
    if snapshot.has_many_classes and snapshot.settings.model.dim is None:
        name = shown_name(snapshot.data.class_names[1])
        return f"D for {name if len(name) <= MAX_NAME_LETTERS else 'this class'}"
    return "Dimension D"


def _penalty_scale(snapshot: Snapshot) -> Scale:
    """Let the slider follow the unit of a squared error."""
    unit = 10.0 ** round(math.log10(snapshot.machine.problems[0].measure.scale))
    return Scale(snapshot.sample.task.least_penalty * unit, unit, 250, is_log=True)


def sigma_scale(default: float) -> Scale:
    centre = 2.0 ** round(math.log2(default))  # so that the slider ignores small changes of data
    return Scale(centre / SIGMA_REACH, centre * SIGMA_REACH, 240, is_log=True)
