"""Among classifiers of equal hinge risk, find the one of least RKHS norm: the widest margin.

On separable data the linear programme has a whole cone of optima, and its corners can
disagree over most of the plane.
"""

import numpy as np

from kpm_engine.machine.solvers.rows import Rows, smallest
from kpm_engine.runtime.arrays import Array, Indices, row_blocks
from kpm_engine.runtime.task import checkpoint

MULTIPLIER_TOLERANCE = 1e-7
# Scaling the constant up leaves the intercept almost unpenalised by the norm.
INTERCEPT_SCALE = 1_000.0
MARGIN_TOLERANCE = 1e-8
MAX_ROUNDS = 100


def widest_margin(rows: Rows, eigenvalues: Array, shares: Array, guess: Array) -> Array | None:
    """Return the optimal (b, γ) of least Σ γ_j²/λ_j; None if the optimum is unique, or on failure.

    `shares` holds each dual multiplier divided by its upper bound. `guess` is a similar classifier;
    it only shortens the search.
    """
    at_least = shares < 1 - MULTIPLIER_TOLERANCE  # every optimum has margin ≥ 1 here
    at_most = shares > MULTIPLIER_TOLERANCE  # and margin ≤ 1 here
    on_margin = (at_least & at_most).nonzero()[0]
    if len(on_margin) == rows.shape[1]:  # a vertex, whose points are independent
        return None

    scales = np.concatenate([[INTERCEPT_SCALE], np.sqrt(eigenvalues / eigenvalues[0])])
    fixed_part, free_directions = _solve_equalities(rows, on_margin, scales)
    if not free_directions.size:
        return None
    origin, directions = fixed_part * scales, free_directions * scales[:, None]
    sides = at_least.astype(float) - at_most
    return _least_distance(rows, sides, origin, directions, free_directions.T @ (guess / scales))


def central_intercept(scores: Array, signs: Array, weights: Array) -> float:
    """Return the middle of the interval of b that minimise the hinge risk of `scores + b`.

    The risk's slope in b is the weight of the residuals below b, less that of the positive class.
    """
    residuals = signs - scores
    order = np.argsort(residuals)
    slopes = np.cumsum(weights[order]) - weights[signs > 0].sum()
    tolerance = 1e-12 * weights.sum()
    ends = np.minimum(np.searchsorted(slopes, [-tolerance, tolerance]), len(order) - 1)
    return float(residuals[order[ends]].mean())


def _solve_equalities(rows: Rows, points: Indices, scales: Array) -> tuple[Array, Array]:
    """Return the shortest z that gives the points a margin of 1, and the free directions.

    These are an orthonormal basis of the changes that keep those margins. The coefficients are
    z·scales.
    """
    count = len(scales)
    shortest, free = np.zeros(count), np.eye(count)
    equations = np.empty((0, count + 1))
    for block in row_blocks(len(points), 8 * count):
        chosen = rows[points[block]] * scales
        equations = np.vstack([equations, np.column_stack([chosen, np.ones(len(chosen))])])
        if len(equations) > count:
            equations = np.asarray(np.linalg.qr(equations, mode="r"))
        left, singular, right = np.linalg.svd(equations[:, :-1])
        rank = int((singular > 1e-13 * singular[0]).sum())
        shortest = right[:rank].T @ (equations[:, -1] @ left[:, :rank] / singular[:rank])
        free = right[rank:].T
        if rank == count:
            break
    return shortest, free


def _least_distance(
    rows: Rows, sides: Array, origin: Array, directions: Array, guess: Array
) -> Array | None:
    """Return origin + directions @ z, for the shortest z that has sides·(margins − 1) ≥ 0.

    Few rows bind, so start with those that are tightest at `guess` and add the violated ones.
    """
    is_equality = sides == 0

    def slack_at(z: Array) -> Array:
        slack = sides * (rows @ (origin + directions @ z) - 1)
        slack[is_equality] = np.inf
        return slack

    batch = directions.shape[1] + 10
    working = smallest(slack_at(guess), batch)
    working = working[~is_equality[working]]
    length = max(float(np.linalg.norm(guess)), 1.0)
    for _ in range(MAX_ROUNDS):
        checkpoint()
        sided = rows[working] * sides[working, None]
        normals, bounds = sided @ directions, sides[working] - sided @ origin
        active = _binding_rows(normals, bounds / length)
        if active is None:
            return None
        # NNLS finds the right rows, but least squares on them gives more digits.
        shortest = np.linalg.lstsq(normals[active], bounds[active], rcond=1e-14)[0].astype(float)
        slack = slack_at(shortest)
        slack[working] = 0
        violated = np.flatnonzero(slack < -MARGIN_TOLERANCE)
        if not len(violated):
            return origin + directions @ shortest
        working = np.concatenate([working, violated[smallest(slack[violated], batch)]])
        length = max(float(np.linalg.norm(shortest)), 1.0)
    return None


def _binding_rows(rows: Array, bounds: Array) -> Indices | None:
    """Find a least-distance problem's active constraints by Lawson and Hanson's NNLS reduction."""
    from scipy.optimize import nnls

    if not len(rows):
        return np.empty(0, dtype=np.intp)
    target = np.zeros(rows.shape[1] + 1)
    target[-1] = 1
    try:
        multipliers, _ = nnls(np.vstack([rows.T, bounds]), target, maxiter=30 * len(rows))
    except RuntimeError:
        return None
    return np.flatnonzero(multipliers > 0)
