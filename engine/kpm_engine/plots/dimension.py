"""The three plots along which D is chosen: the risk, the staircase and the eigenvalues."""

import math

import numpy as np

from kpm_engine.core.arrays import Array
from kpm_engine.model.decision import Decision
from kpm_engine.pipeline.settings import Show
from kpm_engine.pipeline.snapshot import Snapshot
from kpm_engine.plots.marks import (
    STALE,
    Axis,
    Band,
    Line,
    Plot,
    Points,
    Rule,
    Stroke,
    Symbol,
    Text,
    stale_opacity,
)
from kpm_engine.plots.palette import Ink
from kpm_engine.plots.ticks import round_step
from kpm_engine.selection.staircase import penalised_risk, staircase

CURRENT = Stroke(Ink.ACCENT, 1.6)
CURRENT_POINT = Symbol(Ink.ACCENT, 11, has_halo=True)
RULE_POINT = Symbol(Ink.ACCENT, 13, is_hollow=True)
RISK = Stroke(Ink.TEXT, 1.4)
MOST_DOTS = 80


def risk_plot(snapshot: Snapshot, show: Show) -> Plot:
    decision, risk = snapshot.decision, snapshot.risk
    plot = Plot(
        _dimension_axis(snapshot, "dimension D"),
        Axis(0, _risk_ceiling(snapshot), in_drag="holds"),
        note="drag to set D",
        headline=Text(0, "", Ink.MUTED),  # keeps its line free, so that the frame never moves
    )
    marks = plot.marks
    is_stale = "decision" in snapshot.pending
    if decision is not None:
        _add_evidence(plot, decision, STALE if is_stale else 1.0)
        if is_stale:
            marks["old risk"] = Line(_counts(decision.risk), decision.risk, RISK, "clipped", STALE)
    if show.test_error and snapshot.held_out is not None:
        errors, opacity = snapshot.held_out.errors, stale_opacity("held_out", snapshot.pending)
        stroke = Stroke(Ink.GOOD, 1.6, "dashed")
        marks["test"] = Line(_counts(errors), errors, stroke, "test error", opacity)
    marks["risk"] = Line(_counts(risk), risk, RISK, "" if is_stale else "clipped")
    if snapshot.last_dimension <= MOST_DOTS:
        marks["dots"] = Points(_counts(risk), risk, (Symbol(Ink.TEXT, 3.6),))
    marks["current"] = Rule(snapshot.dimension, CURRENT)
    if decision is None:
        return plot

    penalised = penalised_risk(decision.risk, _penalty(decision))
    opacity = stale_opacity("decision", snapshot.pending)
    stroke = Stroke(Ink.ACCENT, 2.2)
    marks["penalised"] = Line(_counts(penalised), penalised, stroke, "penalised", opacity)
    if not is_stale:
        chosen, own = decision.dimension, decision.choice.dimension
        marks["chosen"] = Points([chosen], [penalised[chosen - 1]], (CURRENT_POINT,))
        if not decision.follows_rule:
            marks["rule"] = Points([own], [penalised[own - 1]], (RULE_POINT,))
            plot.note = f"○ the rule's choice, D = {own}"
    return plot


def staircase_plot(snapshot: Snapshot, show: Show) -> Plot:
    decision = snapshot.decision
    jump = decision and decision.choice.jump
    least = 10.0 ** math.floor(math.log10(min(jump.slope / 2, 1e-4))) if jump else 1e-4
    plot = Plot(
        Axis(least, 1.5, "penalty λ", is_log=True, in_drag="holds"),
        Axis(0, 1.06 * len(snapshot.eigenvalues), is_whole=True, in_drag="grows"),
    )
    if decision is None:
        return plot
    marks, opacity = plot.marks, stale_opacity("decision", snapshot.pending)
    steps = staircase(decision.risk[: decision.rule_extent])
    edges = np.concatenate([[10.0], steps.slopes, [1e-12]])
    x, y = np.repeat(edges, 2)[1:-1], np.repeat(steps.corners, 2)
    marks["steps"] = Line(x, y, RISK, opacity=opacity)
    if jump:
        heights = [jump.low, jump.high]
        marks["jump"] = Line([jump.slope] * 2, heights, Stroke(Ink.ACCENT, 4), opacity=opacity)

    penalty, own = max(_penalty(decision), least), max(decision.choice.penalty, least)
    marks["current"] = Rule(penalty, Stroke(Ink.ACCENT, 1.2, "dashed"), opacity)
    if not decision.follows_rule:
        marks["rule"] = Points([own], [decision.choice.dimension], (RULE_POINT,), opacity=opacity)
    if decision.penalty is not None:
        point = Symbol(Ink.ACCENT, 8, has_halo=True)
        marks["chosen"] = Points([penalty], [decision.dimension], (point,), opacity=opacity)
    text = "2 × jump" if jump and penalty == own else f"λ = {_penalty(decision):.2g}"
    marks["text"] = Text(penalty, text, Ink.ACCENT, opacity=opacity)
    return plot


