"""Turn scores into probabilities or intervals, calibrated on points that were left out.

The probabilities are a softmax of the scores. So the class that is predicted is the most probable,
unless a threshold has been moved or the classes have been weighed.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kpm_engine.basis.kernels import MAX_EXPONENT
from kpm_engine.machine.predictor import TIE
from kpm_engine.runtime.arrays import Array, Indices

LOG_GAINS = (-7.0, 4.0)  # of one model's scores
MAX_GAIN = 60.0  # of each of several
OFFSET_PRECISION = 0.2  # of a normal prior
COVERAGE = 0.9
BAND_ROWS, MAX_BANDS = 50, 8  # of predictions, each with its own margin
MIN_BAND_SHARE = 0.1  # of the mean residual


@dataclass(frozen=True)
class Calibration:
    gain: float  # one over the temperature
    doubt: float  # the share of the probability that is spread evenly over the classes
    offsets: tuple[float, ...] = ()  # of each class's log odds; they undo the classes' weights

    @classmethod
    def of(cls, gain: float, rows: int, class_weights: Array | None) -> Self:
        """Calibrate scores that, times the gain, give the odds of the classes as weighed."""
        offsets = () if class_weights is None else tuple((-np.log(class_weights)).tolist())
        return cls(gain, doubt_of(rows), offsets)

    @classmethod
    def fitted(
        cls, scores: Array, labels: Indices, weights: Array, class_weights: Array | None
    ) -> Self:
        """Find the gain with the least log loss."""
        from scipy.optimize import minimize_scalar

        targets = _doubted(labels, of_each_class(scores).shape[1])
        weights = weights if class_weights is None else weights * class_weights[labels]

        def log_loss(log_gain: float) -> float:
            # The doubt bounds each row's loss, so that one wild score does not flatten the others.
            probabilities = cls.of(math.exp(log_gain), len(labels), None)(scores)
            return -float(weights @ np.vecdot(targets, np.log(probabilities)))

        gain = math.exp(minimize_scalar(log_loss, bounds=LOG_GAINS).x)
        return cls.of(gain, len(labels), class_weights)

    def as_weighed(self) -> Self:
        """Describe the classes as they were weighed, instead of their real shares."""
        return replace(self, offsets=())

    def probability_at(self, lead: float, code: int) -> float:
        """Give a class's probability against its best rival, at that score or that lead over it."""
        gain, offset = self._against_rival(code)
        share = _softmax(np.array([[gain * lead + offset, 0]]))[0, 0]
        return float((1 - self.doubt) * share + self.doubt / 2)

    def lead_at(self, probability: float, code: int) -> float:
        """Invert `probability_at`, as nearly as the doubt allows."""
        gain, offset = self._against_rival(code)
        share = min(max((probability - self.doubt / 2) / (1 - self.doubt), 1e-9), 1 - 1e-9)
        return (math.log(share / (1 - share)) - offset) / gain

    def _against_rival(self, code: int) -> tuple[float, float]:
        offsets = np.array(self.offsets)
        return self.gain, float(offsets[code] - np.delete(offsets, code).mean()) if len(
            offsets
        ) else 0.0

    def __call__(self, scores: Array) -> Array:
        """Turn `Predictor.scores` into probabilities, with shape (points, classes)."""
        shares = _softmax(self.gain * of_each_class(scores) + (self.offsets or 0))
        return (1 - self.doubt) * shares + self.doubt / shares.shape[1]


def doubt_of(rows: int) -> float:
    """By Laplace's rule, n rows cannot show that a mistake is rarer than 1 in n + 2."""
    return 2 / (rows + 2)


def of_each_class(scores: Array) -> Array:
    """Give each of two classes a column of its own. A score of 0 favours the second."""
    if scores.ndim == 2 and scores.shape[1] > 1:
        return scores
    return np.column_stack([-scores, scores + TIE * (scores >= 0)])


def fit_softmax(scores: Array, labels: Indices, weights: Array) -> tuple[Array, Array]:
    """Find the gains g ≥ 0 and offsets b for which softmax(Σ_k g_k·scores[k] + b) has the least
    log loss. The offsets are drawn towards 0."""
    from scipy.optimize import minimize

    count, _, classes = scores.shape
    targets = _doubted(labels, classes)

    def log_loss(parameters: Array) -> tuple[float, Array]:
        gains, offsets = np.split(parameters, [count])
        shares = _softmax(np.tensordot(gains, scores, 1) + offsets)
        pulls = weights[:, None] * (shares - targets)
        misfit = -weights @ np.vecdot(targets, np.log(shares))
        by_offset = pulls.sum(axis=0) + OFFSET_PRECISION * offsets
        gradient = np.append(np.tensordot(scores, pulls), by_offset)
        return misfit + OFFSET_PRECISION * offsets @ offsets / 2, gradient

    start = np.append(np.ones(count) / count, np.zeros(classes))
    bounds = [(0, MAX_GAIN)] * count + [(None, None)] * classes
    # A finer tolerance would let rounding, and so the order of the rows, choose the last step.
    found = minimize(log_loss, start, jac=True, bounds=bounds, tol=1e-10)
    return found.x[:count], found.x[count:]


def _doubted(labels: Indices, classes: int) -> Array:
    """Give the probabilities that the labels stand for, none of which is quite 0."""
    doubt = doubt_of(len(labels))
    return (1 - doubt) * np.eye(classes)[labels] + doubt / classes


def _softmax(logits: Array) -> Array:
    odds = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -MAX_EXPONENT))
    return odds / odds.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class Interval:
    """The margins around a predicted number within which `COVERAGE` of new rows lie.

    The noise often grows with the value, so there is a margin at each of a few predictions.
    """

    predictions: tuple[float, ...]  # rising
    margins: tuple[float, ...]
    floor: float | None = None  # 0 if no target was negative

    @classmethod
    def of(cls, predicted: Array, observed: Array) -> "Interval":
        """Take the conformal quantile of held-out residuals, each over its local mean size."""
        sizes, count = np.abs(observed - predicted), len(observed)
        bands = np.array_split(np.argsort(predicted), np.clip(count // BAND_ROWS, 1, MAX_BANDS))
        centres, means = (np.array([v[band].mean() for band in bands]) for v in (predicted, sizes))
        means = np.maximum(means, MIN_BAND_SHARE * sizes.mean()) if sizes.any() else means + 1
        shape = cls(tuple(centres.tolist()), tuple(means.tolist()))
        ratios, rank = sizes / shape.margins_at(predicted), math.ceil(COVERAGE * (count + 1))
        factor = np.sort(ratios)[min(rank, count) - 1]
        floor = 0.0 if observed.min() >= 0 else None
        return cls(shape.predictions, tuple((factor * means).tolist()), floor)

    def margins_at(self, predicted: Array) -> Array:
        margins = np.interp(predicted, self.predictions, self.margins)
        rise, run = (ends[-1] - ends[0] for ends in (self.margins, self.predictions))
        # A margin that grows with the value goes on growing beyond the last band.
        beyond = np.maximum(predicted - self.predictions[-1], 0)
        return margins + beyond * (rise / run if min(rise, run) > 0 else 0)

    def around(self, predicted: Array) -> Array:
        """Return the two ends for each prediction, which always lies between them."""
        margins = self.margins_at(predicted)
        lower = predicted - margins
        if self.floor is not None:
            lower = np.maximum(lower, np.minimum(self.floor, predicted))
        return np.column_stack([lower, predicted + margins])

    def __call__(self, scores: Array) -> Array:
        """Measure predictions in margins, a unit that is as neutral as a probability."""
        return scores / (float(np.mean(self.margins)) or 1.0)
