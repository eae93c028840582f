"""Read the label column as numbers to predict, or as two classes either side of a cut."""

import re
from typing import Literal

import numpy as np

from kpm_engine.data.columns.cells import MAX_FEATURE, numbers_in, unreadable
from kpm_engine.data.columns.levels import NO_LEVEL, Levels, levels_of
from kpm_engine.data.columns.strays import changed, learn_cleanings
from kpm_engine.data.columns.traits import FEW_NUMBERS, is_text_column, is_whole, max_classes
from kpm_engine.data.formats.collector import list_lines
from kpm_engine.data.formats.spelling import name_key, plain_number
from kpm_engine.data.formats.table import Table
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.messages import Diagnostic, InputError

TaskName = Literal["classification", "regression", "no label"]
_NUMBERED_TARGET = re.compile(r"(y|target|label|class|output|out|outcome|response)[ .-]?\d+")
MIN_LONE_VALUES = 3  # whole numbers that occur once, which classes seldom do
# Marks and counts bunch around a usual value. Codes of classes are spread about evenly, as 1 is.
MAX_BUNCHED_SPREAD = 0.85


def holds_amounts(table: Table, index: int) -> bool:
    """Say whether a column has too many different numbers for them to be codes of classes."""
    if is_text_column(table, index) or table.columns[index].has_levels:
        return False
    numbers = table.numbers(index)
    values, counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    if len(values) > max_classes(table):
        return True
    if len(values) <= FEW_NUMBERS or name_key(table.columns[index].heading) in ("class", "label"):
        return False
    ranks = np.arange(len(values))
    is_bunched = np.repeat(ranks, counts).std() < MAX_BUNCHED_SPREAD * ranks.std()
    return bool(is_bunched or np.count_nonzero(counts == 1) >= MIN_LONE_VALUES) or not is_whole(
        values
    )


def require_usable(table: Table, index: int) -> None:
    if fault := table.columns[index].fault:
        raise InputError(f"The label {table.names[index]!r} cannot be used: {fault}.")


def amounts_in(table: Table, index: int) -> Array:
    """Return a numeric target, with NaN where it is missing."""
    name, numbers = table.names[index], numbers_in(table, index)
    require_usable(table, index)
    is_worded = table.has_word(index, gaps_too=False)
    if is_worded.any() and is_text_column(table, index):
        cell = table.texts(index, np.flatnonzero(is_worded)[:1])[0][:40]
        raise InputError(f"The target {name!r} holds words such as {cell!r}, not numbers.")
    if len(faults := unreadable(table, index, numbers)):
        row, cell = faults[0], table.texts(index, faults[:1])[0][:40]
        fault = "not a number" if is_worded[row] else f"infinity, or beyond ±{MAX_FEATURE:g}"
        raise InputError(
            f"{table.place(row, index)}: the target {cell!r} is {fault}. Mend or empty the cell."
        )
    if np.isnan(numbers).all():
        raise InputError(f"The target {name!r} is empty.")
    return numbers


def other_targets(table: Table, label: int) -> list[int]:
    """Find the columns that are numbered as the label is, such as Y1 beside Y2."""
    stems = [_NUMBERED_TARGET.fullmatch(name_key(column.heading)) for column in table.columns]
    own = stems[label]
    return [k for k, stem in enumerate(stems) if own and stem and stem[1] == own[1] and k != label]


def classes_in(table: Table, index: int, cut: float | None) -> Levels:
    """Read a column's classes: its own values, or the two sides of a cut."""
    if cut is None:
        require_usable(table, index)
        return levels_of(table, index)
    numbers, place = amounts_in(table, index), plain_number(cut)
    codes = np.where(np.isnan(numbers), NO_LEVEL, numbers > cut)
    return Levels(codes, (f"≤ {place}", f"> {place}"), None)


def clean_target(table: Table, index: int, keep: bool) -> tuple[Array, list[Diagnostic]]:
    """Read a numeric target, in which a code such as 999999 means that it is missing.

    Any other stray value is only reported, since it may be just what should be predicted.
    """
    amounts = amounts_in(table, index)
    cleanings = learn_cleanings(table, [index], np.full(table.height, NO_LEVEL))
    cleaned = cleanings[index](amounts) if cleanings else amounts
    is_dropped = np.isnan(cleaned) & ~np.isnan(amounts) & (not keep)
    rows = np.flatnonzero(is_dropped if is_dropped.any() else changed(amounts, cleaned))
    if not len(rows):
        return amounts, []
    message = (
        f"The target {table.names[index]!r} has the stray value {amounts[rows[0]]:.10g} in "
        f"{list_lines(table.lines.array[rows].tolist())}: "
        f"{'taken as missing' if is_dropped.any() else 'kept, though it will pull on the fit'}."
    )
    return np.where(is_dropped, np.nan, amounts), [Diagnostic("stray-values", message)]
