"""Split a text file into rows of cells."""

import codecs
import csv
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kpm_engine.core.messages import InputError
from kpm_engine.core.task import checkpoint

LARGEST_FILE = 50_000_000
SEPARATORS = "\t;,"

Row = tuple[int, list[str]]  # the line number, and the cells


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Begin any complaint with the file's name."""
    try:
        yield
    except InputError as error:
        error.args = (f"{path.name or path}: {error}",)
        raise


def read_rows(path: Path) -> list[Row]:
    """Without blank lines; all of one length, with two columns or more."""
    return _split(_read_text(path))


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
    """Use the first separator that gives every line the same number of columns."""
    first_line = text.lstrip()[:100_000].partition("\n")[0]
    marks = [mark for mark in SEPARATORS if mark in first_line] or [","]
    errors = []
    for separator in marks:
        try:
            return _split_at(separator, text)
        except InputError as error:
            errors.append(error)
    raise errors[marks.index(max(marks, key=first_line.count))]


def _split_at(separator: str, text: str) -> list[Row]:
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
                f"The number of columns is {len(cells)} on line {line}, "
                f"but {len(first)} on line {first_line}."
            )
    if len(filled_columns(rows)) < 2:
        raise InputError(
            "Only one column was found. Separate the columns by commas, semicolons or tabs."
        )
    return rows


def filled_columns(rows: list[Row]) -> list[int]:
    """Empty columns are skipped, not removed, so that the others keep their numbers."""
    return [index for index in range(len(rows[0][1])) if any(cells[index] for _, cells in rows)]
