"""Score the projection machine's training rows as if each had been left out, to calibrate it.

The linear programme has no formula for that. So the ridge fit most like it stands in, on the same
functions and with the same loss. The hinge's corner is rounded, so that Newton's method applies.
"""

from dataclasses import replace

import numpy as np

from kpm_engine.data.dataset import Dataset
from kpm_engine.machine.selection.problem import Problem
from kpm_engine.machine.solvers.ridge import fit_ridges
from kpm_engine.machine.solvers.rows import LazyRows, stored_if_small
from kpm_engine.machine.solvers.smooth import SmoothFit, SmoothHinge
from kpm_engine.runtime.arrays import Array, Indices, column_moments, row_blocks

COSTS = np.geomspace(0.05, 1_500, 7)  # one over the ridge, for features of total variance 1
CORNER = 0.4
MAX_JUDGED_ROWS = 20_000


def left_out_scores(
    sample: Dataset, problem: Problem, dimension: int, scores: Array
) -> tuple[Indices, Array]:
    """Return some rows, and what their `scores` at that dimension would be without them."""
    stand_in = _by_hinge if sample.class_names else _by_least_squares
    return stand_in(sample, problem, dimension, scores)


def _by_least_squares(
    sample: Dataset, problem: Problem, dimension: int, scores: Array
) -> tuple[Indices, Array]:
    basis = problem.path.basis
    roots = np.sqrt(basis.eigenvalues[:dimension])
    _, judges = fit_ridges(
        lambda rows: basis.values[rows, :dimension] * roots,
        problem.targets[:, None],
        problem.weights,
        sample,
    )
    rows = np.concatenate([judge.rows for judge in judges])
    fitted = np.concatenate([one.fitted_scores(one.ridge.gains(dimension)) for one in judges])
    left_out = np.concatenate([one.scores(one.ridge.gains(dimension)) for one in judges])
    nearest = ((fitted[..., 0] - scores[rows, None]) ** 2).sum(axis=0).argmin()
    return rows, left_out[:, nearest, 0]


def _by_hinge(
    sample: Dataset, problem: Problem, dimension: int, scores: Array
) -> tuple[Indices, Array]:
    signs = problem.targets
    loss, fit = _nearest_hinge_fit(problem, dimension, signs * scores)
    if sample.given_scheme is not None and (folds := sample.folds(0)):
        rows = np.concatenate([np.flatnonzero(held) for _, held in folds])
        by_fold = []
        for kept, held in folds:
            without = replace(loss, weights=loss.weights * kept)
            by_fold.append(without.minimise(fit.coefficients, fit.margins).margins[held])
        margins = np.concatenate(by_fold)
    else:
        rows = np.sort(np.random.default_rng(0).permutation(len(signs))[:MAX_JUDGED_ROWS])
        weights = loss.weights
        if sample.scheme.groups is not None:  # a row's copies are left out with it
            copies = 2 * sample.scheme.groups + (signs > 0)
            weights = np.bincount(copies, weights).astype(float)[copies]
        margins = fit.margins[rows] - _falls(loss, fit, rows, weights[rows])
    own_size, size = np.median(np.abs([scores, fit.margins]), axis=1)
    return rows, signs[rows] * margins * (own_size / size if own_size and size else 1)


def _nearest_hinge_fit(
    problem: Problem, dimension: int, margins: Array
) -> tuple[SmoothHinge, SmoothFit]:
    """Fit under each cost, and keep the fit whose clipped margins are nearest to those given."""
    basis = problem.path.basis
    values, eigenvalues = basis.values[:, :dimension], basis.eigenvalues[:dimension]
    # Centring changes only the intercept, and keeps a nearly constant function apart from it.
    means, variances = column_moments(values)
    variance = max(float(variances @ eigenvalues), 1e-12 * eigenvalues[0])
    scales = np.append(1.0, np.sqrt(eigenvalues / variance))
    rows = stored_if_small(LazyRows(values, problem.targets, means, scales))
    fits, start = [], np.zeros(dimension + 1)
    for cost in COSTS:
        loss = SmoothHinge(rows, problem.weights, np.append(0, np.ones(dimension) / cost), CORNER)
        fit = loss.minimise(start, rows @ start)
        fits.append((loss, fit))
        start = fit.coefficients
    gaps = [np.linalg.norm(fit.margins.clip(-1, 1) - margins.clip(-1, 1)) for _, fit in fits]
    return fits[np.argmin(gaps)]


def _falls(loss: SmoothHinge, fit: SmoothFit, rows: Indices, weights: Array) -> Array:
    """Estimate how far each row's margin falls when it is left out, by one step of Newton's."""
    inverse, influence = np.linalg.inv(fit.hessian), np.empty(len(rows))
    for block in row_blocks(len(rows), len(inverse)):
        own = loss.rows[rows[block]]
        influence[block] = weights[block] * np.vecdot(own, own @ inverse)
    multipliers = loss.multipliers(fit.margins[rows])
    return multipliers * influence / np.maximum(1 - influence * loss.curvatures(multipliers), 1e-9)
