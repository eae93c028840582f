"""Read a plain CSV: numeric features and one column of labels. Anything else is refused by name."""

import codecs
import csv
import io
import math
from dataclasses import replace
from pathlib import Path
from unicodedata import normalize

import numpy as np

from kpm_engine.core.arrays import Array, Indices
from kpm_engine.core.messages import InputError, Notice, quoted_list
from kpm_engine.core.task import checkpoint
from kpm_engine.data.dataset import LARGEST_FEATURE, Dataset

LARGEST_FILE = 50_000_000
MOST_CLASSES = 50
SEPARATORS = "\t;,"
LABEL_NAMES = ("label", "class", "target")
ROW_NAMES = ("", "id", "index", "rownames", "unnamed: 0")
MISSING = ("", "?", "na", "n/a", "nan", "null")

Row = tuple[int, list[str]]  # the line number, and the cells


class LabelError(InputError):
    """The label column is unknown or unsuitable; another of `columns` may do."""

    def __init__(self, message: str, columns: tuple[str, ...]) -> None:
        super().__init__(message)
        self.columns = columns


def read_csv(path: Path, label: str | None) -> Dataset:
    """`label` is a column's name, or its number from 1."""
    try:
        return _to_dataset(_split(_read_text(path)), label)
    except InputError as error:
        error.args = (f"{path.name}: {error}",)
        raise


def _read_text(path: Path) -> str:
    try:
        if path.is_dir():
            raise InputError("This is a folder, not a file.")
        with path.open("rb") as file:
            raw = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise InputError(f"The file cannot be read ({error.strerror}).") from error
    if len(raw) > LARGEST_FILE:
        raise InputError(f"The file exceeds the limit of {LARGEST_FILE // 10**6} MB.")
    is_utf16 = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    for encoding in ("utf-16",) if is_utf16 else ("utf-8-sig", "cp1252"):
        try:
            text = raw.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return text
    raise InputError("This is not a text file, or it is corrupt. Save the table as CSV.")


def _split(text: str) -> list[Row]:
    # A header may hold other punctuation, so the last line names the separator.
    last_line = text.rstrip("\r\n ")[-100_000:].replace("\r", "\n").rpartition("\n")[2]
    unquoted = "".join(last_line.split('"')[::2])
    separator = next((mark for mark in SEPARATORS if mark in unquoted), ",")
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows = []
    try:
        for cells in reader:
            checkpoint()
            if any(stripped := [cell.strip() for cell in cells]):
                rows.append((reader.line_num, stripped))
    except csv.Error as error:
        raise InputError(f"Line {reader.line_num} is not valid CSV ({error}).") from error
    if not rows:
        raise InputError("The file is empty.")
    first_line, first = rows[0]
    for line, cells in rows:
        if len(cells) != len(first):
            raise InputError(
                f"Line {line} has {len(cells)} columns, but line {first_line} has {len(first)}."
            )
    filled = [index for index in range(len(first)) if any(cells[index] for _, cells in rows)]
    if len(filled) < len(first):
        rows = [(line, [cells[index] for index in filled]) for line, cells in rows]
    if len(filled) < 2:
        raise InputError(
            "Only one column was found. Features and a label are needed, "
            "separated by commas, semicolons or tabs."
        )
    return rows


def _to_dataset(rows: list[Row], label: str | None) -> Dataset:
    header = rows.pop(0)[1] if _has_header(rows, label) else None
    if not rows:
        raise InputError("The file has a header but no rows.")
    given = header or [""] * len(rows[0][1])
    names = tuple(name or str(index + 1) for index, name in enumerate(given))
    target = _find_label(names, label)
    has_row_names = header is not None and header[0].casefold() in ROW_NAMES
    used = [index for index in range(int(has_row_names), len(names)) if index != target]
    if not used:
        raise InputError("There is no column of features beside the label.")
    labels, class_names = _read_labels(rows, target, names)
    x = np.column_stack([_read_numbers(rows, index, names) for index in used])
    features = tuple(names[index] if header else f"column {index + 1}" for index in used)
    data = Dataset.of(x, labels, class_names, features)
    return replace(data, label_column=names[target], columns=names, notices=_strays(rows, data))


