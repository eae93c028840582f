"""Find the table among the first rows of a file: its titles, its header and its kinds of column."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from kpm_engine.data.formats.limits import check_shape
from kpm_engine.data.formats.spelling import as_number, is_gap, name_key, words_of
from kpm_engine.data.formats.table import Reading, Role
from kpm_engine.runtime.messages import InputError
from kpm_engine.runtime.task import checkpoint

Row = tuple[int, list[str]]  # the line number, and the cells

LABEL_NAMES = ("label", "class", "target")
COMMENT = re.compile(r"\s*(#|%|//)(\s|$|[#%/])")
COMMENT_MARKS = ("#", "%", "//")
WITH_UNIT = re.compile(r"\s*([-+−]?[\d.,]*\d)(\s[^\W\d][^\s]{0,7}|\s?°[CF]?|[kmµc][gml])\s*")
MAX_TITLES = 60
_UNIT = re.compile(r"[(\[].*[)\]]|\S{0,5}|\S*[/°%²³]\S*|years|units?")
_ORANGE_NAME = re.compile(r"([cmi]?)([CDST]?)#(.+)")
_ORANGE_TYPES: dict[str, Role | None] = {
    **dict.fromkeys(("c", "continuous", "numeric", "n", "")),
    **dict.fromkeys(("d", "discrete"), "text"),
    **dict.fromkeys(("s", "string", "text", "t", "time"), "ignored"),
}
_ORANGE_FLAGS: dict[str, Role] = {
    **dict.fromkeys(("c", "class"), "label"),
    **dict.fromkeys(("m", "meta", "i", "ignore", "w", "weight"), "ignored"),
}


@dataclass
class Layout:
    headings: list[str]  # empty strings if there is no header
    is_numeric: list[bool]
    needed: int  # a row may stop short after this many cells
    first_line: int = 1  # of the data
    header: list[str] | None = None  # as written, to recognise it if it is repeated
    titles: list[int] = field(default_factory=list)  # lines above the table
    last_line_above: int = 0  # of the header, or else of the titles
    names_line: int = 0  # 0 where there is no such row
    units_line: int = 0
    lacks_first_name: bool = False
    units: dict[int, str] = field(default_factory=dict)
    declared: dict[int, Role] = field(default_factory=dict)
    levels: dict[int, list[str]] = field(default_factory=dict)  # of the declared categories
    aside: frozenset[int] = frozenset()  # columns of notes beside the table

    @property
    def width(self) -> int:
        return len(self.headings)

    def is_comment(self, cells: list[str]) -> bool:
        """Return whether a row is a comment.

        A comment mark with no space after it may also begin an id, a class or a spreadsheet's
        error.
        """
        first = cells[0].lstrip()
        if not first.startswith(COMMENT_MARKS):
            return False
        fits = self.needed <= len(cells) <= self.width
        if fits and first in COMMENT_MARKS and not self.is_numeric[0]:
            pairs = zip(cells, self.is_numeric, strict=False)
            return not all(
                _is_number(cell) or is_gap(cell) for cell, is_numeric in pairs if is_numeric
            )
        return not fits or bool(COMMENT.match(first)) or (self.is_numeric[0] and not is_gap(first))


def find_layout(sample: list[Row], reading: Reading, expected: Collection[str]) -> Layout:
    """Find the layout from non-empty sample rows. A row with `expected` names is the header."""
    sample = [(line, [cell.strip() for cell in cells]) for line, cells in sample]
    aside = _columns_aside(sample, set(expected) - {""})
    sample = [row for row in without(aside, sample) if any(row[1])]
    rows = [row for row in sample if not COMMENT.match(row[1][0])]
    if not rows:
        raise InputError("The file is empty.")
    summary = _ColumnSummary(rows, expected)
    layout = Layout([""] * summary.width, summary.is_numeric, max(summary.filled, default=0) + 1)
    layout.aside = aside
    rows = [row for row in sample if not layout.is_comment(row[1])] or rows

    top = 0 if reading.skip is not None else summary.count_titles(rows, reading.header)
    layout.titles = [line for line, _ in rows[:top]]
    has_header = summary.is_header(rows[top][1]) if reading.header is None else reading.header
    if has_header:
        top = _take_header(layout, rows, top, summary)
    elif reading.header is None:  # numpy, for one, writes its header as a comment
        above = [cells for line, cells in sample if line < rows[top][0]][-1:]
        for cells in (c for c in above if c[0].startswith(COMMENT_MARKS)):
            first = re.sub(r"^(#|//)+\s*(?!\s*(of |$))", "", cells[0])
            names = [first, *cells[1:]] if len(cells) <= layout.width else cells[1:]
            if len(names) == layout.width and summary.is_header(names):
                layout.headings = names
    if top == len(rows):
        raise InputError("The file has a header but no rows.")
    # A comment such as "#1,2,3" may be a row, so it lies within the table and will be reported.
    # One with a space in it, such as "# 1,2,3", is surely a comment.
    above_rows = rows[top - 1][0] if top else 0
    doubtful = (
        line
        for line, cells in sample
        if len(cells) == layout.width > 1 and _is_number(cells[0].lstrip("#%/").replace(" ", "?"))
    )
    layout.first_line = min([rows[top][0], *(line for line in doubtful if line > above_rows)])
    lines = [line for line, _ in (rows if has_header else sample) if line < layout.first_line]
    layout.last_line_above = max(lines, default=0)
    return layout


def _columns_aside(sample: list[Row], expected: Collection[str]) -> frozenset[int]:
    """Find a legend: columns that an empty one parts from the table, and that have few rows."""
    counts = Counter(index for _, cells in sample for index, cell in enumerate(cells) if cell)
    runs = groupby(enumerate(sorted(counts)), lambda pair: pair[1] - pair[0])
    blocks = [[index for _, index in run] for _, run in runs]
    wanted = {k for _, cells in sample[:MAX_TITLES] for k, c in enumerate(cells) if c in expected}
    half = max(counts.values(), default=0) / 2
    short = (b for b in blocks if all(counts[k] < half and k not in wanted for k in b))
    return frozenset(index for block in short for index in block)


def without(columns: Collection[int], rows: list[Row]) -> list[Row]:
    """Empty those columns' cells."""
    if not columns:
        return rows
    return [(n, ["" if k in columns else cell for k, cell in enumerate(row)]) for n, row in rows]


