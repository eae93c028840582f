"""Weigh the evidence for each column as the label: its name, its values and its place."""

import math
import re
from collections import Counter

import numpy as np

from kpm_engine.data.columns.dates import is_dates
from kpm_engine.data.columns.levels import count_levels
from kpm_engine.data.columns.targets import TaskName, holds_amounts
from kpm_engine.data.columns.traits import (
    FEW_NUMBERS,
    is_id_column,
    is_remark,
    is_split_column,
    is_text_column,
    is_whole,
    max_classes,
)
from kpm_engine.data.formats.layout import LABEL_NAMES
from kpm_engine.data.formats.spelling import name_key, words_of
from kpm_engine.data.formats.table import Table
from kpm_engine.runtime.messages import Diagnostic, InputError, quoted_list

# The evidence, in points.
NAMED_LABEL, NAMED_CLASS, NAMED_OUTCOME, NAMED_IN_PART, NAMED_TRAIT = 10.0, 5.0, 4.5, 2.5, -3.0
NAMED_WEAKLY = 3.5  # an amount such as a price, or a word that is an outcome if it has two values
LAST, FIRST, FIRST_BEFORE_AMOUNTS = 3.0, 1.5, 3.5
TWO_VALUES, ONLY_TEXT = 1.5, 1.0
CLOSE, CLEAR = 1.0, 2.0  # a lead under the first is asked about, and under the second reported
FEW_FLAGS = 2  # among more columns of two values, having two says little
MIN_FILLED = 0.2  # of the rows
MIN_SERIES = 4


def _words_in(text: str) -> frozenset[str]:
    return frozenset(text.split())


OUTCOMES = _words_in(
    """y labels classes targets outcome response diagnosis species variety survived survival died
    death dead deceased default defaulted churn churned exited attrition fraud fraudulent spam
    malignant disease relapse recurrence readmitted admit admitted approved accepted purchased
    converted clicked subscribed success failure failed passed result verdict winner bankrupt
    canceled cancelled"""
)
EVENTS = _words_in(
    """status left deny denied purchase buy bought deposit satisfaction satisfied win won sick ill
    diabetes cancer stroke delinquent"""
)
AMOUNTS = _words_in("y response outcome output price value charges cost sales salary yield tip")
TRAITS = _words_in("sex gender male female race ethnicity age year month day id")


class LabelError(InputError):
    """The label column is unknown or unsuitable."""


def guess_label(
    table: Table, free: list[int], task: TaskName | None
) -> tuple[int, list[Diagnostic]]:
    """Choose the label among the `free` columns, and return it with any warning.

    With no task given, it may hold classes or amounts.
    """
    if declared := [index for index in free if table.columns[index].declared == "label"]:
        return declared[-1], []
    evidence = _Evidence(table, [i for i in free if not _is_nearly_empty(table, i)] or free, task)
    if (unusable := evidence.unusable_label()) is not None:
        return unusable, []
    points = {index: evidence.points(index) for index in evidence.candidates}
    ranked = sorted(points, key=lambda index: (-points[index], -index))
    lead = points[ranked[0]] - points[ranked[1]] if len(ranked) > 1 else math.inf
    last = evidence.last
    names = [table.columns[index].name for index in ranked or [i for i in free if i != last]]
    # Of two columns that are both called the label, the later one is it.
    is_close = lead < CLOSE and points[ranked[0]] < NAMED_LABEL
    if ranked and (rival := evidence.rival_by_place(ranked, lead)) is not None:
        is_close, names = True, [*dict.fromkeys([names[0], table.columns[rival].name, *names])]
    if not ranked or is_close or points[ranked[0]] <= 0 < -evidence.by_name(ranked[0]):
        cause = f"Column {table.columns[last].name!r} has too many different values to be classes. "
        if not is_text_column(table, last):
            cause += "Predict it as a number, or cut it in two. "
        raise LabelError(
            f"{'' if last in ranked else cause}Say which column is the label, with --label: "
            f"{'it could be' if ranked else 'one of'} {quoted_list(names)}."
        )
    guess = ranked[0]
    is_named = evidence.by_name(guess) >= NAMED_OUTCOME
    is_named |= guess == last and name_key(names[0]) in AMOUNTS
    is_plain = guess == last and guess not in evidence.amounts and lead > CLEAR
    is_plain &= not any(map(evidence.is_alternative, ranked[1:]))
    if is_plain or (is_named and lead >= CLEAR):
        return guess, []
    message = f"The column {names[0]!r} is taken as the label"
    others = f", not {quoted_list(names[1:], 4)}" if names[1:] else ""
    return guess, [Diagnostic("label-guess", f"{message}{others}.")]


def _is_nearly_empty(table: Table, index: int) -> bool:
    """Say whether few rows fill a column. One that is named as the label may label just a few."""
    filled = (table.has_word(index) | ~np.isnan(table.numbers(index))).mean()
    is_named = name_key(table.columns[index].heading) in {*LABEL_NAMES, *OUTCOMES}
    return 0 < filled < MIN_FILLED and not is_named


