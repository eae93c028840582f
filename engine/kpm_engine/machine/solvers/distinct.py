"""Merge copies of a point into one weighted point. Many on the margin would slow the solver."""

import numpy as np
from numpy.typing import NDArray

from kpm_engine.runtime.arrays import Array, Indices, row_hashes
from kpm_engine.runtime.task import checkpoint

SAMPLE_SIZE = 5_000
MAX_DISTINCT_SHARE = 0.6  # merge only if no more of the points are distinct


def distinct_points(points: Array, signs: Array, weights: Array) -> tuple[Indices, Array] | None:
    """Return one row for each distinct labelled point, and their weights, scaled to mean 1.

    Return None if there are too few copies to matter.
    """
    sample = np.random.default_rng(0).choice(
        len(points), min(SAMPLE_SIZE, len(points)), replace=False
    )
    if len(np.unique(_labelled_hashes(points[sample], signs[sample]))) == len(sample):
        return None
    hashes = _labelled_hashes(points, signs)
    order = hashes.argsort()
    checkpoint()
    hashes = hashes[order]
    starts = np.flatnonzero(np.concatenate([[True], hashes[1:] != hashes[:-1]]))
    if len(starts) > MAX_DISTINCT_SHARE * len(points):
        return None
    totals = np.add.reduceat(weights[order], starts)
    return order[starts], totals / totals.mean()


def _labelled_hashes(points: Array, signs: Array) -> NDArray[np.uint64]:
    return row_hashes(points) + (signs > 0)
