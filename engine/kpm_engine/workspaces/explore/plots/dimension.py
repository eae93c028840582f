"""The plots along which D is chosen: the risk, the staircase or the vote, and the eigenvalues."""

import math

import numpy as np

from kpm_engine.model.decision import Decision
from kpm_engine.plotting.marks import (
    STALE,
    Axis,
    Bars,
    Grip,
    Line,
    Plot,
    Points,
    Rule,
    Stroke,
    Symbol,
    Text,
    stale_opacity,
)
from kpm_engine.plotting.palette import Ink
from kpm_engine.plotting.risk_marks import (
    CRITERION,
    CURRENT,
    CURRENT_POINT,
    FITTED,
    JUMP,
    PENALTY,
    RISK,
    add_stretch,
    step_line,
)
from kpm_engine.plotting.ticks import round_step
from kpm_engine.runtime.arrays import Array
from kpm_engine.selection.rule import Vote
from kpm_engine.selection.staircase import Stretch, dimensions, penalised_risk, staircase
from kpm_engine.workspaces.explore.settings import Show
from kpm_engine.workspaces.explore.snapshot import Snapshot

RULE_POINT = Symbol(Ink.ACCENT, 13, is_hollow=True)
TEST_ERROR = Stroke(Ink.GOOD, 1.6, "dashed")
TEST_RISK = Stroke(Ink.GOOD, 1.2)
MAX_DOTS = 80


def risk_plot(snapshot: Snapshot, show: Show) -> Plot:
    decision, risk = snapshot.decision if show.choice else None, snapshot.risk
    subject = f", for {snapshot.data.class_names[1]} against the rest" if snapshot.regions else ""
    plot = Plot(
        dimension_axis(snapshot, "dimension D" + subject),
        Axis(0, risk_ceiling(snapshot), in_drag="holds"),
        hint="drag to set D",
        headline=Text(0, "", Ink.MUTED),  # keeps its line free, so that the frame never moves
    )
    marks = plot.marks
    is_stale = "decision" in snapshot.pending
    if decision is not None:
        _add_evidence(plot, decision, STALE if is_stale else 1.0)
        if is_stale:
            marks["old risk"] = _curve(decision.risk, RISK, "clipped", STALE)
    if (held_out := snapshot.held_out) is not None:
        opacity = stale_opacity("held_out", snapshot.pending)
        if show.test_error:
            marks["test"] = _curve(held_out.errors, TEST_ERROR, "test error", opacity)
        if show.test_risk:
            marks["test risk"] = _curve(held_out.risks, TEST_RISK, "test risk", opacity)
    marks["risk"] = _curve(risk, RISK, "" if is_stale else "clipped")
    if snapshot.last_dimension <= MAX_DOTS:
        marks["dots"] = Points(dimensions(risk), risk, (Symbol(Ink.TEXT, 3.6),))
    marks["current"] = Rule(snapshot.dimension, CURRENT)
    plot.grips["largest"] = Grip(snapshot.longest_curve, 0.0, "Drag to set the largest D")
    if decision is None:
        return plot

    x, criterion, name = _criterion(decision)
    opacity = stale_opacity("decision", snapshot.pending)
    shown = x <= plot.x.high
    marks["penalised"] = Line(x[shown], criterion[shown], CRITERION, name, opacity)
    if not is_stale:
        chosen, own = decision.dimension, decision.rule_choice
        marks["chosen"] = Points([chosen], [np.interp(chosen, x, criterion)], (CURRENT_POINT,))
        if own is not None and not decision.follows_rule:
            height = np.interp(own.dimension, x, criterion)
            marks["rule"] = Points([own.dimension], [height], (RULE_POINT,))
            plot.note, plot.hint = f"○ rule: D = {own.dimension}", ""
    return plot


def staircase_plot(snapshot: Snapshot, show: Show) -> Plot:
    decision = snapshot.decision if show.choice else None
    steps = staircase(decision.risk[: decision.curve_extent]) if decision else None
    jump = steps.longest_jump() if steps else None
    least = 10.0 ** math.floor(math.log10(min(jump.slope / 2, 1e-4))) if jump else 1e-4
    plot = Plot(
        Axis(least, 1.5, "penalty λ", is_log=True, in_drag="holds"),
        Axis(0, 1.06 * len(snapshot.eigenvalues), is_whole=True, in_drag="grows"),
    )
    if decision is None or steps is None:
        return plot
    marks, opacity = plot.marks, stale_opacity("decision", snapshot.pending)
    marks["steps"] = step_line(steps.slopes, steps.corners, opacity)
    if jump and jump == shown_stretch(decision):
        marks["jump"] = Line([jump.slope] * 2, [jump.low, jump.high], JUMP, opacity=opacity)

    own = decision.rule_choice
    if own and own.linear_penalty is not None and not decision.follows_rule:
        place = max(own.linear_penalty, least)
        marks["rule"] = Points([place], [own.dimension], (RULE_POINT,), opacity=opacity)
    if (penalty := shown_penalty(decision)) is None:
        return plot
    place = max(penalty, least)
    marks["current"] = Rule(place, PENALTY, opacity)
    if decision.penalty is not None:
        point = Symbol(Ink.ACCENT, 8, has_halo=True)
        marks["chosen"] = Points([place], [decision.dimension], (point,), opacity=opacity)
    text = "2 × jump" if jump and penalty == 2 * jump.slope else f"λ = {penalty:.2g}"
    marks["text"] = Text(place, text, Ink.ACCENT, opacity=opacity)
    return plot


