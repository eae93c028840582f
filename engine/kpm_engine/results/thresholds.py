"""Move the score at which a class is given, without changing the scores or the probabilities.

With two classes, the second is given from its threshold upwards. With more, each class's threshold
is taken off its score before the highest wins.
"""

from dataclasses import replace

import numpy as np

from kpm_engine.machine.model import Fit
from kpm_engine.machine.predictor import Predictor
from kpm_engine.runtime.arrays import Array, Indices
from kpm_engine.runtime.cache import Memo

Thresholds = tuple[tuple[str, float], ...]  # by the name of the class; any other has 0


def with_thresholds(result: Fit, thresholds: Thresholds, memo: Memo) -> Fit:
    values = threshold_values(thresholds, result.sample.class_names)
    if not any(values):
        return result
    return replace(result, predictor=memo(_shifted, result.predictor, values))


def threshold_values(thresholds: Thresholds, names: tuple[str, ...]) -> tuple[float, ...]:
    """List the threshold of each classifier, given the names of the classes."""
    given = dict(thresholds)
    return tuple(given.get(name, 0.0) for name in (names[1:] if len(names) == 2 else names))


def _shifted(predictor: Predictor, thresholds: tuple[float, ...]) -> Predictor:
    return replace(predictor, thresholds=np.array(thresholds))


def leads(scores: Array, thresholds: Array, code: int | Indices) -> Array:
    """Return a class's score less the best other, which decides against that class's threshold.

    `code` is one class, or one for each row. With two classes the lead is the score itself.
    """
    if scores.ndim == 1:
        return scores
    rows, others = np.arange(len(scores)), scores - thresholds
    others[rows, code] = -np.inf
    return scores[rows, code] - others.max(axis=1)
