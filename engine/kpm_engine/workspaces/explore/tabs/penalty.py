"""The D that each penalty chooses."""

import math

import numpy as np

from kpm_engine.machine.selection.staircase import staircase
from kpm_engine.plotting.marks import (
    Axis,
    Line,
    Plot,
    Points,
    Symbol,
    Text,
    VerticalLine,
)
from kpm_engine.plotting.palette import Ink
from kpm_engine.plotting.risk_marks import JUMP, PENALTY, step_line
from kpm_engine.runtime.arrays import Array
from kpm_engine.workspaces.explore.choosing.dimension_axis import (
    RULE_POINT,
    dimension_axis,
    rounded,
    shown_decision,
)
from kpm_engine.workspaces.explore.snapshot import DECISION, Decision, ExplorePanel, Snapshot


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
    if jump and jump == decision.stretch:
        marks["jump"] = Line([jump.slope] * 2, [jump.low, jump.high], JUMP, opacity=opacity)

    own = decision.rule_choice
    if own and own.linear_penalty is not None and not decision.follows_rule:
        place = max(own.linear_penalty, least)
        marks["rule"] = Points([place], [own.dimension], (RULE_POINT,), opacity=opacity)
    if (penalty := decision.penalty) is None:
        return plot
    place = max(penalty, least)
    marks["current"] = VerticalLine(place, PENALTY, opacity)
    if decision.choice.penalty is not None:
        point = Symbol(Ink.ACCENT, 8, has_halo=True)
        marks["chosen"] = Points([place], [decision.choice.dimension], (point,), opacity=opacity)
    text = "2 × slope" if jump and penalty == 2 * jump.slope else f"λ = {penalty:.2g}"
    marks["text"] = Text(place, text, Ink.ACCENT, opacity=opacity)
    return plot


def _chosen_from(decision: Decision) -> Array:
    """Return the curve that a penalty chooses from. A D set by hand can lie beyond it."""
    is_by_penalty = decision.choice.penalty is not None or decision.rule_choice is None
    choice = decision.choice if is_by_penalty else decision.rule_choice
    return choice.risk if choice and len(choice.risk) else np.ones(1)


PANEL = ExplorePanel(
    name="penalty",
    title="D by penalty",
    help="The D that each penalty λ would choose. The slope heuristic doubles the λ of the "
    "tallest step. Drag to set λ yourself",
    plot=staircase_plot,
    page="trust",
    drag=lambda settings, _plot, x, _y: settings.choosing(penalty=rounded(x)),
)
