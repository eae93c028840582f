"""A dense simplex method for the hinge risk, which crosses many kinks in one step.

At a vertex, one point for each coefficient is pinned to the margin. Letting one of them go
gives an edge. A step follows the steepest edge to its lowest point, and pins the point met there.
It is quick and takes no precautions, so its answers count only once their duality gap is checked.
"""

import numpy as np

from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.task import checkpoint
from kpm_engine.solvers.dual import DualSolution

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
        self._weights = weights
        self._rows = np.empty((len(weights), 0))
        # Row k is the change of the coefficients along edge k, on which pinned point k moves by 1.
        self._edges = np.empty((0, 0))
        self._pinned = np.empty(0, dtype=np.intp)
        self._halves = np.empty(0)  # of the pinned points' weights
        # A pinned point's shortfall is infinite, so that it is no kink.
        self._shortfalls = 1 - margins + JITTER * np.random.default_rng(0).random(len(weights))
        # A pinned point pulls with half its weight, which makes both ways along its edge alike.
        self._pulls = np.where(self._shortfalls > 0, weights, 0.0)

    def solve(self, rows: Array) -> DualSolution | None:
        """`rows` has the columns of the last call, and any more. None if the search went astray."""
        known = len(self._pinned)
        self._add_edges(rows)
        with np.errstate(all="ignore"):
            for edge in range(known, rows.shape[1]):
                checkpoint()
                shifts = rows.dot(self._edges[edge])
                is_new = np.abs(shifts).max() > DEPENDENT
                if not (is_new and self._follow(edge, shifts, float(shifts.dot(self._pulls)))):
                    return None
            falls = self._descend()
            solution = None if falls is None else self._solution(falls)
        return solution if solution and np.isfinite(solution.coefficients).all() else None

    def _add_edges(self, rows: Array) -> None:
        known, count = len(self._pinned), rows.shape[1]
        edges = np.eye(count)
        edges[:known, :known] = self._edges
        edges[known:, :known] = -rows[self._pinned, known:].T @ self._edges
        self._rows, self._edges = rows, edges
        self._pinned = np.concatenate([self._pinned, np.full(count - known, FREE)])
        self._halves = np.concatenate([self._halves, np.zeros(count - known)])

    def _descend(self) -> Array | None:
        """Go to the lowest vertex, and give the fall along each of its edges."""
        rows, edges, pulls, halves = self._rows, self._edges, self._pulls, self._halves
        for step in range(STEPS_PER_COEFFICIENT * (len(edges) + 5)):
            if step % 8 == 7:
                checkpoint()
            falls = edges.dot(pulls.dot(rows))
            gains = np.abs(falls)
            gains -= halves
            edge = int((gains / np.sqrt(np.vecdot(edges, edges))).argmax())
            if gains.item(edge) <= LEVEL:
                edge = int(gains.argmax())
                if gains.item(edge) <= LEVEL:
                    return falls
            if not self._follow(edge, rows.dot(edges[edge]), falls.item(edge)):
                break
        return None

    def _follow(self, edge: int, shifts: Array, fall: float) -> bool:
        """Move to the edge's lowest point, and pin the point whose kink is there."""
        edges, shortfalls, pulls = self._edges, self._shortfalls, self._pulls
        freed, nearness = self._pinned.item(edge), shifts / shortfalls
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

        column = edges.dot(self._rows[point])
        column[edge] = pivot - 1
        # edges −= column ⊗ edges[edge] / pivot; keywords would double the cost of the call.
        self._add_outer(-1 / pivot, edges[edge].copy(), column, 1, 1, edges.T, 1, 1, 1)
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

    def _solution(self, falls: Array) -> DualSolution:
        edges, pinned, halves = self._edges, self._pinned, self._halves
        coefficients = edges.sum(axis=0)
        coefficients += (1 - self._rows[pinned].dot(coefficients)).dot(edges)  # undoes rounding
        multipliers = self._pulls.copy()
        multipliers[pinned] = np.minimum(np.maximum(halves - falls, 0), 2 * halves)
        return DualSolution(coefficients, multipliers, float(multipliers.sum()) / len(multipliers))
