"""Make a table of named arrays: a matrix or a frame, and the vectors that go with it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kpm_engine.data.formats.containers import (
    LABELS,
    choose,
    is_features,
    is_labels,
    labels_for,
    ranked,
    with_parts,
)
from kpm_engine.data.formats.frames import Named, as_texts, columns_of, table_of_columns
from kpm_engine.data.formats.layout import LABEL_NAMES
from kpm_engine.data.formats.limits import check_shape
from kpm_engine.data.formats.spelling import name_key, words_of
from kpm_engine.data.formats.table import Table
from kpm_engine.data.formats.transcript import Transcript
from kpm_engine.runtime.messages import InputError

Tree = dict[str, Any]  # of arrays, frames and further trees; anything else is passed over
Vectors = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Frame:
    columns: list[Named]
    is_matrix: bool = False  # it holds only features, so a vector beside it is likely the label

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.columns[0][1]) if self.columns else 0, len(self.columns)


def table_of_arrays(
    tree: Tree, kind: str, chosen: str | None, transcript: Transcript | None
) -> Table:
    parts = {name: part for name, part in _leaves(tree, "") if min(part.shape)}
    if not parts:
        advice = " If it holds a MATLAB table, save that with writetable."
        raise InputError(f"The file holds no table.{advice if kind == 'MATLAB' else ''}")
    names = sorted(parts, key=lambda name: (not is_features(name), -np.prod(parts[name].shape)))
    tables = ranked([name for name in names if len(parts[name].shape) == 2] or names, names)
    main = choose(tables, chosen)
    vectors = {name: one for name, one in parts.items() if len(one.shape) == 1}
    columns: list[Named] = []
    if main in vectors:
        added = _beside(main, vectors, len(vectors[main]))
        used, label = [*added], None
        tables = [""]  # which has no name, and no alternative
    else:
        columns, used = _columns(main, parts[main], vectors)
        added = _vectors_for(main, parts[main], len(columns[0][1]), vectors, used)
        label = len(columns) if len(added) == 1 else None
    columns += [(name.rpartition("/")[2], values) for name, values in added.items()]
    # A truth value in an array of numbers is 0 or 1, but in a frame it is a word.
    is_numeric = kind in ("MATLAB", "NumPy")
    columns = [(n, v.astype(np.uint8) if is_numeric and v.dtype == bool else v) for n, v in columns]
    unread = [name for name in parts if name not in (main, *used, *added)]
    table = table_of_columns(columns, kind, transcript, label)
    return with_parts(table, tables, unread, chosen, "unused-arrays")


def _leaves(tree: Tree, path: str) -> Iterator[tuple[str, Any]]:
    """Name each frame, matrix and vector by its path, such as train/X."""
    for key, value in tree.items():
        name = f"{path}{key}"
        if isinstance(value, np.ndarray) and value.dtype.names:  # records
            value = {field: value[field] for field in value.dtype.names}
        if isinstance(value, dict):
            inner = dict(_leaves(value, f"{name}/" if len(tree) > 1 else path))
            shapes = {one.shape for one in inner.values()}
            if len(inner) > 1 and len(shapes) == 1 == len(min(shapes)):
                yield name, Frame([(n.rpartition("/")[2], one) for n, one in inner.items()])
            else:
                yield from inner.items()
        elif isinstance(value, Frame):
            is_vector = len(value.columns) == 1 and is_labels(name)
            yield name, value.columns[0][1] if is_vector else value
        elif isinstance(value, np.ndarray) and value.ndim and value.dtype.kind in "biufUSOM":
            yield name, _flattened(name, value) if value.ndim > 1 and value.size else value


def _flattened(name: str, array: NDArray[Any]) -> NDArray[Any]:
    """Reshape an array to a vector or a matrix, and turn one-hot labels into class numbers."""
    matrix = array.reshape(len(array), -1)
    if is_labels(name) and 1 in matrix.shape:
        return matrix.ravel()
    if is_labels(name) and matrix.dtype.kind in "biuf" and np.isin(matrix, (0, 1)).all():
        for axis in (1, 0):
            if (matrix.sum(axis=axis) == 1).all():
                return matrix.argmax(axis=axis) + 1
    return matrix.ravel() if matrix.shape[1] == 1 and not is_features(name) else matrix


def _columns(name: str, part: Any, vectors: Vectors) -> tuple[list[Named], list[str]]:
    """Take a table apart. Also list the vector that gave the headings, if one did."""
    if isinstance(part, Frame) and any(heading for heading, _ in part.columns):
        return [*part.columns], []
    titles = {key: one for key, one in vectors.items() if _is_headings(key, one)}
    lengths = {len(one) for key, one in vectors.items() if key not in titles}
    if not isinstance(part, Frame) and part.shape[0] not in lengths and part.shape[1] in lengths:
        part = part.T  # MATLAB often keeps a point in each column
    check_shape(*part.shape)
    columns = [*part.columns] if isinstance(part, Frame) else columns_of(part)
    for key, headings in _beside(name, titles, len(columns)).items():
        return list(zip(as_texts(headings), (one for _, one in columns), strict=True)), [key]
    return columns, []


def _is_headings(name: str, vector: NDArray[Any]) -> bool:
    words = set(words_of(name.rpartition("/")[2]))
    is_text = vector.dtype.kind in "USO" and len(set(as_texts(vector))) == len(vector)
    return not words & LABELS and (is_text or "columns" in words)


def _vectors_for(name: str, part: Any, height: int, vectors: Vectors, used: list[str]) -> Vectors:
    """Find the vector that is named as the table's labels. Failing that, a matrix takes all."""
    fitting = {key: one for key, one in vectors.items() if len(one) == height and key not in used}
    if isinstance(part, Frame) and any(name_key(h) in LABEL_NAMES for h, _ in part.columns):
        return {}
    for key in labels_for(name, fitting):
        return {key: fitting[key]}
    is_features_only = is_features(name) and "data" not in words_of(name)
    is_complete = isinstance(part, Frame) and not (part.is_matrix or is_features_only)
    return {} if is_complete else _beside(name, fitting, height)


def _beside(name: str, vectors: Vectors, length: int) -> Vectors:
    """Pick the vectors of that length which are in the same branch of the tree as `name`."""
    branch = name.rpartition("/")[0]
    return {k: v for k, v in vectors.items() if len(v) == length and k.rpartition("/")[0] == branch}