def _take_header(layout: Layout, rows: list[Row], top: int, summary: "_ColumnSummary") -> int:
    """Record the header and any rows of types or units. Return the first data row's index."""
    line, names = rows[top]
    layout.header, layout.names_line = names, line
    if len(names) == layout.width - 1 == layout.needed - 1:
        names = ["", *names]  # R leaves its row names without a heading
        layout.lacks_first_name = True
    if len(names) < layout.needed or any(names[layout.width :]):
        below = next(number for number, cells in rows if len(cells) == layout.width)
        raise InputError(
            f"The number of columns is {len(names)} on line {line}, "
            f"but {layout.width} on line {below}."
        )
    layout.headings = [" ".join(name.split()) for name in (names + layout.headings)[: layout.width]]
    flagged = [_ORANGE_NAME.fullmatch(name) for name in layout.headings]
    if sum(map(bool, flagged)) > layout.width / 2:
        for index, match in ((index, match) for index, match in enumerate(flagged) if match):
            layout.headings[index] = match[3]
            if role := _ORANGE_FLAGS.get(match[1]) or _ORANGE_TYPES[match[2].lower()]:
                layout.declared[index] = role
    following = [cells[: layout.width] for _, cells in rows[top + 1 : top + 3]]
    if len(following) == 2 and _are_orange_types(following[0], summary):
        types = (_ORANGE_TYPES.get(cell, "text") for cell in following[0])
        layout.declared = {index: role for index, role in enumerate(types) if role}
        layout.levels = {index: [] for index, role in layout.declared.items() if role == "text"}
        flags = [[word for word in cell.split() if "=" not in word] for cell in following[1]]
        if not all(word in _ORANGE_FLAGS for words in flags for word in words):
            return top + 2
        layout.declared |= {i: _ORANGE_FLAGS[words[0]] for i, words in enumerate(flags) if words}
        return top + 3
    top += 1
    for line, cells in rows[top : top + MAX_TITLES][:-1]:
        if summary.is_units(cells[: layout.width]) and not layout.units_line:
            units = (cell.strip("()[] -") for cell in cells[: layout.width])
            layout.units = {index: unit for index, unit in enumerate(units) if unit}
            layout.units_line = line
        elif summary.explains(names, cells):
            layout.titles.append(line)
        else:
            break
        top += 1
    return top


def _are_orange_types(cells: list[str], summary: "_ColumnSummary") -> bool:
    is_typed = all(cell in _ORANGE_TYPES or " " in cell for cell in cells)
    return (
        is_typed
        and any(cell and cell in _ORANGE_TYPES for cell in cells)
        and summary.header_score(cells) > 0
    )


def are_numbers(cells: list[str]) -> bool:
    """Say whether at least half of these cells are numbers."""
    return 0 < len(cells) <= 2 * sum(map(_is_number, cells))


def _is_number(cell: str) -> bool:
    return as_number(cell, ".") is not None or WITH_UNIT.fullmatch(cell) is not None


