"""Divide rows at random, class by class, so that their order and a rare class do no harm."""

import numpy as np

from kpm_engine.runtime.arrays import Array, Indices, Labels, Mask
from kpm_engine.runtime.task import checkpoint

FOLDS = 5


def held_rows(
    labels: Labels, folds: int, seed: int | None, groups: Indices | None = None
) -> list[Mask]:
    """Mark the rows that each fold holds out. A class of one row stays in training throughout.

    Rows with one number in `groups` count as one row. No seed means that the rows are shuffled
    already. The folds are then consecutive, last first, unless that would leave one of them
    without a class, or there are groups.
    """
    if groups is not None and (masks := _held_groups(labels, folds, seed or 0, groups)):
        return masks
    if seed is None:
        blocks = np.arange(len(labels)) * folds // len(labels)
        masks = [blocks == fold for fold in reversed(range(folds))]
        if all(held.any() and np.ptp(labels[held]) > 0 for held in masks):
            return masks
    draws = np.random.default_rng(seed or 0).random(len(labels))
    order = np.concatenate(
        [_sorted_by(draws, np.flatnonzero(labels == label)) for label in np.unique(labels)]
    )
    assigned = np.empty(len(labels), dtype=int)
    assigned[order] = np.arange(len(labels)) % folds
    for label in np.unique(labels):
        if np.count_nonzero(labels == label) == 1:
            assigned[labels == label] = -1
    return [held for fold in range(folds) if (held := assigned == fold).any()]


def _held_groups(labels: Labels, folds: int, seed: int, groups: Indices) -> list[Mask]:
    """Deal out whole groups, by class and then by size, so that the folds come out alike."""
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    mean_labels = np.bincount(groups, np.maximum(labels, 0)) / sizes
    draws = np.random.default_rng(seed).random(len(sizes))
    checkpoint()
    # Sizes within a factor of two count as equal, or the seed would have little say.
    order = np.lexsort((draws, -np.log2(sizes).astype(int), mean_labels))
    assigned = np.empty(len(sizes), dtype=int)
    assigned[order] = np.arange(len(sizes)) % folds
    for label in np.unique(labels):
        if len(members := np.unique(groups[labels == label])) == 1:
            assigned[members] = -1
    return [held for fold in range(folds) if (held := assigned[groups] == fold).any()]


def _sorted_by(keys: Array, rows: Indices) -> Indices:
    checkpoint()
    return rows[keys[rows].argsort()]
