"""Divide rows at random, class by class, so that their order and a rare class do no harm."""

import numpy as np

from kpm_engine.core.arrays import Array, Mask

FOLDS = 5


def held_rows(signs: Array, folds: int, seed: int | None) -> list[Mask]:
    """The rows that each fold holds out. A class of one row stays in training throughout.

    No seed means that the rows are shuffled already. The folds are then consecutive, last
    first, unless that would leave one of them without a class.
    """
    if seed is None:
        blocks = np.arange(len(signs)) * folds // len(signs)
        masks = [blocks == fold for fold in reversed(range(folds))]
        if all(len(np.unique(signs[held])) == 2 for held in masks):
            return masks
    order = np.lexsort((np.random.default_rng(seed or 0).random(len(signs)), signs))
    assigned = np.empty(len(signs), dtype=int)
    assigned[order] = np.arange(len(signs)) % folds
    for sign in (-1, 1):
        if np.count_nonzero(signs == sign) == 1:
            assigned[signs == sign] = -1
    return [held for fold in range(folds) if (held := assigned == fold).any()]
