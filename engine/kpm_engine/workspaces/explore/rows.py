"""The table of rows: where each is in the file, its class, its prediction and its own cells."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from kpm_engine.datasets.dataset import Dataset, Origin, count_rows
from kpm_engine.datasets.own_rows import in_own_columns
from kpm_engine.model import rmse
from kpm_engine.plotting.marks import Axis, Listing, Plot
from kpm_engine.runtime.arrays import Array, Indices
from kpm_engine.tables.table import Table
from kpm_engine.tables.writing import Cell
from kpm_engine.workspaces.explore.classes import shown_name
from kpm_engine.workspaces.explore.dimension_axis import WAITING
from kpm_engine.workspaces.explore.row_scores import (
    RowScores,
    best_scores,
    fitted_scores,
    scores_part,
)
from kpm_engine.workspaces.explore.snapshot import ExplorePanel, Snapshot

BLOCK_ROWS = 1_000
MAX_CELL_LETTERS = 40
MAX_WHOLE_LETTERS = 12  # a longer cell may be cut on the screen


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
            self.style.format(cell) if isinstance(cell, float) else _one_line(cell or "")
            for cell in self.cells(rows)
        ]


def columns_of(scores: RowScores) -> tuple[list[RowColumn], list[RowColumn]]:
    """List the columns that name the rows and give their results, and then the data's own."""
    sample = scores.sample
    verdicts = _number_columns(scores) if sample.is_regression else _class_columns(scores)
    results = [*_identities(sample), *verdicts, _named("held out", ("no", "yes"), scores.is_held)]
    features = range(len(sample.encoding.features))
    if not sample.origins:
        return results, [
            _numeric(name, partial(_feature_values, sample, index))
            for index, name in enumerate(sample.feature_names)
        ]
    return results, [
        _from_file(sample.encoding.features[k].name, sample, [o.columns[k] for o in sample.origins])
        for k in features
    ]


def _class_columns(scores: RowScores) -> list[RowColumn]:
    names = scores.sample.class_names
    return [
        _named("class", names, scores.labels),
        replace(_named("prediction", names, scores.predicted), is_verdict=True),
        _numeric("probability", scores.probabilities.__getitem__, "{:.1%}"),
        _numeric("score", partial(_own_scores, scores), "{:.2f}"),
    ]


def _number_columns(scores: RowScores) -> list[RowColumn]:
    style = _style_for(scores)
    return [
        _numeric("observed", scores.labels.__getitem__, "{:.8g}"),
        _numeric("prediction", scores.scores.__getitem__, style),
        _numeric("residual", lambda rows: scores.labels[rows] - scores.scores[rows], style),
    ]


def _style_for(scores: RowScores) -> str:
    """Choose how to write predictions: to about a thousandth of the target's spread."""
    decimals = 3 - math.floor(math.log10(scores.labels.std()))
    return f"{{:.{max(decimals, 0)}f}}" if -6 < decimals < 9 else "{:.5g}"


def _identities(sample: Dataset) -> list[RowColumn]:
    """Name each row by its line in the file or its number in the set, and by any id."""
    training, test = sample.row_numbers
    if not sample.origins:
        numbers = np.concatenate([training, test]) + 1.0
        return [_numeric("row", numbers.__getitem__, "{:.0f}")]
    first, last = sample.origins[0], sample.origins[-1]
    lines = np.concatenate([first.table.lines.array[training], last.table.lines.array[test]])
    columns = [_numeric("line", lines.astype(float).__getitem__, "{:.0f}")]
    if first is not last:
        is_test = np.arange(len(lines)) >= len(training)
        columns.insert(0, _named("file", ("training", "test"), is_test))
    if first.id_column is not None:
        title = first.table.columns[first.id_column].heading or "id"
        columns.append(_from_file(title, sample, [origin.id_column for origin in sample.origins]))
    return columns


def _named(title: str, names: tuple[str, ...], codes: np.ndarray) -> RowColumn:
    return RowColumn(title, lambda rows: [names[c] for c in codes[rows].tolist()], codes.take)


def _numeric(title: str, values: Callable[[Indices], Array], style: str = "{:.6g}") -> RowColumn:
    return RowColumn(title, lambda rows: values(rows).tolist(), values, style)


def _own_scores(scores: RowScores, rows: Indices) -> Array:
    """Return the score as `predict` does: with more than two classes, the predicted class's."""
    chosen = scores.scores[rows]
    return chosen if chosen.ndim == 1 else chosen[np.arange(len(rows)), scores.predicted[rows]]


