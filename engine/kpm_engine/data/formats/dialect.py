"""Detect the separator and the quotation mark of a text file."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from kpm_engine.data.formats.layout import COMMENT
from kpm_engine.data.formats.spelling import as_number
from kpm_engine.runtime.messages import InputError

BLANKS = " "
USUAL = "\t;,|"
UNUSUAL = ":~^#!&*/\\\x1f¦§"
SAMPLE_LINES = 120
SAMPLE_CHARACTERS = 200_000
_LIKE_CELLS = re.compile(r"[\t;|]|,(?! [^\W\d])|\d\s+[-+]?\d")


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str = '"'
    skips_spaces: bool = False
    escape: str | None = None
    trim: Callable[[str], str] | None = None  # takes off what may follow the cells of a line

    def reader(self, lines: Iterable[str]) -> Any:
        if self.trim is not None:
            lines = map(self.trim, lines)
        if self.separator == BLANKS:
            lines = (line.strip().replace("\t", " ") + "\n" for line in lines)
        return csv.reader(
            _without_quotes_in_comments(lines, self.quote),
            delimiter=self.separator,
            quotechar=self.quote,
            escapechar=self.escape,
            skipinitialspace=self.skips_spaces or self.separator == BLANKS,
        )


def _without_quotes_in_comments(lines: Iterable[str], quote: str) -> Iterator[str]:
    """Remove unpaired quotes from comments, where they would swallow the rows below."""
    for line in lines:
        yield line.replace(quote, "") if line.count(quote) % 2 and COMMENT.match(line) else line


def find_dialect(lines: list[str], separator: str | None) -> Dialect:
    lines = [line for line in lines if line.strip() and not COMMENT.match(line)][:SAMPLE_LINES]
    while len(lines) > 5 and sum(map(len, lines)) > SAMPLE_CHARACTERS:
        lines = lines[: len(lines) // 2 + 1]
    text = "".join(lines)
    if separator is not None:
        if len(separator) != 1 or separator in "\"'\r\n":
            raise InputError(f"The separator must be one character, not {separator!r}.")
        return _with_quotes(separator, text)
    marks = [mark for mark in USUAL + BLANKS + UNUSUAL if mark in text]
    dialects = [_with_quotes(mark, text) for mark in marks]
    # Among equals the first wins, and a dialect that finds one column scores nothing.
    scores = [_score(dialect, lines) for dialect in dialects]
    return dialects[scores.index(max(scores))] if any(scores) else Dialect("\x1f")


def _with_quotes(separator: str, text: str) -> Dialect:
    edge = re.escape(separator) + "\n"
    quoted = {
        q: len(re.findall(rf"(?:^|[{edge}]) *{q}[^{q}\n]*{q} *(?=[{edge}]|$)", text)) for q in "\"'"
    }
    quote = "'" if quoted["'"] > quoted['"'] else '"'
    # A spreadsheet that was given the wrong separator leaves its own at the ends of the lines.
    strays = ",;".replace(separator, "")
    is_littered = len(re.findall(rf"[{strays}]\n", text)) > text.count("\n") / 5
    trim = partial(_without_strays, strays) if is_littered else None
    return Dialect(separator, quote, skips_spaces=f"{separator} {quote}" in text, trim=trim)


def _without_strays(strays: str, line: str) -> str:
    end = len(line.rstrip(USUAL + " \n"))
    return line[:end] + "".join(mark for mark in line[end:] if mark not in strays)


def _score(dialect: Dialect, lines: list[str]) -> float:
    """Score a dialect: high if the rows have one length, and no cell looks like several cells."""
    try:
        rows = list(dialect.reader(lines))
    except csv.Error:
        return 0.0
    later = rows[len(rows) // 3 :]
    width, count = max(Counter(map(len, later)).items(), key=lambda pair: pair[::-1])
    if width < 2:
        return 0.0
    cells = [cell.strip() for row in later if len(row) == width for cell in row[:40]]
    cell_scores = [
        1.0 if as_number(cell, ".") is not None else 0.3 if _LIKE_CELLS.search(cell) else 0.8
        for cell in cells
    ]
    prior = 1.0 if dialect.separator in USUAL else 0.85 if dialect.separator == BLANKS else 0.6
    return prior * count / len(later) * sum(cell_scores) / len(cell_scores)
