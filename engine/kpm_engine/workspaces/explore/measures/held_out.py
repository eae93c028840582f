"""What the test rows say: the error of the model on show, and the error at every D."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from kpm_engine.basis.eigenfunctions import Basis
from kpm_engine.data.dataset import Dataset
from kpm_engine.machine.model import Confusion, Fit, Predictor, break_ties
from kpm_engine.machine.selection.problem import Problem
from kpm_engine.machine.solvers.classifier import clipped_risks, member_scores
from kpm_engine.machine.spec import BASIS_SIZES
from kpm_engine.runtime.arrays import Array, Indices, row_blocks
from kpm_engine.workspaces.explore.request import Request
from kpm_engine.workspaces.explore.snapshot import Part, Snapshot

MAX_KEPT_ROWS = 50_000


@dataclass(frozen=True, eq=False)
class ErrorCurves:
    """From D = 1, for the model that has that D for every class."""

    errors: Array  # the share of mistakes, or the mean squared error
    counts: Indices  # [D − 1, true class, predicted class]
    risks: Array  # clipped: [D − 1, two-class problem]


class _Functions:
    """The first eigenfunctions at the test rows. As an object, they are not hashed for a key."""

    def __init__(self, basis: Basis, x: Array) -> None:
        self.values = basis.evaluate(x, BASIS_SIZES[0])
        self.nbytes = self.values.nbytes


def confusion_on_test_rows(request: Request, result: Fit) -> Confusion | None:
    """Count a fit's predictions on the test rows, if there are any."""
    if not len(result.sample.x_test):
        return None
    functions = _kept_functions(request, result, result.predictor.expansion.shape[1])
    count = request.slowly if functions is None else request.cache
    return count(_confusion, result.predictor, result.sample, functions)


def error_on_test_rows(request: Request, result: Fit) -> float | None:
    """Measure a fit's share of mistakes or its RMSE on the test rows, if there are any."""
    if not (result.sample.is_regression and len(result.sample.x_test)):
        confusion = confusion_on_test_rows(request, result)
        return None if confusion is None else confusion.error
    functions = _kept_functions(request, result, result.predictor.expansion.shape[1])
    measure = request.slowly if functions is None else request.cache
    return measure(_rmse, result.predictor, result.sample, functions)


def _rmse(predictor: Predictor, sample: Dataset, functions: _Functions | None) -> float:
    if functions is None:
        return predictor.test_error(sample)
    return predictor.error(sample.labels_test, predictor.scores_from(functions.values))


def _rmse_on_show(request: Request, snapshot: Snapshot) -> Iterator[float]:
    if snapshot.sample.is_regression and len(snapshot.sample.x_test):
        yield error_on_test_rows(request, snapshot.fit) or 0.0


def _of_model_on_show(request: Request, snapshot: Snapshot) -> Iterator[Confusion]:
    if snapshot.sample.is_regression or not len(snapshot.sample.x_test):
        return
    # While D is dragged, the answer is on the curves already.
    if snapshot.is_on_path and snapshot.dimension <= len(snapshot.risk):
        arguments = _curve_arguments(request, snapshot)
        if request.cache.holds(error_curves, *arguments):
            counts = request.cache(error_curves, *arguments).counts
            if snapshot.dimension <= len(counts):
                yield Confusion(counts[snapshot.dimension - 1])
                return
    yield from filter(None, [confusion_on_test_rows(request, snapshot.fit)])


def _along_paths(request: Request, snapshot: Snapshot) -> Iterator[ErrorCurves]:
    # Under a vote, solving every class's path would take longer than the fit.
    if len(snapshot.sample.x_test) and not (snapshot.has_many_classes and snapshot.is_average):
        arguments = _curve_arguments(request, snapshot)
        yield (request.slowly if arguments[-1] is None else request.cache)(error_curves, *arguments)


TEST_CONFUSION = Part(_of_model_on_show)
TEST_RMSE = Part(_rmse_on_show)
TEST_CURVES = Part(_along_paths)


def _curve_arguments(
    request: Request, snapshot: Snapshot
) -> tuple[list[Problem], Dataset, int, bool, Array, _Functions | None]:
    result, count = snapshot.fit, len(snapshot.risk)
    stops_early = snapshot.has_many_classes and snapshot.settings.model.max_dim is None
    kept = _kept_functions(request, result, count)
    return result.problems, result.sample, count, stops_early, result.predictor.thresholds, kept


def _kept_functions(request: Request, result: Fit, count: int) -> _Functions | None:
    """Return the first functions at the test rows, unless they would take tens of megabytes."""
    x = result.sample.x_test
    if count > BASIS_SIZES[0] or len(x) > MAX_KEPT_ROWS:
        return None
    return request.slowly(_Functions, result.basis, x)


def _confusion(predictor: Predictor, sample: Dataset, functions: _Functions | None) -> Confusion:
    if functions is None:
        return predictor.test_confusion(sample)
    predicted = predictor.predictions(predictor.scores_from(functions.values))
    return Confusion.of(sample.labels_test, predicted, len(sample.class_names))


def error_curves(
    problems: Sequence[Problem],
    sample: Dataset,
    count: int,
    stops_early: bool,
    thresholds: Array,
    kept: _Functions | None,
) -> ErrorCurves:
    """Score the test rows with the classifiers of the first `count` dimensions."""
    for problem in problems:
        count = problem.stable_length(count) if stops_early else len(problem.risk(count))
    basis, classes = problems[0].path.basis, len(sample.class_names)
    coefficients = [problem.path.coefficients(count) for problem in problems]
    if sample.is_regression:
        squares = np.zeros(count)
        for rows, functions in _test_functions(basis, sample, count, kept, count):
            losses = problems[0].measure.losses(
                functions, coefficients[0], sample.labels_test[rows]
            )
            squares += losses.sum(axis=0)
        return ErrorCurves(squares / len(sample.x_test), np.empty(0, np.intp), np.empty((count, 0)))
    positives = [1] if classes == 2 else range(classes)
    sizes = np.bincount(sample.labels, minlength=classes)
    counts, risks = np.zeros(count * classes**2, np.intp), np.zeros((count, len(problems)))
    for rows, functions in _test_functions(basis, sample, count, kept, count * len(problems)):
        labels = sample.labels_test[rows]
        scores = [member_scores(functions, matrix) for matrix in coefficients]
        for column, code in enumerate(positives):
            signs = np.where(labels == code, 1.0, -1.0)
            risks[:, column] += len(labels) * clipped_risks(scores[column], signs)
        if classes == 2:
            predicted = scores[0] >= thresholds[0]
        else:
            stacked = np.stack(scores, axis=-1)  # [row, D − 1, class]
            predicted = (break_ties(stacked, sizes) - thresholds).argmax(axis=-1)
        cells = (np.arange(count) * classes + labels[:, None]) * classes + predicted
        counts += np.bincount(cells.ravel(), minlength=len(counts))
    matrices, size = counts.reshape(count, classes, classes), len(sample.x_test)
    return ErrorCurves(1 - np.trace(matrices, axis1=1, axis2=2) / size, matrices, risks / size)


def _test_functions(
    basis: Basis, sample: Dataset, count: int, kept: _Functions | None, cost: int
) -> Iterator[tuple[slice, Array]]:
    """Yield blocks of the test rows, sized for that cost of a row, with their functions' values."""
    for rows in row_blocks(len(sample.x_test), cost):
        yield (
            rows,
            basis.evaluate(sample.x_test[rows], count) if kept is None else kept.values[rows],
        )