def _feature_values(sample: Dataset, index: int, rows: Indices) -> Array:
    is_test, values = rows >= len(sample.x), np.empty(len(rows))
    values[~is_test] = sample.x[rows[~is_test], index]
    values[is_test] = sample.x_test[rows[is_test] - len(sample.x), index]
    return in_own_columns(sample, values, index)


def _from_file(title: str, sample: Dataset, indices: list[int | None]) -> RowColumn:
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


def _one_line(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= MAX_CELL_LETTERS else text[: MAX_CELL_LETTERS - 1] + "…"


def listing_of(scores: RowScores, rows: Indices) -> Listing:
    """Tabulate those rows, in that order. A title that the data have taken is given a prefix."""
    results, own = columns_of(scores)
    taken, titles, columns = {column.title for column in own}, [], [*results, *own]
    for column in results:
        titles.append(column.title)
        while titles[-1] in taken:
            titles[-1] = f"new {titles[-1]}"
        taken.add(titles[-1])

    def records() -> Iterator[Sequence[Cell]]:
        for start in range(0, len(rows), BLOCK_ROWS):
            block = rows[start : start + BLOCK_ROWS]
            yield from zip(*(column.cells(block) for column in columns), strict=True)

    def texts(count: int) -> list[Sequence[str]]:
        return list(zip(*(column.texts(rows[:count]) for column in columns), strict=True))

    header = [*titles, *(column.title for column in own)]
    return Listing(header, records, texts, len(results), mistakes_note(scores, rows))


def mistakes_note(scores: RowScores, rows: Indices) -> str:
    """Count the wrong ones among the rows: those that were held out, and then any others."""
    phrases, is_held = [], scores.is_held[rows]
    for is_counted, kind in ((is_held, "held out"), (~is_held, "in training")):
        if total := np.count_nonzero(is_counted):
            own = rows[is_counted]
            if scores.sample.is_regression:
                error = f"RMSE {rmse(scores.labels[own] - scores.scores[own]):.3g} over"
            else:
                error = f"{np.count_nonzero(scores.is_wrong[own]):,} wrong of"
            phrases.append(f"{error} {count_rows(total)} {kind}")
    if hidden := len(scores.sample.x_unlabelled):
        phrases.append(f"not listed: {hidden:,} with no label or a hidden one")
    return "    ".join(phrases)


def listed_rows(snapshot: Snapshot, scores: RowScores) -> Indices:
    """Return the rows worst first, without the test rows while their error is hidden."""
    order = scores.worst_first
    return order if snapshot.shows_held_out else order[order < len(scores.sample.x)]


def missing_message(snapshot: Snapshot) -> str:
    is_coming = scores_part(snapshot) in snapshot.pending
    return WAITING if is_coming else "A preview has no table of rows."


def describe_row(snapshot: Snapshot, row: int) -> list[str]:
    """Say in a few lines which row a point is, and what the model makes of it."""
    fitted, best, rows = fitted_scores(snapshot), best_scores(snapshot), np.array([row])
    if fitted is None or best is None or not fitted.is_of(snapshot):
        return []
    names = [shown_name(name) for name in fitted.sample.class_names]

    def verdict(scores: RowScores) -> str:
        how = "held out, predicted" if scores.is_held[row] else "predicted"
        if not names:
            return f"{how} {_style_for(scores).format(scores.scores[row])}"
        name = _one_line(names[scores.predicted[row]])
        return f"{how} {name}, probability {scores.probabilities[row]:.1%}"

    if fitted.is_held[row] and not snapshot.shows_held_out:
        return []
    identity = [f"{one.title} {one.texts(rows)[0]}" for one in _identities(fitted.sample)]
    label = fitted.labels[row]
    truth = f"class {_one_line(names[label])}" if names else f"observed {label:.8g}"
    lines = [", ".join(identity), truth, verdict(fitted)]
    is_validated = best.is_of(snapshot) and best.is_held[row] and not fitted.is_held[row]
    return lines + [verdict(best)] * bool(is_validated)


def rows_listing(snapshot: Snapshot) -> Listing | Plot:
    if (scores := best_scores(snapshot)) is None:
        return Plot(Axis(0, 1), Axis(0, 1), message=missing_message(snapshot))
    return listing_of(scores, listed_rows(snapshot, scores))


PANEL = ExplorePanel(
    name="rows",
    title="Rows",
    help="Every row, the worst mistake first. A row that is held out was predicted by a model "
    "that had not seen it. Click a heading to sort. Rows that you select here are marked in the "
    "picture, and those that you click or circle there come to the top here",
    plot=rows_listing,
    is_shown=lambda snapshot: snapshot.lower_panel == "rows",
)
