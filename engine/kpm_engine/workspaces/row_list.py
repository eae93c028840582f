"""A table of a data set's rows, with their places in the file and their own cells.

Rows are numbered from 0: first the training rows, then the test rows.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from kpm_engine.data.dataset import Dataset, Origin
from kpm_engine.data.formats.table import Table
from kpm_engine.data.formats.writing import Cell
from kpm_engine.plotting.marks import Listing, Plot, Points, Symbol
from kpm_engine.plotting.palette import Ink
from kpm_engine.plotting.plane import shuffled
from kpm_engine.runtime.arrays import Array, Indices, Mask

BLOCK_ROWS = 1_000
MAX_CELL_LETTERS = 40
MAX_WHOLE_LETTERS = 12  # a longer cell may be cut on the screen

SELECTED = Symbol(Ink.ACCENT, 15, "diamond", is_hollow=True)
SELECTED_DOT = Symbol(Ink.ACCENT, 5)
MAX_RINGED, MAX_DOTS = 120, 3_000


@dataclass(frozen=True)
class RowColumn:
    """One column. Its functions take the numbers of some rows."""

    title: str
    cells: Callable[[Indices], Sequence[Cell]]
    keys: Callable[[Indices], Array | Indices]  # to sort by
    style: str = "{:.6g}"  # of a number on the screen
    is_verdict: bool = False  # it is marked in a row that is wrong

    def whole_text(self, row: int) -> str:
        """Return a cell that holds text as it is, for a tooltip."""
        cell = self.cells(np.array([row]))[0]
        return cell if isinstance(cell, str) and len(cell) > MAX_WHOLE_LETTERS else ""

    def texts(self, rows: Indices) -> list[str]:
        return [
            self.style.format(cell) if isinstance(cell, float) else one_line(cell or "")
            for cell in self.cells(rows)
        ]


@dataclass(frozen=True, eq=False)
class RowList:
    first: list[RowColumn]  # those that name the rows, and the results
    own: list[RowColumn]  # the data's
    last: list[RowColumn]  # further results
    order: Indices  # the rows that are listed, until the user sorts them
    is_wrong: Mask | None
    contents: object  # equal for two lists that have the same cells
    note: Callable[[Indices], str] = lambda _: ""  # sums some of the rows up

    @property
    def columns(self) -> list[RowColumn]:
        return [*self.first, *self.own, *self.last]

    def listing(self, rows: Indices) -> Listing:
        """Tabulate those rows, in that order. A title that the data have taken gets a prefix."""
        taken, header, columns = {column.title for column in self.own}, [], self.columns
        for place, column in enumerate(columns):
            header.append(column.title)
            if not 0 <= place - len(self.first) < len(self.own):
                while header[-1] in taken:
                    header[-1] = f"new {header[-1]}"
                taken.add(header[-1])

        def records() -> Iterator[Sequence[Cell]]:
            for start in range(0, len(rows), BLOCK_ROWS):
                block = rows[start : start + BLOCK_ROWS]
                yield from zip(*(column.cells(block) for column in columns), strict=True)

        def texts(count: int) -> list[Sequence[str]]:
            return list(zip(*(column.texts(rows[:count]) for column in columns), strict=True))

        return Listing(header, records, texts, len(self.first), self.note(rows))


def has_same_rows(first: Dataset, second: Dataset) -> bool:
    """Say whether the rows have the same numbers in both, as they do if only columns differ."""
    return first is second or (
        (first.title, first.seed, first.class_names)
        == (second.title, second.seed, second.class_names)
        and np.array_equal(first.labels, second.labels)
        and np.array_equal(first.labels_test, second.labels_test)
    )


def mark_selected(plot: Plot, rows: Indices, places: Array, selected: Indices) -> None:
    """Mark the selected ones among the rows that are drawn. Very many get only a dot each."""
    if len(selected):
        places = places[np.isin(rows, selected, kind="table")]
        symbol = SELECTED if len(places) <= MAX_RINGED else SELECTED_DOT
        places = places[shuffled(len(places), MAX_DOTS)]
        plot.marks["selected"] = Points(places[:, 0], places[:, 1], (symbol,))


def identities(sample: Dataset) -> list[RowColumn]:
    """Name each row by its line in the file or its number in the set, and by any id."""
    training, test = sample.row_numbers
    if not sample.origins:
        numbers = np.concatenate([training, test]) + 1.0
        return [numeric("row", numbers.__getitem__, "{:.0f}")]
    first, last = sample.origins[0], sample.origins[-1]
    lines = np.concatenate([first.table.lines.array[training], last.table.lines.array[test]])
    columns = [numeric("line", lines.astype(float).__getitem__, "{:.0f}")]
    if first is not last:
        is_test = np.arange(len(lines)) >= len(training)
        columns.insert(0, named("file", ("training", "test"), is_test))
    if first.id_column is not None:
        title = first.table.columns[first.id_column].heading or "id"
        columns.append(from_file(title, sample, [origin.id_column for origin in sample.origins]))
    return columns


def named(title: str, names: tuple[str, ...], codes: np.ndarray) -> RowColumn:
    return RowColumn(title, lambda rows: [names[c] for c in codes[rows].tolist()], codes.take)


def numeric(title: str, values: Callable[[Indices], Array], style: str = "{:.6g}") -> RowColumn:
    return RowColumn(title, lambda rows: values(rows).tolist(), values, style)


def from_file(title: str, sample: Dataset, indices: list[int | None]) -> RowColumn:
    """Make a column of the file's own cells. `indices` gives its place in each origin."""

    def parts(rows: Indices) -> Iterator[tuple[Indices, Origin, int, Indices]]:
        for end, numbers in zip((0, -1), sample.row_numbers, strict=True):
            places = np.flatnonzero((rows >= len(sample.x)) == bool(end))
            if (index := indices[end]) is not None:
                own = numbers[rows[places] + end * len(sample.x)]
                yield places, sample.origins[end], index, own

    def cells(rows: Indices) -> list[Cell]:
        found = np.full(len(rows), None, dtype=object)
        for places, origin, index, own in parts(rows):
            found[places] = origin.table.texts(index, own)
        return found.tolist()

    def keys(rows: Indices) -> Array:
        words = _sorted_words([(origin.table, index) for _, origin, index, _ in parts(rows[:0])])
        numbers, ranks = np.full(len(rows), np.nan), np.zeros(len(rows))
        for places, origin, index, own in parts(rows):
            numbers[places], column = origin.table.numbers(index)[own], origin.table.columns[index]
            if column.codes is not None:
                by_code = np.array([*(words[word] for word in column.words), 0])
                ranks[places] = by_code[column.codes.array[own]]
        # Words come after all the numbers, and empty cells last.
        levels, places = np.unique(numbers, return_inverse=True)
        return np.where(ranks > 0, len(levels) + ranks, np.where(np.isnan(numbers), np.inf, places))

    return RowColumn(title, cells, keys)


def _sorted_words(columns: list[tuple[Table, int]]) -> dict[str, int]:
    words = {word for table, index in columns for word in table.columns[index].words}
    return {word: rank for rank, word in enumerate(sorted(words, key=str.casefold), 1)}


def one_line(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= MAX_CELL_LETTERS else text[: MAX_CELL_LETTERS - 1] + "…"
