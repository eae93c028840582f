"""A dense simplex method for the hinge risk, which crosses many kinks in one step.

The risk is piecewise linear, with a kink wherever a point's margin is 1. At a vertex, one point for
each coefficient is pinned at margin 1. Releasing one of them gives an edge. A step follows the
steepest edge to its lowest point, and pins the point whose kink is there.

It is fast but has no numerical safeguards, so always check the duality gap of its answers.
"""

import numpy as np

from kpm_engine.machine.solvers.dual import DualSolution
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.task import checkpoint

# Each point's margin is moved by up to this much during the search, so that no two kinks coincide.
JITTER = 1e-9
FLAT_SLOPE = 1e-9  # an edge that falls more slowly than this is flat
KINKS_ONE_BY_ONE = 12  # to cross more, sorting is quicker
STEPS_PER_COEFFICIENT = 40  # far above what a well-conditioned programme takes
MIN_PIVOT = 1e-9  # a function this close to the others' span would pivot on rounding error
FREE = -1  # in place of a pinned point, for an edge that has none yet


class Simplex:
    """A search that starts at a classifier with these `margins`. `solve` needs all its columns."""

    def __init__(self, weights: Array, margins: Array) -> None:
        from scipy.linalg.blas import daxpy, dger  # in place, and too brief for the GIL to matter

        self._add_multiple, self._add_outer = daxpy, dger
        self._weights = weights
        self._rows = np.empty((len(weights), 0))
        # Row k is the change of the coefficients along edge k, on which pinned point k moves by 1.
        self._edges = np.empty((0, 0))
        self._pinned = np.empty(0, dtype=np.intp)
        self._half_weights = np.empty(0)  # of the pinned points
        # A shortfall is 1 − margin. A pinned point's is infinite, so that the search skips it.
        self._shortfalls = 1 - margins + JITTER * np.random.default_rng(0).random(len(weights))
        # A pinned point's multiplier is half its weight, so its edge is symmetric in both ways.
        self._multipliers = np.where(self._shortfalls > 0, weights, 0.0)

    def solve(self, rows: Array) -> DualSolution | None:
        """Minimise the risk, or return None on failure. `rows` extends the last call's columns."""
        known = len(self._pinned)
        self._add_edges(rows)
        with np.errstate(all="ignore"):
            for edge in range(known, rows.shape[1]):
                checkpoint()
                shifts = rows.dot(self._edges[edge])
                is_new = np.abs(shifts).max() > MIN_PIVOT
                if not (
                    is_new and self._follow(edge, shifts, float(shifts.dot(self._multipliers)))
                ):
                    return None
            descent_rates = self._descend()
            solution = None if descent_rates is None else self._solution(descent_rates)
        return solution if solution and np.isfinite(solution.coefficients).all() else None

    def _add_edges(self, rows: Array) -> None:
        known, count = len(self._pinned), rows.shape[1]
        edges = np.eye(count)
        edges[:known, :known] = self._edges
        edges[known:, :known] = -rows[self._pinned, known:].T @ self._edges
        self._rows, self._edges = rows, edges
        self._pinned = np.concatenate([self._pinned, np.full(count - known, FREE)])
        self._half_weights = np.concatenate([self._half_weights, np.zeros(count - known)])

    def _descend(self) -> Array | None:
        """Move to the lowest vertex, and return the risk's rate of descent along each edge."""
        rows, edges, multipliers, half_weights = (
            self._rows,
            self._edges,
            self._multipliers,
            self._half_weights,
        )
        for step in range(STEPS_PER_COEFFICIENT * (len(edges) + 5)):
            if step % 8 == 7:
                checkpoint()
            descent_rates = edges.dot(multipliers.dot(rows))
            gains = np.abs(descent_rates)
            gains -= half_weights
            edge = int((gains / np.sqrt(np.vecdot(edges, edges))).argmax())
            if gains.item(edge) <= FLAT_SLOPE:
                edge = int(gains.argmax())
                if gains.item(edge) <= FLAT_SLOPE:
                    return descent_rates
            if not self._follow(edge, rows.dot(edges[edge]), descent_rates.item(edge)):
                break
        return None

    def _follow(self, edge: int, shifts: Array, descent_rate: float) -> bool:
        """Move to the edge's lowest point, and pin the point whose kink is there."""
        edges, shortfalls, multipliers = self._edges, self._shortfalls, self._multipliers
        freed, inverse_distances = self._pinned.item(edge), shifts / shortfalls
        if (
            freed == FREE and abs(descent_rate) <= FLAT_SLOPE
        ):  # flat, so go to the nearest kink either way
            descent_rate = (
                FLAT_SLOPE if inverse_distances.max() >= -inverse_distances.min() else -FLAT_SLOPE
            )
        if descent_rate < 0:
            np.negative(inverse_distances, inverse_distances)
        point = self._cross_kinks(
            inverse_distances,
            shifts,
            abs(descent_rate) - self._half_weights.item(edge) - FLAT_SLOPE,
        )
        if point is None:
            return False
        pivot = shifts.item(point)
        if freed != FREE:
            shortfalls[freed] = 0
            multipliers[freed] = 0 if descent_rate > 0 else self._weights.item(freed)
        self._add_multiple(shifts, shortfalls, len(shifts), -shortfalls.item(point) / pivot)
        shortfalls[point] = np.inf
        multipliers[point] = self._half_weights[edge] = self._weights.item(point) / 2
        self._pinned[edge] = point

        column = edges.dot(self._rows[point])
        column[edge] = pivot - 1
        # edges −= column ⊗ edges[edge] / pivot; keywords would double the cost of the call.
        self._add_outer(-1 / pivot, edges[edge].copy(), column, 1, 1, edges.T, 1, 1, 1)
        return True

    def _cross_kinks(
        self, inverse_distances: Array, shifts: Array, descent_rate: float
    ) -> int | None:
        """Pass the kinks, nearest first, and return the point at which the risk stops falling."""
        weights, multipliers = self._weights, self._multipliers
        for _ in range(KINKS_ONE_BY_ONE):
            point = int(inverse_distances.argmax())
            if not inverse_distances.item(point) > 0:
                return None
            weight = weights.item(point)
            descent_rate -= weight * abs(shifts.item(point))
            if descent_rate <= 0:
                return point
            multipliers[point] = weight - multipliers.item(point)
            inverse_distances[point] = 0
        ahead = (inverse_distances > 0).nonzero()[0]
        ahead = ahead[inverse_distances[ahead].argsort()[::-1]]
        count = (weights[ahead] * np.abs(shifts[ahead])).cumsum().searchsorted(descent_rate)
        if count == len(ahead):
            return None
        crossed = ahead[:count]
        multipliers[crossed] = weights[crossed] - multipliers[crossed]
        return int(ahead[count])

    def _solution(self, descent_rates: Array) -> DualSolution:
        edges, pinned, half_weights = self._edges, self._pinned, self._half_weights
        coefficients = edges.sum(axis=0)
        coefficients += (1 - self._rows[pinned].dot(coefficients)).dot(edges)  # undoes rounding
        multipliers = self._multipliers.copy()
        multipliers[pinned] = np.minimum(
            np.maximum(half_weights - descent_rates, 0), 2 * half_weights
        )
        return DualSolution(coefficients, multipliers, float(multipliers.sum()) / len(multipliers))
