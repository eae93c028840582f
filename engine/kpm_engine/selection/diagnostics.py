"""Signs, on the training data alone, that a choice of D is wrong, each with its remedies."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.messages import Diagnostic, Remedy
from kpm_engine.selection.problem import Problem
from kpm_engine.selection.staircase import Stretch, best_dimension, fit_stretch, staircase

# Where a dimension only fits noise, it lowers the summed loss by 1.25, give or take 0.25.
HEALTHY_FALL = (0.5, 2.0)
SHORTEST_STRETCH = 5
MIN_DIMENSIONS = 20
ZERO_RISK = 1e-7
NOTHING_TO_GAIN = 0.04  # a clipped risk; it bounds the training error
MAX_DIMENSIONS_OFFERED = 300

AUTOMATIC = Remedy("Use the automatic rule", "select", "auto")
CROSS_VALIDATE = Remedy("Cross-validate", "select", "cv-dim")
USE_THE_JUMP = Remedy("Use the slope heuristic", "select", "slope")


def no_slope(problem: Problem, largest: int) -> tuple[Diagnostic, ...]:
    message = f"The risk never falls up to D = {largest}, so there is no slope to measure."
    return (Diagnostic("no-slope", message, (*more_dimensions(problem, largest), AUTOMATIC)),)


def stretch_doubts(
    problem: Problem, risk: Array, stretch: Stretch, dimension: int
) -> tuple[Diagnostic, ...]:
    """At most one diagnostic: the first known failure that fits."""
    fall, zero = problem.size * stretch.slope, _first_zero(risk)
    is_short = stretch.high - stretch.low < SHORTEST_STRETCH
    is_steep, is_shallow = fall > HEALTHY_FALL[1], fall < HEALTHY_FALL[0]
    where, other_rules = f"from D = {stretch.low} to {stretch.high}", (AUTOMATIC, CROSS_VALIDATE)
    code = "short-jump" if is_short else "steep-slope" if is_steep else "shallow-slope"
    remedies: tuple[Remedy, ...] = other_rules

    if zero is not None and is_shallow and zero <= (stretch.low + stretch.high) / 2:
        code, remedies = "zero-tail", (USE_THE_JUMP, AUTOMATIC)
        reason = f"The slope was measured where the risk is already 0, beyond D = {zero}, "
        reason += "so D is probably too large."
    elif not (is_short or is_steep or is_shallow):
        return ()
    elif zero is not None and not is_shallow and zero <= max(stretch.high, MIN_DIMENSIONS):
        if risk[dimension - 1] <= NOTHING_TO_GAIN:
            return ()
        reason = f"The risk reaches 0 at D = {zero}, before it has run straight, "
        reason += "so D is probably too small."
    elif len(risk) < MIN_DIMENSIONS and len(risk) == problem.path.basis.size:
        reason = f"These data have only {len(risk)} dimensions, too few to measure a slope."
    elif is_short:
        reason = f"The stretch {where} is too short to give a slope."
        remedies = (*more_dimensions(problem, len(risk)), AUTOMATIC)
    elif is_steep and zero is None and _is_steep_to_the_end(risk, stretch, problem.size):
        reason = f"The curve is still learning at D = {len(risk)}: it falls faster than noise "
        reason += "would make it, so D is probably too small."
        remedies = (*more_dimensions(problem, len(risk)), AUTOMATIC)
    elif is_steep:
        reason = f"The risk falls faster {where} than noise would make it, so D may be too small."
    else:
        reason = f"The risk hardly falls {where}, so D may be too large."
    return (Diagnostic(code, reason, remedies),)


def by_eye_doubts(
    problem: Problem, risk: Array, stretch: Stretch, dimension: int
) -> tuple[Diagnostic, ...]:
    diagnostics = stretch_doubts(problem, risk, stretch, dimension)
    later = fit_stretch(risk, (stretch.low + stretch.high) // 2, stretch.high)
    is_bent = problem.size * later.slope <= HEALTHY_FALL[1]
    if diagnostics and diagnostics[0].code == "steep-slope" and is_bent:
        message = "It starts where the curve is still learning, so D may be too small."
        return (Diagnostic("steep-slope", message),)
    # Another rule is no remedy, as a stretch overrides it.
    return tuple(
        replace(diagnostic, remedies=tuple(r for r in diagnostic.remedies if r.setting != "select"))
        for diagnostic in diagnostics
    )


def unsteady_doubts(risk: Array, dimension: int) -> tuple[Diagnostic, ...]:
    """Whether the jump usually selects a quite different D when the curve is cut a little."""
    cuts = np.unique(np.linspace(2 * len(risk) // 3, len(risk), 17).astype(int))
    choices = sorted(_jump_choices(risk, cuts.tolist()))
    usual = choices[len(choices) // 2]
    low, high = sorted((usual, dimension))
    if high < max(2 * low, low + SHORTEST_STRETCH):
        return ()
    message = f"The choice hangs on the largest D: a slightly shorter curve gives D = {usual}."
    return (Diagnostic("unsteady", message, (CROSS_VALIDATE, AUTOMATIC)),)


def edge_doubts(problem: Problem, largest: int, dimension: int) -> tuple[Diagnostic, ...]:
    """Whether the choice presses against the largest D, while there is more to be had."""
    remedies = more_dimensions(problem, largest)
    if dimension < 0.9 * largest or not remedies:
        return ()
    message = f"That is at the end of the curve, so a D beyond {largest} may be better."
    return (Diagnostic("at-largest-dim", message, (*remedies, AUTOMATIC)),)


def more_dimensions(problem: Problem, largest: int) -> tuple[Remedy, ...]:
    raised = min(max(3 * largest, MIN_DIMENSIONS), MAX_DIMENSIONS_OFFERED, problem.size // 2)
    if largest >= min(raised, problem.path.basis.size):
        return ()
    return (Remedy(f"Raise the largest D to {raised}", "max_dim", raised),)


def _first_zero(risk: Array) -> int | None:
    zeros = np.flatnonzero(risk <= ZERO_RISK)
    return int(zeros[0]) + 1 if len(zeros) else None


def _is_steep_to_the_end(risk: Array, stretch: Stretch, n: int) -> bool:
    """False only if a stretch at least as long follows, at the pace of noise."""
    beyond = len(risk) - stretch.high
    if beyond < stretch.high - stretch.low:
        return True
    return bool(n * (risk[stretch.high - 1] - risk[-1]) / beyond > HEALTHY_FALL[1])


def _jump_choices(risk: Array, cuts: list[int]) -> Iterator[int]:
    for cut in cuts:
        curve = risk[: max(cut, 1)]
        jump = staircase(curve).longest_jump()
        yield best_dimension(curve, 2 * jump.slope) if jump else 1
