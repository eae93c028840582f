"""Find the columns that tie rows together: one that names their subject, or that dates them."""

import re
from collections.abc import Iterable

import numpy as np

from kpm_engine.data.columns.cells import numbers_in
from kpm_engine.data.columns.dates import is_dates
from kpm_engine.data.columns.levels import NO_LEVEL, SCREENING_ROWS, category_key, levels_of
from kpm_engine.data.columns.traits import (
    is_named_as_id,
    is_remark,
    is_text_column,
    is_whole,
    words_of,
)
from kpm_engine.data.formats.table import Table
from kpm_engine.data.schemes import ByGroup, ForwardInTime, Scheme
from kpm_engine.runtime.arrays import Indices
from kpm_engine.runtime.messages import InputError
from kpm_engine.runtime.task import checkpoint

MIN_GROUPS = 10  # with fewer values, a column names categories unless its heading says otherwise
MIN_NAMED_GROUPS = 3
# How far rows of one group differ, as a share of how far rows of neighbouring groups do.
ALIKE_FEATURES, ALIKE_LABELS = 0.3, 0.05
MIN_DIFFERENCES = 10  # that chance would give within the groups, for their absence to count
MAX_COMPARED_COLUMNS = 30
MIN_DATES = 10
IN_ORDER = 0.9  # the share of the steps between dates that go one way

_SUBJECT = re.compile(r"(subj(ect)?|pat(ient)?|participant|respondent|volunteer|proband)(id)?")
_INDIVIDUAL = re.compile(  # these can also be a kind or a count, so they need many values
    r"person|individual|speaker|writer|customer|client|user|student|pupil|player|donor|animal"
    r"|mouse|rat|chick|cow|dog|bird|plant|tree"
)
_NUMBERING = {"id", "no", "nr", "num", "number", "code", "key", "name"}
_TIME_HEADING = re.compile(r"(.* )?(date|datetime|timestamp|datum|fecha)")


def find_group(table: Table, label: int, free: Iterable[int]) -> int | None:
    """Find the one of the `free` columns whose repeated values name the subject of the rows.

    Its heading may say so. Or else rows that share its value are far more alike than others.
    """
    likeness = {}
    for index in free:
        checkpoint()
        heading = table.columns[index].heading
        noun = " ".join(word for word in words_of(heading) if word not in _NUMBERING)
        is_named = bool(_SUBJECT.fullmatch(noun))
        is_id = is_named or is_named_as_id(heading) or _INDIVIDUAL.fullmatch(noun)
        if not (is_id or _could_be_ids(table, index)) or not is_whole(table.numbers(index)):
            continue
        groups = levels_of(table, index, category_key).codes
        count, size = groups.max() + 1, np.count_nonzero(groups != NO_LEVEL)
        if not (MIN_NAMED_GROUPS if is_named else MIN_GROUPS) <= count < size:
            continue
        features, labels = _differences(table, index, label, groups)
        if is_id or features < ALIKE_FEATURES or labels < ALIKE_LABELS:
            likeness[index] = (not is_named, features + labels)
    return min(likeness, key=likeness.__getitem__, default=None)


def find_time(table: Table, free: Iterable[int]) -> int | None:
    """Find a column of dates that the rows are in the order of, forwards or backwards."""
    for index in free:
        column = table.columns[index]
        if is_dates(column.words) or _TIME_HEADING.fullmatch(" ".join(words_of(column.heading))):
            times = numbers_in(table, index)
            times = times[~np.isnan(times)]
            rises, falls = (np.count_nonzero(sign * np.diff(times) > 0) for sign in (1, -1))
            is_full = len(times) > table.height / 2 and len(np.unique(times)) >= MIN_DATES
            if is_full and max(rises, falls) >= IN_ORDER * (rises + falls):
                return index
    return None


def scheme_of(table: Table, group: int | None, time: int | None, rows: Indices) -> Scheme | None:
    """Say how those rows are held out, if a column decides that."""
    if group is not None:
        groups = levels_of(table, group, category_key).codes[rows]
        groups = np.where(groups == NO_LEVEL, NO_LEVEL - rows, groups)  # a row with no id is alone
        if len(np.unique(groups)) < 2:
            raise InputError(f"The column {table.names[group]!r} makes only one group.")
        return ByGroup.of(groups, table.names[group])
    if time is None:
        return None
    times = numbers_in(table, time)[rows]
    if len(np.unique(times[~np.isnan(times)])) < 2:
        raise InputError(f"The column {table.names[time]!r} needs two different dates or numbers.")
    # A row with no date cannot be shown to come later, so it is never tested on.
    return ForwardInTime.of(np.nan_to_num(times, nan=np.nanmin(times)), table.names[time])


def _could_be_ids(table: Table, index: int) -> bool:
    """Say whether a column holds words, or numbers whose equal values stand in runs."""
    column, numbers = table.columns[index], table.numbers(index)[:SCREENING_ROWS]
    if is_text_column(table, index):
        return not is_dates(column.words) and not is_remark(table, index)
    runs = 1 + np.count_nonzero(np.diff(numbers))
    is_first = index == 0 and not column.heading
    return is_first or bool(runs <= len(numbers) / 2 and runs == len(np.unique(numbers)))


def _differences(table: Table, index: int, label: int, groups: Indices) -> tuple[float, float]:
    """Compare rows within a group to rows of neighbouring groups: in features, and in the label.

    A measurement gives about 1, however closely other columns follow it, and an id far less.
    """
    rows = np.random.default_rng(0).permutation(np.flatnonzero(groups != NO_LEVEL))
    rows = rows[np.argsort(groups[rows], kind="stable")]
    is_within = np.diff(groups[rows]) == 0

    def ratio(other: int) -> float:
        if is_text_column(table, other):
            steps = 1.0 * (np.diff(levels_of(table, other).codes[rows]) != 0)
        else:
            steps = np.abs(np.diff(numbers_in(table, other)[rows]))
        within, between = (steps[side & ~np.isnan(steps)] for side in (is_within, ~is_within))
        if not between.any() or len(within) * np.mean(between > 0) < MIN_DIFFERENCES:
            return np.nan
        return float(within.mean() / between.mean()) ** 2

    others = [k for k in range(len(table.columns)) if k not in (index, label)]
    ratios = [r for r in map(ratio, others[:MAX_COMPARED_COLUMNS]) if not np.isnan(r)]
    return float(np.median(ratios or [1.0])), float(np.nan_to_num(ratio(label) ** 0.5, nan=1.0))
