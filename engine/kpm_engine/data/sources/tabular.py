"""The base of the sources that come with no split or scaling: files and bundled sets."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from msgspec import Struct

from kpm_engine.data.copies import find_copies
from kpm_engine.data.dataset import Dataset, Groups
from kpm_engine.runtime.arrays import Array, Indices, Mask
from kpm_engine.runtime.messages import Diagnostic, require_number, require_whole

LARGEST_TEST_SHARE = 0.9
USUAL_TEST_SHARE = 0.3


class Tabular(Struct, frozen=True, kw_only=True, tag=True):
    name: str
    classes: Groups = ()
    test_share: float = 0.0
    seed: int = 1
    standardize: bool = True

    def _split(self, data: Dataset, points: Callable[[], Array] | None = None) -> Dataset:
        """Hold out the test share. `points` gives the values, if `data` only numbers the rows."""
        require_number("test share", self.test_share, 0, LARGEST_TEST_SHARE)
        require_whole("seed", self.seed, 0)
        if not self.test_share:
            return data
        groups = data.copy_groups if points is None else find_copies(points())
        data = data.with_test_rows(_held_out(data.strata, self.test_share, self.seed, groups))
        return replace(data, diagnostics=_copy_diagnostics(groups))

    def _scaled(self, data: Dataset, title: str) -> Dataset:
        data = data.standardized() if self.standardize and len(data.x) else data
        diagnostics = data.diagnostics
        if not any(diagnostic.code == "repeated-rows" for diagnostic in diagnostics):
            diagnostics += _copy_diagnostics(data.copy_groups)
        return replace(data, title=title, seed=self.seed, is_table=True, diagnostics=diagnostics)


def _held_out(labels: Indices, share: float, seed: int, groups: Indices | None) -> Mask:
    """Mark that share of each class at random, always leaving one of its rows to train on.

    Rows with equal `groups` are copies, and stay together.
    """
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


def _copy_diagnostics(groups: Indices | None) -> tuple[Diagnostic, ...]:
    if groups is None:
        return ()
    count = len(groups) - groups.max() - 1
    subject = "1 row repeats" if count == 1 else f"{count:,} rows repeat"
    message = f"{subject} an earlier row's features. Copies stay together in hold-outs and folds."
    return (Diagnostic("repeated-rows", message),)
