"""Read JSON: a list of records, one record on each line, or named columns."""

import json
from collections.abc import Iterator
from typing import Any

from kpm_engine.data.formats.frames import as_objects, table_of_columns
from kpm_engine.data.formats.limits import check_shape
from kpm_engine.data.formats.table import Table
from kpm_engine.data.formats.text import TextFile
from kpm_engine.data.formats.transcript import Transcript
from kpm_engine.runtime.messages import InputError
from kpm_engine.runtime.task import checkpoint

NO_TABLE = 'This JSON is not a table. Give a list of records, such as [{"age": 31, "ill": "no"}].'


def is_json(head: list[str]) -> bool:
    return "".join("".join(head[:9])[:999].split()).startswith(('{"', "[{", "[[", "[]"))


def read_json(text: TextFile, transcript: Transcript | None) -> Table:
    try:
        columns = _columns(_parse(text))
    except RecursionError:
        raise InputError(NO_TABLE) from None
    parts = [(name, as_objects(values)) for name, values in columns]
    return table_of_columns(parts, "JSON", transcript)


def _parse(text: TextFile) -> Any:
    lines = list(text.lines())
    filled = [line for line in map(str.strip, lines) if line]
    is_by_line = len(filled) > 1 and all(line[0] + line[-1] == "{}" for line in filled)
    try:
        if is_by_line:
            joined = "".join(f"{line.rstrip()},\n" if line.strip() else "\n" for line in lines)
            return json.loads(f"[{joined.rstrip().removesuffix(',')}]")
        return json.loads("".join(lines))
    except ValueError as error:
        raise InputError(f"The JSON is faulty: {error}.") from None


def _columns(found: Any) -> list[tuple[str, list[Any]]]:
    names = found.get("columns") if isinstance(found, dict) else None
    if isinstance(found, dict):
        if tables := [value for value in found.values() if _holds(value, dict | list)]:
            found = max(tables, key=len)  # the rows, beside notes about them
        elif all(isinstance(value, list) for value in found.values()):
            return list(found.items())
        elif _holds(list(found.values()), dict):
            # pandas numbers the rows inside each column. Otherwise each entry is a row.
            rows = next(iter(found.values()))
            if all(row.isdecimal() for row in rows):
                return [(name, [one.get(row) for row in rows]) for name, one in found.items()]
            found = list(found.values())
    if _holds(found, list) and len({len(row) for row in found}) == 1:
        values = list(map(list, zip(*found, strict=True)))
        if not isinstance(names, list) or len(names) != len(values):
            names = [""] * len(values)
        return list(zip(map(str, names), values, strict=True))
    if not _holds(found, dict):
        raise InputError(NO_TABLE)
    records = [dict(_flattened(record)) for record in found]
    keys = dict.fromkeys(key for record in records for key in record)
    check_shape(len(records), len(keys))
    return [(key, [record.get(key) for record in records]) for key in keys]


def _holds(value: Any, kind: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, kind) for v in value)


def _flattened(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Name the fields of an inner record as in "address.town"."""
    checkpoint()
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, json.dumps(value) if isinstance(value, list) else value
