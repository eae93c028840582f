"""The hinge risk with a price on the norm, and what each point would score if left out.

    minimise Σ w_i ℓ(m_i) + ‖γ‖²/2C   over (b, γ), where m_i is the margin of point i

ℓ is the hinge with its corner rounded, so that Newton's method ends in a few steps.
"""

from dataclasses import dataclass

import numpy as np

from kpm_engine.core.arrays import Array
from kpm_engine.core.task import checkpoint

CORNER = 0.4  # the range of margins, centred on 1, over which ℓ is a parabola
MOST_STEPS = 60
MOST_TRIES = 25
SETTLED = 1e-9


@dataclass(frozen=True, eq=False)
class BoundedFit:
    coefficients: Array
    margins: Array
    left_out_mistakes: float  # weighted


def fit_bounded(rows: Array, weights: Array, cost: float, start: Array) -> BoundedFit:
    """`rows[i] @ (b, γ)` is the margin of point i, and `cost` is C."""
    ridge = np.full(rows.shape[1], 1 / cost)
    ridge[0] = 0
    coefficients, margins = start, rows @ start
    for _ in range(MOST_STEPS):
        checkpoint()
        pulls = _pulls(margins)
        gradient = ridge * coefficients - (weights * pulls) @ rows
        hessian = _hessian(rows, weights * _curvatures(pulls), ridge)
        direction = -np.linalg.solve(hessian, gradient)
        if -gradient @ direction < SETTLED:
            break
        shifts = rows @ direction
        length = _step_length(margins, shifts, weights, ridge * direction, coefficients, direction)
        coefficients, margins = coefficients + length * direction, margins + length * shifts
        # The loss is piecewise quadratic, so a whole step that stays on its pieces is exact.
        is_whole = length == 1 and _curvatures(pulls).any()
        if is_whole and np.array_equal(_pieces(pulls), _pieces(_pulls(margins))):
            break
    return BoundedFit(coefficients, margins, _left_out_mistakes(rows, weights, margins, hessian))


def _pulls(margins: Array) -> Array:
    """−ℓ′."""
    return np.minimum(np.maximum((1 - margins) / CORNER + 0.5, 0), 1)


def _curvatures(pulls: Array) -> Array:
    return ((pulls > 0) & (pulls < 1)) / CORNER


def _pieces(pulls: Array) -> Array:
    return np.ceil(pulls) + np.floor(pulls)


def _hessian(rows: Array, curvatures: Array, ridge: Array) -> Array:
    on_corner = np.flatnonzero(curvatures)
    scaled = rows[on_corner] * np.sqrt(curvatures[on_corner, None])
    hessian = scaled.T @ scaled
    hessian.flat[:: len(hessian) + 1] += ridge
    if not len(on_corner):
        hessian[0, 0] = 1  # the loss is linear in b here, and the line search finds how far
    return hessian


def _step_length(
    margins: Array, shifts: Array, weights: Array, drift: Array, origin: Array, direction: Array
) -> float:
    """Near the minimum along the direction, by Newton's method kept inside a bracket."""
    norm_slope, norm_curvature = drift @ origin, drift @ direction
    weighted = weights * shifts
    enough = 0.01 * abs(norm_slope - _pulls(margins) @ weighted)
    length, low, high = 1.0, 0.0, np.inf
    for _ in range(MOST_TRIES):
        pulls = _pulls(margins + length * shifts)
        slope = norm_slope + length * norm_curvature - pulls @ weighted
        if abs(slope) <= enough:
            break
        low, high = (low, length) if slope > 0 else (length, high)
        curvature = norm_curvature + _curvatures(pulls) @ (weighted * shifts)
        guess = float(length - slope / curvature) if curvature > 0 else np.inf
        length = guess if low < guess < min(high, 8 * length) else min((low + high) / 2, 8 * length)
    return length


def _left_out_mistakes(rows: Array, weights: Array, margins: Array, hessian: Array) -> float:
    """Take each point out by one Newton step. Only those that are right, yet pull, can change."""
    pulls = _pulls(margins)
    open_cases = (margins > 0) & (pulls > 0)
    pulls, candidates = pulls[open_cases], rows[open_cases]
    sway = weights[open_cases] * np.einsum("ij,ji->i", candidates, _solve(hessian, candidates.T))
    turned = margins[open_cases] * (1 - sway * _curvatures(pulls)) <= pulls * sway
    return float(weights[margins <= 0].sum() + weights[open_cases] @ turned)


def _solve(matrix: Array, columns: Array) -> Array:
    is_many = columns.shape[1] > len(matrix)  # a product is then faster than substitution
    return np.asarray(
        np.linalg.inv(matrix) @ columns if is_many else np.linalg.solve(matrix, columns)
    )
