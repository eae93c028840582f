"""A table as it was read: numbers and words under their headings, with no meaning given yet."""

import math
from typing import Literal

import numpy as np
from msgspec import Struct, field
from msgspec.structs import replace

from kpm_engine.data.formats.limits import check_shape
from kpm_engine.data.formats.spelling import is_gap, name_key, plain_number
from kpm_engine.runtime.arrays import Array, Indices, Mask, Numbers
from kpm_engine.runtime.messages import Diagnostic, InputError, quoted_list

# Users may also ask for a "feature" of whichever kind, or for "other": the label or nothing.
Role = Literal["label", "number", "text", "group", "ignored", "feature", "other"]
SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", " ": "spaces", "|": "bars"}


class Reading(Struct, frozen=True, kw_only=True):
    """How a file is to be read. A field that is None is guessed."""

    sheet: str | None = None  # or the matrix, the data frame or the file in an archive
    encoding: str | None = None
    separator: str | None = None  # a space stands for any run of blanks
    decimal: str | None = None
    header: bool | None = None
    skip: int | None = None  # lines above the table


class Column(Struct, frozen=True, kw_only=True):
    heading: str  # empty if the file gives none
    number: int  # from 1, counting empty columns too
    unit: str = ""
    declared: Role | None = None  # by the file itself
    has_levels: bool = False  # the file declares categories, even if they are numbers
    words: tuple[str, ...] = ()  # the cells that are not numbers, as written
    unlabelled_words: tuple[str, ...] = ()  # the file's own codes, if `words` are their labels
    codes: Numbers | None = None  # each row's index into `words`, or −1
    spellings: tuple[tuple[float, str], ...] = ()  # of numbers that may be classes or ids
    fault: str = ""  # why its cells cannot be used, as a clause

    @property
    def name(self) -> str:
        return self.heading or str(self.number)

    @property
    def title(self) -> str:
        return self.heading or f"column {self.number}"


class Table(Struct, frozen=True, kw_only=True, cache_hash=True):
    columns: tuple[Column, ...]
    cells: Numbers  # (columns, rows); NaN where a cell is empty or a word
    lines: Numbers  # where each row is in the file, from 1
    format: str
    reading: Reading = Reading()  # the settings that were used, guesses included
    sheets: tuple[str, ...] = ()  # all that the file offers
    is_sparse: bool = False  # a column that is absent holds zeros
    diagnostics: tuple[Diagnostic, ...] = field(default=(), name="notices")

    def __post_init__(self) -> None:
        self.lines.check("i", None)
        self.cells.check("f", len(self.columns), len(self.lines))
        if not self.columns or not len(self.lines):
            raise InputError("The table has no rows.")
        for column in self.columns:
            if column.codes is not None:
                column.codes.check("i", len(self.lines))
                codes = column.codes.array
                if not -1 <= codes.min() <= codes.max() < len(column.words):
                    raise ValueError(f"the column {column.name!r} lacks some of its words")

    @property
    def height(self) -> int:
        return len(self.lines)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def has_header(self) -> bool:
        return any(column.heading for column in self.columns)

    @property
    def is_workbook(self) -> bool:
        return self.format in ("Excel", "OpenDocument")

    @property
    def how_read(self) -> str:
        reading, parts = self.reading, [self.format]
        if reading.sheet is not None:
            kind = "matrix" if self.format in ("MATLAB", "NumPy") else "table"
            parts.append(f"{'sheet' if self.is_workbook else kind} {reading.sheet!r}")
        if reading.separator is not None and len(self.columns) > 1:
            marks = SEPARATORS.get(reading.separator, repr(reading.separator))
            parts += [f"{reading.encoding}", f"parted by {marks}"]
        if reading.decimal == ",":
            parts.append("decimal commas")
        if not self.has_header:
            parts.append("no header")
        return ", ".join(parts)

    def numbers(self, index: int) -> Array:
        return self.cells.array[index]

    def has_word(self, index: int, gaps_too: bool = True) -> Mask:
        column = self.columns[index]
        if column.codes is None:
            return np.zeros(self.height, dtype=bool)
        counts = [gaps_too or not is_gap(word) for word in column.words]
        return np.array([*counts, False])[column.codes.array]

    def texts(self, index: int, rows: slice | Indices) -> list[str]:
        """Return a column's cells in those rows as text, for showing or saving."""
        column, spellings = self.columns[index], dict(self.columns[index].spellings)
        numbers = self.numbers(index)[rows].tolist()
        texts = ["" if math.isnan(n) else spellings.get(n) or plain_number(n) for n in numbers]
        if column.codes is None:
            return texts
        codes = column.codes.array[rows].tolist()
        return [column.words[c].strip() if c >= 0 else t for c, t in zip(codes, texts, strict=True)]

    def place(self, row: int, index: int) -> str:
        return f"Line {self.lines.array[row]}, column {self.columns[index].name!r}"

    def find(self, name: str) -> int:
        """Return the index of a column, given its heading or its number from 1."""
        found = [i for i, column in enumerate(self.columns) if column.heading == name]
        if len(found) != 1 and name.isdecimal():
            found = [i for i, column in enumerate(self.columns) if str(column.number) == name]
        found = found or [
            i for i, c in enumerate(self.columns) if name_key(c.heading) == name_key(name) != ""
        ]
        if len(found) == 1:
            return found[0]
        cause = "Several columns are named" if found else "There is no column"
        raise InputError(f"{cause} {name!r}. The columns are {quoted_list(self.names)}.")

    def with_label(
        self, other: "Table", index: int, heading: str, rows: slice | Indices
    ) -> "Table":
        """Append those rows of another table's column as the label."""
        check_shape(self.height, len(self.columns) + 1)
        number = self.columns[-1].number + 1
        label = replace(other.columns[index], heading=heading, number=number, declared="label")
        if label.codes is not None:
            label = replace(label, codes=Numbers(label.codes.array[rows]))
        columns = [replace(c, declared=None) if c.declared == "label" else c for c in self.columns]
        cells = Numbers(np.vstack([self.cells.array, other.numbers(index)[rows]]))
        return replace(self, columns=(*columns, label), cells=cells)
