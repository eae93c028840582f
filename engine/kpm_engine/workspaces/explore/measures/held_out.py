"""What the test rows say: the error of the model on show, and the error at every D."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from kpm_engine.basis.expansion import Expansion
from kpm_engine.data.dataset import Dataset
from kpm_engine.machine.kpm import BATCH
from kpm_engine.machine.model import Fit
from kpm_engine.machine.predictor import Link, break_ties
from kpm_engine.machine.selection.problem import Problem
from kpm_engine.machine.solvers.classifier import clipped_risks, linear_scores, member_scores
from kpm_engine.results.assessment import Assessment
from kpm_engine.runtime.arrays import Array, row_blocks
from kpm_engine.workspaces.explore.request import Request
from kpm_engine.workspaces.explore.snapshot import Part, Snapshot

MAX_KEPT_ROWS = 50_000


@dataclass(frozen=True, eq=False)
class ErrorCurves:
    """On rows that were held out, from D = 1, for the machine with that D for every class."""

    losses: Array  # the share of mistakes, or the mean squared error
    risks: Array  # clipped, or the mean squared error: [D − 1, two-class problem]


class _AtTestRows:
    """Some functions' values there. As an object, they are not hashed for a key."""

    def __init__(self, functions: Expansion, x: Array) -> None:
        self.values = functions(x)
        self.nbytes = self.values.nbytes


def assess_on_test_rows(request: Request, result: Fit) -> Assessment | None:
    if not len(x := result.sample.x_test):
        return None
    predictor, kept = result.predictor, _kept(request, result.predictor.functions, x)
    scores = (
        request.slowly(predictor.scores, x) if kept is None else predictor.scores_from(kept.values)
    )
    return Assessment.on_test_rows(result, scores)


def error_on_test_rows(request: Request, result: Fit) -> float | None:
    found = assess_on_test_rows(request, result)
    return None if found is None else found.error


def _of_model_on_show(request: Request, snapshot: Snapshot) -> Iterator[Assessment]:
    yield from filter(None, [assess_on_test_rows(request, snapshot.fit)])


def _along_paths(request: Request, snapshot: Snapshot) -> Iterator[ErrorCurves]:
    machine, count, x = snapshot.machine, len(snapshot.risk), snapshot.sample.x_test
    if not len(x):
        return
    stops_early = snapshot.has_many_classes and snapshot.settings.model.max_dim is None
    kept = (
        _kept(request, request.cache(Expansion.of, machine.basis, BATCH), x)
        if count <= BATCH
        else None
    )
    arguments = (machine.problems, machine.sample, count, stops_early, machine.predictor.thresholds)
    yield (request.slowly if kept is None else request.cache)(error_curves, *arguments, kept)


TEST = Part(_of_model_on_show)


TEST_CURVES = Part(_along_paths)


def _kept(request: Request, functions: Expansion, x: Array) -> _AtTestRows | None:
    """Return the functions at the test rows, unless they would take tens of megabytes."""
    if functions.size * len(x) > BATCH * MAX_KEPT_ROWS:
        return None
    return request.slowly(_AtTestRows, functions, x)


def error_curves(
    problems: Sequence[Problem],
    sample: Dataset,
    count: int,
    stops_early: bool,
    thresholds: Array,
    kept: _AtTestRows | None,
) -> ErrorCurves:
    """Score the test rows with the classifiers of the first `count` dimensions."""
    for problem in problems:
        count = problem.stable_length(count) if stops_early else len(problem.risk(count))
    basis, task, x = problems[0].path.basis, sample.task, sample.x_test
    coefficients = [problem.path.coefficients(count) for problem in problems]
    losses, risks = np.zeros(count), np.zeros((count, len(problems)))
    for rows in row_blocks(len(x), count * len(problems)):
        functions = basis.evaluate(x[rows], count) if kept is None else kept.values[rows]
        labels = sample.labels_test[rows]
        if not task.names:
            predicted = Link.of(sample.labels)(linear_scores(functions, coefficients[0]))
        else:
            scores, signs = (
                [member_scores(functions, one) for one in coefficients],
                task.scaled_targets(labels)[0],
            )
            risks += len(labels) * np.column_stack(list(map(clipped_risks, scores, signs.T)))
            predicted = scores[0] >= thresholds[0]
            if scores[1:]:  # stacked as [row, D − 1, class]
                sizes = np.bincount(sample.labels, minlength=len(scores))
                predicted = (break_ties(np.stack(scores, axis=-1), sizes) - thresholds).argmax(
                    axis=-1
                )
        losses += task.losses(labels[:, None], predicted).sum(axis=0)
    return ErrorCurves(losses / len(x), (risks if task.names else losses[:, None]) / len(x))
