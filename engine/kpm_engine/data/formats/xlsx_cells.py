"""What an .xlsx file knows beyond its values, which only the slower openpyxl reads."""

import re
import warnings
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from typing import Any, BinaryIO

from kpm_engine.data.formats.layout import Row
from kpm_engine.data.formats.spelling import plain_number
from kpm_engine.runtime.task import checkpoint

_DIGITS_FORMAT = re.compile(r"(0+)(?:\.(0+))?(%?)")


def formula_columns(file: BinaryIO, sheet: str, first_line: int, count: int) -> set[int]:
    """Number, from 1, the columns whose formulas in those rows have no saved value."""
    formulas, values = (
        islice(_cells(file, sheet, as_saved), first_line - 1, first_line - 1 + count)
        for as_saved in (False, True)
    )
    places = {(c.row, c.column) for row in formulas for c in row if c.data_type == "f"}
    # A formula that gives empty text is saved, with the type of text.
    return {
        cell.column
        for row in values
        for cell in row
        if cell.value is None and cell.data_type == "n"
        if (getattr(cell, "row", 0), getattr(cell, "column", 0)) in places
    }


def shown_rows(file: BinaryIO, sheet: str) -> Iterator[Row]:
    """Yield each row, with its numbers spelled as their formats show them."""
    for line, row in enumerate(_cells(file, sheet, as_saved=True), 1):
        yield line, [_as_shown(cell.value, cell.number_format) for cell in row]


def _cells(file: BinaryIO, name: str, as_saved: bool) -> Iterator[Any]:
    from openpyxl import load_workbook

    with warnings.catch_warnings(action="ignore"):
        sheet = load_workbook(file, read_only=True, data_only=as_saved, keep_links=False)[name]
        sheet.reset_dimensions()  # programs often state them wrongly
        for row in sheet.iter_rows():
            checkpoint()
            yield row


def _as_shown(value: object, number_format: str | None) -> str:
    """Spell a cell with the zeros and the percent sign of its format, but never round it."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value).removesuffix(" 00:00:00")
    plain = plain_number(value) if isinstance(value, float) else str(value)
    if (match := _DIGITS_FORMAT.fullmatch(number_format or "")) is None:
        return plain
    zeros, decimals, percent = match.groups("")
    whole, _, fraction = f"{abs(Decimal(plain)).scaleb(2 * len(percent)):f}".partition(".")
    digits = f"{whole.zfill(len(zeros))}.{fraction.ljust(len(decimals), '0')}".removesuffix(".")
    return ("-" if value < 0 else "") + digits + percent
