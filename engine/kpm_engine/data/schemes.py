"""How rows are held out from a model: singly, by group, or forward in time.

Every fold, test share and leave-one-out estimate goes through a `Scheme`, so that none of them
tests a model on rows that give it an unfair hint.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar, Self

import numpy as np

from kpm_engine.data.task import Task
from kpm_engine.runtime.arrays import Indices, Labels, Mask, Numbers
from kpm_engine.runtime.messages import Diagnostic
from kpm_engine.runtime.task import checkpoint

FOLDS = 5
TESTED = 0.5  # forward in time, the share of the rows that the folds hold out
# A model is used long after its last training row, and on a series that drifts its error grows
# meanwhile. So this share of the rows before a period is skipped.
GAP = 0.25

Fold = tuple[Mask, Mask]  # the rows to fit, and the rows to judge that fit on


@dataclass(frozen=True)
class Scheme:
    """Holds out rows at random, class by class. Copies of a row stay together."""

    together: Numbers | None = None  # rows with equal numbers are never parted
    column: str = ""

    name: ClassVar[str] = "rows"

    @classmethod
    def of(cls, keys: Labels | None, column: str = "") -> Self:
        """Make the scheme from any values that are equal in the rows that belong together."""
        return cls(None if keys is None else Numbers(_numbered(keys)), column)

    @property
    def groups(self) -> Indices | None:
        """Number the rows from 0 so that those of a group are equal; None if all are single."""
        return None if self.together is None else self.together.array

    def describe(self) -> str:
        return ""

    def of_rows(self, rows: Indices | Mask) -> Self:
        return self if self.groups is None else self.of(self.groups[rows], self.column)

    def folds(self, labels: Labels, task: Task, seed: int | None, count: int = FOLDS) -> list[Fold]:
        """Deal the rows into folds. A class of one row or group stays in training throughout.

        No seed means that the rows are shuffled already. The folds are then consecutive, last
        first, unless that would leave one of them without a class, or there are groups.
        """
        strata, groups = task.strata(labels), self.groups
        if groups is None:
            groups, places = np.arange(len(labels)), _deal_rows(strata, count, seed)
        else:
            places = _deal_groups(strata, count, seed or 0, groups)
        for code in np.unique(labels) if task.names else ():
            if np.ptp(members := groups[labels == code]) == 0:
                places[groups == members[0]] = -1
        folds = [(~held, held) for fold in range(count) if (held := places == fold).any()]
        return folds if folds or self.groups is None else Scheme().folds(labels, task, seed, count)

    def test_rows(self, labels: Labels, task: Task, share: float, seed: int) -> Mask:
        """Mark that share of each class at random, always leaving one of its rows to train on."""
        strata, draws = task.strata(labels), np.random.default_rng(seed).random(len(labels))
        groups = np.arange(len(labels)) if self.groups is None else self.groups
        firsts, sizes = np.unique(groups, return_index=True)[1], np.bincount(groups)
        kinds, is_mixed = strata[firsts], (strata[firsts][groups] != strata).any()
        if len(firsts) < FOLDS * len(np.unique(strata)) and (is_mixed or not task.names):
            kinds = np.zeros_like(kinds)  # too few groups for each stratum to have its share
        is_held = np.zeros(len(firsts), dtype=bool)
        for code in np.unique(kinds):
            members = np.flatnonzero(kinds == code)
            members = members[np.argsort(draws[firsts[members]])]
            wanted = round(share * sizes[members].sum())
            # The last group stays for training, and so does one that alone would overfill.
            members = members[:-1][sizes[members[:-1]] < 2 * wanted]
            is_held[members[np.cumsum(sizes[members]) - sizes[members] / 2 < wanted]] = True
        # A group may have several classes, so a rare one can be held out entirely. Put it back.
        for code in np.setdiff1d(strata, strata[~is_held[groups]]) if task.names else ():
            is_held[groups[np.argmax(strata == code)]] = False
        return is_held[groups]

    def diagnose(self) -> tuple[Diagnostic, ...]:
        if self.groups is None or not (count := len(self.groups) - self.groups.max() - 1):
            return ()
        subject = "1 row repeats" if count == 1 else f"{count:,} rows repeat"
        fact = f"{subject} an earlier row's features."
        return (
            Diagnostic("repeated-rows", f"{fact} Copies stay together in hold-outs and folds."),
        )


class ByGroup(Scheme):
    """Keeps together the rows of one subject, such as a patient."""

    name = "groups"

    def describe(self) -> str:
        assert self.groups is not None
        return f"by {self.column}, {self.groups.max(initial=-1) + 1:,} groups"

    def diagnose(self) -> tuple[Diagnostic, ...]:
        message = (
            f"Rows are held out {self.describe()}, so the errors are those of new groups. "
            "That column is no feature."
        )
        return (Diagnostic("grouped-rows", message, is_doubt=False),)


class ForwardInTime(Scheme):
    """Tests only on rows that are later than the training rows. The groups are the dates."""

    name = "time"

    def describe(self) -> str:
        return f"forward in time, by {self.column}"

    def folds(self, labels: Labels, task: Task, seed: int | None, count: int = FOLDS) -> list[Fold]:
        """Cut the later rows into periods, last first, and train on rows from well before each."""
        folds = [
            (~self._latest(start + GAP * (1 - start)), self._latest(start) & ~self._latest(end))
            for end, start in pairwise(np.linspace(0, TESTED, count + 1))
        ]
        return [(kept, held) for kept, held in folds if held.any() and np.ptp(labels[kept]) > 0]

    def test_rows(self, labels: Labels, task: Task, share: float, seed: int) -> Mask:
        return self._latest(share)

    def diagnose(self) -> tuple[Diagnostic, ...]:
        message = f"Rows are held out {self.describe()}, so the errors are those of later rows."
        return (Diagnostic("time-order", message, is_doubt=False),)

    def _latest(self, share: float) -> Mask:
        """Mark about that share of the rows, but never those of the first date."""
        assert self.groups is not None
        sizes = np.bincount(self.groups)
        later = len(self.groups) - np.cumsum(sizes) + sizes / 2
        return (later < share * len(self.groups))[self.groups] & (self.groups > 0)


def _numbered(keys: Labels) -> Indices:
    return np.unique(keys, return_inverse=True)[1]


def _deal_rows(strata: Indices, count: int, seed: int | None) -> Indices:
    if seed is None:
        blocks = count - 1 - np.arange(len(strata)) * count // len(strata)
        if all(len(np.unique(strata[blocks == fold])) > 1 for fold in range(count)):
            return blocks
    checkpoint()
    draws = np.random.default_rng(seed or 0).random(len(strata))
    return _in_turn(np.lexsort((draws, strata)), count)


def _deal_groups(strata: Indices, count: int, seed: int, groups: Indices) -> Indices:
    """Deal out whole groups, by class and then by size, so that the folds come out alike."""
    sizes = np.bincount(groups)
    means = np.bincount(groups, strata) / sizes
    draws = np.random.default_rng(seed).random(len(sizes))
    checkpoint()
    # Sizes within a factor of two count as equal, or the seed would have little say.
    return _in_turn(np.lexsort((draws, -np.log2(sizes).astype(int), means)), count)[groups]


def _in_turn(order: Indices, count: int) -> Indices:
    places = np.empty(len(order), np.intp)
    places[order] = np.arange(len(order)) % count
    return places
