"""Make a table of named arrays: a matrix of features, and the vectors that go with it."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kpm_engine.runtime.arrays import Array, Numbers, row_blocks
from kpm_engine.runtime.messages import Diagnostic, InputError, quoted_list
from kpm_engine.tables.layout import Row
from kpm_engine.tables.limits import check_shape
from kpm_engine.tables.spelling import as_number, is_missing
from kpm_engine.tables.table import Column, Reading, Table
from kpm_engine.tables.transcript import Transcript

Arrays = dict[str, NDArray[Any]]

_FEATURES = re.compile(r"^(x|data|features?|inputs?)|[_ ](x|data|features)$", re.IGNORECASE)
_LABELS = re.compile(
    r"((train|test|val)\w*[_ ])?(y|t|gnd|class(es)?|(class)?labels?|targets?)"
    r"[_ ]?(train|test|val|true)?",
    re.IGNORECASE,
)
_NAMES = re.compile(r"(feature|column|var(iable)?)_?names|columns|names", re.IGNORECASE)
_HELD_OUT = re.compile(r"test|val", re.IGNORECASE)


def table_of_arrays(
    arrays: Arrays, kind: str, chosen: str | None, transcript: Transcript | None
) -> Table:
    for name, array in list(arrays.items()):
        if array.dtype.names:  # records
            arrays |= {field: arrays[name][field] for field in array.dtype.names}
    arrays = {
        name: _flattened(name, array)
        for name, array in arrays.items()
        if array.dtype.kind in "biufUS" and array.ndim and array.size > 1
    }
    if not arrays:
        raise InputError("The file holds no matrix or vector of real numbers.")
    matrices = [name for name, array in arrays.items() if array.ndim == 2]
    if chosen is not None and chosen not in matrices:
        raise InputError(f"There is no matrix {chosen!r}. There are {quoted_list(matrices)}.")

    def priority(name: str) -> tuple[bool, bool, bool, int]:
        is_named = bool(_FEATURES.search(name))
        return name in matrices, not _HELD_OUT.search(name), is_named, arrays[name].size

    main = chosen or max(arrays, key=priority)
    matrix = arrays[main].reshape(len(arrays[main]), -1)
    vectors = {name: array for name, array in arrays.items() if array.ndim == 1 and name != main}
    names = next((name for name in vectors if _NAMES.fullmatch(name)), None)
    headings = [] if names is None else _as_texts(vectors.pop(names)).tolist()
    lengths = set(map(len, vectors.values()))
    if len(matrix) not in lengths and matrix.shape[1] in lengths - {1}:
        matrix = matrix.T  # MATLAB often keeps a point in each column
    vectors = {name: array for name, array in vectors.items() if len(array) == len(matrix)}
    labels = [name for name in vectors if _LABELS.fullmatch(name)]
    labels.sort(key=lambda name: bool(_HELD_OUT.search(name)) != bool(_HELD_OUT.search(main)))
    if main in matrices and labels:
        vectors = {labels[0]: vectors[labels[0]]}
    check_shape(len(matrix), matrix.shape[1] + len(vectors))
    if len(headings) != matrix.shape[1]:
        headings = [""] * matrix.shape[1] if main in matrices or not vectors else [main]

    parts = [*zip(headings, matrix.T, strict=True), *vectors.items()]
    label = len(parts) if main in matrices and len(vectors) == 1 else None
    cells = np.empty((len(parts), len(matrix)))
    columns = tuple(_fill(cells, parts, label))
    if transcript is not None:
        written = [column.heading or f"column {column.number}" for column in columns]
        transcript.fill(written, _written_rows([values for _, values in parts]))
    unused = [name for name in arrays if name not in (main, names, *vectors)]
    message = f"The table is {quoted_list([main, *vectors])}. Not read: {quoted_list(unused)}."
    return Table(
        columns=columns,
        cells=Numbers(cells),
        lines=Numbers(np.arange(1, len(matrix) + 1, dtype=np.int32)),
        format=kind,
        reading=Reading(sheet=main if main in matrices else None),
        sheets=tuple(matrices),
        diagnostics=(Diagnostic("unused-arrays", message),) if unused else (),
    )


def _flattened(name: str, array: NDArray[Any]) -> NDArray[Any]:
    """Reshape an array to a vector or a matrix, and turn one-hot labels into class numbers."""
    if array.size == max(array.shape):
        return array.ravel()
    matrix = array.reshape(len(array), -1)
    if _LABELS.fullmatch(name) and matrix.dtype.kind in "biuf" and np.isin(matrix, (0, 1)).all():
        for axis in (1, 0):
            if (matrix.sum(axis=axis) == 1).all():
                return matrix.argmax(axis=axis) + 1
    return matrix


def _fill(
    cells: Array, parts: list[tuple[str, NDArray[Any]]], label: int | None
) -> Iterator[Column]:
    for number, ((heading, values), row) in enumerate(zip(parts, cells, strict=True), 1):
        words, codes = [], None
        if values.dtype.kind in "US":
            distinct, places = np.unique(_as_texts(values), return_inverse=True)
            numbers = [
                np.nan if is_missing(text) else as_number(text) for text in distinct.tolist()
            ]
            row[:] = np.array(numbers, dtype=float)[places]
            is_word = np.array([number is None for number in numbers])
            words = distinct[is_word].tolist()
            codes = np.where(is_word, np.cumsum(is_word) - 1, -1).astype(np.int32)[places]
        else:
            with np.errstate(all="ignore"):
                row[:] = values
        yield Column(
            heading=heading,
            number=number,
            declared="label" if number == label else None,
            words=tuple(words),
            codes=Numbers(codes) if words and codes is not None else None,
        )


def _written_rows(columns: list[NDArray[Any]]) -> Iterator[Row]:
    """Yield cells in each array's own precision, so that a long integer keeps its digits."""

    def spell(values: NDArray[Any]) -> list[str]:
        texts = _as_texts(values).tolist()
        if values.dtype.kind != "f":
            return texts
        return ["" if text == "nan" else text.removesuffix(".0") for text in texts]

    for rows in row_blocks(len(columns[0]), len(columns)):
        block = zip(*(spell(values[rows]) for values in columns), strict=True)
        yield from enumerate(map(list, block), rows.start + 1)


def _as_texts(array: NDArray[Any]) -> NDArray[np.str_]:
    texts = (
        np.char.decode(array, errors="replace") if array.dtype.kind == "S" else array.astype(str)
    )
    return np.char.rstrip(texts)  # MATLAB pads the rows of a matrix of characters
