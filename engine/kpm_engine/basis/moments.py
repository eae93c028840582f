"""Compute the means and variances of many rows without copying them."""

import numpy as np

from kpm_engine.runtime.arrays import Array, row_blocks


def column_moments(values: Array) -> tuple[Array, Array]:
    """Return each column's mean and variance."""
    n, count = values.shape
    means = np.sum([values[rows].sum(axis=0) for rows in row_blocks(n, count)], axis=0) / n
    squares = [((values[rows] - means) ** 2).sum(axis=0) for rows in row_blocks(n, count)]
    return means, np.sum(squares, axis=0) / n
