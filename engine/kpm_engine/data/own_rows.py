"""Export the data as rows in the user's own columns, so that they open again as a table."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from kpm_engine.data.columns.encoding import Feature
from kpm_engine.data.columns.label_guess import guess_label
from kpm_engine.data.dataset import Dataset, Origin
from kpm_engine.data.formats.layout import LABEL_NAMES
from kpm_engine.data.formats.spelling import name_key
from kpm_engine.data.formats.table import Table
from kpm_engine.data.formats.writing import Cell
from kpm_engine.runtime.arrays import Array, Indices, row_blocks
from kpm_engine.runtime.messages import InputError

SIGNIFICANT_DIGITS = 15  # one fewer than a float has, which hides the rounding of the scaling
MAX_ROUNDING = 1e-9  # of an indicator that has been scaled and scaled back


def own_rows(data: Dataset) -> Iterator[list[Cell]]:
    """Yield a header and the rows in use. With test rows, a first column names each row's part."""
    features = data.encoding.features
    rows: Iterator[list[Cell]]
    if data.origins:
        are_text = [feature.levels is not None for feature in features]
        rows = (row for origin in data.origins for row in _table_rows(origin, data))
    else:
        are_text = [_holds_categories(data, k, feature) for k, feature in enumerate(features)]
        rows = _point_rows(data, are_text)
    names = [f.name if text else f.titles[0] for f, text in zip(features, are_text, strict=True)]
    if data.origins and (group := data.origins[0].group_column) is not None:
        names.insert(0, data.origins[0].table.columns[group].heading or "id")  # to be found again
    part = "part"
    while part in map(name_key, names):
        part = f"new {part}"
    first = 0 if len(data.x_test) else 1
    header: list[Cell] = [part, *names, _label_heading(data, names)]
    yield header[first:]
    yield from (row[first:] for row in rows)


def in_own_columns(data: Dataset, values: Array, feature: int) -> Array:
    """Undo the scaling of one feature's values, and the rounding error that it leaves."""
    offset, scale = data.offset[feature], data.scale[feature]
    digits = SIGNIFICANT_DIGITS - 3 - int(np.log10(abs(offset) + scale))
    return np.round(values * scale + offset, digits) + 0.0


def _label_heading(data: Dataset, names: list[str]) -> str:
    """Return the label's heading, or a standard one if it would not be guessed on reopening."""
    taken = set(map(name_key, names))
    first = "label" if data.class_names else "target"
    usual = next((name for name in (first, *LABEL_NAMES) if name not in taken), "label")
    if not data.origins:
        return usual
    origin, heading = data.origins[0], data.encoding.label.heading
    assert origin.label is not None
    table = replace(
        origin.table, columns=tuple(replace(c, declared=None) for c in origin.table.columns)
    )
    try:
        guess, _ = guess_label(
            table, [*(k for k in origin.columns if k is not None), origin.label], None
        )
    except InputError:
        return usual
    return heading if heading and guess == origin.label else usual


def _table_rows(origin: Origin, data: Dataset) -> Iterator[list[Cell]]:
    features, group = data.encoding.features, origin.group_column
    table, parts = origin.table, np.full(origin.table.height, "", dtype=object)
    assert origin.label is not None
    for part, chosen in origin.parts.items():
        parts[chosen] = part
    for rows in row_blocks(table.height, 10 * len(features)):
        columns = [
            _cells(table, index, feature, rows)
            for feature, index in zip(features, origin.columns, strict=True)
        ]
        if data.origins[0].group_column is not None:
            names = [""] * len(parts[rows]) if group is None else table.texts(group, rows)
            columns.insert(0, [*names])
        block = zip(parts[rows], *columns, table.texts(origin.label, rows), strict=True)
        yield from (list(row) for row in block if row[0])


def _cells(table: Table, index: int | None, feature: Feature, rows: slice) -> list[Cell]:
    if index is None:
        return [0.0] * len(table.lines.array[rows])
    if feature.levels is not None or table.columns[index].words:
        return [*table.texts(index, rows)]
    return [*table.numbers(index)[rows].tolist()]


def _holds_categories(data: Dataset, index: int, feature: Feature) -> bool:
    """Say whether a painting's axis came from text, with no point painted between its values."""
    if feature.levels is None or len(feature.levels) != 2:
        return False
    x = np.concatenate([data.x, data.x_test, data.x_unlabelled])
    misses = np.abs(data.in_units(x)[:, [index]] - [0, 1, *feature.fills])
    return bool((misses.min(axis=1) < MAX_ROUNDING).all())


def _point_rows(data: Dataset, are_text: list[bool]) -> Iterator[list[Cell]]:
    parts: tuple[tuple[str, Array, Indices | None], ...] = (
        ("train", data.x, data.labels),
        ("test", data.x_test, data.labels_test),
        ("unlabelled", data.x_unlabelled, None),
    )
    features = data.encoding.features
    levels = [f.levels if text else None for f, text in zip(features, are_text, strict=True)]
    for part, x, labels in parts:
        for rows in row_blocks(*x.shape):
            values = data.in_units(x[rows])
            # A value below the column's rounding error was zero before scaling.
            values[abs(values) < 1e-14 * abs(data.offset)] = 0
            for row, point in enumerate(values.tolist(), rows.start):
                label: Cell = None if labels is None else labels[row].item()
                label = data.class_names[label] if isinstance(label, int) else label
                yield [part, *map(_point_cell, point, levels), label]


def _point_cell(value: float, levels: tuple[str, ...] | None) -> Cell:
    if levels is None:
        return f"{value:.{SIGNIFICANT_DIGITS}g}"
    return levels[round(value)] if abs(value - round(value)) < MAX_ROUNDING else None
