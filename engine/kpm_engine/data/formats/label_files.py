"""Join a table to labels that are kept apart: in another file, or on another sheet."""

from collections.abc import Callable, Collection, Iterable
from contextlib import suppress

import numpy as np
from msgspec.structs import replace

from kpm_engine.data.formats.containers import labels_for
from kpm_engine.data.formats.layout import LABEL_NAMES
from kpm_engine.data.formats.spelling import name_key
from kpm_engine.data.formats.table import Reading, Table
from kpm_engine.runtime.arrays import Indices
from kpm_engine.runtime.messages import Diagnostic, InputError

ReadPart = Callable[[str, Reading], Table]
ONE_COLUMN = Reading(separator="\x1f")


def with_found_labels(
    table: Table, name: str, names: Iterable[str], read: ReadPart, expected: Collection[str]
) -> tuple[Table, str | None]:
    """Add the labels that go with the part `name`, and say which part they came from.

    A table keeps a label of its own, or the one column that is `expected`.
    """
    has_label = any(
        c.declared == "label" or name_key(c.heading) in LABEL_NAMES for c in table.columns
    )
    with suppress(InputError):
        has_label |= len(expected) == 1 and table.find(*expected) >= 0
    for part in () if has_label else labels_for(name, names):
        with suppress(InputError):
            table = with_labels(table, part, read)
            diagnostic = Diagnostic("labels-file", f"The labels are taken from {part}.")
            return replace(table, diagnostics=(*table.diagnostics, diagnostic)), part
    return table, None


def with_labels(table: Table, part: str, read: ReadPart) -> Table:
    labels = read(part, Reading())
    # pandas heads a column that has no name with 0.
    is_longer = labels.height == table.height + 1 and table.has_header and not labels.has_header
    if is_longer and labels.texts(len(labels.columns) - 1, slice(1)) == ["0"]:
        labels = read(part, Reading(header=True))
    if len(labels.columns) > 1 and (len(labels.columns) > 2 or not labels.has_header):
        labels = read(part, ONE_COLUMN)  # a class's name may have spaces
        is_varied = len(set(labels.texts(0, slice(2_000)))) > min(labels.height, 2_000) / 2
        if is_varied or len(labels.columns) > 1:
            raise InputError("A file of labels has one column, or one of ids and one of labels.")
    # One cell alone does not show whether it is a heading, but the number of rows does.
    is_one_off = labels.height == table.height + (-1 if labels.has_header else 1)
    if is_one_off and _has_ambiguous_header(labels):
        labels = read(part, replace(labels.reading, header=not labels.has_header))
    if labels.height != table.height:
        raise InputError(f"There are {labels.height:,} labels for {table.height:,} rows.")
    rows = _rows_by_id(table, labels) if len(labels.columns) == 2 else slice(None)
    column = labels.columns[-1]
    heading = column.heading or f"{part} (column {column.number})"
    return table.with_label(labels, len(labels.columns) - 1, heading, rows)


def _has_ambiguous_header(labels: Table) -> bool:
    """Return whether the first line could be either a heading or a label."""
    column = labels.columns[-1]
    if labels.has_header:
        return bool(column.words) and name_key(column.heading) not in (*LABEL_NAMES, "labels", "y")
    texts = labels.texts(len(labels.columns) - 1, slice(None))
    return bool(labels.has_word(len(labels.columns) - 1)[0]) and texts.count(texts[0]) == 1


def _rows_by_id(table: Table, labels: Table) -> slice | Indices:
    """Find each row's place among the labels. Ids that the table does not share say nothing."""
    key, ids = name_key(labels.columns[0].heading), labels.texts(0, slice(None))
    shared = [i for i, column in enumerate(table.columns) if name_key(column.heading) == key]
    theirs = table.texts(shared[0] if shared else 0, slice(None))
    if theirs == ids:
        return slice(None)
    places = {name: row for row, name in enumerate(ids)}
    are_same = places.keys() == set(theirs)
    if not (shared or are_same):
        return slice(None)
    if len(places) < len(ids) or not are_same:
        raise InputError(
            f"Its column {labels.names[0]!r} does not name each of the table's rows once."
        )
    return np.array([places[name] for name in theirs])
