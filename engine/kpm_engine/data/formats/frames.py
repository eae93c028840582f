"""Make a table of named columns, as a data frame or a typed file has them."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import filterfalse, islice
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from kpm_engine.data.formats.column_parser import ColumnParser
from kpm_engine.data.formats.delimited import SAMPLE_ROWS
from kpm_engine.data.formats.layout import Row, are_numbers
from kpm_engine.data.formats.limits import check_shape
from kpm_engine.data.formats.spelling import is_gap, plain_number
from kpm_engine.data.formats.table import Column, Table
from kpm_engine.data.formats.transcript import Transcript
from kpm_engine.runtime.arrays import Array, Numbers, row_blocks
from kpm_engine.runtime.messages import InputError, quoted_list
from kpm_engine.runtime.task import checkpoint

Named = tuple[str, NDArray[Any]]  # a heading, which may be empty, and the values
MAX_EXACT = 1e15  # a longer whole number is an id, whose digits a float would lose


class Categories(np.ndarray):
    """Marks values that their file declares to be categories, even if they read as 1 or NA."""


def table_of_columns(
    parts: Sequence[Named],
    kind: str,
    transcript: Transcript | None = None,
    label: int | None = None,
) -> Table:
    """Make the table. `label` is the index of the column that is known to be the label."""
    height = len(parts[0][1]) if parts else 0
    check_shape(height, len(parts))
    if not height:
        raise InputError("The table has no rows.")
    cells, columns = np.empty((len(parts), height)), []
    for index, (heading, values) in enumerate(parts):
        checkpoint()
        if len(values) != height:
            raise InputError(f"The column {heading!r} has {len(values):,} rows, not {height:,}.")
        column = _fill(cells[index], values, heading, index + 1)
        columns.append(replace(column, declared="label") if index == label else column)
    if transcript is not None:
        names = [column.title for column in columns]
        transcript.fill(names, _written_rows([values for _, values in parts]))
    lines = Numbers(np.arange(1, height + 1, dtype=np.int32))
    return Table(columns=tuple(columns), cells=Numbers(cells), lines=lines, format=kind)


def table_of_rows(rows: Any, labels: Any = None) -> Table:
    """Make a table of a frame or a matrix. `labels` holds the labels, or names their column."""
    parts = columns_of(rows)
    if labels is None:
        return table_of_columns(parts, "frame")
    if isinstance(labels, str | int):
        names, labels = [name or str(k) for k, (name, _) in enumerate(parts)], str(labels)
        if labels not in names:
            raise InputError(f"There is no column {labels!r}. There are {quoted_list(names)}.")
        return table_of_columns(parts, "frame", label=names.index(labels))
    offered, taken = (getattr(labels, "name", None), "y", "label"), {name for name, _ in parts}
    name = next((n for n in offered if n and isinstance(n, str) and n not in taken), "the label")
    parts.append((name, np.ravel(np.asarray(labels))))
    return table_of_columns(parts, "frame", label=len(parts) - 1)


def columns_of(data: Any) -> list[Named]:
    """Take apart a frame of pandas, Polars or Arrow, or a matrix, which has no headings."""
    if hasattr(type(data), "collect_schema") and not hasattr(type(data), "to_numpy"):
        raise InputError("This frame is lazy. Call its method collect first.")
    if hasattr(data, "itercolumns"):
        return list(zip(data.column_names, map(_from_arrow, data.itercolumns()), strict=True))
    if (names := getattr(data, "columns", None)) is None:
        matrix = data.toarray() if hasattr(data, "toarray") else np.asarray(data)
        if matrix.ndim != 2:
            raise InputError(
                f"The rows must form a table, and these have the shape {matrix.shape}."
            )
        return [("", values) for values in matrix.T]
    if len(set(names)) < len(names):
        raise InputError("Several columns of the frame have the same name.")
    is_numbered = list(names) == list(range(len(names)))
    return [("" if is_numbered else str(name), np.asarray(data[name])) for name in names]


def _from_arrow(column: Any) -> NDArray[Any]:
    if not hasattr(column.type, "index_type"):
        return np.asarray(column)
    # On its way to numpy, a missing category would become the last category.
    column = column.combine_chunks()
    places = np.asarray(column.indices.cast("int64").fill_null(-1))
    return as_column([*column.dictionary.to_pylist(), None])[places].view(Categories)


def as_column(values: Collection[Any]) -> NDArray[Any]:
    """Make a column of numbers if it can be one, or else of any values, even of lists."""
    if set(map(type, values)) <= {int, float, type(None)}:
        with suppress(OverflowError):
            numbers = np.array([*values], dtype=float)
            if not (np.abs(numbers) >= MAX_EXACT).any():
                return numbers
    return np.fromiter(values, object, len(values))


def spread(name: str, values: NDArray[Any]) -> list[Named]:
    """Give each field of a column of records, or each place in its lists, a column of its own.

    They are named as in "address.town" and "spectrum.1". Lists of unequal length stay as text.
    """
    checkpoint()
    given = [one for one in values if one is not None] if values.dtype == object else []
    kinds = set(map(type, given))
    if kinds == {dict}:
        keys = dict.fromkeys(key for record in given for key in record)
        check_shape(len(values), len(keys))
        fields = [(key, as_column([(one or {}).get(key) for one in values])) for key in keys]
    elif kinds in ({list}, {np.ndarray}) and len(set(map(len, given))) == 1:
        check_shape(len(values), width := len(given[0]))
        rows = [[None] * width if one is None else one for one in values]
        is_typed = kinds == {np.ndarray} and len(given) == len(rows)
        places = np.stack(given).T if is_typed else map(as_column, zip(*rows, strict=True))
        fields = [(str(k) if name else "", one) for k, one in enumerate(places, 1)]
    else:
        return [(name, values)]
    return [part for key, one in fields for part in spread(f"{name}.{key}" if name else key, one)]


def as_texts(values: NDArray[Any]) -> list[str]:
    """Spell each value in its own precision, so that a long integer keeps its digits."""
    if values.dtype.kind == "S":
        values = np.char.decode(values, errors="replace")
    if values.dtype.kind == "M":
        values = np.datetime_as_string(values, unit="auto")
    if values.dtype.kind == "f":
        return [_as_text(text.removesuffix(".0")) for text in values.astype(str).tolist()]
    return [_as_text(value) for value in values.tolist()]


def _as_text(value: object) -> str:
    text = plain_number(value) if isinstance(value, float) else str(value)
    # MATLAB pads the rows of a matrix of characters.
    return "" if value is None or text in ("nan", "<NA>", "NaT") else text.rstrip()


def _fill(numbers: Array, values: NDArray[Any], heading: str, number: int) -> Column:
    """Fill in a column's numbers. Text is parsed as it is in a text file."""
    is_declared = isinstance(values, Categories)
    if values.dtype.kind in "iuf":
        with np.errstate(all="ignore"):
            numbers[:] = values
        column = Column(heading=heading, number=number)
    else:
        cells = as_texts(values)
        sample = list(islice(filterfalse(is_gap, cells), SAMPLE_ROWS))
        parser = ColumnParser(sample, are_numbers(sample), set(cells) - {""} if is_declared else ())
        parser.choose_mark("")
        numbers[:] = parser.parse(cells, 0)
        column = parser.column(heading, number, len(cells))
    return replace(column, declared="text", has_levels=True) if is_declared else column


def _written_rows(columns: list[NDArray[Any]]) -> Iterator[Row]:
    for rows in row_blocks(len(columns[0]), len(columns)):
        block = zip(*(as_texts(values[rows]) for values in columns), strict=True)
        yield from enumerate(map(list, block), rows.start + 1)
