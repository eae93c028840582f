"""Read and check a user's table of inputs and sampled curves."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile
from pathlib import Path

import numpy as np
from msgspec import Struct

from kpm_engine.data.columns.cells import MAX_FEATURE
from kpm_engine.data.formats.collector import RaggedRow
from kpm_engine.data.formats.reading import read_table
from kpm_engine.data.formats.table import Reading
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.files import naming
from kpm_engine.runtime.messages import InputError, require_whole

MIN_ROWS, MAX_ROWS = 3, 500
MIN_SAMPLES, MAX_COLUMNS = 2, 500
NUMBERED = re.compile(r"(\D*?)([-+]?\d*\.?\d+(?:[eE][-+]?\d+)?)(\D*)")  # 0.5, y3, t=−2, 850 nm
LONGEST_NUMBERED = 60


class CurveTable(Struct, frozen=True, kw_only=True, cache_hash=True):
    """Holds one example in each row: first its inputs, then the samples of its curve.

    It holds the numbers themselves, so a saved scene does not need the file.
    """

    name: str
    headings: tuple[str, ...]
    rows: tuple[tuple[float, ...], ...]
    inputs: int

    @property
    def most_inputs(self) -> int:
        return len(self.headings) - MIN_SAMPLES

    def check(self) -> None:
        _checked_numbers(self)

    def split(self) -> tuple[Array, Array, Array]:
        """Return the inputs, the curves, and the increasing positions where those are sampled."""
        numbers, headings = _checked_numbers(self), self.headings[self.inputs :]
        positions = np.array([_parse(heading)[1] for heading in headings])
        if not (np.abs(positions) < MAX_FEATURE).all() or len(set(positions)) < len(headings):
            positions = np.arange(1.0, len(headings) + 1)
        order = positions.argsort()
        return numbers[:, : self.inputs], numbers[:, self.inputs + order], positions[order]


def read_curve_table(path: Path) -> CurveTable:
    try:
        # Headings may be numbers, so the first row is a header only if it has a word above numbers.
        table = read_table(path, Reading(header=False))
        is_text_column = [table.has_word(k, gaps_too=False)[0] for k in range(len(table.columns))]
        if not np.isnan(table.cells.array[is_text_column]).all():
            table = read_table(path, Reading(header=True))
    except RaggedRow as error:
        raise RaggedRow(f"{error} The curves are of unequal length: use one grid.") from None
    header = [column.heading for column in table.columns] if table.has_header else None
    with naming(str(path)):
        return make_table(path.name, header, table.cells.array.T)


def make_table(name: str, header: Sequence[str] | None, cells: Array) -> CurveTable:
    """Build a table from cells that hold NaN where empty, leaving out columns with no number.

    The last columns whose headings are numbered alike are the curve, and those before them are the
    inputs. Failing that, the first column is the only input.
    """
    columns = np.flatnonzero(~np.isnan(cells).all(axis=0)).tolist()
    if header and not header[0] and (np.diff(cells[:, 0]) == 1).all():
        columns = columns[1:]  # the row numbers that pandas and R write
    _check_size(len(cells), len(columns))
    names = header or [""] * cells.shape[1]
    headings = tuple(names[column] or f"column {column + 1}" for column in columns)
    table = CurveTable(
        name=name,
        headings=headings,
        rows=tuple(map(tuple, cells[:, columns].tolist())),
        inputs=_count_inputs(headings),
    )
    table.check()
    return table


def _parse(heading: str) -> tuple[tuple[str, str] | None, float]:
    """Return the words on either side of a heading's number, and that number."""
    match = len(heading) <= LONGEST_NUMBERED and NUMBERED.fullmatch(heading.replace("−", "-"))
    if not match:
        return None, np.nan
    before, number, after = match.groups()
    is_hyphen = before[-1:].isalpha() and number.startswith("-")
    return (before, after), float(number[is_hyphen:])


def _count_inputs(headings: tuple[str, ...]) -> int:
    words = [_parse(heading)[0] for heading in reversed(headings)]
    samples = len(list(takewhile(lambda word: word and word == words[0], words)))
    return len(headings) - samples if MIN_SAMPLES <= samples < len(headings) else 1


def _check_size(rows: int, columns: int) -> None:
    if not MIN_ROWS <= rows <= MAX_ROWS:
        amount = "few" if rows < MIN_ROWS else "many"
        raise InputError(
            f"Too {amount} rows: there are {rows:,}, and the lab takes from {MIN_ROWS} to "
            f"{MAX_ROWS}, one for each curve."
        )
    if not MIN_SAMPLES < columns <= MAX_COLUMNS:
        amount = "few" if columns <= MIN_SAMPLES else "many"
        raise InputError(
            f"Too {amount} columns of numbers: there are {columns:,}. The lab takes an input and "
            f"{MIN_SAMPLES} samples of the curve at least, and {MAX_COLUMNS} columns at most."
        )


@lru_cache(maxsize=1)  # every request checks its settings
def _checked_numbers(table: CurveTable) -> Array:
    width, inputs = len(table.headings), table.inputs
    _check_size(len(table.rows), width)
    require_whole("The number of input columns", inputs, 1, table.most_inputs)
    for number, row in enumerate(table.rows, 1):
        if len(row) != width or np.isnan(row[-1]):
            raise InputError(
                f"The curves are of unequal length: row {number} has "
                f"{np.count_nonzero(~np.isnan(row[inputs:]))} of {width - inputs} samples. "
                "Sample them all on one grid."
            )
    numbers = np.array(table.rows)
    for row_index, column in np.argwhere(~(np.abs(numbers) <= MAX_FEATURE))[:1]:
        fault = "has no number" if np.isnan(numbers[row_index, column]) else "is too large"
        raise InputError(f"Row {row_index + 1} {fault} in {table.headings[column]!r}.")
    if np.ptp(numbers[:, :inputs], axis=0).max() < 1 / MAX_FEATURE:
        raise InputError("Every row has the same inputs, so they say nothing of the curves.")
    if np.abs(numbers[:, inputs:]).max() < 1 / MAX_FEATURE:
        raise InputError("Every curve is zero, so there is nothing to learn.")
    return numbers
