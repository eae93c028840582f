"""Find the columns that tie rows together: one that names their subject, or that dates them."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from kpm_engine.data.columns.cells import numbers_in
from kpm_engine.data.columns.dates import is_dates
from kpm_engine.data.columns.levels import NO_LEVEL, SCREENING_ROWS, Levels, category_key, levels_of
from kpm_engine.data.columns.traits import is_named_as_id, is_remark, is_text_column, is_whole
from kpm_engine.data.formats.limits import MAX_CLASSES
from kpm_engine.data.formats.spelling import name_key, words_of
from kpm_engine.data.formats.table import Table
from kpm_engine.data.schemes import ByGroup, ForwardInTime, Scheme
from kpm_engine.runtime.arrays import Array, Indices
from kpm_engine.runtime.messages import InputError
from kpm_engine.runtime.task import checkpoint

MIN_GROUPS = 10  # with fewer values, a column names categories unless its heading says otherwise
MIN_NAMED_GROUPS = 3
MIN_FILLED = 0.8  # of the rows
# How far rows of one group differ, as a share of how far rows of neighbouring groups do. Things of
# one kind are alike too, so under plain words or scattered numbers they must be nearly copies.
ALIKE_FEATURES, NEARLY_COPIES, ALIKE_LABELS = 0.3, 0.05, 0.05
MIN_DIFFERENCES = 10  # that chance would give within the groups, for their absence to count
MIN_CHANGES = 4  # between neighbouring groups; a label makes fewer at a measurement's thresholds
MAX_COMPARED_COLUMNS, MAX_COMPARED_ROWS = 30, 5_000
MIN_DATES = 10
IN_ORDER = 0.9  # the share of the steps between dates that go one way

_SUBJECT = re.compile(r"(subj(ect)?|pat(ient)?|participant|respondent|volunteer|proband)(id)?|mrn")
_INDIVIDUAL = re.compile(  # these can also be a kind or a count, so they need many values
    r"person|individual|speaker|writer|customer|client|user|student|pupil|player|donor|animal"
    r"|mouse|rat|chick|cow|dog|bird|plant|tree"
)
_NUMBERING = {"id", "no", "nr", "num", "number", "code", "key", "name"}
_PERIODS = {"year", "month", "week", "day", "hour", "time", "age"}
_DATES = {"date", "datetime", "timestamp", "datum", "fecha"}
_PARTS_OF_YEAR = {"month": 12, "day": 12 * 31, "hour": 12 * 31 * 24}
FIRST_YEAR = 1500
_TAKE = re.compile(r"[-_ /][^-_ /\d]*\d[^-_ /]*$")  # as R2 is in S01_R2


def find_group(table: Table, label: int, free: Iterable[int]) -> int | None:
    """Find the one of the `free` columns whose repeated values name the subject of the rows.

    Its heading may say so. Or else rows that share its value are far more alike than others.
    """
    ranks = {index: rank for index in free if (rank := _rank_as_group(table, index, label))}
    return min(ranks, key=ranks.__getitem__, default=None)


def _rank_as_group(table: Table, index: int, label: int) -> tuple[bool, float] | None:
    """Rank a column that names subjects, lowest if most surely. Give None for any other."""
    checkpoint()
    heading = table.columns[index].heading
    words = words_of(heading)
    noun = " ".join(word for word in words if word not in _NUMBERING)
    is_named = bool(_SUBJECT.fullmatch(noun))
    is_numbered = words[-1:] in (["no"], ["nr"])  # which a count or a category may be too
    is_id = is_named or bool(_INDIVIDUAL.fullmatch(noun))
    is_id |= is_named_as_id(heading) and not is_numbered
    if not (is_id or _could_be_ids(table, index)) or not is_whole(table.numbers(index)):
        return None
    levels = levels_of(table, index, category_key)
    if is_id or index == 0:
        levels = _filled_down(levels)
    if (stems := _stems(levels)) is not levels:
        levels, is_id = stems, False  # the heading speaks of the whole id
    count, size = len(levels.names), np.count_nonzero(levels.codes != NO_LEVEL)
    least = MIN_NAMED_GROUPS if is_named else MIN_GROUPS
    if not least <= count < size or size < MIN_FILLED * table.height:
        return None
    are_words = count <= MAX_CLASSES and not re.search(r"\d", "".join(levels.names))
    is_id &= not (are_words and count < MIN_GROUPS)  # such as a school's subjects
    is_laid_out = is_text_column(table, index) or _is_in_runs(table, index)
    features, labels = _differences(table, index, label, levels.codes)
    if is_laid_out or (index == 0 and not heading):
        is_alike = features < (NEARLY_COPIES if are_words else ALIKE_FEATURES)
    else:  # columns that are equal throughout may just be looked up from this one
        is_alike = 0 < features < NEARLY_COPIES
    decides = is_laid_out and labels < ALIKE_LABELS  # a label may be a function of a number
    return (not is_named, features + labels) if is_id or is_alike or decides else None


def find_time(table: Table, free: Iterable[int]) -> int | None:
    """Find a column of dates that the rows are in the order of, forwards or backwards."""
    for index in free:
        column = table.columns[index]
        is_dated = is_dates(column.words) or _DATES.intersection(words_of(column.heading))
        if is_dated or _is_years(table, index):
            times = _times_in(table, index)
            times = times[~np.isnan(times)]
            rises, falls = (np.count_nonzero(sign * np.diff(times) > 0) for sign in (1, -1))
            is_full = len(times) > table.height / 2 and len(np.unique(times)) >= MIN_DATES
            if is_full and max(rises, falls) >= IN_ORDER * (rises + falls):
                return index
    return None


def scheme_of(table: Table, group: int | None, time: int | None, rows: Indices) -> Scheme | None:
    """Say how those rows are held out, if a column decides that."""
    if group is not None:
        groups = groups_in(table, group, rows)
        if not groups.any():
            raise InputError(f"The column {table.names[group]!r} makes only one group.")
        return ByGroup.of(groups, table.columns[group].title)
    if time is None:
        return None
    times = _times_in(table, time)[rows]
    if len(np.unique(times[~np.isnan(times)])) < 2:
        raise InputError(f"The column {table.names[time]!r} needs two different dates or numbers.")
    # A row with no date cannot be shown to come later, so it is never tested on.
    return ForwardInTime.of(np.nan_to_num(times, nan=np.nanmin(times)), table.columns[time].title)


def groups_in(table: Table, index: int, rows: Indices) -> Indices:
    """Number those rows' groups from 0. A row with no id is alone."""
    codes = _stems(_filled_down(levels_of(table, index, category_key))).codes[rows]
    return np.unique(np.where(codes == NO_LEVEL, NO_LEVEL - rows, codes), return_inverse=True)[1]