class _ColumnSummary:
    """A summary of the sample's columns, which tells whether a row holds names or values."""

    def __init__(self, rows: list[Row], expected: Collection[str]) -> None:
        widths = Counter(len(cells) for _, cells in rows[len(rows) // 3 :])
        self.width = max(widths, key=lambda width: (widths[width], width))
        check_shape(1, self.width)
        self._expected = {name_key(name) for name in expected}
        body = [cells for _, cells in rows if len(cells) == self.width]
        self._counts = [Counter(column) for column in zip(*body, strict=True)]
        below = list(zip(*(body[1:] or body), strict=True))
        self.filled = [index for index, column in enumerate(below) if any(column)]
        self.is_numeric = []
        for column in below:
            checkpoint()
            self.is_numeric.append(are_numbers([c for c in column if not is_gap(c)][-40:]))

    def count_titles(self, rows: list[Row], header: bool | None) -> int:
        top = None
        for index, (_, cells) in enumerate(rows[:MAX_TITLES]):
            if top is not None and (self.is_units(cells) or _are_orange_types(cells, self)):
                break
            if not self._is_full(cells):
                continue
            if top is None and (self.is_header(cells) if header is None else header):
                top = index
            elif top is not None and self._has_only_words(cells):
                # Of two rows of words the lower is the header, unless it explains the upper.
                top = top if self.explains(rows[top][1], cells) else index
            elif not self._has_a_word(cells):
                break
        if top is not None:
            return top
        return next((i for i, (_, cells) in enumerate(rows) if not self._is_title(cells)), 0)

    def is_header(self, cells: list[str]) -> bool:
        given = [cell for cell in cells if cell]
        if len(given) > 2 and given == [str(index) for index in range(len(given))]:
            return True  # the numbered columns of a data frame
        keys = {
            name_key(cell)
            for cell, counts in zip(cells, self._counts, strict=False)
            if counts[cell] <= 1 and not _is_number(cell)
        }
        if keys & {*LABEL_NAMES, *self._expected} - {""}:
            return True
        if len(self._expected) > 2 and self._expected <= set(map(name_key, cells)):
            return True
        # Wavelengths or years run in order, beside the name of the label.
        numbers = [number for cell in given if (number := as_number(cell)) is not None]
        steps = [after - before for before, after in pairwise(numbers)]
        is_ordered = len(steps) > 1 and (min(steps) > 0 or max(steps) < 0)
        is_axis = is_ordered and (
            len(steps) > 6
            or max(steps) - min(steps) <= 1e-6 * abs(steps[0])
            or (
                self._counts[0].total() > 10
                and min(numbers) > 0
                and all(n.is_integer() for n in numbers)
            )
        )
        return self.header_score(cells) > 0 or (is_axis and 1 in self._cell_scores(cells))

    def explains(self, names: list[str], cells: list[str]) -> bool:
        """Say whether a row says more about each of the names, as a survey's questions do."""
        given, texts = ([cell for cell in row if cell] for row in (names, cells))
        is_wordier = len(words_of(" ".join(texts))) > len(words_of(" ".join(given)))
        is_wanted = len(self._expected) > 1 and self._expected <= set(map(name_key, cells))
        is_about = self._has_only_words(cells) and self.header_score(cells) > 0
        return is_about and is_wordier and len(set(given)) >= len(texts) and not is_wanted

    def is_units(self, cells: list[str]) -> bool:
        given = [cell for cell in cells if cell]
        is_marked = any(cell[0] in "([" for cell in given) or len(set(given)) < len(cells)
        is_short = all(_UNIT.fullmatch(cell) for cell in given)
        return self._has_only_words(cells) and is_short and is_marked

    def header_score(self, cells: list[str]) -> int:
        """Count the cells that look like names, minus those that look like values.

        Every column counts, so that one bad cell does not turn a row into a header.
        """
        return sum(self._cell_scores(cells))

    def _cell_scores(self, cells: list[str]) -> list[int]:
        if len(cells) == self.width - 1 and not any(map(_is_number, cells)):
            cells = ["", *cells]
        scores = []
        for cell, counts, is_numeric in zip(cells, self._counts, self.is_numeric, strict=False):
            if is_gap(cell):
                continue
            if _is_number(cell) or (counts[cell] > 1 and not is_numeric):
                scores.append(-1)
            elif is_numeric or len(counts) <= max(counts.total() / 2, 3):
                scores.append(1)
        return scores

    def _is_full(self, cells: list[str]) -> bool:
        given, columns = sum(map(bool, cells)), len(self.filled)
        if given == 1 and columns == 2:  # a title, or the heading of a column beside row names
            return len(cells) > 1 and not cells[0]
        return given > 0.6 * columns and len(cells) >= max(self.filled, default=0)

    def _numeric_flags(self, cells: list[str]) -> list[bool]:
        """Return, for each filled cell in a numeric column, whether it is a number."""
        pairs = zip(cells, self.is_numeric, strict=False)
        return [_is_number(cell) for cell, is_numeric in pairs if is_numeric and not is_gap(cell)]

    def _has_a_word(self, cells: list[str]) -> bool:
        return not all(self._numeric_flags(cells))

    def _has_only_words(self, cells: list[str]) -> bool:
        return self._has_a_word(cells) and not any(self._numeric_flags(cells))

    def _is_title(self, cells: list[str]) -> bool:
        given = [cell for cell in cells if cell]
        is_sparse = len(given) == 1 < len(self.filled) or len(cells) < max(self.filled, default=0)
        return is_sparse and not _is_number(given[0]) and self.header_score(cells) >= 0
