"""Norm-bounded classifiers on the first D eigenfunctions, from a tight bound to a loose one."""

import math
from dataclasses import dataclass

import numpy as np

from kpm_engine.core.arrays import Array
from kpm_engine.machine.bounded import fit_bounded
from kpm_engine.machine.path import HingePath
from kpm_engine.machine.rows import LazyRows, stored_if_small
from kpm_engine.spectrum.moments import column_moments

# For features whose variances sum to 1, so that they suit any kernel and width.
COSTS = np.geomspace(0.05, 1_500, 7)
MOST_MARGINS = 20_000


@dataclass(frozen=True, eq=False)
class Rung:
    """One classifier for each of `COSTS`."""

    dimension: int
    coefficients: Array  # (dimension + 1, costs), on the same functions as a `Step`'s
    left_out_mistakes: Array
    clipped_margins: Array  # (costs, points), on a sample of the points if they are many


def solve_rung(path: HingePath, dimension: int) -> Rung:
    """Takes the problem from the path, and solves none of the path's own steps."""
    values, eigenvalues = path.basis.values[:, :dimension], path.basis.eigenvalues[:dimension]
    # Centring changes only the intercept, and keeps a nearly constant function apart from it.
    means, variances = column_moments(values)
    variance = max(float(variances @ eigenvalues), 1e-12 * eigenvalues[0])
    scales = np.concatenate([[1.0], np.sqrt(eigenvalues / variance)])
    rows = stored_if_small(LazyRows(values, path.signs, means, scales))
    fits, start = [], np.zeros(dimension + 1)
    for cost in COSTS:
        fits.append(fit_bounded(rows, path.weights, cost, start))
        start = fits[-1].coefficients
    sample = slice(None, None, math.ceil(len(values) / MOST_MARGINS))
    clipped = np.clip([fit.margins[sample] for fit in fits], -1, 1)
    coefficients = np.column_stack([fit.coefficients * scales for fit in fits])
    coefficients[0] -= means @ coefficients[1:]
    return Rung(
        dimension,
        coefficients,
        np.array([fit.left_out_mistakes for fit in fits]),
        clipped,
    )
