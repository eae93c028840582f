"""Find the cells of a numeric column that are not usable numbers, and tell slips from codes."""

from dataclasses import dataclass

import numpy as np

from kpm_engine.data.columns.encoding import MAX_FEATURE
from kpm_engine.data.formats.collector import list_lines
from kpm_engine.data.formats.spelling import ambiguity_of, decimal_marks
from kpm_engine.data.formats.table import Table

MAX_SLIPS = 0.02  # as a share of the rows; any two cells may be slips


@dataclass(frozen=True)
class AwkwardCells:
    are_slips: bool  # few enough to count as missing
    is_fault: bool  # the numbers themselves are in doubt
    reason: str  # to leave the column out
    as_missing: str  # the warning, if it stays


def awkward_cells(table: Table, index: int) -> AwkwardCells | None:
    column, is_word = table.columns[index], table.has_word(index, gaps_too=False)
    rows = np.flatnonzero(is_word | (np.abs(table.numbers(index)) > MAX_FEATURE))
    if not len(rows) and not column.fault:
        return None
    cells = list(dict.fromkeys(table.texts(index, rows[:1_000])))
    doubtful = next((cell for cell in cells if decimal_marks(cell) == ".,"), None)
    if fault := column.fault or (doubtful and ambiguity_of(doubtful)):
        return AwkwardCells(False, True, fault, "")
    # One or two words that recur, such as "<0.1" or "refused", mark gaps. Codes all differ.
    are_slips = len(cells) <= 2 or len(rows) <= MAX_SLIPS * table.height
    example, lines = cells[0][:40], list_lines(table.lines.array[rows].tolist())
    return AwkwardCells(
        are_slips,
        False,
        f"it mixes numbers with codes such as {example!r}",
        f"In the column {column.name!r}, cells such as {example!r} are not usable numbers, "
        f"and count as missing: {lines}.",
    )
