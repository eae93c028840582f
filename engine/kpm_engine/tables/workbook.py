"""Read a sheet of an Excel workbook. Formulas give the values that were saved with them."""

import re
import warnings
from collections.abc import Collection, Iterator
from decimal import Decimal
from itertools import chain, islice
from typing import Any, BinaryIO

from msgspec.structs import replace

from kpm_engine.runtime.messages import Diagnostic, InputError, quoted_list
from kpm_engine.runtime.task import report
from kpm_engine.tables.collector import Collector
from kpm_engine.tables.delimited import SAMPLE_ROWS
from kpm_engine.tables.layout import Row, find_layout
from kpm_engine.tables.limits import check_shape
from kpm_engine.tables.spelling import as_number, plain_number
from kpm_engine.tables.table import Reading, Table
from kpm_engine.tables.transcript import Transcript

SPARE_COLUMNS = 20
PREVIEW_ROWS = 60  # rows of each sheet, to find the one with the table
_DIGITS_FORMAT = re.compile(r"(0+)(?:\.(0+))?(%?)")


def read_workbook(
    file: BinaryIO, reading: Reading, expected: Collection[str], transcript: Transcript | None
) -> Table:
    from openpyxl import load_workbook

    with warnings.catch_warnings(action="ignore"):
        book = load_workbook(file, read_only=True, data_only=True, keep_links=False)
        sheets = {sheet.title: sheet for sheet in book.worksheets}
        stated_widths = {name: sheet.max_column or 0 for name, sheet in sheets.items()}
        heights = {name: sheet.max_row or 0 for name, sheet in sheets.items()}
        if reading.sheet is not None and reading.sheet not in sheets:
            raise InputError(
                f"There is no sheet {reading.sheet!r}. The sheets are {quoted_list([*sheets])}."
            )
        name, *others = [reading.sheet] if reading.sheet else _sheets_with_tables(sheets)
        stated = stated_widths[name]
        rows = (row for row in _rows(sheets[name], heights[name]) if row[0] > (reading.skip or 0))
        batch = list(islice(rows, SAMPLE_ROWS))
        width = max((len(cells) for _, cells in batch), default=0)
        width = max(width, min(stated, width + SPARE_COLUMNS))  # some may begin further down
        # A sheet does not store the empty cells at a row's end.
        rows = ((line, cells + [""] * (width - len(cells))) for line, cells in chain(batch, rows))
        batch = list(islice(rows, len(batch)))
        layout = find_layout(batch, reading, expected)
        collector = Collector(layout, batch, replace(reading, sheet=name))
        while following := list(islice(rows, collector.batch_size)):
            if len(following) == collector.batch_size:
                collector.add(batch, is_last=False)
                batch = []
            batch += following
        collector.add(batch, is_last=True)
        table = collector.finish("Excel")
        if transcript is not None:
            written = _written_rows(sheets[name], reading.skip or 0, layout.width)
            transcript.fill_from_layout(layout, written, table.columns[-1].number)
    diagnostic = Diagnostic(
        "unused-sheets", f"The sheet {name!r} is read, and not {quoted_list(others)}."
    )
    return replace(
        table, sheets=tuple(sheets), diagnostics=table.diagnostics + (diagnostic,) * bool(others)
    )


def _sheets_with_tables(sheets: dict[str, Any]) -> list[str]:
    """List the visible sheets with at least half as many numeric rows as the fullest one.

    This skips cover sheets. Sheets of test data come last.
    """
    counts = {
        name: sum(
            len(cells) > 1 and any(as_number(cell, ".") is not None for cell in cells)
            for _, cells in islice(_rows(sheet, 0), PREVIEW_ROWS)
        )
        for name, sheet in sheets.items()
        if sheet.sheet_state == "visible"
    }
    names = [name for name, count in counts.items() if 2 * count >= max(counts.values())]
    return sorted(names, key=lambda name: "test" in name.casefold())


def _rows(sheet: Any, height: int) -> Iterator[Row]:
    sheet.reset_dimensions()  # programs often state them wrongly
    for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
        report("Reading", min(line / height, 1.0) if height else 0.0)
        cells = list(map(_as_text, values))
        while cells and not cells[-1].strip():
            cells.pop()
        check_shape(line, len(cells))
        if cells:
            yield line, cells


def _written_rows(sheet: Any, skipped: int, width: int) -> Iterator[Row]:
    for line, row in islice(enumerate(sheet.iter_rows(), 1), skipped, None):
        cells = [_as_shown(cell.value, cell.number_format) for cell in row]
        yield line, cells + [""] * (width - len(cells)) if any(cells) else []


def _as_shown(value: object, number_format: str | None) -> str:
    """Spell a cell with the zeros and the percent sign of its format, but never round it."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return value if isinstance(value, str) else _as_text(value)
    plain = plain_number(value) if isinstance(value, float) else str(value)
    if (match := _DIGITS_FORMAT.fullmatch(number_format or "")) is None:
        return plain
    zeros, decimals, percent = match.groups("")
    whole, _, fraction = f"{abs(Decimal(plain)).scaleb(2 * len(percent)):f}".partition(".")
    digits = f"{whole.zfill(len(zeros))}.{fraction.ljust(len(decimals), '0')}".removesuffix(".")
    return "-" * (value < 0) + digits + percent


def _as_text(value: object) -> str:
    if isinstance(value, float):
        # A fourth decimal tells the number from text such as 1.234, which may mean a thousand.
        text = plain_number(value)
        return text + "0" if text[-4:-3] == "." and "e" not in text else text
    return "" if value is None else str(value).removesuffix(" 00:00:00")
