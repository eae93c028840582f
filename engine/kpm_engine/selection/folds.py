"""Divide rows at random, class by class, so that their order and a rare class do no harm."""

import numpy as np

from kpm_engine.runtime.arrays import Array, Indices, Mask
from kpm_engine.runtime.task import checkpoint

FOLDS = 5


def held_rows(signs: Array, folds: int, seed: int | None) -> list[Mask]:
    """The rows that each fold holds out. A class of one row stays in training throughout.

    No seed means that the rows are shuffled already. The folds are then consecutive, last
    first, unless that would leave one of them without a class.
    """
    if seed is None:
        blocks = np.arange(len(signs)) * folds // len(signs)
        masks = [blocks == fold for fold in reversed(range(folds))]
        if all(held.any() and np.ptp(signs[held]) > 0 for held in masks):
            return masks
    draws = np.random.default_rng(seed or 0).random(len(signs))
    order = np.concatenate([_sorted_by(draws, np.flatnonzero(signs == sign)) for sign in (-1, 1)])
    assigned = np.empty(len(signs), dtype=int)
    assigned[order] = np.arange(len(signs)) % folds
    for sign in (-1, 1):
        if np.count_nonzero(signs == sign) == 1:
            assigned[signs == sign] = -1
    return [held for fold in range(folds) if (held := assigned == fold).any()]


def _sorted_by(keys: Array, rows: Indices) -> Indices:
    checkpoint()
    return rows[keys[rows].argsort()]
