"""Read JSON, or JSON lines, as a tree of frames and arrays."""

import json
import re
from contextlib import suppress
from typing import Any

import numpy as np

from kpm_engine.data.formats.arrays import Frame, Tree
from kpm_engine.data.formats.containers import SPLITS
from kpm_engine.data.formats.frames import as_column, spread
from kpm_engine.data.formats.limits import MAX_CELLS, check_count, check_shape
from kpm_engine.data.formats.text import TextFile
from kpm_engine.runtime.messages import InputError

_BLANKS = r"(?:\s+|(?:#|//|```).*)*+"  # with any comments and fences around the values
_VALUE = r'"[^"]*"|[-+.\deE]+|true|false|null|NaN'
_START = re.compile(rf'{_BLANKS}(\{{\s*"|\[\s*([\[{{\]]|({_VALUE})\s*,))')
_NO_STRUCTURE = bytes(set(range(256)) - set(b'"[]{},'))
COUNTED_DEPTHS = 8
NO_TABLE = 'This JSON is not a table. Give a list of records, such as [{"age": 31, "ill": "no"}].'


def is_json(start: str) -> bool:
    return _START.match(start) is not None


def read_json(text: TextFile) -> Tree:
    _check_size(text)
    try:
        found = _parse("".join(text.blocks()))
        root = _node([found] if _is_flat(found) else found)
    except RecursionError:
        raise InputError(NO_TABLE) from None
    if getattr(root, "ndim", 0) == 1:
        raise InputError(NO_TABLE)
    return {"": root}


def _check_size(text: TextFile) -> None:
    """Count the entries of the lists and records at each depth, before any is built."""
    opened, commas = np.zeros((2, COUNTED_DEPTHS + 1), int)
    depth, is_quoted, held = 0, 0, ""
    for block in text.blocks():
        block = re.sub(r"\\.", "", held + block)
        held = "\\" if block.endswith("\\") else ""
        marks = np.frombuffer(b" " + block.encode().translate(None, _NO_STRUCTURE), "S1")
        quoted = (is_quoted + np.cumsum(marks == b'"', dtype=np.uint8)) % 2
        marks, is_quoted = np.where(quoted, b" ", marks), quoted[-1]
        opens, closes = (np.isin(marks, pair) for pair in ([b"[", b"{"], [b"]", b"}"]))
        depths = depth + np.cumsum(opens.astype(np.int32) - closes, dtype=np.int32)
        depth, depths = depths[-1], depths.clip(0, COUNTED_DEPTHS)
        opened += np.bincount(depths[opens], minlength=len(opened))
        commas += np.bincount(depths[marks == b","], minlength=len(commas))
        # Some list is at least as long as the mean. In JSON lines, each line is at depth 1.
        check_shape(max(opened[1], (commas // np.maximum(opened, 1)).max() + 1), 1)
        check_count(commas.sum(), MAX_CELLS, "cells")


def _parse(text: str) -> Any:
    """Parse one value, or list those that follow one another."""
    values, decode, blanks, end = [], json.JSONDecoder().raw_decode, re.compile(_BLANKS), 0
    try:
        while (skipped := blanks.match(text, end)) and skipped.end() < len(text):
            value, end = decode(text, skipped.end())
            values.append(value)
    except ValueError as error:
        raise InputError(f"The JSON is faulty: {error}.") from None
    return values if len(values) > 1 else values[0]


def _node(value: Any) -> Any:
    if _is_flat(value):  # a series
        return as_column(value.values())
    if isinstance(value, dict):
        if _is_keyed_table(value):
            return _node(_records(value))
        if {"columns", "index", "data"} == value.keys():
            names = value.pop("index")  # pandas' row names, which name groups if they repeat
            with suppress(TypeError, ValueError):  # of a file that pandas did not write
                if len(set(map(str, names))) < len(names):
                    keys = ["index", *map(str, value["columns"])]
                    rows = zip(names, value["data"], strict=True)
                    return _node([dict(zip(keys, [n, *row], strict=True)) for n, row in rows])
        return {key: _node(one) for key, one in value.items()}
    if not isinstance(value, list):
        return None
    columns = spread("", vector := as_column(value))
    if not columns or columns[0][1] is vector:
        return vector
    if not isinstance(value[0], list):
        return Frame(columns)
    if all(one.dtype == float for _, one in columns):
        return np.array([one for _, one in columns]).T
    is_header = {*map(type, value[0])} == {str} != {*map(type, value[-1] or ())}
    if is_header and len(columns) == len(value[0]):
        return _node([dict(zip(value[0], row or (), strict=False)) for row in value[1:]])
    return Frame(columns, is_matrix=True)


def _is_flat(value: Any) -> bool:
    return isinstance(value, dict) and not {*map(type, value.values())} & {dict, list}


def _is_keyed_table(value: dict[str, Any]) -> bool:
    """Say whether records that share their keys stand under names, as pandas writes by default."""
    inner = list(value.values())
    if not inner or value.keys() & SPLITS or not all(isinstance(one, dict) for one in inner):
        return False
    has_cells = any(not isinstance(cell, dict | list) for one in inner for cell in one.values())
    first, last = inner[0].keys(), inner[-1].keys()
    return len(inner) > 1 and has_cells and 2 * len(first & last) >= len(first | last)


def _records(table: dict[str, dict[str, Any]]) -> list[dict[str, Any]]:
    """List the rows, which may be the outer or the inner keys.

    A column holds one type of value. Failing that, rows are numbered, or else they are the many.
    """
    keys = dict.fromkeys(key for one in table.values() for key in one)
    check_count(len(keys) * len(table), MAX_CELLS, "cells")
    turned = {key: {name: one.get(key) for name, one in table.items()} for key in keys}

    def as_columns(columns: dict[str, dict[str, Any]]) -> tuple[int, ...]:
        is_mixed = [len({*map(type, one.values())} - {type(None)}) > 1 for one in columns.values()]
        stems = {re.sub(r"\d+", "", name) for name in columns}
        return all(is_mixed), stems == {""}, len(stems) == 1, len(columns)

    return list((turned if as_columns(table) <= as_columns(turned) else table).values())
