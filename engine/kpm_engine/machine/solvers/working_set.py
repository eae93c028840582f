"""Solve the exact programme on very many points, using only the few that lie near the margin.

A fit with the smoothed hinge finds those points: the working set. The others keep the multipliers
from that fit, and enter as one merged point. Any of them that then adds to the duality gap joins
the working set.
"""

import math

import numpy as np

from kpm_engine.machine.solvers.certificate import GAP, is_proved
from kpm_engine.machine.solvers.dual import DualSolution, HingeDual
from kpm_engine.machine.solvers.rows import Rows, smallest
from kpm_engine.machine.solvers.simplex import Simplex
from kpm_engine.machine.solvers.smooth import SmoothFit, SmoothHinge
from kpm_engine.runtime.arrays import Array, Indices

WIDEST_CORNER = 0.2
NARROWING = (2.0, 10.0)  # the least and the greatest factor by which the corner narrows at once
MAX_CORNERS = 7
MAX_NARROWINGS = 2  # points still on the corner then probably lie on the margin itself
MAX_ROUNDS = 12
DAMPING = 1e-7
TOLERANCE = 1e-4  # of the summed loss, for each unit of the corner
ON_MARGIN = 1e-7


class WorkingSet:
    """The solver for large samples. Each dimension starts from the previous one's result."""

    def __init__(self, weights: Array) -> None:
        self._weights = weights
        self._broad_fit = np.empty(0)  # with the widest corner
        self._on_margin = np.empty(0, dtype=np.intp)

    def solve(self, rows: Rows, guess: Array) -> DualSolution | None:
        """Solve the programme, or return None if no small working set closes the duality gap."""
        n, count = rows.shape
        size = int(100 + 4 * count + math.sqrt(n * count) / 2)
        known = len(self._broad_fit)
        start = np.pad(self._broad_fit, (0, count - known)) if 0 < known < count else guess
        corner = WIDEST_CORNER
        for narrowings in range(MAX_CORNERS):
            loss = SmoothHinge(rows, self._weights, np.zeros(count), corner, DAMPING)
            margins = rows @ start
            summed_loss = float(self._weights @ np.maximum(1 - margins, 0))
            fit = loss.minimise(start, margins, TOLERANCE * corner * (1 + summed_loss))
            if not narrowings:
                self._broad_fit = fit.coefficients
            load = np.count_nonzero(np.abs(fit.margins - 1) < corner / 2) / size
            if load <= 1 or narrowings >= MAX_NARROWINGS:
                solution = self._solve_near(rows, fit, loss.multipliers(fit.margins), size)
                if solution is not None:
                    return solution
                size += size // 2
            corner /= float(np.clip(1.5 * load, *NARROWING))
            start = loss.extrapolate(fit, corner)
        return None

    def _solve_near(
        self, rows: Rows, fit: SmoothFit, shares: Array, size: int
    ) -> DualSolution | None:
        weights, distances = self._weights, np.abs(fit.margins - 1)
        fixed, start = shares * weights, fit.coefficients  # `fixed` is 0 in the working set
        joining = np.union1d(_initial_working_set(shares, distances, size), self._on_margin)
        merged, working, near = fixed @ rows, joining[:0], np.empty((0, rows.shape[1]))
        for _ in range(MAX_ROUNDS):
            added = rows[joining]
            merged -= fixed[joining] @ added
            fixed[joining] = 0
            working, near = np.concatenate([working, joining]), np.vstack([near, added])
            found = _solve_with_merged(near, weights[working], merged, float(fixed.sum()), start)
            if found is None:
                return None
            multipliers = fixed * found.multipliers[-1]
            multipliers[working] = found.multipliers[:-1]
            margins = rows @ found.coefficients
            gaps = weights * np.maximum(1 - margins, 0) - multipliers * (1 - margins)
            gaps[working] = 0
            joining, start = np.flatnonzero(gaps > GAP / 2), found.coefficients
            if gaps.mean() <= GAP / 2:
                self._on_margin = working[np.abs(margins[working] - 1) < ON_MARGIN][: size // 2]
                # Under a cap, the dual's value is less than the sum of its multipliers.
                total = found.bound * (len(near) + 1) if found.is_capped else multipliers.sum()
                return DualSolution(
                    start, multipliers, float(total) / len(weights), found.is_capped
                )
            if len(joining) > size // 2:
                # The solution moved too far. Take the points that it crossed first, and the worst.
                moves = np.abs(margins[joining] - fit.margins[joining])
                first = smallest(distances[joining] / (moves + GAP), size // 4)
                joining = joining[np.union1d(first, smallest(-gaps[joining], size // 4))]
                start = fit.coefficients
        return None


def _initial_working_set(shares: Array, distances: Array, size: int) -> Indices:
    """Choose the points nearest the margin, or a random sample if the corner holds too many."""
    on_corner = np.flatnonzero((shares > 0) & (shares < 1))
    if len(on_corner) > size:
        return np.random.default_rng(0).choice(on_corner, size, replace=False)
    return smallest(distances, size)


def _solve_with_merged(
    rows: Array, weights: Array, merged: Array, merged_weight: float, guess: Array
) -> DualSolution | None:
    """Solve for these rows and the merged point. Its multiplier is last, divided by its weight."""
    rows = np.vstack([rows, merged / (merged_weight or 1.0)])
    weights = np.append(weights, merged_weight)
    solution = Simplex(weights, rows @ guess).solve(rows)
    if solution is None or not is_proved(rows, weights, solution):
        dual = HingeDual(weights)
        dual.restart_capped(reached=0.0)
        solution = dual.solve(rows)
    if solution is not None:
        solution.multipliers[-1] /= merged_weight or 1.0
    return solution
