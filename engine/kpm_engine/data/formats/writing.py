"""Write CSV that a spreadsheet opens as plain values."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TextIO

from kpm_engine.data.formats.spelling import as_number, plain_number
from kpm_engine.runtime.files import replacing
from kpm_engine.runtime.task import checkpoint

# Without the byte-order mark, Excel takes a file for the system's code page and garbles accents.
FILE_ENCODING = "utf-8-sig"

Cell = str | float | None
_FORMULA_MARKS = ("=", "+", "-", "@")
# Signs alone, or a number with a unit of letters: neither can call or refer to anything.
_HARMLESS = re.compile(r"[=@]|[-+][-+/. ]*|[-+][\d.,]*\d ?(°|[^\W\d_]|/){1,8}")


def escape_formula(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would otherwise run as a formula."""
    bare = text.strip()
    if not bare.startswith(_FORMULA_MARKS) or _HARMLESS.fullmatch(bare):
        return text
    number = as_number(bare, ".")
    return text if number is not None and math.isfinite(number) else f"'{text}"


def write_rows(stream: TextIO, rows: Iterable[Sequence[Cell]], separator: str = ",") -> None:
    writer = csv.writer(stream, delimiter=separator, lineterminator="\n")
    for row in rows:
        checkpoint()
        writer.writerow(map(_as_text, row))


def save_rows(path: Path, rows: Iterable[Sequence[Cell]]) -> None:
    with replacing(path) as file:
        stream = io.TextIOWrapper(file, FILE_ENCODING, errors="replace", newline="")
        try:
            write_rows(stream, rows)
        finally:
            stream.detach()


def _as_text(cell: Cell) -> str:
    if isinstance(cell, str):
        return escape_formula(cell)
    return "" if cell is None or math.isnan(cell) else plain_number(cell)
