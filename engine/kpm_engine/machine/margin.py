"""Among classifiers of equal hinge risk, find the one of least RKHS norm: the widest margin.

On separable data the linear programme has a whole cone of optima, and its corners can
disagree over most of the plane.
"""

import numpy as np

from kpm_engine.core.arrays import Array, Indices

MULTIPLIER_TOLERANCE = 1e-7
# Scaling the constant up makes the intercept almost free in the norm.
INTERCEPT_SCALE = 1_000.0
MARGIN_TOLERANCE = 1e-8
MOST_ROUNDS = 100


def widest_margin(
    design: Array, eigenvalues: Array, signs: Array, shares: Array, guess: Array
) -> Array | None:
    """The optimum (b, γ) of least Σ γ_j²/λ_j, or None if it is unique or cannot be found.

    `design` is [1, Ψ_1, ..., Ψ_D] at the points, and `shares` holds each dual multiplier over
    its upper bound. `guess` is a similar classifier; it only shortens the search.
    """
    at_least = shares < 1 - MULTIPLIER_TOLERANCE  # every optimum has margin ≥ 1 here
    at_most = shares > MULTIPLIER_TOLERANCE  # and margin ≤ 1 here
    on_margin = at_least & at_most
    if np.count_nonzero(on_margin) >= design.shape[1]:
        return None

    scales = np.concatenate([[INTERCEPT_SCALE], np.sqrt(eigenvalues / eigenvalues[0])])
    rows = design * scales * signs[:, None]
    fixed_part, free_directions = _solve_equalities(rows[on_margin])
    sides = np.where(at_least, 1.0, -1.0)[~on_margin]
    inequalities = rows[~on_margin] * sides[:, None]
    free_part = _least_distance(
        inequalities @ free_directions,
        sides - inequalities @ fixed_part,
        free_directions.T @ (guess / scales),
    )
    return None if free_part is None else (fixed_part + free_directions @ free_part) * scales


def central_intercept(scores: Array, signs: Array, weights: Array) -> float:
    """The middle of the interval of b that minimise the hinge risk of `scores + b`.

    The risk's slope in b is the weight of the residuals below b, less that of the positive class.
    """
    residuals = signs - scores
    order = np.argsort(residuals)
    slopes = np.cumsum(weights[order]) - weights[signs > 0].sum()
    level = 1e-12 * weights.sum()
    ends = np.minimum(np.searchsorted(slopes, [-level, level]), len(order) - 1)
    return float(residuals[order[ends]].mean())


def _solve_equalities(rows: Array) -> tuple[Array, Array]:
    """The shortest z with rows @ z = 1, and an orthonormal basis of the null space."""
    if not len(rows):
        return np.zeros(rows.shape[1]), np.eye(rows.shape[1])
    left, singular, right = np.linalg.svd(rows)
    rank = int((singular > 1e-13 * singular[0]).sum())
    return right[:rank].T @ (left[:, :rank].sum(axis=0) / singular[:rank]), right[rank:].T


def _least_distance(rows: Array, bounds: Array, guess: Array) -> Array | None:
    """The shortest z with rows @ z ≥ bounds.

    Few rows bind, so start with those that are tightest at `guess` and add the violated ones.
    """
    batch = rows.shape[1] + 10
    working = np.argsort(rows @ guess - bounds)[:batch]
    length = max(float(np.linalg.norm(guess)), 1.0)
    for _ in range(MOST_ROUNDS):
        binding = _binding_rows(rows[working], bounds[working] / length)
        if binding is None:
            return None
        # NNLS finds the right rows, but least squares on them gives more digits.
        active = working[binding]
        shortest = np.linalg.lstsq(rows[active], bounds[active], rcond=1e-14)[0].astype(np.float64)
        slack = rows @ shortest - bounds
        slack[working] = 0
        violated = np.flatnonzero(slack < -MARGIN_TOLERANCE)
        if not len(violated):
            return shortest
        working = np.concatenate([working, violated[np.argsort(slack[violated])[:batch]]])
        length = max(float(np.linalg.norm(shortest)), 1.0)
    return None


def _binding_rows(rows: Array, bounds: Array) -> Indices | None:
    """Lawson and Hanson's reduction of a least-distance problem to non-negative least squares."""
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
