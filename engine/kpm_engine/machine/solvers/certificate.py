"""Check a solution's optimality by its duality gap, without trusting the solver that found it."""

import numpy as np

from kpm_engine.machine.solvers.classifier import hinge_risks_of_margins
from kpm_engine.machine.solvers.dual import MIN_CAP, DualSolution
from kpm_engine.machine.solvers.rows import Rows
from kpm_engine.runtime.arrays import Array

GAP = 1e-9  # the largest difference between the hinge risk and the dual's value
MAX_RESIDUAL = 1e-10  # the largest residual of the dual's equations, for each point


def is_proved(
    rows: Rows, weights: Array, solution: DualSolution, risk: float | None = None
) -> bool:
    """Return whether the dual multipliers prove that no classifier has a lower risk.

    The multipliers must already lie within their bounds.

    `risk` is the solution's hinge risk, if that is known already.
    """
    if not np.abs(solution.coefficients).max() < MIN_CAP:
        return False  # such coefficients would magnify a residual too small to detect
    if risk is None:
        risk = hinge_risks_of_margins(rows @ solution.coefficients, weights)[0]
    if not abs(risk - solution.bound) <= GAP:
        return False
    residuals: Array = solution.multipliers @ rows
    return bool(np.abs(residuals).max() <= MAX_RESIDUAL * rows.shape[0])
