"""Label the rows of another table with a stored model."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from kpm_engine.data.dataset import count_rows
from kpm_engine.data.far_rows import far_diagnostic
from kpm_engine.data.formats.opening import read_like
from kpm_engine.data.formats.reading import read_table
from kpm_engine.data.formats.table import Reading, Table
from kpm_engine.data.formats.transcript import Transcript
from kpm_engine.data.formats.writing import Cell
from kpm_engine.data.new_rows import NewRows, known_labels, prepare
from kpm_engine.data.task import UNUSED, Task
from kpm_engine.results.stored.model import StoredModel
from kpm_engine.runtime.arrays import Array, Labels
from kpm_engine.runtime.files import naming
from kpm_engine.runtime.messages import Diagnostic, InputError

# Every table of predictions has one of these.
ADDED_COLUMNS = ({"prediction", "score"}, {"prediction", "lower", "upper"})


@dataclass(frozen=True, eq=False)
class Prediction:
    """The lists have an entry for each row of the transcript: None where it holds no data."""

    transcript: Transcript
    task: Task
    predictions: list[Any]  # classes or numbers
    scores: list[float | None]  # with two classes, positive for the second; else the winner's
    probabilities: list[list[float] | None]  # of each class
    intervals: list[list[float] | None]  # around each number
    far: list[str | None]  # the column most at fault, in a row far from all the training rows
    filled: list[list[str] | None]  # the columns whose cells were filled in with the training mean
    error: float | None  # over the rows that have a label which the model knows; or their RMSE
    diagnostics: list[Diagnostic]

    @property
    def count(self) -> int:
        return len(self.predictions) - self.predictions.count(None)

    @property
    def error_sentence(self) -> str:
        if self.error is None:
            return ""
        unit = "" if self.task.names else " (RMSE)"
        return f"Error on the rows that have a label: {self.task.text(self.error, 1)}{unit}"

    def rows(self) -> Iterator[list[Cell]]:
        """Yield the table as it came, with the results. `filled` and `far` come only if needed."""
        added: dict[str, list[Any]] = {"prediction": self.predictions}
        if self.task.names:
            added["score"] = self.scores
        for code, name in enumerate(self.task.names):
            added[f"P({name})"] = [row and row[code] for row in self.probabilities]
        for end, name in enumerate(() if self.task.names else ("lower", "upper")):
            added[name] = [row and row[end] for row in self.intervals]
        if any(self.filled):
            added["filled"] = ["; ".join(row or ()) for row in self.filled]
        if any(self.far):
            added["far"] = self.far
        return with_columns(self.transcript, added)


def with_columns(
    transcript: Transcript, added: Mapping[str, Sequence[Any]]
) -> Iterator[list[Cell]]:
    """Yield a table as it came, with more columns. Their names avoid those that it has."""
    names: list[Cell] = [*transcript.names]
    for name in added:
        while name in names:
            name = f"new {name}"
        names.append(name)
    yield names
    if transcript.units:
        yield [*transcript.units, *[None] * len(added)]
    for cells, *results in zip(transcript.rows(), *added.values(), strict=True):
        yield [*cells, *results]


@dataclass(frozen=True, eq=False)
class Scored:
    """The model's answers for each row of a table."""

    scores: Array  # as `Predictor.scores` gives them
    predictions: Labels
    far: list[str | None]
    rows: NewRows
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


def diagnose_filled(new: NewRows) -> list[Diagnostic]:
    facts = {
        "a value is missing or unusable: filled in with the training mean": new.has_gaps
        & ~new.is_empty,
        "no feature has a usable value: there is no prediction": new.is_empty,
    }
    return [
        Diagnostic("missing-values", f"In {count_rows(rows.sum())} {fact}.")
        for fact, rows in facts.items()
        if rows.any()
    ]


def score_rows(model: StoredModel, table: Table) -> Scored:
    new, predictor = prepare(model.encoding, table), model.predictor()
    diagnostics = [*new.diagnostics, *diagnose_filled(new)]
    if any(far := new.far(model.coverage, model.known, model.encoding)):
        diagnostics.append(far_diagnostic(table.lines.array, far))
    scores = predictor.scores((new.x - model.offset.array) / model.scale.array)
    return Scored(scores, predictor.predictions(scores), far, new, diagnostics)


def predict(model: StoredModel, path: Path, reading: Reading | None = None) -> Prediction:
    table = read_rows(model, path, reading, transcript := Transcript())
    with naming(str(path)):
        scored = score_rows(model, table)
    scores, predictions, new = scored.scores, scored.predictions, scored.rows
    diagnostics = [*table.diagnostics, *scored.diagnostics]
    rows = np.flatnonzero(~new.is_empty)
    places = dict(zip(table.lines.array[rows].tolist(), rows.tolist(), strict=True))
    nothing: list[Any] = [None] * len(transcript.lines)

    def in_place(values: list[Any]) -> list[Any]:
        return [values[places[line]] if line in places else None for line in transcript.lines]

    values, own_scores, probabilities, intervals = predictions.tolist(), nothing, nothing, nothing
    if model.interval is not None:
        intervals = in_place(model.interval.around(scores).tolist())
    if model.calibration is not None:
        values = [model.class_names[code] for code in values]
        own = scores if scores.ndim == 1 else scores[np.arange(len(scores)), predictions]
        own_scores = in_place(own.tolist())
        probabilities = in_place(model.calibration(scores).tolist())
    names = model.encoding.names
    filled = [list(compress(names, row)) or None for row in new.is_filled.tolist()]
    answers = (in_place(values), own_scores, probabilities, intervals, in_place(scored.far))
    error = _error(model, table, scored, diagnostics)
    return Prediction(transcript, model.task, *answers, in_place(filled), error, diagnostics)


def _error(
    model: StoredModel, table: Table, scored: Scored, diagnostics: list[Diagnostic]
) -> float | None:
    """Measure the error where the label is known. A faulty one does not stop the predictions."""
    label, needs_numbers = scored.rows.label, model.cut is not None or not model.class_names
    if label is None or table.columns[label].fault:
        return None
    if needs_numbers and np.isnan(table.numbers(label)).all():
        return None
    try:
        labels, remarks = known_labels(table, label, model.task, model.cut)
    except InputError as error:
        diagnostics.append(Diagnostic("unknown-targets", f"No error is measured. {error}"))
        return None
    diagnostics += remarks
    if model.class_names and (strangers := np.count_nonzero(labels == UNUSED)):
        message = f"The error leaves out {count_rows(strangers)} of classes that were not learnt."
        diagnostics.append(Diagnostic("unknown-classes", message))
        labels[labels == UNUSED] = np.nan
    known = ~np.isnan(labels) & ~scored.rows.is_empty
    return model.task.error(labels[known], scored.predictions[known]) if known.any() else None
