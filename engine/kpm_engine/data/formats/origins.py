"""Tell whether a file is one that a table was read from, though it may have been renamed."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import numpy as np

from kpm_engine.data.formats.label_files import ONE_COLUMN
from kpm_engine.data.formats.reading import read_table
from kpm_engine.data.formats.table import Reading, Table
from kpm_engine.runtime.messages import InputError

MAX_LABEL_FILE_COLUMNS = 2  # ids and labels


class Candidate:
    """A file to compare with tables. It is read only when needed, and once for each `Reading`."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._read: Callable[[Reading], Table] = cache(partial(read_table, path))

    def holds_rows_of(self, table: Table) -> bool:
        """Return whether the file has the table's cells, apart from labels from another file."""
        width = len(table.columns)
        widths = (width, width - 1) if table.columns[-1].declared == "label" else (width,)
        return any(
            len(found.columns) in widths
            and np.array_equal(
                found.cells.array, table.cells.array[: len(found.columns)], equal_nan=True
            )
            and all(
                (ours.words, ours.codes) == (theirs.words, theirs.codes)
                for ours, theirs in zip(found.columns, table.columns, strict=False)
            )
            for found in self._tables(table.reading)
        )

    def holds_labels_of(self, table: Table) -> bool:
        """Return whether the table's last column has this file's name, heading or labels."""
        column = table.columns[-1]
        if column.declared != "label":
            return False
        if column.heading.startswith(f"{self._path.name} (column "):
            return True
        # The first line may have been taken for a heading or for a label, so it does not count.
        labels = table.texts(len(table.columns) - 1, slice(1, None))
        for found in self._tables(Reading(), ONE_COLUMN):
            last = len(found.columns) - 1
            if last >= MAX_LABEL_FILE_COLUMNS:
                continue
            if found.columns[last].heading == column.heading != "":
                return True
            is_as_long = abs(found.height - table.height) <= 1
            if is_as_long and found.texts(last, slice(-len(labels), None)) == labels:
                return True
        return False

    def _tables(self, *readings: Reading) -> Iterator[Table]:
        for reading in readings:
            with suppress(InputError):
                yield self._read(reading)
