"""Label the rows of another table with the model that some settings give."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from kpm_engine.calibration import Calibration
from kpm_engine.compilation import compile_settings
from kpm_engine.datasets.data_file import DataFile
from kpm_engine.datasets.dataset import Dataset, count_rows
from kpm_engine.datasets.far_rows import columns_at_fault, far_diagnostic
from kpm_engine.kpm import fit
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.cache import Cache
from kpm_engine.runtime.files import naming
from kpm_engine.runtime.messages import Diagnostic
from kpm_engine.tables.levels import levels_of
from kpm_engine.tables.opening import read_like
from kpm_engine.tables.reading import read_table
from kpm_engine.tables.spelling import class_key
from kpm_engine.tables.table import Reading, Table
from kpm_engine.tables.transcript import Transcript
from kpm_engine.tables.writing import Cell
from kpm_engine.thresholds import with_thresholds
from kpm_engine.workspaces.explore.settings import Settings

STRANGER = -2
ADDED_COLUMNS = ("prediction", "score")  # in every table of predictions


@dataclass(frozen=True, eq=False)
class Prediction:
    """The lists have an entry for each row of the transcript: None where it holds no data."""

    transcript: Transcript
    class_names: tuple[str, ...]
    classes: list[str | None]
    scores: list[float | None]  # with two classes, positive for the second; else the winner's
    probabilities: list[list[float] | None]  # of each class
    far: list[str | None]  # the column most at fault, in a row far from all the training rows
    error: float | None  # over the rows that have a label which the model knows
    diagnostics: list[Diagnostic]

    @property
    def count(self) -> int:
        return len(self.classes) - self.classes.count(None)

    def rows(self) -> Iterator[list[Cell]]:
        """Yield the table as it came with the results, and a column `far` if any row is far."""
        names: list[Cell] = [*self.transcript.names]
        added: dict[str, list[Any]] = dict(
            zip(ADDED_COLUMNS, (self.classes, self.scores), strict=True)
        )
        for code, name in enumerate(self.class_names):
            added[f"P({name})"] = [row and row[code] for row in self.probabilities]
        if any(self.far):
            added["far"] = self.far
        for name in added:
            while name in names:
                name = f"new {name}"
            names.append(name)
        yield names
        if self.transcript.units:
            yield [*self.transcript.units, *[None] * len(added)]
        for cells, *results in zip(self.transcript.rows(), *added.values(), strict=True):
            yield [*cells, *results]


def predict(settings: Settings, path: Path, reading: Reading | None = None) -> Prediction:
    data = (source := settings.source).load()
    encoding, transcript = data.encoding, Transcript()
    read = partial(read_table, path, transcript=transcript)
    # The file comes first, so that a fault in it is known before the fit.
    if isinstance(source, DataFile):
        table = read_like(source.table, read, reading or Reading())
    else:
        table = read(reading, encoding.headings)
    with naming(str(path)):
        columns, label, diagnostics = encoding.match(table)
        x = encoding.apply(table, columns, np.arange(table.height))
        if gaps := np.count_nonzero(encoding.gaps(table, columns)):
            message = (
                f"In {count_rows(gaps)} a value is missing, or is a category that training did "
                "not see: filled in with training means."
            )
            diagnostics.append(Diagnostic("missing-values", message))
    far = columns_at_fault(data, x)
    if any(far):
        diagnostics.append(far_diagnostic(table.lines.array, far))
    result = fit(*compile_settings(settings.model, data))
    result = with_thresholds(result, settings.thresholds, Cache())
    scores = result.predictor.scores((x - data.offset) / data.scale)
    codes = result.predictor.predictions(scores)
    error = None
    if label is not None:
        truth = _true_codes(data, table, label)
        error = float((codes != truth)[truth >= 0].mean()) if (truth >= 0).any() else None
        if strangers := np.count_nonzero(truth == STRANGER):
            message = (
                f"The error leaves out {count_rows(strangers)} of classes that were not learnt."
            )
            diagnostics.append(Diagnostic("unknown-classes", message))

    def in_place(values: list[Any]) -> list[Any]:
        by_line = dict(zip(table.lines.array.tolist(), values, strict=True))
        return [by_line.get(line) for line in transcript.lines]

    return Prediction(
        transcript,
        data.class_names,
        in_place([data.class_names[code] for code in codes]),
        in_place((scores if scores.ndim == 1 else scores[np.arange(len(codes)), codes]).tolist()),
        in_place(Calibration.of(result)(scores).tolist()),
        in_place(far),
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
