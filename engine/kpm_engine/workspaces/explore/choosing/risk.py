"""The risk by dimension, with what the choice of D rests on."""

from kpm_engine.machine.selection.staircase import dimensions, penalised_risk
from kpm_engine.plotting.marks import STALE, Axis, Line, Plot, Points, Stroke, Symbol, VerticalLine
from kpm_engine.plotting.palette import Ink
from kpm_engine.plotting.risk_marks import CRITERION, CURRENT, CURRENT_POINT, RISK, caption_stretch
from kpm_engine.runtime.arrays import Array
from kpm_engine.workspaces.explore.choosing.close_up import fit_close_up, fit_whole, mark_off_scale
from kpm_engine.workspaces.explore.choosing.dimension_axis import (
    RULE_POINT,
    TEST_RISK,
    dimension_axis,
    drag_dimension,
    shown_decision,
)
from kpm_engine.workspaces.explore.choosing.error_lane import error_lane, held_out_curves
from kpm_engine.workspaces.explore.choosing.stretch import add_slope, drag_stretch, slope_captions
from kpm_engine.workspaces.explore.snapshot import DECISION, Decision, ExplorePanel, Snapshot
from kpm_engine.workspaces.explore.tabs.every_rule import mark_other_rules
from kpm_engine.workspaces.explore.variants import VARIANTS

MAX_DOTS = 80
OFF_SHOW = Stroke(Ink.ACCENT_SOFT, 1.6)  # the machine's D, while another model is on show


def risk_plot(snapshot: Snapshot, held: Plot | None = None) -> Plot:
    """Draw the curves. During a drag, the axes of the plot that is `held` stay if they can."""
    decision, risk, task = shown_decision(snapshot), snapshot.risk, snapshot.sample.task
    subject = f", for {snapshot.focus_name} against the rest" if snapshot.has_many_classes else ""
    across = dimension_axis(snapshot, "dimension D" + subject)
    across = across.dragged_from(held.x) if held else across
    plot = Plot(across, Axis(0, 1, task.risk_name))
    if decision is not None:
        add_slope(plot, decision, snapshot.opacity(DECISION))
    _add_curves(plot, snapshot, decision)
    if decision is not None:
        _add_choices(plot, snapshot, decision)
    for variant in VARIANTS:
        for found in variant.values(snapshot):
            variant.mark_risk(plot, snapshot, found)
    mark_other_rules(plot, snapshot)

    start = 1 if decision is None or snapshot.show.whole_curve else _end_of_steep_start(decision)
    if decision is None or snapshot.show.whole_curve or not plot.named_lines():
        fit_whole(plot)
        plot.y = held.y if held and held.y.high > plot.y.high / 2 and not held.y.low else plot.y
    else:
        fit_close_up(plot, start, held.y if held else None)
    mark_off_scale(plot, risk)
    if decision is not None and decision.stretch is not None:
        caption_stretch(plot, slope_captions(snapshot, decision))
    plot.lane = error_lane(snapshot, across, start, held.lane.y if held and held.lane else None)
    if plot.lane is not None:
        plot.lane.marks["current error"] = plot.marks["current"]
    return plot


def _end_of_steep_start(decision: Decision) -> int:
    advised = (decision.advice or decision.choice).dimension
    return min(advised, decision.stretch.low) if decision.stretch else advised


def _add_curves(plot: Plot, snapshot: Snapshot, decision: Decision | None) -> None:
    marks, risk, show = plot.marks, snapshot.risk, snapshot.show
    old = (decision.rule_choice or decision.choice).risk if decision else risk[:0]
    if DECISION in snapshot.pending and len(old):
        marks["old risk"] = _curve(old, RISK, "training", STALE)
    marks["risk"] = _curve(risk, RISK, "" if "old risk" in marks else "training")
    if snapshot.last_dimension <= MAX_DOTS:
        marks["dots"] = Points(dimensions(risk), risk, (Symbol(Ink.TEXT, 3.6),))
    curves, kind, opacity = held_out_curves(snapshot)
    if (
        curves
        and (snapshot.shows_held_out or show.test_risk)
        and snapshot.focus < curves.risks.shape[1]
    ):
        marks[f"{kind} risk"] = _curve(curves.risks[:, snapshot.focus], TEST_RISK, kind, opacity)
    marks["current"] = VerticalLine(
        snapshot.dimension, CURRENT if snapshot.shows_machine else OFF_SHOW
    )


def _add_choices(plot: Plot, snapshot: Snapshot, decision: Decision) -> None:
    """Draw the penalised risk, and mark on it the choice in force and the one that it overrides."""
    chosen, advice = decision.choice.dimension, decision.advice
    heights = max((decision.choice.risk, (advice or decision.choice).risk), key=len)
    if advice is not None and advice.penalty is not None:
        heights, name = advice.criterion or (penalised_risk(heights, advice.penalty), "penalised")
        plot.marks["penalised"] = _curve(heights, CRITERION, name, snapshot.opacity(DECISION))
    if DECISION in snapshot.pending or not len(heights):
        return

    def point(dimension: int, symbol: Symbol) -> Points:
        return Points([dimension], [heights[min(dimension, len(heights)) - 1]], (symbol,))

    plot.marks["chosen"] = point(chosen, CURRENT_POINT if snapshot.shows_machine else RULE_POINT)
    other = decision.rule_choice if advice is decision.choice else advice
    if not snapshot.shows_machine:
        plot.note = "of the projection machine"
    elif not decision.follows_rule and other is not None:
        plot.marks["rule"] = point(other.dimension, RULE_POINT)
        whose = "rule" if other is decision.rule_choice else "lowest"
        plot.note = f"yours: D = {chosen}    ○ {whose}: D = {other.dimension}"


def _curve(values: Array, stroke: Stroke, label: str, opacity: float = 1.0) -> Line:
    return Line(dimensions(values), values, stroke, label, opacity)


PANEL = ExplorePanel(
    name="risk",
    title="Choosing D",
    help="The black curve is the loss on the training points. Where it runs straight, each new "
    "dimension only fits noise. The purple curve charges twice that slope for every dimension, and "
    "its lowest point is the choice. Drag the thick line or its ends to where you see the black "
    "curve run straight, or drag anywhere else to try a D. The green curves are measured on rows "
    "that the model has not seen, and the rule never looks at them",
    plot=risk_plot,
    drag=drag_dimension,
    grip=drag_stretch,
    has_side_labels=True,
)
