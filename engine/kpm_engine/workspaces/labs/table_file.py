"""Read a table of inputs and curves from a file."""

from pathlib import Path

import numpy as np

from kpm_engine.runtime.files import naming
from kpm_engine.tables.collector import RaggedRow
from kpm_engine.tables.reading import read_table
from kpm_engine.tables.table import Reading
from kpm_engine.workspaces.labs.table import CurveTable, make_table


def read_curve_table(path: Path) -> CurveTable:
    try:
        # A header may be mostly positions, so it shows only by a word above numbers.
        table = read_table(path, Reading(header=False))
        is_worded = [table.has_word(k, gaps_too=False)[0] for k in range(len(table.columns))]
        if not np.isnan(table.cells.array[is_worded]).all():
            table = read_table(path, Reading(header=True))
    except RaggedRow as error:
        raise RaggedRow(f"{error} The curves are of unequal length: use one grid.") from None
    header = [column.heading for column in table.columns] if table.has_header else None
    with naming(str(path)):
        return make_table(path.name, header, table.cells.array.T)
