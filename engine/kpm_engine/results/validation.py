"""Estimate the error on new rows of a table that has no test rows, by cross-validation.

Each fold starts again from the table. So the filling of gaps, the scaling, the metric, σ and D are
all chosen without the rows on which they are judged.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from msgspec import structs

from kpm_engine.data.dataset import Dataset
from kpm_engine.data.schemes import FOLDS, Fold, ForwardInTime
from kpm_engine.data.sources.data_file import DataFile
from kpm_engine.data.sources.sources import Bundled, Source
from kpm_engine.machine.compilation import compile_settings
from kpm_engine.machine.fitting import fit
from kpm_engine.machine.fold_count import ENOUGH_ROWS, folds_needed
from kpm_engine.machine.model import Fit
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.results.assessment import Assessment, has_rare_class
from kpm_engine.runtime.arrays import Array, Indices
from kpm_engine.runtime.cache import Cache, Memo
from kpm_engine.runtime.messages import InputError
from kpm_engine.runtime.parallel.sweep import WorkItem, sweep
from kpm_engine.runtime.parallel.threads import on_threads
from kpm_engine.runtime.task import announce_slow_work

MAX_FOLDED_ROWS = 5_000  # of a series; with more, its latest rows are held out only once


@dataclass(frozen=True, eq=False)
class Validation:
    assessment: Assessment
    rows: Indices  # the training rows that were held out
    scores: Array  # each one's, from the fold that held it out
    how: str  # they were held out, in a few words


def needs_validation(source: Source, data: Dataset) -> bool:
    has_test_file = isinstance(source, DataFile) and source.test_table is not None
    return data.is_table and not len(data.x_test) and not has_test_file


def validate(
    source: Source, data: Dataset, settings: ModelSettings, result: Fit, memo: Memo | None = None
) -> Validation | None:
    """Validate the settings that gave this fit of the source's `data`. Return None if the table
    has test rows, or is too small to be fitted without a fold."""
    if not needs_validation(source, result.sample):
        return None
    folds, settings = folds_of(data), for_folds(settings, result)
    found: dict[int, Array | None] = {}
    suits_threads = result.spec.method.suits_threads
    if memo is None and not suits_threads:
        works = (partial(_held_scores, load_fold(source, fold), settings) for fold in folds)
        tasks = (
            WorkItem("Validating", w, partial(found.__setitem__, k)) for k, w in enumerate(works)
        )
        sweep(tasks, len(folds))
    else:
        scorers = [partial(_scores_of_fold, source, fold, settings, memo) for fold in folds]
        found = dict(enumerate(on_threads("Validating", scorers, suits_threads)))
    by_fold = [scores for _, scores in sorted(found.items()) if scores is not None]
    if not by_fold or len(by_fold) < len(folds):
        return None
    return validation_from(data, np.concatenate(by_fold), result)


def validation_from(data: Dataset, scores: Array, result: Fit) -> Validation | None:
    """Judge the scores of the held-out rows, which come fold by fold."""
    folds = folds_of(data)
    if len(rows := np.concatenate([np.flatnonzero(held) for _, held in folds])) != len(scores):
        return None
    count = (
        f"{len(folds)} folds"
        if len(folds) == FOLDS or len(rows) == len(data.x)
        else f"{len(rows):,} rows held out"
    )
    how = "; ".join(filter(None, [count, data.scheme.describe()]))
    return Validation(_assess(data, folds, rows, scores, result), rows, scores, how)


def folds_of(data: Dataset) -> list[Fold]:
    """List as many folds as are needed. Rows in few groups need them all."""
    needed, groups = folds_needed(data.labels, data.task), data.scheme.groups
    if isinstance(data.scheme, ForwardInTime) and len(data.x) > MAX_FOLDED_ROWS:
        return data.scheme.folds(data.labels, data.task, data.seed, count=2)[:1]
    is_few = isinstance(data.scheme, ForwardInTime) or (
        groups is not None and groups.max() < ENOUGH_ROWS
    )
    return data.folds(data.seed)[: None if is_few else needed]


def _assess(
    data: Dataset, folds: list[Fold], rows: Indices, scores: Array, result: Fit
) -> Assessment:
    task, labels, groups = data.task, data.labels, data.scheme.groups
    predicted, guessed = (
        result.predictor.predictions(scores),
        np.full(len(rows), task.guess(labels)),
    )
    if isinstance(data.scheme, ForwardInTime):  # a guess does not know the future either
        guessed = np.concatenate([np.full(h.sum(), task.guess(labels[k])) for k, h in folds])
    elif task.names and folds_needed(labels, task) == FOLDS:
        # A class's only row is never held out. Without it, a model would give some other class.
        lone = np.setdiff1d(np.arange(len(labels)), rows)
        second, largest = np.bincount(labels).argsort()[-2:]
        rows, guessed = np.append(rows, lone), np.full(len(labels), guessed[0])
        predicted = np.append(predicted, np.where(labels[lone] == largest, second, largest))
    own_groups = None if groups is None else groups[rows]
    return Assessment(
        task, labels[rows], predicted, guessed, own_groups, has_rare_class(result), scores
    )


def for_folds(settings: ModelSettings, result: Fit) -> ModelSettings:
    """Weigh the classes in every fold as the whole fit does, since weights change the aim."""
    return structs.replace(settings, balanced=result.spec.loss.balanced)


def load_fold(source: Source, fold: Fold) -> Dataset:
    """Load the table with the fold's held rows as its test rows. Only the points go to a worker."""
    assert isinstance(source, Bundled | DataFile)
    announce_slow_work()
    return replace(source.load(fold), origins=())


def _scores_of_fold(
    source: Source, fold: Fold, settings: ModelSettings, memo: Memo | None
) -> Array | None:
    memo = memo or Cache()
    return _held_scores(memo(load_fold, source, fold), settings, memo)


def _held_scores(fold: Dataset, settings: ModelSettings, memo: Memo | None = None) -> Array | None:
    """Score the held rows, or return None if the others cannot be fitted."""
    if not fold.class_names and np.ptp(fold.labels) == 0:  # all that varied is held out
        return np.full(len(fold.x_test), fold.labels[0])
    memo = memo or Cache()
    try:
        predictor = fit(*compile_settings(settings, fold, memo), memo).predictor
    except InputError:
        return None
    return memo(predictor.scores, fold.x_test)
