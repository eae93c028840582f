"""Minimise the hinge risk with a ridge penalty, and estimate the leave-one-out mistakes.

    minimise Σ w_i ℓ(m_i) + ‖γ‖²/2C   over (b, γ), where m_i is the margin of point i

ℓ is the hinge with its corner rounded, so that Newton's method ends in a few steps.
"""

from dataclasses import dataclass

import numpy as np

from kpm_engine.runtime.arrays import Array, Indices, row_blocks
from kpm_engine.solvers.rows import Rows
from kpm_engine.solvers.smooth import SmoothFit, SmoothHinge

CORNER = 0.4  # the range of margins, centred on 1, over which ℓ is a parabola


@dataclass(frozen=True, eq=False)
class RidgeHingeFit:
    coefficients: Array
    margins: Array
    left_out_mistakes: float  # weighted


def fit_ridge_hinge(
    rows: Rows, weights: Array, cost: float, start: Array, group_weights: Array | None = None
) -> RidgeHingeFit:
    """Minimise the loss, where `rows[i] @ (b, γ)` is the margin of point i and `cost` is C.

    `group_weights` gives the total weight of each point's copies, which are left out with it.
    """
    ridge = np.full(rows.shape[1], 1 / cost)
    ridge[0] = 0
    loss = SmoothHinge(rows, weights, ridge, CORNER)
    fit = loss.minimise(start, rows @ start)
    mistakes = _left_out_mistakes(loss, fit, weights if group_weights is None else group_weights)
    return RidgeHingeFit(fit.coefficients, fit.margins, mistakes)


def _left_out_mistakes(loss: SmoothHinge, fit: SmoothFit, group_weights: Array) -> float:
    """Estimate the leave-one-out mistakes, with one Newton step for each point."""
    # Only a point that is classified correctly, and yet has a gradient, can turn into a mistake.
    multipliers = loss.multipliers(fit.margins)
    at_risk = np.flatnonzero((fit.margins > 0) & (multipliers > 0))
    multipliers, weights = multipliers[at_risk], loss.weights[at_risk]
    influence = group_weights[at_risk] * _leverages(loss.rows, at_risk, fit.hessian)
    is_flipped = (
        fit.margins[at_risk] * (1 - influence * loss.curvatures(multipliers))
        <= multipliers * influence
    )
    return float(loss.weights[fit.margins <= 0].sum() + weights @ is_flipped)


def _leverages(rows: Rows, points: Indices, hessian: Array) -> Array:
    if len(points) <= len(hessian):  # substitution is then faster than a product
        chosen = rows[points]
        return np.vecdot(chosen, np.linalg.solve(hessian, chosen.T).T)
    inverse, leverages = np.linalg.inv(hessian), np.empty(len(points))
    for block in row_blocks(len(points), len(hessian)):
        chosen = rows[points[block]]
        leverages[block] = np.vecdot(chosen, chosen @ inverse)
    return leverages
