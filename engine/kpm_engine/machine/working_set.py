"""The exact programme on very many points, solved on the few that lie near the margin.

A smoothed fit tells which those are. The others keep the multipliers that it gives them, and
enter as one merged point. Any of them that then adds to the duality gap joins the working set.
"""

import numpy as np

from kpm_engine.core.arrays import Array, Indices
from kpm_engine.machine.certificate import GAP, is_proved
from kpm_engine.machine.dual import HingeDual, Solution
from kpm_engine.machine.losses import hinge_risks_of_margins
from kpm_engine.machine.rows import Rows, smallest
from kpm_engine.machine.simplex import Simplex
from kpm_engine.machine.smooth import SmoothFit, SmoothHinge

WIDEST_CORNER = 0.5
NARROWING = 5.0
MOST_NARROWINGS = 7
MOST_ROUNDS = 12
RIDGE = 1e-7  # only so that Newton's equations can be solved
SETTLED = 1e-3
STATS = {"rounds":0,"narrow":0,"highs":0,"size":0}


class WorkingSet:
    def __init__(self, weights: Array) -> None:
        self._weights = weights
        self._broad_fit = np.empty(0)  # the last one with the widest corner
        self._random = np.random.default_rng(0)

    def solve(self, rows: Rows, guess: Array) -> Solution | None:
        """None if no working set of a modest size closes the gap."""
        n, count = rows.shape
        size = working_size(n, count)
        coefficients = guess
        if len(self._broad_fit) == count - 1:
            coefficients = np.append(self._broad_fit, 0.0)
        margins, corner = rows @ coefficients, WIDEST_CORNER
        for narrowings in range(MOST_NARROWINGS):
            loss = SmoothHinge(rows, self._weights, np.full(count, RIDGE), corner)
            fit = loss.minimise(coefficients, margins, SETTLED * corner)
            STATS["narrow"]+=1
            coefficients, margins = fit.coefficients, fit.margins
            if not narrowings:
                self._broad_fit = coefficients
            crowding = np.count_nonzero(np.abs(margins - 1) < corner / 2) / size
            # A crowd that narrowing does not thin lies on the margin itself, and may stay out.
            if crowding <= 1 or narrowings >= 2:
                solution = self._solve_near(rows, fit, loss.pulls(margins), size)
                if solution is not None:
                    return solution
                size += size // 2
            corner /= min(max(1.5 * crowding, 2), 2 * NARROWING)
        return None

    def _solve_near(self, rows: Rows, fit: SmoothFit, shares: Array, size: int) -> Solution | None:
        weights, n = self._weights, len(self._weights)
        held, coefficients = shares * weights, fit.coefficients
        distances = np.abs(fit.margins - 1)
        on_corner = np.flatnonzero((shares > 0) & (shares < 1))
        if len(on_corner) > size:
            joining = self._random.choice(on_corner, size, replace=False)
        else:
            joining = smallest(distances, size)
        merged, working, near = held @ rows, joining[:0], rows[joining[:0]]
        for _ in range(MOST_ROUNDS):
            STATS["rounds"]+=1
            added = rows[joining]
            merged -= held[joining] @ added
            held[joining] = 0
            working, near = np.concatenate([working, joining]), np.vstack([near, added])
            found = _solve_with_merged(near, weights[working], merged, held.sum(), coefficients)
            if found is None:
                return None
            coefficients = found.coefficients
            multipliers = held * found.multipliers[-1]
            multipliers[working] = found.multipliers[:-1]
            shortfalls = 1 - rows @ coefficients
            gaps = weights * np.maximum(shortfalls, 0) - multipliers * shortfalls
            gaps[working] = 0
            joining = np.flatnonzero(gaps > GAP / 2)
            if not len(joining):
                STATS["size"]=len(working)
                bound = multipliers.sum() / n - (found.multipliers.sum() * 0)
                return Solution(coefficients, multipliers, float(bound), found.is_capped)
            if len(joining) > size // 2:
                # Those that the move met first.
                lengths = np.abs(shortfalls[joining] - (1 - fit.margins[joining]))
                joining = joining[smallest(distances[joining] / (lengths + GAP), size // 2)]
                coefficients = fit.coefficients
        return None


def working_size(n: int, count: int) -> int:
    return min(n, int(100 + 4 * count + 0.3 * np.sqrt(n * count)))


def _solve_with_merged(
    rows: Array, weights: Array, merged: Array, merged_weight: float, guess: Array
) -> Solution | None:
    """The last multiplier is the merged point's, as a share of its weight."""
    rows = np.vstack([rows, merged / (merged_weight or 1.0)])
    weights = np.append(weights, merged_weight)
    solution = Simplex(weights, rows @ guess).solve(rows)
    if solution is None or not is_proved(
        rows, solution, hinge_risks_of_margins(rows @ solution.coefficients, weights)[0]
    ):
        STATS["highs"]+=1
        solution = HingeDual(weights).solve(rows)
    if solution is not None:
        solution.multipliers[-1] /= merged_weight or 1.0
    return solution