def eigenvalue_plot(snapshot: Snapshot, show: Show) -> Plot:
    values = snapshot.eigenvalues
    low, high = np.log10([values[-1], values[0]])
    floor, ceiling = 10.0 ** math.floor(low - 0.1), 10 ** (math.ceil(2 * high) / 2 + 0.3)
    used, unused = Symbol(Ink.ACCENT, 4.6), Symbol(Ink.FAINT, 4.6)
    plot = Plot(
        _dimension_axis(snapshot, "index j"),
        Axis(floor, ceiling, is_log=True, in_drag="holds"),
        legend=[(used, "empirical")],
        legend_side="right",
    )
    is_unused = (_counts(values) > snapshot.dimension).astype(np.intp)
    plot.marks["empirical"] = Points(_counts(values), values, (used, unused), is_unused)
    if snapshot.comparison is not None:
        truth, stroke = snapshot.comparison.truth, Stroke(Ink.TEXT, 1.2)
        true_values = truth.basis.eigenvalues[: snapshot.last_dimension]
        opacity = stale_opacity("comparison", snapshot.pending)
        plot.marks["true"] = Line(_counts(true_values), true_values, stroke, opacity=opacity)
        plot.legend.append((stroke, truth.name))
    plot.marks["current"] = Rule(snapshot.dimension, CURRENT)
    return plot


def _add_evidence(plot: Plot, decision: Decision, opacity: float) -> None:
    """Shade the range of D that the rule's choice rests on."""
    jump, bulk = decision.choice.jump, decision.choice.bulk
    if jump is not None:
        low, high, text = jump.low, jump.high, "slope measured here"
    elif bulk is not None and decision.follows_rule:
        low, high, text = *bulk, "most of the vote"
    else:
        return
    plot.marks["band"] = Band(low, high, Ink.ACCENT_WASH, opacity)
    plot.headline = Text((low + high) / 2, text, Ink.MUTED, opacity=opacity)
    if jump is not None:
        ends = np.array([1, len(decision.risk)])
        fitted = decision.risk[jump.low - 1] - jump.slope * (ends - jump.low)
        plot.marks["slope"] = Line(ends, fitted, Stroke(Ink.MUTED, 1, "dotted"), opacity=opacity)


def _risk_ceiling(snapshot: Snapshot) -> float:
    """Room for the curves, whatever D or λ is set by hand."""
    highest = max(float(snapshot.risk.max()), 0.02)
    if (decision := snapshot.decision) is not None:
        penalised = penalised_risk(decision.risk, decision.choice.penalty)
        highest = max(highest, decision.risk.max())
        rise = min(penalised.max(), 2.5 * penalised.min(), 1.5 * highest)
        highest = max(highest, rise, penalised.min())
    step = round_step(highest / 10)
    return step * math.ceil(1.08 * highest / step)


def _penalty(decision: Decision) -> float:
    return decision.choice.penalty if decision.penalty is None else decision.penalty


def _dimension_axis(snapshot: Snapshot, title: str) -> Axis:
    return Axis(0, 1.02 * len(snapshot.eigenvalues) + 0.2, title, is_whole=True, in_drag="grows")


def _counts(values: Array) -> Array:
    return np.arange(1.0, len(values) + 1)
