"""Label the rows of another table with the model that some settings give."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from kpm_engine.datasets.data_file import DataFile, count_rows
from kpm_engine.datasets.dataset import Dataset
from kpm_engine.model.fitting import fit_model
from kpm_engine.runtime.arrays import Array, row_blocks
from kpm_engine.runtime.files import naming
from kpm_engine.runtime.messages import Diagnostic
from kpm_engine.tables.levels import levels_of
from kpm_engine.tables.opening import read_like
from kpm_engine.tables.reading import read_table
from kpm_engine.tables.spelling import class_key
from kpm_engine.tables.table import Reading, Table
from kpm_engine.tables.writing import Cell
from kpm_engine.workspaces.explore.settings import Settings

STRANGER = -2


@dataclass(frozen=True, eq=False)
class Prediction:
    table: Table
    classes: list[str]
    scores: Array  # with two classes, positive for the second; else the winner's
    error: float | None  # over the rows that have a label which the model knows
    diagnostics: list[Diagnostic]

    def rows(self) -> Iterator[list[Cell]]:
        """The table as it came, with two more columns."""
        table, names = self.table, [c.heading or f"column {c.number}" for c in self.table.columns]
        added = []
        for name in ("prediction", "score"):
            while name in names:
                name = f"new {name}"
            added.append(name)
        yield [*names, *added]
        for rows in row_blocks(table.height, min(10 * len(names), 1_000)):
            texts = [table.texts(index, rows) for index in range(len(names))]
            yield from map(
                list, zip(*texts, self.classes[rows], self.scores[rows].tolist(), strict=True)
            )


def predict(settings: Settings, path: Path, reading: Reading | None = None) -> Prediction:
    data = (source := settings.source).load()
    encoding = data.encoding
    # The file comes first, so that a fault in it is known before the fit.
    if isinstance(source, DataFile):
        table = read_like(source.table, partial(read_table, path), reading or Reading())
    else:
        table = read_table(path, reading, encoding.headings)
    with naming(str(path)):
        columns, label, diagnostics = encoding.match(table)
        x = encoding.apply(table, columns, np.arange(table.height))
        if gaps := np.count_nonzero(encoding.gaps(table, columns)):
            message = (
                f"In {count_rows(gaps)} a value is missing, or is a category that training did "
                "not see: filled in with training means."
            )
            diagnostics.append(Diagnostic("missing-values", message))
    model = fit_model(data, settings.model)
    scores = model.scores((x - data.offset) / data.scale)
    codes = model.classes_of(scores)
    error = None
    if label is not None:
        truth = _true_codes(data, table, label)
        error = float((codes != truth)[truth >= 0].mean()) if (truth >= 0).any() else None
        if strangers := np.count_nonzero(truth == STRANGER):
            message = (
                f"The error leaves out {count_rows(strangers)} of classes that were not learnt."
            )
            diagnostics.append(Diagnostic("unknown-classes", message))
    return Prediction(
        table,
        [data.class_names[code] for code in codes],
        scores if scores.ndim == 1 else scores.max(axis=1),
        error,
        [*table.diagnostics, *diagnostics],
    )


def _true_codes(data: Dataset, table: Table, label: int) -> Array:
    members = data.members or [(name,) for name in data.class_names]
    known = {class_key(name): code for code, names in enumerate(members) for name in names}
    levels = levels_of(table, label)
    return np.array([*(known.get(class_key(name), STRANGER) for name in levels.names), -1])[
        levels.codes
    ]