def weight_plot(snapshot: Snapshot, show: Show) -> Plot:
    vote = shown_vote(snapshot)
    if vote is None:
        return Plot(Axis(0, 1), Axis(0, 1), message="Only the automatic rule has weights.")
    opacity, top = stale_opacity("decision", snapshot.pending), 100 * vote.weights.max()
    plot = Plot(
        Axis(0.75, 1.35 * vote.dimensions[-1], "dimension D", is_log=True, in_drag="holds"),
        Axis(0, 10 * math.ceil(top / 9), in_drag="grows"),
        note="%",
    )
    plot.marks["weights"] = Bars(
        vote.dimensions, 100 * vote.weights, 0.07, Ink.ACCENT_SOFT, opacity
    )
    plot.marks["current"] = Rule(snapshot.dimension, CURRENT)
    return plot


def eigenvalue_plot(snapshot: Snapshot, show: Show) -> Plot:
    values = snapshot.eigenvalues
    low, high = np.log10([values.min(), values.max()])
    floor, ceiling = 10.0 ** math.floor(low - 0.1), 10 ** (math.ceil(2 * high) / 2 + 0.3)
    used, unused = Symbol(Ink.ACCENT, 4.6), Symbol(Ink.FAINT, 4.6)
    plot = Plot(
        dimension_axis(snapshot, "index j"),
        Axis(floor, ceiling, is_log=True, in_drag="holds"),
        legend=[(used, "in use" if snapshot.settings.model.true_basis else "empirical")],
        legend_side="right",
    )
    if (error := snapshot.eigenvalue_error) is not None:
        text = f"approximate: ±{max(error, 1e-4):.2%}"
        plot.headline = Text(0, text, Ink.MUTED)
    elif snapshot.is_preview:
        plot.headline = Text(0, "preview", Ink.MUTED)
    is_unused = (dimensions(values) > snapshot.dimension).astype(np.intp)
    plot.marks["empirical"] = Points(dimensions(values), values, (used, unused), is_unused)
    if snapshot.comparison is not None:
        truth, stroke = snapshot.comparison.truth, Stroke(Ink.TEXT, 1.2)
        true_values = truth.basis.eigenvalues[: snapshot.last_dimension]
        opacity = stale_opacity("comparison", snapshot.pending)
        plot.marks["true"] = Line(dimensions(true_values), true_values, stroke, opacity=opacity)
        plot.legend.append((stroke, truth.name))
    plot.marks["current"] = Rule(snapshot.dimension, CURRENT)
    return plot


def shown_stretch(decision: Decision) -> Stretch | None:
    """The one in force, else the rule's."""
    own = decision.rule_choice
    return decision.choice.stretch or (own.stretch if own else None)


def shown_penalty(decision: Decision) -> float | None:
    """The λ in force, else the rule's, if either prices D linearly."""
    if decision.choice.linear_penalty is not None or decision.rule_choice is None:
        return decision.choice.linear_penalty
    return decision.rule_choice.linear_penalty


def shown_vote(snapshot: Snapshot) -> Vote | None:
    """The rule's, unless a penalty has taken its place."""
    decision = snapshot.decision
    if decision is None or decision.rule_choice is None or shown_penalty(decision) is not None:
        return None
    return decision.rule_choice.vote


def dimension_axis(snapshot: Snapshot, title: str) -> Axis:
    return Axis(0, 1.02 * snapshot.longest_curve + 0.2, title, is_whole=True, in_drag="grows")


def risk_ceiling(snapshot: Snapshot) -> float:
    """Room for the curves, whatever D or λ is set by hand."""
    highest = float(
        snapshot.risk.max(initial=0.02 if snapshot.decision or len(snapshot.risk) else 1.0)
    )
    if snapshot.held_out is not None and len(snapshot.data.x_unlabelled):
        highest = max(highest, snapshot.held_out.errors.max())  # a few labels are fitted at once
    if (decision := snapshot.decision) is not None:
        highest = max(highest, decision.risk.max())
        own = decision.rule_choice
        if own is not None and own.linear_penalty is not None:
            penalised = penalised_risk(decision.risk, own.linear_penalty)
            rise = min(penalised.max(), 2.5 * penalised.min(), 1.5 * highest)
            highest = max(highest, rise, penalised.min())
        elif own is not None and own.criterion is not None:
            highest = max(highest, own.criterion[0].min())
    step = round_step(highest / 10)
    return step * math.ceil(1.08 * highest / step)


def _add_evidence(plot: Plot, decision: Decision, opacity: float) -> None:
    if (stretch := shown_stretch(decision)) is not None:
        ends = np.array([1, len(decision.risk)])
        fitted = stretch.start - stretch.slope * (ends - stretch.low)
        add_stretch(plot, (stretch.low, stretch.high), Line(ends, fitted, FITTED, opacity=opacity))
        plot.hint = ""  # the stretch's ends are typed there
    elif (vote := decision.choice.vote) is not None:
        heights = vote.weights / vote.weights.max() * 0.3 * plot.y.high
        width = max(0.7, plot.x.high / 90)
        plot.marks["weights"] = Bars(vote.dimensions, heights, width, Ink.ACCENT_SOFT, opacity)
        text = "bars: each D's weight in the vote"
        plot.headline = Text(plot.x.high / 2, text, Ink.MUTED, opacity=opacity)


def _criterion(decision: Decision) -> tuple[Array, Array, str]:
    """What the choice rests on, along D, and its name."""
    own, penalty = decision.rule_choice, shown_penalty(decision)
    if penalty is not None:
        return dimensions(decision.risk), penalised_risk(decision.risk, penalty), "penalised"
    if own is not None and own.vote is not None:
        return own.vote.dimensions, own.vote.errors, "left out"
    values, name = own.criterion if own and own.criterion else (decision.risk, "")
    return dimensions(values), values, name


def _curve(values: Array, stroke: Stroke, label: str, opacity: float = 1.0) -> Line:
    return Line(dimensions(values), values, stroke, label, opacity)