class _Evidence:
    def __init__(self, table: Table, free: list[int], task: TaskName | None) -> None:
        self._table, self._free, self._task, most = table, free, task, max_classes(table)
        self._keys = {index: name_key(table.columns[index].heading) for index in free}
        self._counts = counts = {index: count_levels(table, index, most) for index in free}
        self._named = [index for index in free if self._keys[index] in ("label", "target")]
        if not self._named and (len(table.columns) < 2 or not any(counts.values())):
            raise LabelError(
                "Only one column was found, and a fit needs features and a label. "
                "For its spectrum alone, open it with no label."
            )
        varied = [
            index
            for index in free
            if counts[index] > 1 and not (is_split_column(table, index) or is_remark(table, index))
            if index in self._named or not is_dates(table.columns[index].words)
        ]
        unnamed = [index for index in varied if not is_id_column(table, index, counts[index])]
        self._first, self.last = (unnamed or free)[0], (unnamed or varied or free)[-1]
        self._is_named_after = self.last not in varied[-1:]
        # The end of a numbered series, such as a spectrum, is no label.
        stems = {index: re.sub(r"[\d.]+", "", self._keys[index]) for index in unnamed}
        sizes = Counter(stems.values())
        self.last = max((k for k in unnamed if sizes[stems[k]] < MIN_SERIES), default=self.last)
        few = [index for index in varied if counts[index] <= most]
        self._texts = [index for index in few if is_text_column(table, index)]
        self._flags = [index for index in few if counts[index] == 2]
        numeric = [index for index in varied if not is_text_column(table, index)]
        classes = [
            index
            for index in few
            if index in (self.last, *self._texts) or is_whole(table.numbers(index))
        ]
        named = [i for i in numeric if self.by_name(i) > 0 or AMOUNTS & self._words(i)]
        ends = [i for i in {*classes, *named, self.last} if i in numeric]
        self.amounts = [index for index in ends if task is None and holds_amounts(table, index)]
        if task == "regression":
            numeric = [index for index in numeric if index <= self.last] or numeric
            self.amounts, classes = list({*named, *numeric[-1:]}) or [self.last], []
            self.last = max(self.amounts)
        ends = [index for index in self.amounts if index in (*named, self.last)]
        self.candidates = sorted({*self._named, *ends, *(set(classes) - set(self.amounts))})

    def unusable_label(self) -> int | None:
        """Find a column that stands where the label would, to be refused by its own fault."""
        counts, free, keys = self._counts, self._free, self._keys
        if self._named:
            return None
        has_outcome = any(self.by_name(index) >= NAMED_OUTCOME for index in self.candidates)
        for index in reversed(free):
            is_named = keys[index] == "class" and index not in self.candidates
            is_faulty = self._table.columns[index].fault and not counts[index]
            if is_faulty and (index == free[-1] or self.by_name(index) >= NAMED_OUTCOME):
                return index
            if is_named and not has_outcome:
                return index
        for index in reversed(
            [k for k in free if counts[k] == 1 and not is_remark(self._table, k)]
        ):
            is_word = is_text_column(self._table, index)
            if self._task == "regression":
                is_label = index == free[-1] and not is_word
            elif set(self.candidates) <= set(self.amounts):
                is_label = is_word or index == free[-1]
            else:
                is_label = is_word and index > self.last and counts[self.last] > FEW_NUMBERS
            if is_label and not has_outcome:
                return index
        return None

    def points(self, index: int) -> float:
        points, is_amount = self.by_name(index), index in self.amounts
        if is_amount:
            if self._keys[index] in AMOUNTS - {"y", "value"}:
                points = max(points, NAMED_WEAKLY) + FIRST * (index == self._first)
            elif AMOUNTS & self._words(index) - {"y"}:
                points = max(points, NAMED_IN_PART)
            return points + (LAST - 0.5) * (index == self.last)
        if self._keys[index] == "class" and any(map(self._is_plain_outcome, self._flags)):
            points = NAMED_IN_PART  # then it is more often a feature, as in "first class"
        if index == self.last:
            points += LAST
        elif self._texts == [index]:
            points += ONLY_TEXT * (2 if self.last in self.amounts else 1)
        if index == self._first:
            is_few = self._counts[index] <= FEW_NUMBERS or self._texts == [index]
            points += FIRST_BEFORE_AMOUNTS if is_few and self.last in self.amounts else FIRST
        if index in self._flags:
            points += TWO_VALUES if len(self._flags) <= FEW_FLAGS else 0.5
        return points

    def by_name(self, index: int) -> float:
        key, words = self._keys[index], self._words(index)
        if index in self._named:
            return NAMED_LABEL
        if key == "class":
            return NAMED_CLASS
        if key == "y" and "x" in self._keys.values() and index != self.last:
            return NAMED_OUTCOME * is_text_column(self._table, index)  # else it is a coordinate
        if key in OUTCOMES:
            return NAMED_OUTCOME
        if self._counts[index] == 2 and words & EVENTS:
            return NAMED_WEAKLY if key in EVENTS else NAMED_IN_PART
        if words & {*OUTCOMES, "label", "target"} - {"y"} or key.startswith("class/"):
            return NAMED_IN_PART
        return NAMED_TRAIT if key in TRAITS else 0.0

    def rival_by_place(self, ranked: list[int], lead: float) -> int | None:
        """Find a column that is as likely as the best, if that has nothing but its last place."""
        first, last, counts = self._first, self.last, self._counts
        if ranked[0] != last or first == last or self.by_name(last) > 0 or last in self.amounts:
            return None
        if lead <= CLOSE:
            return ranked[1]
        is_alike = {first, last} <= {*self._texts} and counts[first] <= counts[last]
        # A code that stands before the rows' names is no more at the end than the first column is.
        is_inner_code = self._is_named_after and last not in (*self._texts, *self._flags)
        return first if (is_alike or is_inner_code) and self.by_name(first) >= 0 else None

    def is_alternative(self, index: int) -> bool:
        """Say whether a user might mean this column, where the last has no telling name."""
        is_first = index == self._first and self._counts[index] <= self._counts[self.last]
        is_flag = index in self._flags and (self._table.has_header or self.last not in self._flags)
        return is_first or is_flag or index in (*self._texts, *self.amounts)

    def _is_plain_outcome(self, index: int) -> bool:
        return self.by_name(index) in (NAMED_WEAKLY, NAMED_OUTCOME)

    def _words(self, index: int) -> set[str]:
        return set(words_of(self._table.columns[index].heading))
