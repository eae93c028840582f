"""How a model did on rows that it had not seen, and whether that is better than guessing."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kpm_engine.data.dataset import Dataset
from kpm_engine.data.task import Task
from kpm_engine.machine.model import Confusion, Fit
from kpm_engine.runtime.arrays import Array, Indices, Labels
from kpm_engine.runtime.messages import Diagnostic

NO_BETTER = "no-better-than-guessing"
Z_95 = 1.96
FAR_BETTER = 0.5  # an RMSE, as a share of that of guessing
DOMINANT = 0.75  # with a class this large, guessing already has a low error


@dataclass(frozen=True, eq=False)
class Assessment:
    task: Task
    labels: Labels
    predicted: Labels
    guessed: Labels  # without the features
    groups: Indices | None  # of rows that are not independent
    is_balanced: bool  # whether it is judged by the mean of the classes' own errors
    scores: Array | None = None  # of the first rows: a class's only row has none

    @classmethod
    def on_test_rows(cls, result: Fit, scores: Array) -> "Assessment":
        sample, predicted = result.sample, result.predictor.predictions(scores)
        guessed = np.full(len(predicted), sample.task.guess(sample.labels))
        parts = (sample.labels_test, predicted, guessed, sample.test_groups)
        return cls(sample.task, *parts, has_rare_class(result), scores)

    @cached_property
    def error(self) -> float:
        """The share of mistakes, or the root mean squared error."""
        return self.task.error(self.labels, self.predicted)

    @cached_property
    def confusion(self) -> Confusion | None:
        classes = len(self.task.names)
        return Confusion.of(self.labels, self.predicted, classes) if classes else None

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval of `error`."""
        return self._interval(np.full(len(self.labels), 1 / len(self.labels)))

    @property
    def measure(self) -> str:
        """The name of the error that it is judged by."""
        return "balanced error" if self.is_balanced else self.task.error_name

    @cached_property
    def judged(self) -> tuple[float, float]:
        """The model's error in that measure, and that of guessing."""
        losses = (self.task.losses(self.labels, one) for one in (self.predicted, self.guessed))
        own, guessing = (float(self.task.error_of(self._weights @ one)) for one in losses)
        return own, guessing

    @property
    def judged_interval(self) -> tuple[float, float]:
        return self._interval(self._weights)

    def diagnose(self) -> tuple[Diagnostic, ...]:
        """Warn unless the model beats guessing, row by row, by more than chance would give."""
        gap, radius = self.difference_from(self.guessed)
        # Under a long tail a few rows hold all the gain, however good the model is.
        is_far_better = not self.task.names and self.judged[0] < FAR_BETTER * self.judged[1]
        if is_far_better or gap + radius < 0:
            return ()
        own, guessing = map(self.task.text, self.judged)
        message = (
            f"The model is not clearly better than guessing: on rows that it had not seen its "
            f"{self.measure} is {own}, and that of guessing is {guessing}."
        )
        return (Diagnostic(NO_BETTER, message),)

    def difference_from(self, other: Labels) -> tuple[float, float]:
        """Take other predictions' error from this one, row by row. Also give the 95% radius."""
        losses = np.array([self.task.losses(self.labels, one) for one in (self.predicted, other)])
        own, theirs = self.task.error_of(losses @ self._weights).tolist()
        # Two roots differ by the difference of their squares over their sum.
        gaps = (losses[0] - losses[1]) / (1.0 if self.task.names else (own + theirs) or 1.0)
        return own - theirs, Z_95 * self.spread_of(self._weights * (gaps - self._weights @ gaps))

    def spread_of(self, pulls: Array) -> float:
        """Give a figure's standard error, from each row's pull on it. A group pulls as one."""
        return float(
            np.linalg.norm(
                pulls if self.groups is None else np.bincount(self.groups[: len(pulls)], pulls)
            )
        )

    @cached_property
    def _weights(self) -> Array:
        weights = np.ones(len(self.labels))
        if self.is_balanced:
            weights /= np.bincount(self.labels)[self.labels]
        return weights / weights.sum()

    def _interval(self, weights: Array) -> tuple[float, float]:
        """Bound a weighted error. A group counts as one row."""
        losses, size = self.task.losses(self.labels, self.predicted), 1 / float(weights @ weights)
        if self.groups is not None:
            size *= len(np.unique(self.groups)) / len(self.groups)
        mean = float(weights @ losses)
        if self.task.names:
            return wilson_interval(mean, size)
        radius = Z_95 * np.std(losses / (mean or 1.0)) / math.sqrt(size) / 2  # of its logarithm
        return math.sqrt(mean) * math.exp(-radius), math.sqrt(mean) * math.exp(radius)


def has_rare_class(result: Fit) -> bool:
    """Say whether a table is to be judged by its balanced error."""
    if not result.sample.is_table:
        return False
    sizes = result.predictor.class_sizes
    is_dominated = sizes.max(initial=0) > DOMINANT * len(result.sample.x)
    is_weighed = result.spec.loss.balanced and result.train_confusion().is_unbalanced
    return bool(is_dominated or is_weighed)


def on_test_rows(result: Fit) -> Assessment | None:
    x = result.sample.x_test
    return Assessment.on_test_rows(result, result.predictor.scores(x)) if len(x) else None


def baseline_error(data: Dataset) -> float:
    """Return the error of always guessing the largest class, or the mean.

    It is measured on the test rows, if there are any.
    """
    labels = data.labels_test if len(data.labels_test) else data.labels
    return data.task.error(labels, np.asarray(data.task.guess(data.labels)))


def wilson_interval(error: float, size: float) -> tuple[float, float]:
    prior = Z_95**2 / size
    centre = error + prior / 2
    radius = math.sqrt(prior * (error * (1 - error) + prior / 4))
    low, high = (centre - radius) / (1 + prior), (centre + radius) / (1 + prior)
    return min(max(low, 0.0), error), max(min(high, 1.0), error)
