"""The proof that a solution is optimal, which trusts nothing of the solver that found it."""

import numpy as np

from kpm_engine.core.arrays import Array
from kpm_engine.machine.dual import Solution
from kpm_engine.machine.rows import Rows

GAP = 1e-9  # between the hinge risk and the dual's value
IMBALANCE = 1e-10  # in the dual's equations, for each point


def is_proved(rows: Rows, solution: Solution, hinge_risk: float) -> bool:
    """Whether the multipliers, which lie within their bounds, leave no room for a lower risk."""
    if not abs(hinge_risk - solution.bound) <= GAP:
        return False
    imbalances: Array = solution.multipliers @ rows
    return bool(np.abs(imbalances).max() <= IMBALANCE * rows.shape[0])
