"""Parse one column's cells into numbers and words, with its unit and its decimal mark."""

import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from kpm_engine.data.formats.layout import WITH_UNIT
from kpm_engine.data.formats.limits import MAX_CLASSES
from kpm_engine.data.formats.spelling import (
    as_number,
    decimal_marks,
    is_gap,
    is_missing,
    plain_number,
)
from kpm_engine.data.formats.table import Column
from kpm_engine.runtime.arrays import Array, Numbers

# Those who write the sign of a currency first also part their thousands with commas.
_WHOLE_AMOUNT = re.compile(r"[(\-+−–\s]*[$€£¥].*,")
# Beside one of these codes, NA is North America or Namibia.
_PLACES = re.compile(r"EUR?|AS|AF|SA|OC|EMEA|APAC|LATAM|US|GB|DE|FR|JP|CN|BR|ZA")
_SHORT_WHOLE = re.compile(r"\s*[1-9]\d\d\s*")
MIN_WHOLES = 3  # different ones, since 999 may be a code
_LEADING_ZERO = re.compile(r"\s*0\d+\s*")
_LONG_ID = re.compile(r"\s*\d{16,}\s*")  # more digits than a float keeps


class ColumnParser:
    """The parser of one column. It records the column's words, unit and decimal marks."""

    def __init__(self, sample: Sequence[str], is_numeric: bool, levels: Collection[str]) -> None:
        """Inspect the sample. `levels` are declared categories, which never count as missing."""
        are_places = any(_PLACES.fullmatch(cell.strip()) for cell in set(sample))
        self._levels = {*levels, "NA"} if are_places else levels
        marks = {cell: decimal_marks(cell) for cell in dict.fromkeys(sample) if is_numeric}
        self.marks = Counter(filter(None, map(marks.get, sample)))
        self.decimal = self.fault = ""
        self.ambiguous_cell = next((cell.strip() for cell in marks if marks[cell] == ".,"), "")
        self._has_thousands = "." in self.ambiguous_cell and _points_mark_thousands(marks)
        units = {m[2] if (m := WITH_UNIT.fullmatch(c)) else "" for c in sample if not is_gap(c)}
        self.unit = units.pop() if len(units) == 1 else ""
        self._is_verbatim = any(map(_LONG_ID.fullmatch, sample))
        self.is_numeric = is_numeric and not self._is_verbatim
        self._max_spellings = math.inf if any(map(_LEADING_ZERO.fullmatch, sample)) else MAX_CLASSES
        self.words: dict[str, int] = {}
        self.codes: list[tuple[int, NDArray[np.int32]]] = []  # by the batch's first row
        self.spellings: dict[float, str] | None = {}

    def choose_mark(self, fallback: str) -> None:
        """Choose the decimal mark: by the column's own cells, or else the fallback."""
        self.decimal = only_mark(self.marks) or fallback
        if not self.decimal and _WHOLE_AMOUNT.match(self.ambiguous_cell):
            self.decimal = "."
        if not self.decimal and self._has_thousands:
            self.decimal = ","

    def column(self, heading: str, number: int, height: int) -> Column:
        codes = np.full(height if self.words else 0, -1, dtype=np.int32)
        for start, part in self.codes:
            codes[start : start + len(part)] = part
        spellings = (self.spellings or {}).items()
        return Column(
            heading=heading,
            number=number,
            unit=self.unit.strip(),
            words=tuple(self.words),
            codes=Numbers(codes) if self.words else None,
            spellings=tuple((n, text) for n, text in spellings if text != plain_number(n)),
            fault=self.fault,
        )

    def parse(self, cells: Sequence[str], start: int) -> Array:
        numbers = self._parse_plain(cells) if self.is_numeric else None
        if numbers is None:
            known = {cell: self._parse_cell(cell) for cell in dict.fromkeys(cells)}
            numbers, codes = np.array([known[cell] for cell in cells]).T
            if (codes >= 0).any():
                self.codes.append((start, codes.astype(np.int32)))
        self.record_spellings(numbers, cells.__getitem__)
        return numbers

    def record_spellings(self, numbers: Array, cell_at: Callable[[int], str]) -> None:
        """Remember how each number was first written, until there are too many different ones."""
        if self.spellings is None:
            return
        values, rows = np.unique(numbers, return_index=True)
        if max(len(values) - 1, len(self.spellings)) > self._max_spellings:
            self.spellings = None
            return
        for value, row in zip(values.tolist(), rows.tolist(), strict=True):
            if value not in self.spellings and math.isfinite(value):
                self.spellings[value] = cell_at(row).strip()

    def _parse_plain(self, cells: Sequence[str]) -> Array | None:
        joined = "\0".join(cells)
        if "_" in joined or (self.decimal == "," and "." in joined):
            return None
        try:
            plain = joined.replace(",", ".").split("\0") if self.decimal == "," else cells
            return np.array(plain, dtype=float)
        except ValueError:
            return None

    def _parse_cell(self, cell: str) -> tuple[float, int]:
        if is_missing(cell) and cell.strip() not in self._levels:
            return math.nan, -1
        bare = cell.strip().removesuffix(self.unit)
        if self.is_numeric and ("," in bare or bare.count(".") > (self.decimal != ",")):
            self.marks[marks := decimal_marks(bare)] += 1
            if marks == ".," and not self.ambiguous_cell:
                self.ambiguous_cell = bare
        if not self._is_verbatim and (number := as_number(bare, self.decimal)) is not None:
            return number, -1
        return math.nan, self.words.setdefault(unescape_formula(cell), len(self.words))


def _points_mark_thousands(marks: dict[str, str]) -> bool:
    """Beside 803 and 950, a cell such as 8.661 is in the thousands. `marks` is by cell."""
    wholes = sorted(int(cell) for cell in marks if _SHORT_WHOLE.fullmatch(cell))
    return len(wholes) >= MIN_WHOLES and all(
        (as_number(cell, ".") or 0) < wholes[-MIN_WHOLES] for cell in marks if marks[cell]
    )


def only_mark(marks: Counter[str]) -> str:
    found = [mark for mark in ".," if marks[mark]]
    return found[0] if len(found) == 1 else ""


def unescape_formula(text: str) -> str:
    """Remove the apostrophe that keeps a spreadsheet from running the text as a formula."""
    return text[1:] if text.startswith(("'=", "'+", "'-", "'@")) else text
