"""What any method gives: a `Fit`, which holds a `Predictor` and the state of the training."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kpm_engine.basis.eigenfunctions import Basis
from kpm_engine.basis.kernels import Kernel
from kpm_engine.data.dataset import Dataset
from kpm_engine.machine.calibration import Calibration, Interval
from kpm_engine.machine.predictor import Predictor
from kpm_engine.machine.solvers.classifier import Classifier
from kpm_engine.machine.spec import Spec
from kpm_engine.runtime.arrays import Array, Indices, Labels
from kpm_engine.runtime.messages import Diagnostic

UNBALANCED = 1.5  # the largest class over the smallest


@dataclass(frozen=True, eq=False)
class Confusion:
    """Which classes are taken for which."""

    counts: Indices  # [true class, predicted class]

    @classmethod
    def of(cls, labels: Indices, predicted: Indices, classes: int) -> "Confusion":
        counts = np.bincount(labels * classes + predicted, minlength=classes**2)
        return cls(counts.reshape(classes, classes))

    @property
    def error(self) -> float:
        return float((self.counts.sum() - self.counts.trace()) / self.counts.sum())

    @property
    def balanced_error(self) -> float:
        """The mean of the error rates of the classes that occur."""
        sizes = self.counts.sum(axis=1)
        return float(1 - (self.counts.diagonal()[sizes > 0] / sizes[sizes > 0]).mean())

    @property
    def is_unbalanced(self) -> bool:
        sizes = self.counts.sum(axis=1)
        return bool(sizes.max() > UNBALANCED * sizes[sizes > 0].min())


@dataclass(frozen=True, eq=False, kw_only=True)
class Fit(ABC):
    sample: Dataset
    spec: Spec  # as tuned
    predictor: Predictor
    values: Array  # of the predictor's functions, at the training points
    dimensions: list[int]  # one, or of many classes one for each
    diagnostics: tuple[Diagnostic, ...] = ()

    @property
    @abstractmethod
    def method(self) -> str:
        """The name of the method that made the model: "projection" or "average"."""

    @property
    @abstractmethod
    def title(self) -> str:
        """A name for the model in a few words, to stand beside its errors."""

    @abstractmethod
    def describe(self) -> list[str]:
        """Say in sentences what was chosen."""

    @abstractmethod
    def calibration(self) -> Calibration | Interval:
        """Calibrate the scores on the training rows, each as if it had been left out."""

    @property
    def penalties(self) -> list[float | None]:
        return [None] * len(self.dimensions)

    @property
    def kernel_shares(self) -> dict[str, float]:
        """The share of each of several kernels that were weighed, by its name."""
        return {}

    def tau_bounds(self) -> list[float]:
        """Bound τ_D for each classifier. It is infinite unless the basis has a guarantee."""
        return [math.inf] * len(self.dimensions)

    def on_basis(self, basis: Basis) -> Sequence[Classifier]:
        """Express the scores in that basis of the training points, as nearly as it allows."""
        scores = np.column_stack([self.training_scores])
        means = scores.mean(axis=0)
        gammas = basis.values.T @ (scores - means) / len(scores)
        return [Classifier(one) for one in np.vstack([means, gammas]).T]

    @property
    def kernel(self) -> Kernel:
        """The kernel that was chosen, or else the first."""
        return self.spec.basis.kernels[0]

    @cached_property
    def training_scores(self) -> Array:
        return self.predictor.scores_from(self.values)

    @cached_property
    def predicted(self) -> Labels:
        """The prediction at each training point."""
        return self.predictor.predictions(self.training_scores)

    def train_error(self) -> float:
        return self.sample.task.error(self.sample.labels, self.predicted)

    def train_confusion(self) -> Confusion:
        return Confusion.of(self.sample.labels, self.predicted, len(self.sample.class_names))
