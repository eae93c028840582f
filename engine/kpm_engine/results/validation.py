"""Estimate the error on new rows of a table that has no test rows, by cross-validation.

Each fold starts again from the table. So the filling of gaps, the scaling, the metric, σ and D are
all chosen without the rows on which they are judged.
"""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from msgspec import structs

from kpm_engine.data.dataset import Dataset
from kpm_engine.data.sources.data_file import DataFile
from kpm_engine.data.sources.sources import Bundled, Source
from kpm_engine.machine.compilation import compile_settings
from kpm_engine.machine.kpm import fit
from kpm_engine.machine.model import Confusion, Fit, rmse
from kpm_engine.machine.selection.folds import FOLDS, held_rows
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.runtime.arrays import Array, Indices, Mask
from kpm_engine.runtime.cache import Cache, Memo
from kpm_engine.runtime.messages import InputError
from kpm_engine.runtime.parallel.sweep import WorkItem, sweep
from kpm_engine.runtime.task import announce_slow_work, part_of

MAX_FOLDED_ROWS = 5_000  # with more, the first fold alone is precise enough
Z_95 = 1.96


@dataclass(frozen=True, eq=False)
class Validation:
    error: float  # the share of mistakes, or the root mean squared error
    interval: tuple[float, float]  # for it, at 95%
    size: int  # how many rows it is measured on
    folds: int
    rows: Indices  # the training rows that were held out
    scores: Array  # each one's, from the fold that held it out
    confusion: Confusion | None  # for classes


def wilson_interval(error: float, size: float) -> tuple[float, float]:
    prior = Z_95**2 / size
    centre = error + prior / 2
    radius = math.sqrt(prior * (error * (1 - error) + prior / 4))
    low, high = (centre - radius) / (1 + prior), (centre + radius) / (1 + prior)
    return min(max(low, 0.0), error), max(min(high, 1.0), error)


def rmse_interval(residuals: Array, size: float) -> tuple[float, float]:
    """Bound the root mean squared error, taking its logarithm as normal."""
    error = rmse(residuals)
    radius = Z_95 * np.std((residuals / (error or 1.0)) ** 2) / math.sqrt(size) / 2
    return error * math.exp(-radius), error * math.exp(radius)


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
    if memo is None:  # with no cache to fill, the folds can go to the workers
        works = (partial(_held_scores, load_fold(source, held), settings) for held in folds)
        tasks = (
            WorkItem("Validating", w, partial(found.__setitem__, k)) for k, w in enumerate(works)
        )
        sweep(tasks, len(folds))
    else:
        for done, held in enumerate(folds):
            with part_of("Validating", done, len(folds)):
                found[done] = _held_scores(memo(load_fold, source, held), settings, memo)
    by_fold = [scores for _, scores in sorted(found.items()) if scores is not None]
    if not by_fold or len(by_fold) < len(folds):
        return None
    rows, scores = np.concatenate([np.flatnonzero(held) for held in folds]), np.concatenate(by_fold)
    groups, predicted = data.copy_groups, result.predictor.predictions(scores)
    distinct_share = 1.0 if groups is None else float(groups.max() + 1) / len(groups)
    if data.is_regression:
        residuals, size = data.labels[rows] - predicted, len(rows)
        interval = rmse_interval(residuals, distinct_share * size)
        return Validation(rmse(residuals), interval, size, len(folds), rows, scores, None)
    counts = Confusion.of(data.labels[rows], predicted, len(data.class_names)).counts
    if len(data.x) <= MAX_FOLDED_ROWS:
        counts = counts + _lone_rows(data, ~np.any(folds, axis=0)).counts
    confusion, size = Confusion(counts), int(counts.sum())
    interval = wilson_interval(confusion.error, distinct_share * size)
    return Validation(confusion.error, interval, size, len(folds), rows, scores, confusion)


def folds_of(data: Dataset) -> list[Mask]:
    folds = held_rows(data.strata, FOLDS, data.seed, data.copy_groups)
    return folds if len(data.x) <= MAX_FOLDED_ROWS else folds[:1]


def for_folds(settings: ModelSettings, result: Fit) -> ModelSettings:
    """Weigh the classes in every fold as the whole fit does, since weights change the aim."""
    return structs.replace(settings, balanced=result.spec.loss.balanced)


def load_fold(source: Source, held: Mask) -> Dataset:
    """Load the table with the held rows as its test rows. Only the points go to a worker."""
    assert isinstance(source, Bundled | DataFile)
    announce_slow_work()
    return replace(source.load(held), origins=())


def baseline_error(data: Dataset) -> float:
    """Return the error of always guessing the largest class, or the mean.

    It is measured on the test rows, if there are any.
    """
    labels = data.labels_test if len(data.labels_test) else data.labels
    if data.is_regression:
        return rmse(labels - data.labels.mean())
    return float(np.mean(labels != np.bincount(data.labels).argmax()))


def _lone_rows(data: Dataset, is_lone: Mask) -> Confusion:
    """A class's only row is never held out. Without it, a model would give some other class."""
    labels, (second, largest) = data.labels[is_lone], np.bincount(data.labels).argsort()[-2:]
    return Confusion.of(labels, np.where(labels == largest, second, largest), len(data.class_names))


def _held_scores(fold: Dataset, settings: ModelSettings, memo: Memo | None = None) -> Array | None:
    """Score the held rows, or return None if the others cannot be fitted."""
    memo = memo or Cache()
    try:
        predictor = fit(*compile_settings(settings, fold, memo), memo).predictor
    except InputError:
        return None
    return memo(predictor.scores, fold.x_test)
