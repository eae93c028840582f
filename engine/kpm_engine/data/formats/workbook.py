"""Read a sheet of an Excel or OpenDocument workbook. Formulas give their saved values."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import islice
from typing import Any, BinaryIO
from xml.etree import ElementTree

import numpy as np
from msgspec.structs import replace

from kpm_engine.data.formats.collector import Collector
from kpm_engine.data.formats.delimited import SAMPLE_ROWS
from kpm_engine.data.formats.layout import Row, find_layout
from kpm_engine.data.formats.limits import check_shape
from kpm_engine.data.formats.spelling import as_number, plain_number
from kpm_engine.data.formats.table import Reading, Table
from kpm_engine.data.formats.transcript import Transcript
from kpm_engine.data.formats.xlsx_cells import formula_columns, shown_rows
from kpm_engine.runtime.messages import Diagnostic, InputError, quoted_list
from kpm_engine.runtime.task import report

PREVIEW_ROWS = 60  # rows of each sheet, to find the one with the table
UNSAVED = "its formulas have no saved values; open the file in a spreadsheet, and save it again"


TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
Merge = tuple[tuple[int, int], tuple[int, int]]  # the first and the last (row, column), from 0


def merges_in_ods(file: BinaryIO, sheet: str) -> list[Merge]:
    with zipfile.ZipFile(file) as archive:
        content = archive.read("content.xml")
    if re.search(rb'rows-spanned="(?!1")', content) is None:
        return []
    tables = ElementTree.fromstring(content).iter(f"{TABLE}table")
    table, merges, row = next(t for t in tables if t.get(f"{TABLE}name") == sheet), [], 0
    for cells in table.iter(f"{TABLE}table-row"):
        column = 0
        for cell in cells:
            if (span := _count(cell, "rows-spanned")) > 1:
                merges.append(((row, column), (row + span - 1, column)))
            column += _count(cell, "columns-repeated")
        row += _count(cells, "rows-repeated")
    return merges


def _count(element: ElementTree.Element, what: str) -> int:
    return int(element.get(f"{TABLE}number-{what}", 1))


def read_workbook(
    file: BinaryIO,
    ending: str,
    reading: Reading,
    expected: Collection[str],
    transcript: Transcript | None,
) -> Table:
    """Read a file whose contents have shown that it is "xlsx", "xlsb", "xls" or "ods"."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    file.seek(0)
    book = CalamineWorkbook.from_filelike(file)
    sheets = {one.name: one for one in book.sheets_metadata if one.typ == SheetTypeEnum.WorkSheet}
    if reading.sheet is not None and reading.sheet not in sheets:
        raise InputError(
            f"There is no sheet {reading.sheet!r}. The sheets are {quoted_list([*sheets])}."
        )
    shown = [name for name, one in sheets.items() if one.visible == SheetVisibleEnum.Visible]
    wanted = [reading.sheet] if reading.sheet else shown
    name, *others = _sheets_with_tables(book, wanted) if len(wanted) > 1 else wanted
    sheet = book.get_sheet_by_name(name, load_merged_cells=ending != "ods")
    skipped = reading.skip or 0
    merges = merges_in_ods(file, name) if ending == "ods" else sheet.merged_cell_ranges or []

    rows = (row for row in islice(_rows(sheet, _as_text, merges), skipped, None) if any(row[1]))
    batch = list(islice(rows, SAMPLE_ROWS))
    layout = find_layout(batch, reading, expected)
    collector = Collector(layout, batch, replace(reading, sheet=name))
    while following := list(islice(rows, collector.batch_size)):
        if len(following) == collector.batch_size:
            collector.add(batch, is_last=False)
            batch = []
        batch += following
    collector.add(batch, is_last=True)
    table = collector.finish("OpenDocument" if ending == "ods" else "Excel")
    if ending == "xlsx":
        table = _with_unsaved_formulas(table, file, name)
    if transcript is not None:
        written = shown_rows(file, name) if ending == "xlsx" else _rows(sheet, _as_written)
        padded = (
            (line, cells + [""] * (layout.width - len(cells)) if any(cells) else [])
            for line, cells in islice(written, skipped, None)
        )
        transcript.fill_from_layout(layout, padded, table.columns[-1].number)
    message = f"The sheet {name!r} is read, and not {quoted_list(others)}."
    unused = (Diagnostic("unused-sheets", message),) if others else ()
    return replace(table, sheets=tuple(sheets), diagnostics=table.diagnostics + unused)


def _sheets_with_tables(book: Any, names: list[str]) -> list[str]:
    """List the sheets with at least half as many numeric rows as the fullest one.

    This skips cover sheets. Sheets of test data come last.
    """

    def numeric_rows(name: str) -> int:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        rows = (cells for _, cells in _rows(sheet, _as_text) if any(cells))
        return sum(
            any(cells[1:]) and any(as_number(cell, ".") is not None for cell in cells)
            for cells in islice(rows, PREVIEW_ROWS)
        )

    counts = {name: numeric_rows(name) for name in names}
    names = [name for name, count in counts.items() if 2 * count >= max(counts.values())]
    return sorted(names, key=lambda name: "test" in name.casefold())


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


def _with_unsaved_formulas(table: Table, file: BinaryIO, sheet: str) -> Table:
    """Say why a column is empty, if it holds formulas that no spreadsheet has computed."""
    empty = {
        column.number
        for index, column in enumerate(table.columns)
        if not column.words and np.isnan(table.numbers(index)).all()
    }
    if empty:
        empty &= formula_columns(file, sheet, int(table.lines.array[0]), PREVIEW_ROWS)
    columns = (replace(c, fault=UNSAVED) if c.number in empty else c for c in table.columns)
    return replace(table, columns=tuple(columns))


def _as_written(value: object) -> str:
    return plain_number(value) if isinstance(value, float) else str(value).removesuffix(" 00:00:00")


def _as_text(value: object) -> str:
    text = _as_written(value)
    # A fourth decimal tells the number from text such as 1.234, which may mean a thousand.
    is_ambiguous = isinstance(value, float) and text[-4:-3] == "." and "e" not in text
    return text + "0" if is_ambiguous else text if text.strip() else ""
