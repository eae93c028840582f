"""Score every row, with a model that has not seen it wherever there is one."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from kpm_engine.data.dataset import Dataset
from kpm_engine.machine.calibration import Calibration, Interval
from kpm_engine.machine.model import Fit
from kpm_engine.machine.predictor import Predictor
from kpm_engine.results.thresholds import leads
from kpm_engine.runtime.arrays import Array, Indices, Labels, Mask
from kpm_engine.workspaces.explore.measures.validated import VALIDATION, is_validated
from kpm_engine.workspaces.explore.request import Request
from kpm_engine.workspaces.explore.snapshot import Part, Snapshot
from kpm_engine.workspaces.row_list import has_same_rows


@dataclass(frozen=True, eq=False)
class RowScores:
    sample: Dataset
    labels: Labels
    scores: Array  # as `Predictor.scores` gives them
    is_held: Mask  # whether the row was held out from the model that scored it
    thresholds: Array
    calibration: Calibration | Interval
    predicted: Labels
    probabilities: Array  # of the predicted class
    worst_first: Indices

    @classmethod
    def of(
        cls,
        sample: Dataset,
        scores: Array,
        is_held: Mask,
        predictor: Predictor,
        calibration: Calibration | Interval,
    ) -> "RowScores":
        labels = np.concatenate([sample.labels, sample.labels_test])
        predicted, thresholds = predictor.predictions(scores), predictor.thresholds
        if sample.is_regression:
            found = (predicted, np.empty(0), np.lexsort((-np.abs(labels - scores), ~is_held)))
            return cls(sample, labels, scores, is_held, thresholds, calibration, *found)
        probabilities = calibration(scores)[np.arange(len(labels)), predicted]
        if scores.ndim == 1:
            margins = (scores - thresholds) * (2 * labels - 1)
        else:
            margins = leads(scores, thresholds, labels) - thresholds[labels]
        order = np.lexsort((margins, ~is_held, predicted == labels))
        found = (predicted, probabilities, order)
        return cls(sample, labels, scores, is_held, thresholds, calibration, *found)

    @property
    def nbytes(self) -> int:
        return self.scores.nbytes + 33 * len(self.labels)  # the sample is not its own

    @property
    def is_wrong(self) -> Mask:
        return self.predicted != self.labels

    def is_of(self, snapshot: Snapshot) -> bool:
        """Say whether these scores are of the snapshot's model, and not of an earlier one."""
        return any(snapshot.current(part) is self for part in (FITTED_SCORES, VALIDATED_SCORES))

    def leads(self, code: int) -> Array:
        return leads(self.scores, self.thresholds, code)

    def in_cell(self, true: int, predicted: int, is_held: bool) -> Indices:
        """Find the rows in one cell of a confusion matrix."""
        is_in = (self.labels == true) & (self.predicted == predicted) & (self.is_held == is_held)
        return np.flatnonzero(is_in)


def fitted_scores(snapshot: Snapshot) -> RowScores | None:
    """Return the scores of the model on show, which may be stale."""
    return _of_these_rows(snapshot, FITTED_SCORES)


def best_scores(snapshot: Snapshot) -> RowScores | None:
    """Return the scores with as many rows held out as there are, which may be stale."""
    return _of_these_rows(snapshot, scores_part(snapshot)) or fitted_scores(snapshot)


def scores_part(snapshot: Snapshot) -> Part[RowScores]:
    """Return the part that has, or will have, the held-out scores."""
    return VALIDATED_SCORES if is_validated(snapshot) else FITTED_SCORES


def _of_these_rows(snapshot: Snapshot, part: Part[RowScores]) -> RowScores | None:
    found = snapshot.get(part)
    return found if found and has_same_rows(found.sample, snapshot.all_points) else None


def calibration_of(request: Request, snapshot: Snapshot) -> Calibration | Interval:
    return request.slowly(_Calibrator(plain_predictor(request, snapshot.fit), snapshot.fit).run)


@dataclass(frozen=True)
class _Calibrator:
    """Counts in a cache's key by its predictor, since each request makes the `Fit` anew."""

    predictor: Predictor
    fit: Fit = field(compare=False)

    def run(self) -> Calibration | Interval:
        return self.fit.calibration()


def plain_predictor(request: Request, result: Fit) -> Predictor:
    """Return the predictor without its thresholds, so that a new threshold rescores nothing."""
    one = result.predictor
    return request.cache(
        Predictor, one.functions, one.classifiers, one.class_sizes, one.link, 0 * one.thresholds
    )


def _fitted(request: Request, snapshot: Snapshot) -> Iterator[RowScores]:
    view, result = request.view, snapshot.fit
    is_needed = (
        snapshot.lists_rows
        or snapshot.plane_name == "exact"
        or view.panels
        or request.settings.thresholds
    )
    if snapshot.is_preview or not (is_needed or view.tab in ("errors", "rows", "classes")):
        return
    calibration = calibration_of(request, snapshot)
    scores = request.slowly(
        _with_test_scores,
        result.training_scores,
        plain_predictor(request, result),
        result.sample.x_test,
    )
    is_held = np.arange(len(scores)) >= len(result.sample.x)
    yield request.cache(RowScores.of, result.sample, scores, is_held, result.predictor, calibration)


def _with_test_scores(training: Array, predictor: Predictor, x_test: Array) -> Array:
    return np.concatenate([training, predictor.scores(x_test)])


def _validated(request: Request, snapshot: Snapshot) -> Iterator[RowScores]:
    fitted, validation = snapshot.current(FITTED_SCORES), snapshot.current(VALIDATION)
    if fitted is None or validation is None:
        return
    # As arrays, the validation counts by its contents, so the table is redrawn only if they change.
    rows, predictor = request.loaded.row_numbers[0][validation.rows], snapshot.fit.predictor
    yield request.cache(_with_held_out, fitted, rows, validation.scores, predictor)


def _with_held_out(
    fitted: RowScores, rows: Indices, held: Array, predictor: Predictor
) -> RowScores:
    # Validation also scores the rows whose labels are hidden from the fit.
    _, own, theirs = np.intersect1d(fitted.sample.row_numbers[0], rows, return_indices=True)
    scores, is_held = fitted.scores.copy(), fitted.is_held.copy()
    scores[own], is_held[own] = held[theirs], True
    return RowScores.of(fitted.sample, scores, is_held, predictor, fitted.calibration)


FITTED_SCORES = Part(_fitted)
VALIDATED_SCORES = Part(_validated, needs=(FITTED_SCORES, VALIDATION))
