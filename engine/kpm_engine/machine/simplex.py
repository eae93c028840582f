"""A dense simplex method for the hinge risk, which crosses many kinks in one step.

At a vertex, one point for each coefficient is pinned to the margin. Letting one of them go
gives an edge. A step follows the steepest edge to its lowest point, and pins the point met there.
It is quick and takes no precautions, so its answers count only once their duality gap is checked.
"""

import numpy as np

from kpm_engine.core.arrays import Array
from kpm_engine.core.task import checkpoint
from kpm_engine.machine.dual import Solution

# Each point's margin is moved by up to this much during the search, so that no two kinks coincide.
JITTER = 1e-9
LEVEL = 1e-9  # an edge that falls more slowly than this is flat
KINKS_ONE_BY_ONE = 12  # to cross more, sorting is quicker
STEPS_PER_COEFFICIENT = 40  # far above what a sound programme takes
DEPENDENT = 1e-9  # a function that adds no more than this to the others would pivot on rounding
FREE = -1


class Simplex:
    """Starts at the coefficients that give `margins`; their functions must all be added."""

    def __init__(self, weights: Array, margins: Array) -> None:
        from scipy.linalg.blas import daxpy, dger  # in place, and too brief for the GIL to matter

        self._add_multiple, self._add_outer = daxpy, dger
        self._n = n = len(weights)
        self._weights = weights
        # Along edge k, the margins move by edges[k, :n] and the coefficients by edges[k, n:].
        self._edges = np.empty((0, n))
        self._pinned = np.empty(0, dtype=np.intp)
        self._halves = np.empty(0)  # of the pinned points' weights
        # Both are as long as an edge. What cannot be a kink has an infinite shortfall.
        self._shortfalls = 1 - margins + JITTER * np.random.default_rng(0).random(n)
        # A pinned point pulls with half its weight, which makes both ways along its edge alike.
        self._pulls = np.where(self._shortfalls > 0, weights, 0.0)

    @property
    def function_count(self) -> int:
        return len(self._pinned)

    def solve(self, rows: Array) -> Solution | None:
        """`rows` has the columns of the last call, and any more. None if the search went astray."""
        known, count = self.function_count, rows.shape[1]
        self._add_edges(rows[:, known:].T)
        with np.errstate(all="ignore"):
            for edge in range(known, count):
                checkpoint()
                shifts = self._edges[edge]
                is_new = np.abs(shifts[: self._n]).max() > DEPENDENT
                if not (is_new and self._follow(edge, float(shifts @ self._pulls))):
                    return None
            falls = self._descend()
            solution = None if falls is None else self._solution(rows, falls)
        return solution if solution and np.isfinite(solution.coefficients).all() else None

    def _add_edges(self, columns: Array) -> None:
        n, known, added = self._n, self.function_count, len(columns)
        edges = np.zeros((known + added, n + known + added))
        edges[:known, : n + known] = self._edges
        edges[known:, :n] = columns
        edges[known:, n + known :] = np.eye(added)
        edges[known:] -= columns[:, self._pinned] @ edges[:known]
        zeros = np.zeros(added)
        self._edges = edges
        self._pinned = np.concatenate([self._pinned, [FREE] * added])
        self._halves = np.concatenate([self._halves, zeros])
        self._pulls = np.concatenate([self._pulls, zeros])
        self._shortfalls = np.concatenate([self._shortfalls, zeros + np.inf])

    def _descend(self) -> Array | None:
        """Go to the lowest vertex, and give the fall along each of its edges."""
        edges, pulls, halves = self._edges, self._pulls, self._halves
        moves = edges[:, self._n :]
        for step in range(STEPS_PER_COEFFICIENT * (len(edges) + 5)):
            if step % 8 == 7:
                checkpoint()
            falls = edges.dot(pulls)
            gains = np.abs(falls)
            gains -= halves
            edge = int((gains / np.sqrt(np.vecdot(moves, moves))).argmax())
            if gains.item(edge) <= LEVEL:
                edge = int(gains.argmax())
                if gains.item(edge) <= LEVEL:
                    return falls
            if not self._follow(edge, falls.item(edge)):
                break
        return None

    def _follow(self, edge: int, fall: float) -> bool:
        """Move to the edge's lowest point, and pin the point whose kink is there."""
        edges, shortfalls, pulls = self._edges, self._shortfalls, self._pulls
        shifts, freed = edges[edge], self._pinned.item(edge)
        nearness = shifts / shortfalls
        if freed == FREE and abs(fall) <= LEVEL:  # flat, so go to the nearest kink either way
            fall = LEVEL if nearness.max() >= -nearness.min() else -LEVEL
        if fall < 0:
            np.negative(nearness, nearness)
        point = self._cross_kinks(nearness, shifts, abs(fall) - self._halves.item(edge) - LEVEL)
        if point is None:
            return False
        pivot = shifts.item(point)
        if freed != FREE:
            shortfalls[freed] = 0
            pulls[freed] = 0 if fall > 0 else self._weights.item(freed)
        self._add_multiple(shifts, shortfalls, len(shifts), -shortfalls.item(point) / pivot)
        shortfalls[point] = np.inf
        pulls[point] = self._halves[edge] = self._weights.item(point) / 2
        self._pinned[edge] = point

        column = edges[:, point].copy()
        column[edge] = pivot - 1
        self._add_outer(-1 / pivot, shifts.copy(), column, 1, 1, edges.T, 1, 1, 1)
        return True

    def _cross_kinks(self, nearness: Array, shifts: Array, fall: float) -> int | None:
        """Pass the kinks, nearest first, and give the one at which the risk stops falling."""
        weights, pulls = self._weights, self._pulls
        for _ in range(KINKS_ONE_BY_ONE):
            point = int(nearness.argmax())
            if not nearness.item(point) > 0:
                return None
            weight = weights.item(point)
            fall -= weight * abs(shifts.item(point))
            if fall <= 0:
                return point
            pulls[point] = weight - pulls.item(point)
            nearness[point] = 0
        ahead = (nearness > 0).nonzero()[0]
        ahead = ahead[nearness[ahead].argsort()[::-1]]
        count = (weights[ahead] * np.abs(shifts[ahead])).cumsum().searchsorted(fall)
        if count == len(ahead):
            return None
        crossed = ahead[:count]
        pulls[crossed] = weights[crossed] - pulls[crossed]
        return int(ahead[count])

    def _solution(self, rows: Array, falls: Array) -> Solution:
        n, pinned, halves = self._n, self._pinned, self._halves
        moves = self._edges[:, n:]
        coefficients = moves.sum(axis=0)
        coefficients += (1 - rows[pinned] @ coefficients) @ moves  # undoes the steps' rounding
        multipliers = self._pulls[:n].copy()
        multipliers[pinned] = np.minimum(np.maximum(halves - falls, 0), 2 * halves)
        return Solution(coefficients, multipliers, float(multipliers.sum()) / n)
