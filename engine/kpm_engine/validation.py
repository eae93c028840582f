"""Estimate the error on new rows of a table that has no test rows, by cross-validation.

Each fold starts again from the table. So the filling of gaps, the scaling, the metric, σ and D are
all chosen without the rows on which they are judged.
"""

import math
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from kpm_engine.compilation import compile_settings
from kpm_engine.datasets.data_file import DataFile
from kpm_engine.datasets.dataset import Dataset
from kpm_engine.datasets.sources import Bundled, Source
from kpm_engine.kpm import fit
from kpm_engine.model import Confusion, Fit, Predictor
from kpm_engine.runtime.arrays import Mask
from kpm_engine.runtime.cache import Cache, Memo
from kpm_engine.runtime.messages import InputError
from kpm_engine.runtime.task import announce_slow_work, part_of
from kpm_engine.selection.folds import FOLDS, held_rows
from kpm_engine.settings import ModelSettings

MAX_FOLDED_ROWS = 5_000  # with more, the first fold alone is precise enough
Z_95 = 1.96


@dataclass(frozen=True, eq=False)
class Validation:
    confusion: Confusion  # over the rows that were held out
    folds: int
    # A class with a single row cannot be held out. A model without it would get that row wrong.
    unlearnable: int
    distinct_share: float  # of the rows, where copies count once

    @property
    def size(self) -> int:
        return int(self.confusion.counts.sum()) + self.unlearnable

    @property
    def error(self) -> float:
        return 1 - int(self.confusion.counts.trace()) / self.size

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for the error."""
        prior = Z_95**2 / (self.distinct_share * self.size)
        centre = self.error + prior / 2
        radius = math.sqrt(prior * (self.error * (1 - self.error) + prior / 4))
        low, high = (centre - radius) / (1 + prior), (centre + radius) / (1 + prior)
        return min(max(low, 0.0), self.error), max(min(high, 1.0), self.error)


def needs_validation(source: Source, data: Dataset) -> bool:
    has_test_file = isinstance(source, DataFile) and source.test_table is not None
    return data.is_table and not len(data.x_test) and not has_test_file


def validate(
    source: Source, settings: ModelSettings, result: Fit, memo: Memo | None = None
) -> Validation | None:
    """Validate the settings that gave this fit. Return None if the table has test rows, or is too
    small to be fitted without a fold."""
    if not needs_validation(source, result.sample):
        return None
    load = memo or Cache()
    data, counts = load(source.load), []
    folds = load(folds_of, data)
    for done, held in enumerate(folds):
        own = memo or Cache()  # without the window's cache, one fold at a time is in memory
        with part_of("Validating", done, len(folds)):
            if (fitted := fit_fold(source, settings, result, held, own)) is None:
                return None
        counts.append(own(_held_confusion, fitted.predictor, fitted.sample).counts)
    if not counts:
        return None
    is_whole, groups = len(data.x) <= MAX_FOLDED_ROWS, data.copy_groups
    unlearnable = np.count_nonzero(~np.any(folds, axis=0)) if is_whole else 0
    share = 1.0 if groups is None else (groups.max() + 1) / len(groups)
    return Validation(Confusion(np.sum(counts, axis=0)), len(folds), int(unlearnable), float(share))


def folds_of(data: Dataset) -> list[Mask]:
    folds = held_rows(data.labels, FOLDS, data.seed, data.copy_groups)
    return folds if len(data.x) <= MAX_FOLDED_ROWS else folds[:1]


def fit_fold(
    source: Source, settings: ModelSettings, result: Fit, held: Mask, memo: Memo
) -> Fit | None:
    """Fit with the held rows as test rows, or return None if the others cannot be fitted."""
    # Weighing the classes changes what is aimed at, so every fold follows the whole fit.
    settings = replace(settings, balanced=result.spec.loss.balanced)
    assert isinstance(source, Bundled | DataFile)
    try:
        return fit(*compile_settings(settings, memo(_load_fold, source, held), memo), memo)
    except InputError:
        return None


def baseline_error(data: Dataset) -> float:
    """Return the error of always guessing the largest class: on the test rows, if there are any."""
    labels = data.labels_test if len(data.labels_test) else data.labels
    return float(np.mean(labels != np.bincount(data.labels).argmax()))


def _load_fold(source: Bundled | DataFile, held: Mask) -> Dataset:
    announce_slow_work()
    return source.load(held)


def _held_confusion(predictor: Predictor, fold: Dataset) -> Confusion:
    return Confusion.of(fold.labels_test, predictor.predict(fold.x_test), len(fold.class_names))
