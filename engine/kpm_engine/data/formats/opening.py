"""Read a table from disk, together with the file of labels that may go with it."""

from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from kpm_engine.data.formats.containers import TEST, is_features, split_of
from kpm_engine.data.formats.label_files import with_found_labels, with_labels
from kpm_engine.data.formats.reading import read_file, read_table
from kpm_engine.data.formats.table import Reading, Table
from kpm_engine.runtime.files import naming


def open_table(
    origin: Path | bytes,
    reading: Reading,
    labels: Path | None = None,
    expected: Collection[str] = (),
) -> Table:
    """Read a table. Look for a file of labels, unless it has a label or one is `expected`."""
    table = read_table(origin, reading, expected)
    if labels is not None:
        with naming(str(labels)):
            return with_labels(table, labels.name, lambda _, how: read_file(labels, how))
    # Files in one folder may have nothing to do with each other, so both names must tell.
    if isinstance(origin, bytes) or not is_features(origin.name):
        return table
    names: list[str] = []
    with suppress(OSError):
        names = sorted(
            path.name for path in origin.parent.iterdir() if path.suffix == origin.suffix
        )
    return with_found_labels(
        table, origin.name, names, lambda n, how: read_file(origin.with_name(n), how), expected
    )[0]


def open_test_table(
    path: Path, training: Table, reading: Reading, labels: Path | None = None
) -> Table:
    def read(how: Reading, names: list[str]) -> Table:
        return open_table(path, how, labels, names)

    names = [column.heading for column in training.columns if column.heading]
    words = {word.strip() for column in training.columns for word in column.words}
    table = read_like(training.reading, names, words, read, replace(reading, sheet=None))
    # A workbook or an archive may hold the training rows too.
    sheet = next((name for name in table.sheets if split_of(name) == TEST), table.reading.sheet)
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
