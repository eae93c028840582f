"""Move the score at which a class is given, without changing the scores or the probabilities.

With two classes, the second is given from its threshold upwards. With more, each class's threshold
is taken off its score before the highest wins.
"""

from dataclasses import replace

import numpy as np

from kpm_engine.data.dataset import Dataset
from kpm_engine.data.task import Classes
from kpm_engine.machine.calibration import Calibration, Interval
from kpm_engine.machine.model import Fit
from kpm_engine.machine.predictor import Predictor
from kpm_engine.runtime.arrays import Array, Indices
from kpm_engine.runtime.cache import Memo
from kpm_engine.runtime.messages import SettingError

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


def event_of(data: Dataset) -> int:
    """Find the class that is looked for, of two."""
    return (
        data.task.event(data.labels)
        if isinstance(data.task, Classes) and len(data.class_names) == 2
        else 0
    )


def as_probability(calibration: Calibration, classes: int, code: int, threshold: float) -> float:
    """Give the probability from which a class is given."""
    return calibration.probability_at(_lead_per_score(classes, code) * threshold, code)


def as_threshold(calibration: Calibration, classes: int, code: int, probability: float) -> float:
    if not 0 < probability < 1:
        raise SettingError(
            "threshold", f"must be a probability between 0 and 1, not {probability:g}."
        )
    return calibration.lead_at(probability, code) / _lead_per_score(classes, code)


def threshold_probability(result: Fit, calibration: Calibration | Interval) -> float | None:
    """Give the event's probability from which it is predicted, if there are two classes."""
    if len(result.sample.class_names) != 2 or not isinstance(calibration, Calibration):
        return None
    return as_probability(
        calibration, 2, event_of(result.sample), float(result.predictor.thresholds[0])
    )


def thresholds_at(result: Fit, probability: float) -> Thresholds:
    """Find the threshold under which the event is predicted from that probability on."""
    names, calibration = result.sample.class_names, result.calibration()
    if len(names) != 2 or not isinstance(calibration, Calibration):
        raise SettingError("threshold", "applies only to two classes.")
    return ((names[1], as_threshold(calibration, 2, event_of(result.sample), probability)),)


def _lead_per_score(classes: int, code: int) -> float:
    """Two classes share one score, which counts for the second and against the first."""
    return 1.0 if classes > 2 else 4.0 * code - 2
