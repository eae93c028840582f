"""Minimise the hinge risk with a ridge penalty, and estimate each margin with its point left out.

    minimise Σ w_i ℓ(m_i) + ‖γ‖²/2C   over (b, γ), where m_i is the margin of point i

ℓ is the hinge with its corner rounded, so that Newton's method ends in a few steps.
"""

from dataclasses import dataclass

import numpy as np

from kpm_engine.machine.solvers.rows import Rows
from kpm_engine.machine.solvers.smooth import SmoothFit, SmoothHinge
from kpm_engine.runtime.arrays import Array, Indices, row_blocks

CORNER = 0.4  # the range of margins, centred on 1, over which ℓ is a parabola
MAX_JUDGES = 20_000


@dataclass(frozen=True, eq=False)
class RidgeHingeFit:
    coefficients: Array
    margins: Array  # of the `judged_rows`
    left_out_margins: Array  # likewise


def judged_rows(n: int, most: int = MAX_JUDGES) -> Indices:
    """Choose the rows on which a fit is judged: all of them, or a sample if they are very many."""
    if n <= most:
        return np.arange(n)
    return np.sort(np.random.default_rng(0).choice(n, most, replace=False))


def fit_ridge_hinge(
    rows: Rows, weights: Array, cost: float, start: Array, group_weights: Array | None = None
) -> RidgeHingeFit:
    """Minimise the loss, where `rows[i] @ (b, γ)` is the margin of point i and `cost` is C.

    `group_weights` gives the total weight of each point's copies, which are left out with it.
    """
    ridge = np.full(rows.shape[1], 1 / cost)
    ridge[0] = 0
    loss = SmoothHinge(rows, weights, ridge, CORNER)
    fit, judged = loss.minimise(start, rows @ start), judged_rows(len(weights))
    falls = _falls(loss, fit, judged, weights if group_weights is None else group_weights)
    return RidgeHingeFit(fit.coefficients, fit.margins[judged], fit.margins[judged] - falls)


def _falls(loss: SmoothHinge, fit: SmoothFit, points: Indices, group_weights: Array) -> Array:
    """Estimate how far each margin falls when its point is left out, by one step of Newton's."""
    multipliers, falls = loss.multipliers(fit.margins[points]), np.zeros(len(points))
    is_support = multipliers > 0  # any other point has no say in the fit
    points, multipliers = points[is_support], multipliers[is_support]
    influence = group_weights[points] * _leverages(loss.rows, points, fit.hessian)
    remaining = np.maximum(1 - influence * loss.curvatures(multipliers), 1e-9)
    falls[is_support] = multipliers * influence / remaining
    return falls


def _leverages(rows: Rows, points: Indices, hessian: Array) -> Array:
    if len(points) <= len(hessian):  # substitution is then faster than a product
        chosen = rows[points]
        return np.vecdot(chosen, np.linalg.solve(hessian, chosen.T).T)
    inverse, leverages = np.linalg.inv(hessian), np.empty(len(points))
    for block in row_blocks(len(points), len(hessian)):
        chosen = rows[points[block]]
        leverages[block] = np.vecdot(chosen, chosen @ inverse)
    return leverages
