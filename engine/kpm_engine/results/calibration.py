"""Turn scores into probabilities or intervals, calibrated on points that were left out.

The probabilities are the softmax of the scores over one temperature. So the class that is
predicted is the most probable, unless a threshold has been moved.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kpm_engine.machine.model import TIE, Fit
from kpm_engine.machine.selection.problem import Problem, judges
from kpm_engine.machine.selection.selector import Choice
from kpm_engine.machine.solvers.classifier import Classifier, Regressor
from kpm_engine.runtime.arrays import Array, Indices

LOG_GAINS = (-7.0, 4.0)
COVERAGE = 0.9
BAND_ROWS, MAX_BANDS = 50, 8  # of predictions, each with its own margin
MIN_BAND_SHARE = 0.1  # of the mean residual


@dataclass(frozen=True)
class Calibration:
    gain: float  # one over the temperature
    doubt: float  # the share of the probability that is spread evenly over the classes

    @classmethod
    def fitted(cls, scores: Array, labels: Indices, weights: Array) -> "Calibration":
        """Find the gain with the least log loss."""
        from scipy.optimize import minimize_scalar

        # By Laplace's rule, n points cannot show that a mistake is rarer than 1 in n + 2.
        doubt, rows = 2 / (len(labels) + 2), np.arange(len(labels))

        def log_loss(log_gain: float) -> float:
            probabilities = cls(np.exp(log_gain), doubt)(scores)
            targets = np.full(probabilities.shape, doubt / probabilities.shape[1])
            targets[rows, labels] += 1 - doubt
            return -float(weights @ np.vecdot(targets, np.log(probabilities)))

        return cls(float(np.exp(minimize_scalar(log_loss, bounds=LOG_GAINS).x)), doubt)

    def __call__(self, scores: Array) -> Array:
        """Turn `Predictor.scores` into probabilities, with shape (points, classes)."""
        if scores.ndim == 1:  # a score of 0 gives the second class
            scores = np.column_stack([-scores, scores + TIE * (scores >= 0)])
        odds = np.exp(self.gain * (scores - scores.max(axis=1, keepdims=True)))
        shares = odds / odds.sum(axis=1, keepdims=True)
        return (1 - self.doubt) * shares + self.doubt / scores.shape[1]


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


def calibration_of(result: Fit) -> Calibration | Interval:
    return calibrate(result.problems, result.choices, result.predictor.classifiers)


def calibrate(
    problems: list[Problem], choices: list[Choice], classifiers: Sequence[Classifier]
) -> Calibration | Interval:
    parts = zip(problems, choices, classifiers, strict=True)
    scores, path = np.column_stack([_left_out_scores(*part) for part in parts]), problems[0].path
    if isinstance(classifiers[0], Regressor):
        return Interval.of(scores[:, 0], path.targets[path.judged_rows()])
    return Calibration.fitted(scores[:, 0] if scores.shape[1] == 1 else scores, *judges(problems))


def _left_out_scores(problem: Problem, choice: Choice, classifier: Classifier) -> Array:
    """Score each judged point as if it had been left out.

    The linear programme has no formula for that, so the ridge fit that is most like it stands in.
    """
    if choice.vote is not None:
        return choice.vote.left_out_scores
    fits = problem.ridge_fits(classifier.dimension)
    own = classifier.scores(problem.path.basis.values)[problem.path.judged_rows()]
    if isinstance(classifier, Regressor):
        return fits.left_out_scores[((fits.scores - own) ** 2).sum(axis=1).argmin()]
    nearest = ((fits.scores.clip(-1, 1) - own.clip(-1, 1)) ** 2).sum(axis=1).argmin()
    sizes = np.median(np.abs([own, fits.scores[nearest]]), axis=1)
    return fits.left_out_scores[nearest] * (sizes[0] / sizes[1] if sizes.all() else 1.0)