def _strays(rows: list[Row], data: Dataset) -> tuple[Notice, ...]:
    """A class of one row among several others is more often a slip than a class."""
    lone = np.flatnonzero(np.bincount(data.labels)[data.labels] == 1)
    if len(data.class_names) <= 2 or not len(lone):
        return ()
    line, name = rows[lone[0]][0], data.class_names[data.labels[lone[0]]]
    return (Notice("lone-class", f"Only line {line} has the class {name!r}. Is it misspelt?"),)


def _has_header(rows: list[Row], label: str | None) -> bool:
    """Each column votes, so that one bad cell in the first row does not turn it into a header."""
    first = rows[0][1]
    counts_columns = len(first) > 2 and first == [str(index) for index in range(len(first))]
    words = [cell for cell in first if _number(cell) is None]
    if counts_columns or label in words or any(word.casefold() in LABEL_NAMES for word in words):
        return True
    votes = 0
    for index, cell in enumerate(first):
        if cell.casefold() not in MISSING:
            is_value = cell not in words or any(cells[index] == cell for _, cells in rows[1:])
            votes += -1 if is_value else 1
    return votes > 0


def _find_label(names: tuple[str, ...], label: str | None) -> int:
    if label is None:
        named = [index for index, name in enumerate(names) if name.casefold() in LABEL_NAMES]
        return named[-1] if named else len(names) - 1
    if names.count(label) == 1:
        return names.index(label)
    if label.isdecimal() and 1 <= int(label) <= len(names):
        return int(label) - 1
    cause = "Several columns are named" if label in names else "There is no column"
    raise LabelError(f"{cause} {label!r}. The columns are {quoted_list(names)}.", names)


def _read_labels(
    rows: list[Row], column: int, names: tuple[str, ...]
) -> tuple[Indices, tuple[str, ...]]:
    """Spellings of one number (1, 1.0, +1) or of one word (Yes, yes) are one class."""
    keys: list[tuple[float, str]] = []
    spellings: dict[tuple[float, str], str] = {}
    for line, cells in rows:
        cell, number = cells[column], _number(cells[column])
        if cell.casefold() in MISSING or (number is not None and not math.isfinite(number)):
            found = f"holds {cell!r} where a label should be" if cell else "has no label"
            raise LabelError(f"Line {line} {found}, in column {names[column]!r}.", names)
        keys.append(
            (math.inf, normalize("NFKC", cell).casefold()) if number is None else (number, "")
        )
        spellings.setdefault(keys[-1], cell)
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
    numbers = np.array([_number(cells[column]) for _, cells in rows], dtype=float)
    faults = np.flatnonzero(~(np.abs(numbers) <= LARGEST_FEATURE))
    if not len(faults):
        return numbers
    line, cells = rows[faults[0]]
    cell, place = cells[column], f"Line {line}, column {names[column]!r}"
    if cell.casefold() in MISSING:
        raise InputError(f"{place}: the value is missing or NaN. Fill it in, or remove the row.")
    if _number(cell) is not None:
        raise InputError(f"{place}: {cell!r} is infinity, or beyond ±{LARGEST_FEATURE:g}.")
    problem = f"{place}: {cell[:40]!r} is not a number."
    if len(faults) == len(rows) and not any(mark.isdigit() for mark in cell):
        raise LabelError(f"{problem} Only the label column may hold text.", names)
    raise InputError(f"{problem} Write numbers plainly, as in 1234.5.")


def _number(cell: str) -> float | None:
    try:
        return None if "_" in cell else float(cell.replace("−", "-"))
    except ValueError:
        return None
