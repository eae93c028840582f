"""The first tab: the D that each penalty chooses, and the eigenvalues."""

import math

import numpy as np

from kpm_engine.machine.selection.staircase import dimensions, staircase
from kpm_engine.plotting.marks import (
    Axis,
    Bars,
    Line,
    Plot,
    Points,
    Stroke,
    Symbol,
    Text,
    VerticalLine,
)
from kpm_engine.plotting.palette import Ink
from kpm_engine.plotting.risk_marks import CURRENT, JUMP, PENALTY, step_line
from kpm_engine.runtime.arrays import Array
from kpm_engine.workspaces.explore.choosing.dimension_axis import (
    RULE_POINT,
    dimension_axis,
    drag_dimension,
    rounded,
    shown_decision,
    shown_penalty,
    shown_stretch,
)
from kpm_engine.workspaces.explore.lower.eigenfunctions import TRUE_FUNCTIONS, weights_in_model
from kpm_engine.workspaces.explore.snapshot import DECISION, Decision, ExplorePanel, Snapshot, Study


def staircase_plot(snapshot: Snapshot) -> Plot:
    decision = shown_decision(snapshot)
    steps = staircase(_chosen_from(decision)) if decision else None
    jump = steps.longest_jump() if steps else None
    unit = snapshot.machine.problems[0].measure.scale
    least = 10.0 ** math.floor(math.log10(min(jump.slope / 2 if jump else unit, 1e-4 * unit)))
    plot = Plot(
        Axis(least, 1.5 * unit, "penalty λ", is_log=True, in_drag="holds"),
        Axis(
            0,
            1.06 * len(snapshot.eigenvalues),
            "D",
            is_whole=True,
            in_drag=dimension_axis(snapshot).in_drag,
        ),
    )
    if decision is None or steps is None:
        return plot
    marks, opacity = plot.marks, snapshot.opacity(DECISION)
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
    marks["current"] = VerticalLine(place, PENALTY, opacity)
    if decision.choice.penalty is not None:
        point = Symbol(Ink.ACCENT, 8, has_halo=True)
        marks["chosen"] = Points([place], [decision.choice.dimension], (point,), opacity=opacity)
    text = "2 × jump" if jump and penalty == 2 * jump.slope else f"λ = {penalty:.2g}"
    marks["text"] = Text(place, text, Ink.ACCENT, opacity=opacity)
    return plot


def weight_plot(snapshot: Snapshot) -> Plot:
    shares = 100 * weights_in_model(snapshot)[: snapshot.last_dimension] ** 2
    top = 10 * math.ceil(shares.max(initial=1) / 9)
    plot = Plot(
        dimension_axis(snapshot, "index j"), Axis(0, top, "share of Σγ² (%)", in_drag="grows")
    )
    plot.marks["weights"] = Bars(dimensions(shares), shares, 0.7, Ink.ACCENT_SOFT)
    return plot


def eigenvalue_plot(snapshot: Snapshot) -> Plot:
    values = snapshot.eigenvalues
    low, high = np.log10([values.min(), values.max()])
    floor, ceiling = 10.0 ** math.floor(low - 0.1), 10 ** (math.ceil(2 * high) / 2 + 0.3)
    used, unused = Symbol(Ink.ACCENT, 4.6), Symbol(Ink.FAINT, 4.6)
    up = Axis(floor, ceiling, "eigenvalue", is_log=True, in_drag="holds")
    # A spectrum that is still high at its middle runs through the upper right corner.
    falls_late = up.share(float(np.median(values))) > 0.6
    plot = Plot(
        dimension_axis(snapshot, "index j"),
        up,
        legend=[(used, "empirical" if snapshot.fit.spec.basis.is_estimated else "in use")],
        legend_side="left" if falls_late else "right",
        is_legend_low=falls_late,
    )
    if (error := snapshot.machine.basis.eigenvalue_error(snapshot.dimension)) is not None:
        text = f"approximate: ±{max(error, 1e-4):.2%}"
        plot.headline = Text(0, text, Ink.MUTED)
    elif snapshot.is_preview:
        plot.headline = Text(0, "preview", Ink.MUTED)
    is_unused = (dimensions(values) > snapshot.functions_in_use).astype(np.intp)
    plot.marks["empirical"] = Points(dimensions(values), values, (used, unused), is_unused)
    if (compared := snapshot.get(TRUE_FUNCTIONS)) is not None:
        truth, stroke = compared.truth, Stroke(Ink.TEXT, 1.2)
        true_values = truth.basis.eigenvalues[: snapshot.last_dimension]
        opacity = snapshot.opacity(TRUE_FUNCTIONS)
        plot.marks["true"] = Line(dimensions(true_values), true_values, stroke, opacity=opacity)
        plot.legend.append((stroke, truth.name))
    plot.marks["current"] = VerticalLine(snapshot.dimension, CURRENT)
    return plot


def _chosen_from(decision: Decision) -> Array:
    """Return the curve that a penalty chooses from. A D set by hand can lie beyond it."""
    is_by_penalty = decision.choice.penalty is not None or decision.rule_choice is None
    choice = decision.choice if is_by_penalty else decision.rule_choice
    return choice.risk if choice and len(choice.risk) else np.ones(1)


STUDY = Study(
    name="penalty",
    title="Penalty",
    help="The D that each penalty would choose, and the eigenvalues",
    panels=(
        ExplorePanel(
            name="penalty",
            title="Dimension by penalty",
            help="The D that each penalty λ would choose. The slope heuristic doubles the λ of the "
            "tallest step. Drag to set λ yourself",
            plot=staircase_plot,
            page="penalty",
            drag=lambda settings, _plot, x, _y: settings.choosing(penalty=rounded(x)),
        ),
        ExplorePanel(
            name="weights",
            title="Weights of the eigenfunctions",
            help="How much each eigenfunction counts in the model on show",
            plot=weight_plot,
            page="penalty",
            is_shown=lambda _: False,
        ),
        ExplorePanel(
            name="eigenvalues",
            title="Eigenvalues",
            help="How much of the kernel each eigenfunction carries. Drag to set D",
            plot=eigenvalue_plot,
            page="penalty",
            drag=drag_dimension,
        ),
    ),
)
