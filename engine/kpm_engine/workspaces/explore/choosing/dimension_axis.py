"""What the plots along D share: their axes, their marks, and the drag that sets D."""

import math
from typing import Literal

from kpm_engine.machine.selection.staircase import Stretch, penalised_risk
from kpm_engine.plotting.marks import Axis, Plot, Stroke, Symbol
from kpm_engine.plotting.palette import Ink
from kpm_engine.plotting.ticks import round_step
from kpm_engine.workspaces.explore.measures.held_out import TEST_CURVES
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.explore.snapshot import DECISION, Decision, Snapshot

NOISE_LEVELS = 3.0  # the height of a regression's axis, in variances of the noise
WAITING = "Computing…"
RULE_POINT = Symbol(Ink.ACCENT, 13, is_hollow=True)
NOW = Symbol(Ink.TEXT, 9, has_halo=True)
LEAST = Symbol(Ink.TEXT, 13, is_hollow=True)
TEST_ERROR = Stroke(Ink.GOOD, 1.6, "dashed")
TEST_RISK = Stroke(Ink.GOOD, 1.2)


def dimension_axis(snapshot: Snapshot, title: str = "dimension D", last: int | None = None) -> Axis:
    """Make an axis of D. In a drag it holds still, unless the largest D is what may be dragged."""
    high = 1.02 * (last or snapshot.longest_curve) + 0.2
    in_drag: Literal["grows", "holds"] = "grows" if snapshot.settings.model.max_dim else "holds"
    return Axis(0, high, title, is_whole=True, in_drag=in_drag)


def dimension_at(plot: Plot, x: float) -> int:
    """Round a place on a `dimension_axis` to the nearest D that is on it."""
    return min(max(round(x), 1), round((plot.x.high - 0.2) / 1.02))


def drag_dimension(settings: Settings, plot: Plot, x: float, _: float) -> Settings:
    return settings.choosing(dim=dimension_at(plot, x))


def rounded(value: float) -> float:
    return float(f"{value:.3g}")


def shown_decision(snapshot: Snapshot) -> Decision | None:
    """Return the decision, unless it is hidden so that a class can guess it."""
    return snapshot.get(DECISION) if snapshot.show.choice else None


def shown_stretch(decision: Decision) -> Stretch | None:
    """Return the stretch in force, or else the rule's."""
    own = decision.rule_choice
    return decision.choice.stretch or (own.stretch if own else None)


def shown_penalty(decision: Decision) -> float | None:
    """Return the λ in force, or else the rule's, if either prices D linearly."""
    if decision.choice.linear_penalty is not None or decision.rule_choice is None:
        return decision.choice.linear_penalty
    return decision.rule_choice.linear_penalty


def risk_ceiling(snapshot: Snapshot) -> float:
    """Find a top for the risk's axis that leaves room for the curves, whatever is set by hand."""
    decision, curves = snapshot.get(DECISION), snapshot.get(TEST_CURVES)
    if snapshot.sample.is_regression:
        return _squared_ceiling(snapshot)
    highest = float(snapshot.risk.max(initial=0.02 if decision or len(snapshot.risk) else 1.0))
    # A few labels are fitted at once, and one class's risk says little of the error over all.
    if curves is not None and (len(snapshot.data.x_unlabelled) or snapshot.has_many_classes):
        highest = max(highest, curves.losses.max())
    if decision is not None:
        highest, own = decision.choice.risk.max(initial=highest), decision.rule_choice
        if own is not None and own.linear_penalty is not None:
            penalised = penalised_risk(own.risk, own.linear_penalty)
            rise = min(penalised.max(), 2.5 * penalised.min(), 1.5 * highest)
            highest = max(highest, rise, penalised.min())
        elif own is not None and own.criterion is not None:
            highest = max(highest, own.criterion[0].min())
    step = round_step(highest / 10)
    return step * math.ceil(1.08 * highest / step)


def _squared_ceiling(snapshot: Snapshot) -> float:
    """Show the errors near the noise's level. The first few can be a hundred times as large."""
    measure, risk = snapshot.machine.problems[0].measure, snapshot.risk
    highest, decision = measure.scale, snapshot.get(DECISION)
    own = decision.rule_choice if decision else None
    if own and len(risk):
        highest = min(highest, NOISE_LEVELS * measure.noise(risk, min(own.dimension, len(risk))))
    step = round_step(max(highest, measure.negligible_risk) / 10)
    return step * math.ceil(1.08 * max(highest, measure.negligible_risk) / step)
