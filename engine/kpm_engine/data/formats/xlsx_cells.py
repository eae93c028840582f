"""Spell the cells of an .xlsx file by their formats, which only the slower openpyxl reads."""

import re
import warnings
from collections.abc import Iterator
from decimal import Decimal
from typing import BinaryIO

from kpm_engine.data.formats.layout import Row
from kpm_engine.data.formats.spelling import plain_number

_DIGITS_FORMAT = re.compile(r"(0+)(?:\.(0+))?(%?)")


def shown_rows(file: BinaryIO, name: str) -> Iterator[Row]:
    """Yield each row, with its numbers spelled as their formats show them."""
    from openpyxl import load_workbook

    with warnings.catch_warnings(action="ignore"):
        sheet = load_workbook(file, read_only=True, data_only=True, keep_links=False)[name]
        sheet.reset_dimensions()  # programs often state them wrongly
        for line, row in enumerate(sheet.iter_rows(), 1):
            yield line, [_as_shown(cell.value, cell.number_format) for cell in row]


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
