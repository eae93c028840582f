"""Label the rows of another table with the model that some settings give."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from kpm_engine.calibration import Interval, calibration_of
from kpm_engine.compilation import compile_settings
from kpm_engine.datasets.data_file import DataFile
from kpm_engine.datasets.dataset import Dataset, count_rows
from kpm_engine.datasets.far_rows import columns_at_fault, far_diagnostic
from kpm_engine.kpm import fit
from kpm_engine.model import Fit, rmse
from kpm_engine.runtime.arrays import Array, Indices
from kpm_engine.runtime.cache import Cache
from kpm_engine.runtime.files import naming
from kpm_engine.runtime.messages import Diagnostic, InputError
from kpm_engine.tables.levels import Levels
from kpm_engine.tables.opening import read_like
from kpm_engine.tables.reading import read_table
from kpm_engine.tables.spelling import class_key
from kpm_engine.tables.table import Reading, Table
from kpm_engine.tables.targets import amounts_in, classes_in
from kpm_engine.tables.transcript import Transcript
from kpm_engine.tables.writing import Cell
from kpm_engine.thresholds import with_thresholds
from kpm_engine.validation import validate
from kpm_engine.workspaces.explore.settings import Settings

STRANGER = -2
# Every table of predictions has one of these.
ADDED_COLUMNS = ({"prediction", "score"}, {"prediction", "lower", "upper"})
MIN_HELD_OUT = 20  # residuals, for an interval


@dataclass(frozen=True, eq=False)
class Prediction:
    """The lists have an entry for each row of the transcript: None where it holds no data."""

    transcript: Transcript
    class_names: tuple[str, ...]  # empty for regression
    predictions: list[Any]  # classes or numbers
    scores: list[float | None]  # with two classes, positive for the second; else the winner's
    probabilities: list[list[float] | None]  # of each class
    intervals: list[list[float] | None]  # around each number
    far: list[str | None]  # the column most at fault, in a row far from all the training rows
    error: float | None  # over the rows that have a label which the model knows; or their RMSE
    diagnostics: list[Diagnostic]

    @property
    def count(self) -> int:
        return len(self.predictions) - self.predictions.count(None)

    @property
    def error_sentence(self) -> str:
        if self.error is None:
            return ""
        figure = f"{self.error:.2%}" if self.class_names else f"{self.error:.4g} (RMSE)"
        return f"Error on the rows that have a label: {figure}"

    def rows(self) -> Iterator[list[Cell]]:
        """Yield the table as it came with the results, and a column `far` if any row is far."""
        names: list[Cell] = [*self.transcript.names]
        added: dict[str, list[Any]] = {"prediction": self.predictions}
        if self.class_names:
            added["score"] = self.scores
        for code, name in enumerate(self.class_names):
            added[f"P({name})"] = [row and row[code] for row in self.probabilities]
        for end, name in enumerate(() if self.class_names else ("lower", "upper")):
            added[name] = [row and row[end] for row in self.intervals]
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
    if isinstance(source := settings.source, DataFile):
        source.require_label()
    data = source.load()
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
    lines = table.lines.array.tolist()
    nothing: list[Any] = [None] * len(transcript.lines)

    def in_place(values: list[Any]) -> list[Any]:
        by_line = dict(zip(lines, values, strict=True))
        return [by_line.get(line) for line in transcript.lines]

    predictions, error = result.predictor.predictions(scores), None
    values, own_scores, probabilities, intervals = predictions.tolist(), nothing, nothing, nothing
    if data.is_regression:
        margin = interval_of(settings, data, result).margin
        intervals = in_place(np.add.outer(scores, [-margin, margin]).tolist())
        error = None if label is None else _rmse(scores, table, label, diagnostics)
    else:
        values = [data.class_names[code] for code in values]
        own = scores if scores.ndim == 1 else scores[np.arange(len(scores)), predictions]
        own_scores = in_place(own.tolist())
        probabilities = in_place(calibration_of(result)(scores).tolist())
        cut = source.cut if isinstance(source, DataFile) else None
        if label is not None and (cut is None or not np.isnan(table.numbers(label)).all()):
            with naming(str(path)):
                error = _error(predictions, data, classes_in(table, label, cut), diagnostics)
    return Prediction(
        transcript,
        data.class_names,
        in_place(values),
        own_scores,
        probabilities,
        intervals,
        in_place(far),
        error,
        [*table.diagnostics, *diagnostics],
    )


def interval_of(settings: Settings, data: Dataset, result: Fit) -> Interval:
    """Find a regression's interval from its test rows or from cross-validation.

    Failing both, residuals with one row left out serve. They are a little too small, since the
    metric and D were chosen with that row.
    """
    residuals = data.labels_test - result.predictor.scores(data.x_test)
    if (validation := validate(settings.source, data, settings.model, result)) is not None:
        residuals = data.labels[validation.rows] - validation.scores
    if len(residuals) >= MIN_HELD_OUT or validation is not None:
        return Interval.of(residuals)
    left_out = calibration_of(result)
    assert isinstance(left_out, Interval)
    return left_out


def _rmse(scores: Array, table: Table, label: int, diagnostics: list[Diagnostic]) -> float | None:
    """Measure the error where the target is known. A faulty one does not stop the predictions."""
    if np.isnan(table.numbers(label)).all():
        return None
    try:
        residuals = amounts_in(table, label) - scores
    except InputError as error:
        diagnostics.append(Diagnostic("unknown-targets", f"No error is measured. {error}"))
        return None
    return rmse(residuals[~np.isnan(residuals)])


def _error(
    codes: Indices, data: Dataset, levels: Levels, diagnostics: list[Diagnostic]
) -> float | None:
    members = data.members or [(name,) for name in data.class_names]
    known = {class_key(name): code for code, names in enumerate(members) for name in names}
    truth = np.array([*(known.get(class_key(n), STRANGER) for n in levels.names), -1])[levels.codes]
    if strangers := np.count_nonzero(truth == STRANGER):
        message = f"The error leaves out {count_rows(strangers)} of classes that were not learnt."
        diagnostics.append(Diagnostic("unknown-classes", message))
    return float((codes != truth)[truth >= 0].mean()) if (truth >= 0).any() else None
