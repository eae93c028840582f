"""Read a column's cells as numbers, and tell slips from codes among those that are none."""

from dataclasses import dataclass

import numpy as np

from kpm_engine.data.columns.dates import DateOrder, is_dates, years_of
from kpm_engine.data.columns.levels import TRUTH_VALUES
from kpm_engine.data.formats.collector import list_lines
from kpm_engine.data.formats.spelling import ambiguity_of, as_limit, decimal_marks
from kpm_engine.data.formats.table import Column, Table
from kpm_engine.runtime.arrays import Array, Indices
from kpm_engine.runtime.messages import Diagnostic, InputError

MAX_FEATURE = 1e50
MAX_SLIPS = 0.02  # as a share of the rows; any two cells may be slips


def numbers_in(
    table: Table, index: int, dates: DateOrder | None = None, reads_limits: bool = True
) -> Array:
    """Return a column's numbers, with those that its truth values, limits or dates stand for.

    Any other cell is NaN. `dates` is the order that the training table's dates were in.
    """
    column, numbers = table.columns[index], table.numbers(index)
    if column.codes is not None:
        if dates or is_dates(column.words):
            by_word = years_of(column.words, dates)
            numbers = np.full(len(numbers), np.nan)  # among dates, a number is a slip
        else:
            by_word = np.array([_value_of(word, reads_limits) for word in column.words], float)
        numbers = np.where(column.codes.array < 0, numbers, by_word[column.codes.array])
    return np.where(np.abs(numbers) > MAX_FEATURE, np.nan, numbers)


def _value_of(word: str, reads_limits: bool) -> float | None:
    return TRUTH_VALUES.get(word.strip().casefold(), as_limit(word) if reads_limits else None)


def unreadable(table: Table, index: int, values: Array) -> Indices:
    """List the rows whose cell is not a gap, but is missing from the column's `values`."""
    is_written = table.has_word(index, gaps_too=False) | ~np.isnan(table.numbers(index))
    return np.flatnonzero(is_written & np.isnan(values))


def require_numbers(table: Table, index: int, rows: Indices, words_are_gaps: bool) -> None:
    """Refuse a column of numbers that is in doubt as a whole, or whose `rows` are unreadable."""
    if fault := table.columns[index].fault:
        raise InputError(f"The column {table.names[index]!r} cannot be used: {fault}.")
    for row, cell in zip(rows, table.texts(index, rows[:1_000]), strict=False):
        place = table.place(row, index)
        if decimal_marks(cell) == ".,":
            raise InputError(
                f"{place}: the comma in {cell!r} may mark decimals or thousands. "
                "Say which the decimal mark is, with --decimal."
            )
        if not words_are_gaps:
            raise InputError(
                f"{place}: {cell[:40]!r} is not a usable number. Mend it, or say how to use the "
                "column, with --numeric (words count as missing), --text or --ignore."
            )


def diagnose_slips(table: Table, index: int, rows: Indices, where: str = "") -> Diagnostic:
    return Diagnostic(
        "mixed-column",
        f"In the column {table.names[index]!r}{where}, cells such as "
        f"{table.texts(index, rows[:1])[0][:40]!r} are not usable numbers, and count as missing: "
        f"{list_lines(table.lines.array[rows].tolist())}.",
    )


def diagnose_limits(column: Column) -> list[Diagnostic]:
    limits = ((word.strip(), as_limit(word)) for word in column.words)
    cell, value = next((pair for pair in limits if pair[1] is not None), ("", None))
    if value is None:
        return []
    message = f"In the column {column.name!r}, a cell such as {cell!r} is read as {value:g}."
    return [Diagnostic("mixed-column", message, is_doubt=False)]


@dataclass(frozen=True, eq=False)
class AwkwardCells:
    rows: Indices
    are_slips: bool  # few enough to count as missing
    is_fault: bool  # the numbers themselves are in doubt
    reason: str  # to leave the column out


def awkward_cells(table: Table, index: int) -> AwkwardCells | None:
    column, rows = table.columns[index], unreadable(table, index, numbers_in(table, index))
    if not len(rows) and not column.fault:
        return None
    cells = list(dict.fromkeys(table.texts(index, rows[:1_000])))
    doubtful = next((cell for cell in cells if decimal_marks(cell) == ".,"), None)
    if fault := column.fault or (doubtful and ambiguity_of(doubtful)):
        return AwkwardCells(rows, False, True, fault)
    # One or two words that recur, such as "refused", mark gaps. Codes all differ.
    are_slips = len(cells) <= 2 or len(rows) <= MAX_SLIPS * table.height
    reason = f"it mixes numbers with codes such as {cells[0][:40]!r}"
    return AwkwardCells(rows, are_slips or is_dates(column.words), False, reason)
