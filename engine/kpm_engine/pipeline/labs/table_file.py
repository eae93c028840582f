"""Read a table of inputs and curves from a delimited file."""

from pathlib import Path

import numpy as np

from kpm_engine.core.task import checkpoint
from kpm_engine.data.delimited import naming, read_rows
from kpm_engine.data.spelling import MISSING, as_number
from kpm_engine.pipeline.labs.table import CurveTable, make_table


def read_curve_table(path: Path) -> CurveTable:
    with naming(path):
        rows = [cells for _, cells in read_rows(path)]
        numbers = np.empty((len(rows), len(rows[0])))
        for index, cells in enumerate(rows):
            checkpoint()
            numbers[index] = [as_number(cell) for cell in cells]  # None becomes NaN
        # Text makes a heading only above a number, as a column of names has it all the way down.
        is_text = [cell.casefold() not in MISSING and as_number(cell) is None for cell in rows[0]]
        has_header = not np.isnan(numbers[:, is_text]).all()
        header, body = (rows[0], numbers[1:]) if has_header else (None, numbers)
        return make_table(path.name, header, body)
