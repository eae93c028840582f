"""Draw the test rows class by class, keeping the copies of a row together."""

import numpy as np

from kpm_engine.runtime.arrays import Indices, Mask


def held_out(labels: Indices, share: float, seed: int, groups: Indices | None) -> Mask:
    """Mark that share of each class at random, always leaving one of its rows to train on."""
    draws = np.random.default_rng(seed).random(len(labels))
    if groups is None:
        groups = firsts = np.arange(len(labels))
    else:
        firsts = np.unique(groups, return_index=True)[1]
    sizes, is_held = np.bincount(groups), np.zeros(len(firsts), dtype=bool)
    for code in np.unique(labels):
        members = np.flatnonzero(labels[firsts] == code)
        members = members[np.argsort(draws[firsts[members]])]
        wanted = round(share * sizes[members].sum())
        # The last group stays for training, and so does one that alone would overfill the share.
        members = members[:-1][sizes[members[:-1]] < 2 * wanted]
        is_held[members[np.cumsum(sizes[members]) - sizes[members] / 2 < wanted]] = True
    # Copies may differ in class, so a rare class can be held out entirely. Put one group back.
    for code in np.setdiff1d(labels, labels[~is_held[groups]]):
        is_held[groups[np.argmax(labels == code)]] = False
    return is_held[groups]
