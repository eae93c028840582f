"""Read a table from disk, together with the file of labels that may go with it."""

import os
import re
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from msgspec.structs import replace

from kpm_engine.data.formats.layout import LABEL_NAMES
from kpm_engine.data.formats.reading import read_table
from kpm_engine.data.formats.spelling import name_key
from kpm_engine.data.formats.table import Reading, Table
from kpm_engine.runtime.files import naming
from kpm_engine.runtime.messages import Diagnostic, InputError

_FEATURES_IN_NAME = re.compile(r"(?<![a-z])(data|features|inputs|x)(?![a-z])", re.IGNORECASE)
_TEST_IN_NAME = re.compile(r"(?i:(?<![a-z])test)|Test")  # not "latest"
LABELS_IN_NAME = ("labels", "label", "targets", "target", "y", "Y", "Labels")


def open_table(
    origin: Path | bytes,
    reading: Reading,
    labels: Path | None = None,
    expected: Collection[str] = (),
) -> Table:
    """Read a table. Look for a file of labels, unless it has a label or one is `expected`."""
    table = read_table(origin, reading, expected)
    if labels is not None:
        return _with_labels(table, labels)
    has_label = any(
        c.declared == "label" or name_key(c.heading) in LABEL_NAMES for c in table.columns
    )
    if isinstance(origin, bytes) or has_label or len(expected) == 1:
        return table
    for label_file in _label_files(origin):
        try:
            table = _with_labels(table, label_file)
        except InputError:
            continue
        diagnostic = Diagnostic("labels-file", f"The labels are taken from {label_file.name}.")
        return replace(table, diagnostics=(*table.diagnostics, diagnostic))
    return table


def open_test_table(
    path: Path, training: Table, reading: Reading, labels: Path | None = None
) -> Table:
    def read(how: Reading, names: list[str]) -> Table:
        return open_table(path, how, labels, names)

    names = [column.heading for column in training.columns if column.heading]
    words = {word.strip() for column in training.columns for word in column.words}
    table = read_like(training.reading, names, words, read, replace(reading, sheet=None))
    # A workbook or an archive may hold the training rows too.
    sheet = next((name for name in table.sheets if _TEST_IN_NAME.search(name)), table.reading.sheet)
    if sheet == table.reading.sheet:
        return table
    return read_like(training.reading, names, words, read, replace(reading, sheet=sheet))


def read_like(
    earlier: Reading,
    names: list[str],
    known: Collection[str],
    read: Callable[[Reading, list[str]], Table],
    reading: Reading,
) -> Table:
    """Read a second file. Where its header or decimal mark is unclear, follow the training file.

    That was read as `earlier` says, and had those headings and `known` words.
    """
    if not names and reading.header is None:
        bare = read(replace(reading, header=False), names)
        firsts = [
            bare.texts(k, slice(1))[0] for k in range(len(bare.columns)) if bare.has_word(k)[0]
        ]
        if 2 * sum(word not in known for word in firsts) < len(bare.columns):
            reading = replace(reading, header=False)
    table = read(reading, names)
    is_alike = table.reading.separator == earlier.separator and reading.decimal is None
    if is_alike and earlier.decimal == "," != table.reading.decimal:
        return read(replace(reading, decimal=","), names)
    return table


def _label_files(path: Path) -> Iterator[Path]:
    """Yield likely label files: train_labels.txt for train_data.txt, y_test.csv for X_test.csv."""
    for match in _FEATURES_IN_NAME.finditer(path.stem):
        for word in LABELS_IN_NAME:
            label_file = path.with_stem(
                path.stem[: match.start()] + word + path.stem[match.end() :]
            )
            if os.path.isfile(label_file):  # noqa: PTH113 (Path.is_file raises on a long name)
                yield label_file


def _with_labels(table: Table, path: Path) -> Table:
    labels = read_table(path)
    with naming(str(path)):
        if len(labels.columns) > 1 and (len(labels.columns) > 2 or not labels.has_header):
            labels = read_table(path, Reading(separator="\x1f"))  # a class's name may have spaces
            if len(set(labels.texts(0, slice(2_000)))) > min(labels.height, 2_000) / 2:
                raise InputError(
                    "A file of labels has one column, or one of ids and one of labels."
                )
        # One word alone does not show whether it is a heading, but the number of rows does.
        if (
            labels.height == table.height + (-1 if labels.has_header else 1)
            and labels.format == "text"
        ):
            has_word = labels.has_header or labels.has_word(len(labels.columns) - 1)[0]
            again = replace(labels.reading, header=not labels.has_header)
            labels = (
                read_table(path, again) if has_word and _has_ambiguous_header(labels) else labels
            )
        if labels.height != table.height:
            raise InputError(f"There are {labels.height:,} labels for {table.height:,} rows.")
        if len(labels.columns) == 2:
            _check_ids(table, labels)
    column = labels.columns[-1]
    heading = column.heading or f"{path.name} (column {column.number})"
    return table.with_label(labels, len(labels.columns) - 1, heading)


def _has_ambiguous_header(labels: Table) -> bool:
    """Return whether the first line could be either a heading or a label."""
    column = labels.columns[-1]
    if labels.has_header:
        return bool(column.words) and name_key(column.heading) not in (*LABEL_NAMES, "labels", "y")
    texts = labels.texts(len(labels.columns) - 1, slice(None))
    return texts.count(texts[0]) == 1


def _check_ids(table: Table, labels: Table) -> None:
    key, ids = name_key(labels.columns[0].heading), labels.texts(0, slice(None))
    shared = [i for i, column in enumerate(table.columns) if name_key(column.heading) == key]
    theirs = table.texts(shared[0] if shared else 0, slice(None))
    if theirs != ids and (shared or set(theirs) == set(ids)):
        raise InputError(
            f"Its column {labels.names[0]!r} differs from the table's. Sort both alike."
        )
