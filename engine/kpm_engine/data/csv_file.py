"""Read a plain CSV: numeric features and one column of labels. Anything else is refused by name."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from kpm_engine.core.arrays import Array, Indices
from kpm_engine.core.messages import InputError, Notice, quoted_list
from kpm_engine.core.task import checkpoint
from kpm_engine.data.dataset import LARGEST_FEATURE, Dataset
from kpm_engine.data.delimited import Row, filled_columns, naming, read_rows
from kpm_engine.data.model_table import ModelTableError, is_model_header
from kpm_engine.data.spelling import MISSING, as_number, class_key

MOST_CLASSES = 50
FEWEST_COUNTED_ROWS = 10
LABEL_NAMES = ("label", "class", "target")
ROW_NAMES = ("", "id", "index", "rownames", "unnamed: 0")


class LabelError(InputError):
    """The label column is unknown or unsuitable; another of `columns` may do."""

    def __init__(self, message: str, columns: tuple[str, ...]) -> None:
        super().__init__(message)
        self.columns = columns


def read_csv(path: Path, label: str | None) -> Dataset:
    """`label` is a column's name, or its number from 1."""
    with naming(path):
        rows = read_rows(path)
        is_models = label is None and is_model_header(rows[0][1])
        try:
            return _to_dataset(rows, label)
        except LabelError:
            if is_models:
                raise ModelTableError("This is a table of models, for the command slope.") from None
            raise


def _to_dataset(rows: list[Row], label: str | None) -> Dataset:
    filled = filled_columns(rows)
    header = rows.pop(0)[1] if _has_header(rows, label) else None
    if not rows:
        raise InputError("The file has a header but no rows.")
    given = header or [""] * len(rows[0][1])
    names = tuple(name or str(index + 1) for index, name in enumerate(given))
    target = _find_label(names, label, default=filled[-1])
    row_names = [
        index
        for index in (filled if header else ())
        if index != target and given[index].casefold() in ROW_NAMES and _are_row_names(rows, index)
    ]
    used = [index for index in filled if index != target and index not in row_names]
    if not used:
        raise InputError("There is no column of features beside the label.")
    labels, class_names = _read_labels(rows, target, names)
    x = np.column_stack([_read_numbers(rows, index, names) for index in used])
    features = tuple(names[index] if header else f"column {index + 1}" for index in used)
    data = Dataset.of(x, labels, class_names, features)
    notices = (*_label_notices(rows, target, data), *_counter_notices(data))
    left_out = tuple(names[index] for index in row_names)
    return replace(
        data, label_column=names[target], columns=names, left_out=left_out, notices=notices
    )


def _are_row_names(rows: list[Row], column: int) -> bool:
    numbers = (as_number(cells[column]) for _, cells in rows)
    return all(number is None or number.is_integer() for number in numbers)


def _label_notices(rows: list[Row], column: int, data: Dataset) -> Iterator[Notice]:
    for (_, cells), code in zip(rows, data.labels, strict=True):
        name = data.class_names[code]
        if cells[column] != name and cells[column].casefold() == name.casefold():
            yield Notice("merged-classes", f"{cells[column]!r} and {name!r} are read as one class.")
            break
    # A class of one row among several others is more often a slip than a class.
    lone = np.flatnonzero(np.bincount(data.labels)[data.labels] == 1)
    if len(data.class_names) > 2 and len(lone):
        line, name = rows[lone[0]][0], data.class_names[data.labels[lone[0]]]
        yield Notice("lone-class", f"Only line {line} has the class {name!r}. Is it a slip?")


def _counter_notices(data: Dataset) -> Iterator[Notice]:
    """In a file sorted by class, a column of row numbers gives the label away."""
    if len(data.x) >= FEWEST_COUNTED_ROWS and data.x.shape[1] > 1:
        for index in np.flatnonzero((np.diff(data.x, axis=0) == 1).all(axis=0)):
            name = data.feature_names[index]
            yield Notice("row-numbers", f"The feature {name!r} just counts the rows. Remove it?")


def _has_header(rows: list[Row], label: str | None) -> bool:
    """Each column votes, so that one bad cell in the first row does not turn it into a header."""
    first = rows[0][1]
    numbered = [cell for cell in first if cell]
    counts_columns = len(numbered) > 2 and numbered == [str(i) for i in range(len(numbered))]
    words = [cell for cell in first if as_number(cell) is None]
    if counts_columns or label in words or any(word.casefold() in LABEL_NAMES for word in words):
        return True
    votes = 0
    for index, cell in enumerate(first):
        if cell.casefold() not in MISSING:
            is_value = cell not in words or any(cells[index] == cell for _, cells in rows[1:])
            votes += -1 if is_value else 1
    return votes > 0


def _find_label(names: tuple[str, ...], label: str | None, default: int) -> int:
    if label is None:
        named = [index for index, name in enumerate(names) if name.casefold() in LABEL_NAMES]
        return named[-1] if named else default
    if names.count(label) == 1:
        return names.index(label)
    if label.isdecimal() and 1 <= int(label) <= len(names):
        return int(label) - 1
    cause = "Several columns are named" if label in names else "There is no column"
    raise LabelError(f"{cause} {label!r}. The columns are {quoted_list(names)}.", names)


def _read_labels(
    rows: list[Row], column: int, names: tuple[str, ...]
) -> tuple[Indices, tuple[str, ...]]:
    keys = [class_key(cells[column]) for _, cells in rows]
    for line, cells in rows:
        cell, number = cells[column], as_number(cells[column])
        if cell.casefold() in MISSING or (number is not None and not math.isfinite(number)):
            found = f"holds {cell!r} where a label should be" if cell else "has no label"
            raise LabelError(f"Line {line} {found}, in column {names[column]!r}.", names)
    spellings = {key: cells[column] for key, (_, cells) in zip(keys[::-1], rows[::-1], strict=True)}
    if len(spellings) > min(MOST_CLASSES, max(len(rows) // 2, 3)):
        raise LabelError(
            f"Column {names[column]!r} has {len(spellings):,} different values, too many to be "
            f"classes. Name the label column: one of {quoted_list(names)}.",
            names,
        )
    codes = {key: code for code, key in enumerate(sorted(spellings))}
    return np.array([codes[key] for key in keys]), tuple(spellings[key] for key in codes)


def _read_numbers(rows: list[Row], column: int, names: tuple[str, ...]) -> Array:
    checkpoint()
    numbers = np.array([as_number(cells[column]) for _, cells in rows], dtype=float)
    faults = np.flatnonzero(~(np.abs(numbers) <= LARGEST_FEATURE))
    if not len(faults):
        return numbers
    line, cells = rows[faults[0]]
    cell, place = cells[column], f"Line {line}, column {names[column]!r}"
    if cell.casefold() in MISSING:
        raise InputError(f"{place}: the value is missing or NaN. Fill it in, or remove the row.")
    if as_number(cell) is not None:
        raise InputError(f"{place}: {cell!r} is infinity, or beyond ±{LARGEST_FEATURE:g}.")
    problem = f"{place}: {cell[:40]!r} is not a number."
    if len(faults) == len(rows) and not any(mark.isdigit() for mark in cell):
        raise LabelError(f"{problem} Only the label column may hold text.", names)
    raise InputError(f"{problem} Write numbers plainly, as in 1234.5.")
