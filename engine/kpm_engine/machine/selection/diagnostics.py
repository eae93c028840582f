"""Signs, on the training data alone, that a choice of D is wrong, each with its remedies."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kpm_engine.machine.selection.problem import RiskCurve
from kpm_engine.machine.selection.staircase import Stretch, best_dimension, fit_stretch, staircase
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.messages import Diagnostic, Remedy

# Where a dimension only fits noise, it lowers the summed hinge loss by 1.25, give or take 0.25,
# and the summed squared error by the noise's variance.
HEALTHY_FALL = (0.5, 2.0)
SHORTEST_STRETCH = 5
MIN_DIMENSIONS = 20
ZERO_RISK = 1e-7
MAX_CURVE_LENGTH = 300
MAX_CURVE_ENTRIES = 2_000_000  # points times dimensions, up to which a curve grows by itself

AUTOMATIC = Remedy("Use the average", "select", "auto")
CROSS_VALIDATE = Remedy("Cross-validate", "select", "cv-dim")
USE_THE_JUMP = Remedy("Use the slope heuristic", "select", "slope")


def diagnose_flat_curve(curve: RiskCurve, largest: int) -> tuple[Diagnostic, ...]:
    message = f"The risk never falls up to D = {largest}, so there is no slope to measure."
    return (Diagnostic("no-slope", message, (*more_dimensions(curve, largest), AUTOMATIC)),)


def diagnose_stretch(
    curve: RiskCurve, risk: Array, stretch: Stretch, dimension: int
) -> tuple[Diagnostic, ...]:
    """Name the first known failure that fits the measured slope, if there is one."""
    fall, zero = _fall(curve, risk, stretch), first_zero(curve, risk)
    is_short = stretch.high - stretch.low < SHORTEST_STRETCH
    too_steep, is_shallow = is_steep(curve, risk, stretch), fall < HEALTHY_FALL[0]
    where, other_rules = f"from D = {stretch.low} to {stretch.high}", (AUTOMATIC, CROSS_VALIDATE)
    code = "short-jump" if is_short else "steep-slope" if too_steep else "shallow-slope"
    remedies: tuple[Remedy, ...] = other_rules

    if zero is not None and is_shallow and zero <= (stretch.low + stretch.high) / 2:
        code, remedies = "zero-tail", (USE_THE_JUMP, AUTOMATIC)
        reason = f"The slope was measured where the risk is already 0, beyond D = {zero}, "
        reason += "so D is probably too large."
    elif not (is_short or too_steep or is_shallow):
        return ()
    elif zero is not None and not is_shallow and zero <= max(stretch.high, MIN_DIMENSIONS):
        if risk[dimension - 1] <= curve.measure.negligible_risk:
            return ()
        reason = f"The risk reaches 0 at D = {zero}, before it has run straight, "
        reason += "so D is probably too small."
    elif len(risk) < MIN_DIMENSIONS and len(risk) == curve.rank:
        reason = f"These data have only {len(risk)} dimensions, too few to measure a slope."
    elif is_short:
        reason = f"The stretch {where} is too short to give a slope."
        remedies = (*more_dimensions(curve, len(risk)), AUTOMATIC)
    elif too_steep and zero is None and _is_steep_to_the_end(curve, risk, stretch):
        reason = f"The curve is still learning at D = {len(risk)}: it falls faster than noise "
        reason += "would make it, so D is probably too small."
        remedies = (*more_dimensions(curve, len(risk)), AUTOMATIC)
    elif too_steep:
        reason = f"The risk falls faster {where} than noise would make it, so D may be too small."
    else:
        reason = f"The risk hardly falls {where}, so D may be too large."
    return (Diagnostic(code, reason, remedies),)


def diagnose_stretch_by_hand(
    curve: RiskCurve, risk: Array, stretch: Stretch, dimension: int
) -> tuple[Diagnostic, ...]:
    diagnostics = diagnose_stretch(curve, risk, stretch, dimension)
    later = fit_stretch(risk, (stretch.low + stretch.high) // 2, stretch.high)
    is_bent = not is_steep(curve, risk, later)
    if diagnostics and diagnostics[0].code == "steep-slope" and is_bent:
        message = "It starts where the curve is still learning, so D may be too small."
        return (Diagnostic("steep-slope", message),)
    # Another rule is no remedy, as a stretch overrides it.
    return tuple(
        replace(diagnostic, remedies=tuple(r for r in diagnostic.remedies if r.setting != "select"))
        for diagnostic in diagnostics
    )


def diagnose_steadiness(risk: Array, dimension: int) -> tuple[Diagnostic, ...]:
    """Warn if the jump usually selects a quite different D when up to half the curve is cut."""
    cuts = np.unique(np.linspace(len(risk) // 2, len(risk), 17).astype(int))
    return diagnose_other_choices(list(_jump_choices(risk, cuts.tolist())), dimension)


def diagnose_other_choices(others: list[int], dimension: int) -> tuple[Diagnostic, ...]:
    """Warn if the choices under other largest Ds are mostly far from this one."""
    usual = sorted(others)[len(others) // 2]
    low, high = sorted((usual, dimension))
    if high < max(2 * low, low + SHORTEST_STRETCH):
        return ()
    message = f"The choice hangs on the largest D: other values mostly give D = {usual}."
    return (Diagnostic("unsteady", message, (CROSS_VALIDATE, AUTOMATIC)),)


def diagnose_edge(curve: RiskCurve, largest: int, dimension: int) -> tuple[Diagnostic, ...]:
    """Warn of a choice near the largest D, where a larger one is possible."""
    remedies = more_dimensions(curve, largest)
    if dimension < 0.9 * largest or not remedies:
        return ()
    message = f"That is at the end of the curve, so a D beyond {largest} may be better."
    return (Diagnostic("at-largest-dim", message, (*remedies, AUTOMATIC)),)


def longest_curve(n: int) -> int:
    """Return the largest D to which a curve on n points grows by itself."""
    return min(MAX_CURVE_LENGTH, n // 2, MAX_CURVE_ENTRIES // n)


def more_dimensions(curve: RiskCurve, largest: int) -> tuple[Remedy, ...]:
    raised = min(max(3 * largest, MIN_DIMENSIONS), MAX_CURVE_LENGTH, curve.size // 2)
    if largest >= min(raised, curve.rank):
        return ()
    return (Remedy(f"Raise the largest D to {raised}", "max_dim", raised),)


def _fall(curve: RiskCurve, risk: Array, stretch: Stretch) -> float:
    """Measure what each dimension of the stretch takes off the summed loss, in units of noise."""
    return curve.size * stretch.slope / curve.measure.noise(risk, stretch.high)


def is_steep(curve: RiskCurve, risk: Array, stretch: Stretch) -> bool:
    """Say whether the risk falls faster there than fitting noise would make it."""
    return _fall(curve, risk, stretch) > HEALTHY_FALL[1]


def first_zero(curve: RiskCurve, risk: Array) -> int | None:
    zeros = np.flatnonzero(risk <= ZERO_RISK * curve.measure.scale)
    return int(zeros[0]) + 1 if len(zeros) else None


def _is_steep_to_the_end(curve: RiskCurve, risk: Array, stretch: Stretch) -> bool:
    """Return False only if a stretch at least as long follows, at the pace of noise."""
    beyond, start = len(risk) - stretch.high, float(risk[stretch.high - 1])
    if beyond < stretch.high - stretch.low:
        return True
    rest = Stretch(stretch.high, len(risk), (start - risk[-1]) / beyond, start)
    return is_steep(curve, risk, rest)


def _jump_choices(risk: Array, cuts: list[int]) -> Iterator[int]:
    for cut in cuts:
        shorter = risk[: max(cut, 1)]
        jump = staircase(shorter).longest_jump()
        yield best_dimension(shorter, 2 * jump.slope) if jump else 1
