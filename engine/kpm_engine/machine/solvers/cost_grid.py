"""Fit ridge-penalised hinge classifiers on the first D eigenfunctions, over a grid of costs C."""

from dataclasses import dataclass

import numpy as np

from kpm_engine.basis.eigenfunctions import Basis
from kpm_engine.machine.solvers.ridge_hinge import fit_ridge_hinge, judged_rows
from kpm_engine.machine.solvers.rows import LazyRows, stored_if_small
from kpm_engine.runtime.arrays import Array, Indices, column_moments

# The features are scaled to a total variance of 1, so these costs suit any kernel and width.
COSTS = np.geomspace(0.05, 1_500, 7)


@dataclass(frozen=True, eq=False)
class RidgeFits:
    """One function for each strength of the ridge."""

    dimension: int
    coefficients: Array  # (dimension + 1, costs), on the same functions as a `Solution`'s
    scores: Array  # (costs, points), at the `judged_rows`
    left_out_scores: Array  # likewise, with each point left out of the fit

    @property
    def nbytes(self) -> int:
        return self.coefficients.nbytes + 2 * self.scores.nbytes


def solve_ridge_fits(
    basis: Basis, signs: Array, weights: Array, dimension: int, copies: Indices | None
) -> RidgeFits:
    """Fit under each cost. Rows with equal `copies` are left out together."""
    group_weights: Array | None = None
    if copies is not None:
        groups = 2 * copies + (signs > 0)
        group_weights = np.bincount(groups, weights).astype(float)[groups]
    values, eigenvalues = basis.values[:, :dimension], basis.eigenvalues[:dimension]
    # Centring changes only the intercept, and keeps a nearly constant function apart from it.
    means, variances = column_moments(values)
    variance = max(float(variances @ eigenvalues), 1e-12 * eigenvalues[0])
    scales = np.concatenate([[1.0], np.sqrt(eigenvalues / variance)])
    rows = stored_if_small(LazyRows(values, signs, means, scales))
    fits, start = [], np.zeros(dimension + 1)
    for cost in COSTS:
        fits.append(fit_ridge_hinge(rows, weights, cost, start, group_weights))
        start = fits[-1].coefficients
    signs = signs[judged_rows(len(values))]
    coefficients = np.column_stack([fit.coefficients * scales for fit in fits])
    coefficients[0] -= means @ coefficients[1:]
    return RidgeFits(
        dimension,
        coefficients,
        np.array([signs * fit.margins for fit in fits], dtype=np.float32),
        np.array([signs * fit.left_out_margins for fit in fits], dtype=np.float32),
    )
