"""Copies of a point count as one of greater weight. Thousands of them would crowd the margin."""

import numpy as np
from numpy.typing import NDArray

from kpm_engine.runtime.arrays import Array, Indices, row_blocks
from kpm_engine.runtime.task import checkpoint

PROBES = 5_000
WORTH_MERGING = 0.6  # the share of the points that are distinct, at most
MIXER = np.uint64(0x9E3779B97F4A7C15)


def distinct_points(points: Array, signs: Array, weights: Array) -> tuple[Indices, Array] | None:
    """One row for each distinct labelled point, and their weights, of mean 1.

    None if there are too few copies to matter.
    """
    probes = np.random.default_rng(0).choice(len(points), min(PROBES, len(points)), replace=False)
    if len(np.unique(_fingerprints(points[probes], signs[probes]))) == len(probes):
        return None
    prints = _fingerprints(points, signs)
    order = prints.argsort()
    checkpoint()
    prints = prints[order]
    starts = np.flatnonzero(np.concatenate([[True], prints[1:] != prints[:-1]]))
    if len(starts) > WORTH_MERGING * len(points):
        return None
    totals = np.add.reduceat(weights[order], starts)
    return order[starts], totals / totals.mean()


def _fingerprints(points: Array, signs: Array) -> NDArray[np.uint64]:
    prints = (signs > 0).astype(np.uint64) * MIXER
    for rows in row_blocks(*points.shape):
        block = prints[rows]
        for bits in np.ascontiguousarray(points[rows].T + 0.0).view(np.uint64):  # −0 becomes 0
            block ^= bits
            for _ in range(2):
                block *= MIXER
                block ^= block >> np.uint64(32)
    return prints
