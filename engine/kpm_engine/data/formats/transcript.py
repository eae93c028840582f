"""A table's rows as they were written, to pass them on unchanged. A `Table` keeps only values."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile, pairwise

from kpm_engine.data.formats.layout import Layout, Row
from kpm_engine.runtime.task import checkpoint


class Transcript:
    """The rows as text, filled in by a reader. Rows that are not data, such as totals, are kept."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self.units: list[str] = []  # empty unless they have a row of their own
        self.lines: list[int] = []
        self._rows: list[str] = []  # one string each, which is far smaller than one for each cell

    def rows(self) -> Iterator[list[str]]:
        """Yield the cells of each row below the header, as many as there are names."""
        return (self._padded(json.loads(row)) for row in self._rows)

    def fill(self, headings: Sequence[str], rows: Iterable[Row]) -> None:
        """Keep these rows, in place of those of any earlier reading."""
        self.names = [f"column {number}" for number in range(1, len(headings) + 1)]
        if any(headings):
            self.names = [*headings]
        self.units, self.lines, self._rows = [], [], []
        for line, cells in rows:
            checkpoint()
            self.lines.append(line)
            self._rows.append(json.dumps(cells, ensure_ascii=False) if cells else "[]")

    def fill_from_layout(self, layout: Layout, rows: Iterable[Row], width: int) -> None:
        """Keep the header and the rows below it, given all the rows. A blank line has no cell."""
        above: dict[int, list[str]] = {}

        def body() -> Iterator[Row]:
            for line, cells in rows:
                if line <= layout.last_line_above:
                    above[line] = cells
                elif not cells or len(cells) == layout.width or not layout.is_comment(cells):
                    yield line, cells

        kept = body() if any(layout.headings) else dropwhile(lambda row: not row[1], body())
        self.fill(layout.headings[:width], kept)
        if names := above.get(layout.names_line):
            self.names = self._padded([""] * layout.lacks_first_name + names)
        if units := above.get(layout.units_line):
            self.units = self._padded(units)
        self._drop_spacing(has_header=any(layout.headings))

    def _drop_spacing(self, has_header: bool) -> None:
        """Drop the blank lines at the end, and all of them if the file is double-spaced."""
        filled = [index for index, row in enumerate(self._rows) if row != "[]"]
        steps = [
            after - before for before, after in pairwise([-1, *filled] if has_header else filled)
        ]
        kept = filled if len(steps) > 1 and set(steps) == {2} else range(filled[-1] + 1)
        self.lines, self._rows = [self.lines[k] for k in kept], [self._rows[k] for k in kept]

    def _padded(self, cells: list[str]) -> list[str]:
        """Pad a row to the table's width. Extra cells, which only a note has, join the last one."""
        width = len(self.names)
        if len(cells) <= width:
            return cells + [""] * (width - len(cells))
        return [*cells[: width - 1], " ".join([cells[width - 1], *filter(None, cells[width:])])]
