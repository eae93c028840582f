"""Read a sheet of an Excel or OpenDocument workbook. Formulas give their saved values."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, partial
from itertools import islice
from typing import Any, BinaryIO

import numpy as np
from msgspec.structs import replace

from kpm_engine.data.formats.collector import Collector
from kpm_engine.data.formats.containers import ranked
from kpm_engine.data.formats.delimited import SAMPLE_ROWS
from kpm_engine.data.formats.layout import Row, find_layout
from kpm_engine.data.formats.limits import check_shape
from kpm_engine.data.formats.sheet_outline import Merge, Outline, outline_xlsx, outlines_in_ods
from kpm_engine.data.formats.spelling import as_number, plain_number
from kpm_engine.data.formats.table import Reading, Table
from kpm_engine.data.formats.transcript import Transcript
from kpm_engine.data.formats.xlsx_cells import shown_rows
from kpm_engine.runtime.messages import Diagnostic
from kpm_engine.runtime.task import report

PREVIEW_ROWS = 60  # rows of each sheet, to find the one with the table
UNSAVED = "its formulas have no saved values; open the file in a spreadsheet, and save it again"


class Workbook:
    """A file whose contents have shown that it is "xlsx", "xlsb", "xls" or "ods"."""

    def __init__(self, file: BinaryIO, ending: str) -> None:
        from python_calamine import CalamineWorkbook

        self._file, self._ending = file, ending
        # calamine lays out every cell of a sheet, empty or not, so each is measured first.
        outlines = outlines_in_ods(file) if ending == "ods" else defaultdict(Outline)
        self._outline: Callable[[str], Outline] = (
            cache(partial(outline_xlsx, file)) if ending == "xlsx" else outlines.__getitem__
        )
        file.seek(0)
        self._book = CalamineWorkbook.from_filelike(file)

    def sheets(self, chosen: str | None) -> tuple[list[str], list[str]]:
        """List all the sheets, the likeliest table first, and then those that show anything.

        A sheet with under half as many numeric rows as the fullest one is taken for a cover.
        """
        from python_calamine import SheetTypeEnum, SheetVisibleEnum

        sheets = [one for one in self._book.sheets_metadata if one.typ == SheetTypeEnum.WorkSheet]
        shown = [one.name for one in sheets if one.visible == SheetVisibleEnum.Visible]
        counts = dict.fromkeys(shown, 1)
        if chosen is None and len(shown) > 1:
            counts = {n: count for n in shown if (count := self._numeric_rows(n)) is not None}
        tables = [name for name, count in counts.items() if 2 * count >= max(counts.values())]
        others = [one.name for one in sheets if one.name not in tables]
        return [*ranked(tables, counts), *ranked(others)], [*counts]

    def read(
        self,
        name: str,
        reading: Reading,
        expected: Collection[str] = (),
        transcript: Transcript | None = None,
    ) -> Table:
        sheet, outline, skipped = self._sheet(name), self._outline(name), reading.skip or 0
        merges = outline.merges if self._ending == "ods" else sheet.merged_cell_ranges or []
        rows = (r for r in islice(_rows(sheet, _as_text, merges), skipped, None) if any(r[1]))
        batch = list(islice(rows, SAMPLE_ROWS))
        layout = find_layout(batch, reading, expected)
        collector = Collector(layout, batch, replace(reading, sheet=name))
        while following := list(islice(rows, collector.batch_size)):
            if len(following) == collector.batch_size:
                collector.add(batch, is_last=False)
                batch = []
            batch += following
        collector.add(batch, is_last=True)
        table = collector.finish("OpenDocument" if self._ending == "ods" else "Excel")
        if transcript is not None:
            is_xlsx = self._ending == "xlsx"
            written = shown_rows(self._file, name) if is_xlsx else _rows(sheet, _as_written)
            padded = (
                (line, cells + [""] * (layout.width - len(cells)) if any(cells) else [])
                for line, cells in islice(written, skipped, None)
            )
            width = max(table.columns[-1].number, max(layout.aside, default=0) + 1)
            transcript.fill_from_layout(layout, padded, width)
        return _with_outline(table, outline)

    def _sheet(self, name: str) -> Any:
        self._outline(name)  # which refuses a sheet that is too large
        return self._book.get_sheet_by_name(name, load_merged_cells=self._ending != "ods")

    def _numeric_rows(self, name: str) -> int | None:
        """Count the first rows that have a number and another cell. An empty sheet gives None."""
        rows = (cells for _, cells in _rows(self._sheet(name), _as_text) if any(cells))
        are_numeric = [
            any(cells[1:]) and any(as_number(cell, ".") is not None for cell in cells)
            for cells in islice(rows, PREVIEW_ROWS)
        ]
        return sum(are_numeric) if are_numeric else None


def _rows(
    sheet: Any, spell: Callable[[object], str], merges: Iterable[Merge] = ()
) -> Iterator[Row]:
    """Yield every row from the first. A merged cell has its value in each of its rows."""
    if sheet.start is None:
        return
    margin, height = [""] * sheet.start[1], sheet.end[0] + 1
    check_shape(height, sheet.end[1] + 1)
    continued = defaultdict(list)
    for (top, left), (bottom, _) in merges:
        for row in range(top + 1, min(bottom + 1, height) if left <= sheet.end[1] else 0):
            continued[row].append(left)
    above: list[str] = []
    for row, values in enumerate(sheet.iter_rows()):
        report("Reading", row / height)
        cells = margin + [spell(value) for value in values]
        for column in continued.get(row, ()) if any(cells) else ():
            cells[column] = above[column] if above else ""
        above = cells if any(cells) else above
        yield row + 1, cells


def _with_outline(table: Table, outline: Outline) -> Table:
    """Say why a column of formulas is empty, and how many of the rows are hidden."""
    columns = tuple(
        replace(one, fault=UNSAVED)
        if one.number in outline.unsaved and not one.words and np.isnan(table.numbers(k)).all()
        else one
        for k, one in enumerate(table.columns)
    )
    count = np.isin(table.lines.array, outline.hidden).sum()
    message = f"The sheet hides {count:,} of its {table.height:,} rows. They are read too."
    hidden = (Diagnostic("hidden-rows", message),) if count else ()
    return replace(table, columns=columns, diagnostics=table.diagnostics + hidden)


def _as_written(value: object) -> str:
    return plain_number(value) if isinstance(value, float) else str(value).removesuffix(" 00:00:00")


def _as_text(value: object) -> str:
    text = _as_written(value)
    # A fourth decimal tells the number from text such as 1.234, which may mean a thousand.
    is_ambiguous = isinstance(value, float) and text[-4:-3] == "." and "e" not in text
    return text + "0" if is_ambiguous else text if text.strip() else ""
