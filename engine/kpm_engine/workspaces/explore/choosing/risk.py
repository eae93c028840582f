"""The risk by dimension, with what the choice of D rests on."""

import numpy as np

from kpm_engine.machine.selection.staircase import Stretch, dimensions, penalised_risk
from kpm_engine.plotting.marks import (
    STALE,
    Axis,
    Grip,
    Line,
    Plot,
    Points,
    Stroke,
    Symbol,
    Text,
    VerticalLine,
)
from kpm_engine.plotting.palette import Ink
from kpm_engine.plotting.risk_marks import (
    CRITERION,
    CURRENT,
    CURRENT_POINT,
    FITTED,
    RISK,
    add_stretch,
)
from kpm_engine.runtime.arrays import Array
from kpm_engine.workspaces.explore.choosing.dimension_axis import (
    RULE_POINT,
    TEST_ERROR,
    TEST_RISK,
    dimension_axis,
    drag_dimension,
    risk_ceiling,
    shown_decision,
    shown_penalty,
    shown_stretch,
)
from kpm_engine.workspaces.explore.choosing.noise import noise_caption
from kpm_engine.workspaces.explore.measures.errors import held_out_errors
from kpm_engine.workspaces.explore.measures.held_out import TEST_CURVES
from kpm_engine.workspaces.explore.measures.validated import VALIDATED_CURVE, VALIDATION
from kpm_engine.workspaces.explore.snapshot import DECISION, Decision, ExplorePanel, Snapshot
from kpm_engine.workspaces.explore.tabs.every_rule import mark_other_rules
from kpm_engine.workspaces.explore.variants import VARIANTS

MAX_DOTS = 80


def risk_plot(snapshot: Snapshot) -> Plot:
    decision, risk = shown_decision(snapshot), snapshot.risk
    subject = f", for {snapshot.focus_name} against the rest" * snapshot.has_many_classes
    is_regression = snapshot.sample.is_regression
    name = "training" if is_regression else "clipped"
    axis = dimension_axis(snapshot, "dimension D" + subject)
    plot = Plot(
        axis,
        Axis(
            0,
            risk_ceiling(snapshot),
            "mean squared error" if is_regression else "risk or error",
            in_drag="holds",
        ),
        hint="drag to set D",
        headline=Text(0, "", Ink.MUTED),  # keeps its line free, so that the frame never moves
    )
    marks, is_stale = plot.marks, DECISION in snapshot.pending
    if decision is not None:
        _add_evidence(plot, decision, snapshot.opacity(DECISION))
        if is_stale and len(old := (decision.rule_choice or decision.choice).risk):
            marks["old risk"] = _curve(old, RISK, name, STALE)
    _add_test_errors(plot, snapshot)
    is_named = "old risk" not in marks
    marks["risk"] = _curve(risk, RISK, name * is_named)
    if snapshot.last_dimension <= MAX_DOTS:
        marks["dots"] = Points(dimensions(risk), risk, (Symbol(Ink.TEXT, 3.6),))
    marks["current"] = VerticalLine(snapshot.dimension, CURRENT)
    plot.grips["largest"] = Grip(snapshot.longest_curve, 0.0, "Drag to set the largest D")
    if decision is not None:
        _add_choices(plot, snapshot, decision)
    for variant in VARIANTS:
        for found in variant.values(snapshot):
            variant.mark_risk(plot, snapshot, found)
    mark_other_rules(plot, snapshot)
    if is_regression and (caption := noise_caption(snapshot)):
        plot.headline = Text(plot.x.value_at(0.5), caption, Ink.ACCENT, snapshot.opacity(DECISION))
    return plot


def add_slope(
    plot: Plot, stretch: Stretch, length: int, caption: str, opacity: float = 1.0
) -> None:
    """Draw the line of a stretch's slope, along a curve of that length."""
    ends = np.arange(1, length + 1) if plot.x.is_log else np.array([1, length])
    line = Line(ends, stretch.start - stretch.slope * (ends - stretch.low), FITTED, opacity=opacity)
    add_stretch(plot, (stretch.low, stretch.high), line, caption)


def _add_test_errors(plot: Plot, snapshot: Snapshot) -> None:
    """Draw the machine's error along D, and as a level line that of a model which is off it."""
    (found, kind, part), show = held_out_errors(snapshot), snapshot.show
    along = VALIDATED_CURVE if part is VALIDATION else TEST_CURVES
    curves, opacity = snapshot.get(along), snapshot.opacity(along)
    if snapshot.shows_held_out and curves is not None:
        plot.marks[kind] = _curve(curves.losses, TEST_ERROR, f"{kind} error", opacity)
    if snapshot.shows_held_out and not snapshot.is_on_path and found is not None:
        level = np.full(
            snapshot.longest_curve, found.task.losses(found.labels, found.predicted).mean()
        )
        plot.marks["model"] = _curve(level, CURRENT, snapshot.fit.title, snapshot.opacity(part))
    if show.test_risk and curves is not None and snapshot.focus < curves.risks.shape[1]:
        plot.marks["test risk"] = _curve(
            curves.risks[:, snapshot.focus], TEST_RISK, "test risk", opacity
        )


def _add_evidence(plot: Plot, decision: Decision, opacity: float) -> None:
    if (stretch := shown_stretch(decision)) is not None:
        measured = decision.choice if decision.choice.stretch else decision.rule_choice
        assert measured is not None
        caption = "slope measured here" if measured.criterion is None else "this slope is not used"
        add_slope(plot, stretch, len(measured.risk), caption, opacity)
        plot.hint = ""  # the stretch's ends are typed there


def _add_choices(plot: Plot, snapshot: Snapshot, decision: Decision) -> None:
    """Draw what was minimised, and mark the choice in force and the rule's own on it."""
    x, criterion, name = _criterion(snapshot, decision)
    shown = x <= plot.x.high
    opacity = snapshot.opacity(DECISION)
    plot.marks["penalised"] = Line(x[shown], criterion[shown], CRITERION, name, opacity)
    if DECISION in snapshot.pending or not len(x):
        return
    chosen, own = decision.choice.dimension, decision.rule_choice
    height = np.interp(chosen, x, criterion)
    plot.marks["chosen"] = Points([chosen], [height], (CURRENT_POINT,))
    if not decision.follows_rule:
        plot.note, plot.hint = f"yours: D = {chosen}", ""
    if own is not None and not decision.follows_rule:
        height = np.interp(own.dimension, x, criterion)
        plot.marks["rule"] = Points([own.dimension], [height], (RULE_POINT,))
        plot.note += f"    ○ rule: D = {own.dimension}"


def _criterion(snapshot: Snapshot, decision: Decision) -> tuple[Array, Array, str]:
    """Return what the choice rests on, as places along D, its values and its name."""
    own, penalty = decision.rule_choice, shown_penalty(decision)
    risk = max((decision.choice.risk, (own or decision.choice).risk), key=len)
    if penalty is not None:
        return dimensions(risk), penalised_risk(risk, penalty), "penalised"
    values, name = own.criterion if own and own.criterion else (risk, "")
    return dimensions(values), values, name


def _curve(values: Array, stroke: Stroke, label: str, opacity: float = 1.0) -> Line:
    return Line(dimensions(values), values, stroke, label, opacity)


PANEL = ExplorePanel(
    name="risk",
    title="Risk by dimension",
    help="The black curve is the loss on the training points: the clipped risk, or for regression "
    "the mean squared error. The rule takes the lowest point of the purple curve. Drag to set D, "
    "or drag a grip to move an end of the straight stretch or the largest D",
    plot=risk_plot,
    drag=drag_dimension,
    has_side_labels=True,
)
