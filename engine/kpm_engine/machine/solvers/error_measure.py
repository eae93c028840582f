"""How predictions are judged: by their mistakes for classes, and by squared error for numbers.

The rules read everything that depends on the loss from here.
"""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from kpm_engine.data.dataset import SIGN_NAMES
from kpm_engine.data.task import Amounts, Classes, Task, amount_text
from kpm_engine.machine.solvers.classifier import (
    linear_scores,
    member_scores,
    predicted_signs,
)
from kpm_engine.runtime.arrays import Array, Labels

# n times the usual penalty: twice what a dimension takes off the summed loss by fitting noise.
USUAL_COST = 2.5
NOTHING_TO_GAIN = 0.04  # a clipped risk; it bounds the training error
MIN_NOISE_SHARE = 1e-12  # of a target's variance


class ErrorMeasure(ABC):
    task: Task

    def __init__(self, targets: Array, weights: Array) -> None:
        self.targets, self.weights = targets, weights

    @property
    @abstractmethod
    def constant_risk(self) -> float:
        """The risk of the best constant."""

    @property
    @abstractmethod
    def scale(self) -> float:
        """The size of a large risk, against which a small one is judged."""

    @property
    @abstractmethod
    def negligible_risk(self) -> float: ...

    @property
    @abstractmethod
    def labels(self) -> Labels:
        """The targets as the task has them."""

    @property
    @abstractmethod
    def penalties(self) -> Array:
        """The penalties among which cross-validation chooses."""

    @abstractmethod
    def losses(self, functions: Array, coefficients: Array, targets: Array) -> Array:
        """Judge each column of coefficients at some points, with shape (points, columns)."""

    @abstractmethod
    def noise(self, risk: Array, dimension: int) -> float:
        """Estimate the unit in which a dimension lowers the summed loss by fitting noise."""

    @abstractmethod
    def usual_penalty(self, risk: Array) -> float: ...

    @abstractmethod
    def describe(self, error: float) -> str:
        """Say in a sentence what a mean of `losses` on held-out points amounts to."""


class Mistakes(ErrorMeasure):
    task = Classes(SIGN_NAMES)
    scale = 1.0
    negligible_risk = NOTHING_TO_GAIN
    penalties = np.linspace(0, 0.5, 5_001)

    @property
    def constant_risk(self) -> float:
        return 1 - abs(float(self.weights @ self.targets)) / len(self.targets)

    @property
    def labels(self) -> Labels:
        return (self.targets > 0).astype(np.intp)

    def losses(self, functions: Array, coefficients: Array, targets: Array) -> Array:
        return 1.0 * (predicted_signs(member_scores(functions, coefficients)) != targets[:, None])

    def noise(self, risk: Array, dimension: int) -> float:
        return 1.0

    def usual_penalty(self, risk: Array) -> float:
        return USUAL_COST / len(self.targets)

    def describe(self, error: float) -> str:
        return f"It errs on {error:.1%} of the points that chose it, which is optimistic."


class SquaredError(ErrorMeasure):
    task = Amounts()

    @cached_property
    def mean(self) -> float:
        return float(self.weights @ self.targets) / len(self.targets)

    @cached_property
    def constant_risk(self) -> float:
        return float(self.weights @ (self.targets - self.mean) ** 2) / len(self.targets)

    @property
    def scale(self) -> float:
        return self.constant_risk or 1.0

    @property
    def negligible_risk(self) -> float:
        return 1e-6 * self.scale

    @property
    def labels(self) -> Labels:
        return self.targets

    @property
    def penalties(self) -> Array:
        return self.scale * np.append(0, np.geomspace(1e-10, 0.5, 2_000))

    def losses(self, functions: Array, coefficients: Array, targets: Array) -> Array:
        return (linear_scores(functions, coefficients) - targets[:, None]) ** 2

    def noise(self, risk: Array, dimension: int) -> float:
        """Estimate the noise's variance from the residuals at that dimension."""
        n = len(self.targets)
        variance = float(risk[dimension - 1]) * n / max(n - dimension - 1, 1)
        return max(variance, MIN_NOISE_SHARE * self.scale)

    def usual_penalty(self, risk: Array) -> float:
        """Return Mallows' penalty."""
        n = len(self.targets)
        return 2 * self.noise(risk, max(min(len(risk), n // 2), 1)) / n

    def describe(self, error: float) -> str:
        rmse = amount_text(error**0.5)
        return f"Its RMSE is {rmse} on the points that chose it, which is optimistic."
