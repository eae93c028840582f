"""Read the label column as numbers to predict, or as two classes either side of a cut."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from kpm_engine.data.columns.encoding import MAX_FEATURE
from kpm_engine.data.columns.levels import NO_LEVEL, Levels, levels_of
from kpm_engine.data.columns.traits import FEW_NUMBERS, is_text_column, is_whole, max_classes
from kpm_engine.data.formats.spelling import class_key, name_key, plain_number
from kpm_engine.data.formats.table import Table
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.messages import Diagnostic, InputError

TaskName = Literal["classification", "regression", "no label"]
MIN_LONE_VALUES = 3  # whole numbers that occur once, which classes seldom do


def holds_amounts(table: Table, index: int) -> bool:
    """Say whether a column has too many different numbers for them to be codes of classes."""
    if is_text_column(table, index):
        return False
    numbers = table.numbers(index)
    values, counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    if len(values) > max_classes(table):
        return True
    if len(values) <= FEW_NUMBERS or name_key(table.columns[index].heading) in ("class", "label"):
        return False
    return not is_whole(values) or bool(np.count_nonzero(counts == 1) >= MIN_LONE_VALUES)


def require_usable(table: Table, index: int) -> None:
    if fault := table.columns[index].fault:
        raise InputError(f"The label {table.names[index]!r} cannot be used: {fault}.")


def without_final_dots(classes: Levels, known: Sequence[str]) -> tuple[Levels, list[Diagnostic]]:
    """Match a class such as "yes." to the known "yes", as some public test files need."""
    keys = set(map(class_key, known))
    dotted = [n for n in classes.names if class_key(n) not in keys and class_key(n[:-1]) in keys]
    if not (dotted := [name for name in dotted if name.endswith(".")]):
        return classes, []
    names = tuple(name[:-1] if name in dotted else name for name in classes.names)
    message = f"Labels that end in a dot, such as {dotted[0]!r}, are read without it."
    return replace(classes, names=names), [Diagnostic("merged-classes", message)]


def amounts_in(table: Table, index: int) -> Array:
    """Return a numeric target, with NaN where it is missing."""
    numbers, name = table.numbers(index), table.names[index]
    require_usable(table, index)
    is_worded = table.has_word(index, gaps_too=False)
    if len(faults := np.flatnonzero(is_worded | (np.abs(numbers) > MAX_FEATURE))):
        row = int(faults[0])
        cell = table.texts(index, slice(row, row + 1))[0][:40]
        if is_text_column(table, index):
            raise InputError(f"The target {name!r} holds words such as {cell!r}, not numbers.")
        fault = "not a number" if is_worded[row] else f"infinity, or beyond ±{MAX_FEATURE:g}"
        raise InputError(
            f"{table.place(row, index)}: the target {cell!r} is {fault}. Mend or empty the cell."
        )
    if np.isnan(numbers).all():
        raise InputError(f"The target {name!r} is empty.")
    return numbers


def classes_in(table: Table, index: int, cut: float | None) -> Levels:
    """Read a column's classes: its own values, or the two sides of a cut."""
    if cut is None:
        require_usable(table, index)
        return levels_of(table, index)
    numbers, place = amounts_in(table, index), plain_number(cut)
    codes = np.where(np.isnan(numbers), NO_LEVEL, numbers > cut)
    return Levels(codes, (f"≤ {place}", f"> {place}"), None)
