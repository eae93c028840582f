"""Make a table of named arrays: a matrix of features, and the vectors that go with it."""

import re
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from kpm_engine.data.formats.frames import as_texts, table_of_columns
from kpm_engine.data.formats.limits import check_shape
from kpm_engine.data.formats.table import Reading, Table
from kpm_engine.data.formats.transcript import Transcript
from kpm_engine.runtime.messages import Diagnostic, InputError, quoted_list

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
        raise InputError(
            "The file holds no matrix or vector of real numbers. "
            "If it holds a MATLAB table, save that with writetable."
        )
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
    headings = [] if names is None else as_texts(vectors.pop(names))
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
    label = len(parts) - 1 if main in matrices and len(vectors) == 1 else None
    parts = [(name, one.astype(np.uint8) if one.dtype == bool else one) for name, one in parts]
    unused = [name for name in arrays if name not in (main, names, *vectors)]
    message = f"The table is {quoted_list([main, *vectors])}. Not read: {quoted_list(unused)}."
    return replace(
        table_of_columns(parts, kind, transcript, label),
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
