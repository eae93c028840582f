"""Label the rows of another table with a stored model."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from kpm_engine.data.columns.levels import Levels
from kpm_engine.data.columns.targets import amounts_in, classes_in, without_final_dots
from kpm_engine.data.dataset import count_rows
from kpm_engine.data.far_rows import columns_at_fault, far_diagnostic
from kpm_engine.data.formats.opening import read_like
from kpm_engine.data.formats.reading import read_table
from kpm_engine.data.formats.spelling import class_key
from kpm_engine.data.formats.table import Reading, Table
from kpm_engine.data.formats.transcript import Transcript
from kpm_engine.data.formats.writing import Cell
from kpm_engine.machine.model import rmse
from kpm_engine.results.stored.model import StoredModel
from kpm_engine.runtime.arrays import Array, Indices, Labels
from kpm_engine.runtime.files import naming
from kpm_engine.runtime.messages import Diagnostic, InputError

STRANGER = -2
# Every table of predictions has one of these.
ADDED_COLUMNS = ({"prediction", "score"}, {"prediction", "lower", "upper"})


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


@dataclass(frozen=True, eq=False)
class Scored:
    """The model's answers for each row of a table."""

    scores: Array  # as `Predictor.scores` gives them
    predictions: Labels
    far: list[str | None]
    label: int | None  # the table's own column of labels, if it has one
    diagnostics: list[Diagnostic]


def read_rows(
    model: StoredModel,
    path: Path,
    reading: Reading | None = None,
    transcript: Transcript | None = None,
) -> Table:
    read, encoding = partial(read_table, path, transcript=transcript), model.encoding
    if model.reading is None:
        return read(reading, encoding.headings)
    names = [*encoding.headings, encoding.label.heading] if model.reading.header else []
    words = {*model.class_names, *(w for one in encoding.features for w in one.levels or ())}
    return read_like(model.reading, names, words, read, reading or Reading())


def score_rows(model: StoredModel, table: Table) -> Scored:
    encoding, predictor = model.encoding, model.predictor()
    columns, label, diagnostics = encoding.match(table)
    x = encoding.apply(table, columns, np.arange(table.height))
    if gaps := np.count_nonzero(encoding.gaps(table, columns)):
        message = (
            f"In {count_rows(gaps)} a value is missing, or is a category that training did "
            "not see: filled in with training means."
        )
        diagnostics.append(Diagnostic("missing-values", message))
    diagnostics += encoding.unseen_categories(table, columns)
    if any(far := columns_at_fault(model.coverage, encoding, x)):
        diagnostics.append(far_diagnostic(table.lines.array, far))
    scores = predictor.scores((x - model.offset.array) / model.scale.array)
    return Scored(scores, predictor.predictions(scores), far, label, diagnostics)


def predict(model: StoredModel, path: Path, reading: Reading | None = None) -> Prediction:
    table = read_rows(model, path, reading, transcript := Transcript())
    with naming(str(path)):
        scored = score_rows(model, table)
    scores, predictions, label = scored.scores, scored.predictions, scored.label
    lines, diagnostics = table.lines.array.tolist(), [*table.diagnostics, *scored.diagnostics]
    nothing: list[Any] = [None] * len(transcript.lines)

    def in_place(values: list[Any]) -> list[Any]:
        by_line = dict(zip(lines, values, strict=True))
        return [by_line.get(line) for line in transcript.lines]

    values, own_scores, probabilities, intervals = predictions.tolist(), nothing, nothing, nothing
    error = None
    if model.interval is not None:
        intervals = in_place(model.interval.around(scores).tolist())
        error = None if label is None else _rmse(scores, table, label, diagnostics)
    if model.calibration is not None:
        values = [model.class_names[code] for code in values]
        own = scores if scores.ndim == 1 else scores[np.arange(len(scores)), predictions]
        own_scores = in_place(own.tolist())
        probabilities = in_place(model.calibration(scores).tolist())
        if label is not None and _holds_labels(table, label, model.cut):
            with naming(str(path)):
                levels = classes_in(table, label, model.cut)
            error = _error(predictions, model, levels, diagnostics)
    answers = (in_place(values), own_scores, probabilities, intervals, in_place(scored.far))
    return Prediction(transcript, model.class_names, *answers, error, diagnostics)


def _holds_labels(table: Table, label: int, cut: float | None) -> bool:
    has_values = cut is None or not np.isnan(table.numbers(label)).all()
    return has_values and not table.columns[label].fault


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
    codes: Indices, model: StoredModel, levels: Levels, diagnostics: list[Diagnostic]
) -> float | None:
    members = model.members or tuple((name,) for name in model.class_names)
    levels, dots = without_final_dots(levels, [name for names in members for name in names])
    diagnostics += dots
    known = {class_key(name): code for code, names in enumerate(members) for name in names}
    truth = np.array([*(known.get(class_key(n), STRANGER) for n in levels.names), -1])[levels.codes]
    if strangers := np.count_nonzero(truth == STRANGER):
        message = f"The error leaves out {count_rows(strangers)} of classes that were not learnt."
        diagnostics.append(Diagnostic("unknown-classes", message))
    return float((codes != truth)[truth >= 0].mean()) if (truth >= 0).any() else None
