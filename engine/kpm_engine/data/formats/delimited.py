"""Read text whose cells are divided by a separator, such as CSV or Orange's .tab."""

import csv
import re
from collections.abc import Collection, Iterator
from itertools import chain, islice

import numpy as np
from msgspec.structs import replace

from kpm_engine.data.formats.collector import MAX_FOOTERS, Collector
from kpm_engine.data.formats.dialect import BLANKS, Dialect, find_dialect
from kpm_engine.data.formats.layout import COMMENT, COMMENT_MARKS, Row, find_layout
from kpm_engine.data.formats.limits import check_shape
from kpm_engine.data.formats.table import Reading, Table
from kpm_engine.data.formats.text import SPARE_LINES, TextFile
from kpm_engine.data.formats.transcript import Transcript
from kpm_engine.runtime.messages import InputError

SAMPLE_ROWS = 300
MIN_SAMPLE_ROWS = 20
SAMPLE_CHARACTERS = 500_000


def read_delimited(
    text: TextFile, reading: Reading, expected: Collection[str], transcript: Transcript | None
) -> Table:
    skipped, lines = reading.skip or 0, text.lines()
    head = take_head(islice(lines, skipped, None))
    separator = reading.separator
    if hint := re.fullmatch(r'"?sep=(.)"?\s*', "".join(head[:1])):  # Excel's first line
        separator, head[0] = separator or hint[1], "\n"
    dialect = find_dialect(head, separator)
    sample = [
        row for row in split_rows(dialect, head, lines, skipped + 1) if "".join(row[1]).strip()
    ]
    layout = find_layout(sample, reading, expected)
    check_shape(text.line_count - SPARE_LINES, layout.width)
    collector = Collector(
        layout, sample, replace(reading, separator=dialect.separator, encoding=text.encoding)
    )
    lines.close()
    collect(collector, dialect, text)
    table = collector.finish("Orange" if layout.declared else "text")
    if transcript is not None:
        first = layout.names_line or max(layout.last_line_above, skipped + bool(hint)) + 1
        transcript.fill_from_layout(layout, written_rows(dialect, text, first), layout.width)
    return table


def written_rows(dialect: Dialect, text: TextFile, first: int) -> Iterator[Row]:
    """Yield each row from that line on, with no cell for a blank line."""
    reader, line = dialect.reader(islice(text.lines(), first - 1, None)), first
    for cells in reader:
        is_blank = len(cells) == 1 and (cells[0].isspace() or dialect.separator == BLANKS)
        yield line, [] if is_blank and not cells[0].strip() else cells
        line = first + reader.line_num


def take_head(lines: Iterator[str]) -> list[str]:
    """Take enough lines to tell how the file is laid out."""
    head, rows, characters = [], 0, 0
    for line in lines:
        head.append(line)
        if line.strip() and not COMMENT.match(line):
            rows, characters = rows + 1, characters + len(line)
        if rows >= (MIN_SAMPLE_ROWS if characters > SAMPLE_CHARACTERS else SAMPLE_ROWS):
            break
    return head


def split_rows(dialect: Dialect, batch: list[str], rest: Iterator[str], line: int) -> list[Row]:
    """Parse the rows that begin in the batch. A quoted cell may continue into `rest`."""
    reader, rows = dialect.reader(chain(batch, rest)), []
    try:
        while (start := reader.line_num) < len(batch):
            cells = next(reader)
            if reader.line_num > start + 1:
                _check_quotes(cells, dialect, line + start)
            rows.append((line + start, cells or [""]))
    except csv.Error:
        raise _open_quote_error(line + start) from None
    return [*rows, (line + reader.line_num - 1, [""])]


def collect(collector: Collector, dialect: Dialect, text: TextFile) -> None:
    """Add every line of data to the collector, in batches."""
    line, size = collector.layout.first_line, collector.batch_size
    lines: Iterator[str] = islice(text.lines(), line - 1, None)
    ahead: list[str] = []
    while True:
        text.report()
        batch = ahead + list(islice(lines, size + 2 * MAX_FOOTERS))
        if len(batch) - len(ahead) < size + 2 * MAX_FOOTERS:
            collector.add(split_rows(dialect, batch, lines, line), is_last=True)
            return
        # The last lines are held back, in case they are the file's footer.
        batch, held = batch[: -2 * MAX_FOOTERS], iter(batch[-2 * MAX_FOOTERS :])
        if _add_plain(collector, dialect, batch, line):
            line += len(batch)
        else:
            rows = split_rows(dialect, batch, chain(held, lines), line)
            collector.add(rows, is_last=False)
            line = rows[-1][0] + 1
        ahead = list(held)


def _add_plain(collector: Collector, dialect: Dialect, batch: list[str], line: int) -> bool:
    """Add a batch through numpy's parser, if it holds nothing unusual, and return whether it did.

    Most batches qualify, and numpy is three times faster.
    """
    columns = collector.columns
    if dialect.skips_spaces or dialect.trim or collector.layout.aside:
        return False
    if not any(c.is_numeric for c in columns) or any(c.decimal == "," for c in columns):
        return False
    may_hide_comments = not columns[0].is_numeric
    if may_hide_comments and any(text.lstrip().startswith(COMMENT_MARKS) for text in batch):
        return False
    if batch[-1].count(dialect.quote) % 2 or not batch[0].strip():
        return False
    try:
        records = np.loadtxt(
            batch,
            dtype=np.dtype([("", float if column.is_numeric else object) for column in columns]),
            delimiter=None if dialect.separator == BLANKS else dialect.separator,
            quotechar=dialect.quote,
            comments=None,
            ndmin=1,
        )
    except ValueError:
        return False
    if len(records) == len(batch):
        collector.add_parsed(records, line, lambda row: next(dialect.reader([batch[row]])))
    return len(records) == len(batch)


def _check_quotes(cells: list[str], dialect: Dialect, line: int) -> None:
    """Refuse a quoted cell that spans lines which look like rows: its quote was left open."""
    for cell in cells:
        inner = cell.split("\n")[1:]
        like_rows = [
            part for part in inner if part.count(dialect.separator) >= max(len(cells) - 1, 1)
        ]
        if like_rows and any(mark.isdigit() for mark in like_rows[0]):
            raise _open_quote_error(line)


def _open_quote_error(line: int) -> InputError:
    return InputError(
        f"A quotation mark on line {line} is never closed, or a cell is far too long."
    )
