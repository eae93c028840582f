"""Gather rows of cells, batch by batch, into a table's arrays."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from kpm_engine.data.formats.column_parser import ColumnParser, only_mark, unescape_formula
from kpm_engine.data.formats.layout import Layout, Row, without
from kpm_engine.data.formats.limits import check_shape
from kpm_engine.data.formats.spelling import ambiguity_of, as_number, is_gap, plain_number
from kpm_engine.data.formats.table import Column, Reading, Table
from kpm_engine.runtime.arrays import Array, Numbers
from kpm_engine.runtime.messages import Diagnostic, InputError
from kpm_engine.runtime.task import checkpoint

BATCH_CELLS = 100_000
MAX_FOOTERS = 12
FEW_NAMES = 10
_SUM = re.compile(r"(grand |sub)?(totals?|sum|summe|gesamt|somme)\W*", re.IGNORECASE)
_AVERAGE = re.compile(r"(mean|average|avg|median)\W*", re.IGNORECASE)  # these can be categories too
_STATISTIC = re.compile(  # and these can be names, so they count only beside an average
    r"(n|count|min(imum)?|max(imum)?|var(iance)?|sem?|sd|(std?|standard)\W*(dev\w*|err\w*)?)\W*",
    re.IGNORECASE,
)
_LIKE_A_ROW = re.compile(r"\d[,;\t|]\s*[-\w]")  # with another separator than the file's


class RaggedRow(InputError):
    pass


class Collector:
    def __init__(self, layout: Layout, sample: list[Row], reading: Reading) -> None:
        self.layout, self._reading = layout, reading
        body = [cells for line, cells in sample if line >= layout.first_line]
        self.columns = [
            ColumnParser(
                [cells[index] for cells in body if index < len(cells)],
                is_numeric,
                layout.levels.get(index, ()),
            )
            for index, is_numeric in enumerate(layout.is_numeric)
        ]
        self._choose_decimal_marks()
        self._blocks: list[Array] = []
        self._lines: list[NDArray[Any]] = []
        self._height = 0
        self._skipped = [*layout.titles]

    @property
    def batch_size(self) -> int:
        return max(BATCH_CELLS // self.layout.width, 100)

    def add(self, rows: list[Row], is_last: bool) -> None:
        rows = [row for row in without(self.layout.aside, rows) if self._is_data(row)]
        if is_last:
            self._drop_footers(rows)
        if not rows:
            return
        block = np.empty((self.layout.width, len(rows)))
        for index, cells in enumerate(zip(*map(self._padded, rows), strict=True)):
            checkpoint()
            block[index] = self.columns[index].parse(cells, self._height)
        self._keep(block, np.array([line for line, _ in rows]))

    def add_parsed(
        self, records: NDArray[Any], line: int, cells_at: Callable[[int], list[str]]
    ) -> None:
        """Add consecutive lines whose numeric columns have been parsed already."""
        block = np.empty((self.layout.width, len(records)))
        for index, column in enumerate(self.columns):
            values = records[f"f{index}"]
            if column.is_numeric:
                block[index] = values
                column.record_spellings(block[index], lambda row, index=index: cells_at(row)[index])  # type: ignore[misc]
            else:
                block[index] = column.parse(values.tolist(), self._height)
        self._keep(block, line + np.arange(len(records)))

    def finish(self, kind: str) -> Table:
        if not self._height:
            raise InputError("The file has a header but no rows.")
        layout = self.layout
        has_numbers = np.any([~np.isnan(block).all(axis=1) for block in self._blocks], axis=0)
        # Empty columns are dropped, and the others keep their numbers.
        kept = [
            index
            for index, column in enumerate(self.columns)
            if has_numbers[index] or column.words or layout.headings[index]
        ]
        cells, end = np.empty((len(kept), self._height)), self._height
        while self._blocks:
            checkpoint()
            block = self._blocks.pop()
            cells[:, end - block.shape[1] : end] = block[kept]
            end -= block.shape[1]
        skipped = f"Read as titles, totals or notes, and skipped: {list_lines(self._skipped)}."
        diagnostics = [Diagnostic("skipped-lines", skipped)] if self._skipped else []
        if aside := ", ".join(str(index + 1) for index in sorted(layout.aside)[:8]):
            message = f"Read as notes beside the table, and skipped: column {aside}."
            diagnostics.append(Diagnostic("skipped-lines", message))
        diagnostics += self._decimal_diagnostics()
        has_commas = any(column.marks and column.decimal == "," for column in self.columns)
        return Table(
            columns=tuple(map(self._column, kept)),
            cells=Numbers(cells),
            lines=Numbers(np.concatenate(self._lines).astype(np.int32)),
            format=kind,
            reading=replace(
                self._reading, decimal="," if has_commas else ".", header=any(layout.headings)
            ),
            diagnostics=tuple(diagnostics),
        )

    def _choose_decimal_marks(self) -> None:
        """Choose each column's decimal mark, which decides how a cell such as 1,234 is read.

        The column's other cells decide first, then the user's setting, then the other columns. With
        no evidence the cell stays a word, and using it as a feature asks the user for the mark.
        """
        overall: Counter[str] = Counter()
        for column in self.columns:
            overall.update(column.marks)
        usual = only_mark(overall)
        if usual == "," == self._reading.separator:  # that cell is more likely a list
            usual = ""
        for column in self.columns:
            column.choose_mark(self._reading.decimal or usual)

    def _decimal_diagnostics(self) -> Iterator[Diagnostic]:
        """Report ambiguous numbers. The first rows chose the mark, and later ones may disagree."""
        for index, column in enumerate(self.columns if self._reading.decimal is None else ()):
            name, mark = self.layout.headings[index] or str(index + 1), column.decimal or "."
            if not column.ambiguous_cell:
                continue
            if column.marks["." if mark == "," else ","]:
                column.fault = ambiguity_of(column.ambiguous_cell)
            elif not column.marks[mark] and column.decimal and mark not in column.ambiguous_cell:
                value = plain_number(as_number(column.ambiguous_cell, mark) or 0)
                yield Diagnostic(
                    "decimal-mark",
                    f"In column {name!r}, {column.ambiguous_cell!r} is read as {value}.",
                )

    def _is_data(self, row: Row) -> bool:
        line, cells = row
        layout = self.layout
        if line < layout.first_line or not "".join(cells).strip():
            return False
        if layout.is_comment(cells):
            if len(cells) == layout.width > 1:  # it could have been a row
                self._skipped.append(line)
            return False
        if layout.width > 1 and cells[0].startswith("-") and not "".join(cells).strip("- "):
            return False  # a dividing line of dashes
        if self._is_title(cells):
            self._skipped.append(line)
            return False
        header = layout.header
        # Files joined end to end repeat their header.
        is_repeated_header = (
            header and cells[0].strip() == header[0] and [c.strip() for c in cells] == header
        )
        if is_repeated_header and any(cell and as_number(cell) is None for cell in cells):
            self._skipped.append(line)
            return False
        return True

    def _is_title(self, cells: list[str]) -> bool:
        """Say whether a row holds just the title of a further section."""
        layout, first = self.layout, cells[0].strip()
        if layout.needed < 2 or "".join(cells[1:]).strip() or not re.search(r"[^\W\d]{2}", first):
            return False
        is_misplaced = layout.is_numeric[0] or len(cells) == 1 or layout.needed > 2
        return is_misplaced and not is_gap(first) and not _LIKE_A_ROW.search(first)

    def _drop_footers(self, rows: list[Row]) -> None:
        has_average = any(_AVERAGE.fullmatch(cells[0].strip()) for _, cells in rows[-MAX_FOOTERS:])
        for _ in range(MAX_FOOTERS):
            if not (rows and len(rows) + self._height > 1 and self._is_footer(rows, has_average)):
                return
            self._skipped.append(rows.pop()[0])

    def _is_footer(self, rows: list[Row], has_average: bool) -> bool:
        cells = rows[-1][1]
        given = [(index, cell.strip()) for index, cell in enumerate(cells) if cell.strip()]
        index, first = given[0]
        above = [row[index].strip() for _, row in rows[:-1] if index < len(row)]
        if first in above or as_number(first, ".") is not None or is_gap(first):
            return False
        is_summary = _AVERAGE.fullmatch(first) or (has_average and _STATISTIC.fullmatch(first))
        names_rows = index == 0 and len(set(above)) > FEW_NAMES  # and does not hold categories
        if _SUM.fullmatch(first) or (
            is_summary and (names_rows or len(given) < self.layout.needed)
        ):
            return True
        if len(given) == 1:
            return self.layout.needed > 1 and index == 0
        is_misplaced = index < self.layout.width and self.layout.is_numeric[index]
        return is_misplaced and 2 * len(given) <= self.layout.needed

    def _padded(self, row: Row) -> list[str]:
        line, cells = row
        layout, width = self.layout, self.layout.width
        if len(cells) == width:
            return cells
        if len(cells) < layout.needed or "".join(cells[width:]).strip():
            raise RaggedRow(
                f"The number of columns is {len(cells)} on line {line}, "
                f"but {width} in the rest of the table."
            )
        return (cells + [""] * width)[:width]

    def _keep(self, block: Array, lines: NDArray[Any]) -> None:
        self._height += len(lines)
        check_shape(self._height, len(block))
        self._blocks.append(block)
        self._lines.append(lines)

    def _column(self, index: int) -> Column:
        layout = self.layout
        heading = unescape_formula(layout.headings[index])
        column = self.columns[index].column(heading, index + 1, self._height)
        unit = layout.units.get(index, column.unit)
        declared = layout.declared.get(index)
        return replace(column, unit=unit, declared=declared, has_levels=index in layout.levels)


def list_lines(numbers: list[int]) -> str:
    listed = ", ".join(map(str, sorted(numbers)[:8])) + (" and more" if len(numbers) > 8 else "")
    return f"line {listed}" if len(numbers) == 1 else f"lines {listed}"