def _filled_down(ids: Levels) -> Levels:
    """Where each id is written only once, on the first of its rows, give it to the others too."""
    is_given = ids.codes != NO_LEVEL
    if not is_given[0] or not len(ids.names) == is_given.sum() < MIN_FILLED * len(is_given):
        return ids
    return replace(ids, codes=ids.codes[is_given][is_given.cumsum() - 1])


def _stems(ids: Levels) -> Levels:
    """Where every row has its own id, such as S01_R2, take the subject S01 that it begins with."""
    if len(ids.names) < len(ids.codes) or not _TAKE.search(ids.names[0]):
        return ids
    stems, codes = np.unique([_TAKE.sub("", name) for name in ids.names], return_inverse=True)
    if not MIN_GROUPS <= len(stems) < len(ids.names):
        return ids
    return Levels(codes[ids.codes], tuple(stems.tolist()), None)


def _is_years(table: Table, index: int) -> bool:
    is_named = name_key(table.columns[index].heading) in ("year", "yr")
    return is_named and not (table.numbers(index) < FIRST_YEAR).any()


def _times_in(table: Table, index: int) -> Array:
    """Read a column of times. A year is refined by any columns of months, days and hours."""
    times = numbers_in(table, index)
    if not _is_years(table, index):
        return times
    keys = [name_key(column.heading) for column in table.columns]
    for part, count in _PARTS_OF_YEAR.items():
        if part not in keys or is_text_column(table, keys.index(part)):
            break
        times = times + table.numbers(keys.index(part)) / count
    return times


def _could_be_ids(table: Table, index: int) -> bool:
    """Screen out what no id is. Of a wide table's numbers, only the first or runs are tried."""
    column = table.columns[index]
    if is_text_column(table, index):
        return not is_dates(column.words) and not is_remark(table, index)
    if (_PERIODS | _DATES).intersection(words_of(column.heading)):
        return False
    return index < MAX_COMPARED_COLUMNS or _is_in_runs(table, index)


def _is_in_runs(table: Table, index: int) -> bool:
    """Say whether a column's numbers repeat, with the equal ones standing together."""
    numbers = table.numbers(index)[:SCREENING_ROWS]
    runs = 1 + np.count_nonzero(np.diff(numbers))
    return bool(runs <= len(numbers) / 2 and runs == len(np.unique(numbers)))


def _differences(table: Table, index: int, label: int, groups: Indices) -> tuple[float, float]:
    """Compare rows within a group to rows of neighbouring groups: in features, and in the label.

    A measurement gives about 1, however closely other columns follow it, and an id far less.
    """
    rows = np.random.default_rng(0).permutation(np.flatnonzero(groups != NO_LEVEL))
    rows = rows[np.argsort(groups[rows], kind="stable")]
    is_within = np.diff(groups[rows]) == 0
    pairs = (np.flatnonzero(side) for side in (is_within, ~is_within))
    inside, across = (side[:: len(side) // MAX_COMPARED_ROWS + 1] for side in pairs)
    # Each group counts once, or the commonest value of a skewed column would decide.
    weights = 1 / (np.bincount(groups[rows])[groups[rows[inside]]] - 1)
    others = [k for k in range(len(table.columns)) if k not in (index, label)]
    compared = [*others[:MAX_COMPARED_COLUMNS], label]
    within, between = (
        np.array([_steps(table, k, rows[at], rows[at + 1], k == label) for k in compared])
        for at in (inside, across)
    )
    weights *= (within > 0).any(axis=0)  # copies of a row agree in any column, so show nothing
    *features, labels = (_ratio(*pair, weights) for pair in zip(within, between, strict=True))
    squares = [ratio**2 for ratio in features if ratio is not None]
    return float(np.median(squares or [1.0])), 1.0 if labels is None else labels


def _steps(table: Table, index: int, firsts: Indices, seconds: Indices, is_label: bool) -> Array:
    """Say how far the pairs of rows differ in a column: of words or the label, only whether."""
    codes, numbers = table.columns[index].codes, table.numbers(index)
    if codes is not None and is_text_column(table, index):
        return 1.0 * (codes.array[firsts] != codes.array[seconds])
    with np.errstate(invalid="ignore"):  # of infinite cells
        steps = np.abs(numbers[firsts] - numbers[seconds])
    return np.sign(steps) if is_label else steps


def _ratio(within: Array, between: Array, weights: Array) -> float | None:
    """Divide the mean steps, unless there are too few to tell."""
    is_known, between = np.isfinite(within) & (weights > 0), between[np.isfinite(between)]
    changes = np.count_nonzero(between)
    if changes < MIN_CHANGES or is_known.sum() * changes < MIN_DIFFERENCES * len(between):
        return None
    return float(np.average(within[is_known], weights=weights[is_known]) / between.mean())
