"""The proof that a solution is optimal, which trusts nothing of the solver that found it."""

import numpy as np

from kpm_engine.runtime.arrays import Array
from kpm_engine.solvers.dual import LEAST_CAP, DualSolution
from kpm_engine.solvers.risks import hinge_risks_of_margins
from kpm_engine.solvers.rows import Rows

GAP = 1e-9  # between the hinge risk and the dual's value
IMBALANCE = 1e-10  # in the dual's equations, for each point


def is_proved(
    rows: Rows, weights: Array, solution: DualSolution, risk: float | None = None
) -> bool:
    """Whether the multipliers, which lie within their bounds, leave no room for a lower risk.

    `risk` is the solution's hinge risk, if that is known already.
    """
    if not np.abs(solution.coefficients).max() < LEAST_CAP:
        return False  # it would magnify an imbalance that is too small to see
    if risk is None:
        risk = hinge_risks_of_margins(rows @ solution.coefficients, weights)[0]
    if not abs(risk - solution.bound) <= GAP:
        return False
    imbalances: Array = solution.multipliers @ rows
    return bool(np.abs(imbalances).max() <= IMBALANCE * rows.shape[0])
