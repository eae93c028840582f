"""The losses. Each turns labels into targets, and each target into a path over D."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from kpm_engine.basis.eigenfunctions import Basis
from kpm_engine.machine.solvers.least_squares import SquaredPath
from kpm_engine.machine.solvers.path import HingePath, RiskPath
from kpm_engine.runtime.arrays import Array, Indices, Labels, Numbers

Target = tuple[Array, Array]  # each point's number or its label as ±1, and its loss's weight


class Loss(ABC):
    balanced: bool = False
    row_weights: Numbers | None = None

    @abstractmethod
    def targets(self, labels: Labels, classes: int) -> list[Target]: ...

    @abstractmethod
    def path(self, basis: Basis, target: Target) -> RiskPath:
        """Set up the path of a target. It is solved later, as far as it is needed."""

    def weights_of_rows(self, n: int) -> Array:
        """Return the weights that the user gave the rows, with a mean of 1."""
        weights = np.ones(n) if self.row_weights is None else self.row_weights.array
        return weights / weights.mean()

    def weights_of_classes(self, labels: Labels, classes: int) -> Array | None:
        """Return how much more a row of each class counts, or None if all count alike."""
        return None


@dataclass(frozen=True)
class SquaredLoss(Loss):
    row_weights: Numbers | None = None

    def targets(self, labels: Labels, classes: int) -> list[Target]:
        return [(labels, self.weights_of_rows(len(labels)))]

    def path(self, basis: Basis, target: Target) -> RiskPath:
        return SquaredPath(basis, *target)


@dataclass(frozen=True)
class HingeLoss(Loss):
    balanced: bool = False  # both sides of each target have the same total weight
    class_weights: tuple[float, ...] | None = None
    row_weights: Numbers | None = None
    skips: bool = False  # some of the costly dimensions of a long curve

    def targets(self, labels: Labels, classes: int) -> list[Target]:
        """Make one target for two classes, and otherwise one for each class against the rest."""
        return [self._target(labels, code) for code in ([1] if classes == 2 else range(classes))]

    def path(self, basis: Basis, target: Target) -> RiskPath:
        return HingePath(basis, *target, self.skips)

    def weights_of_classes(self, labels: Labels, classes: int) -> Array | None:
        if not self.balanced:
            return None if self.class_weights is None else np.array(self.class_weights)
        totals = np.bincount(labels, self.weights_of_rows(len(labels)), classes)
        return 1 / np.where(totals > 0, totals, totals.max())

    def _target(self, labels: Indices, positive: int) -> Target:
        is_positive, weights = labels == positive, np.ones(len(labels))
        if self.row_weights is not None:
            weights *= self.row_weights.array
        if self.balanced:
            weights /= np.where(is_positive, weights @ is_positive, weights @ ~is_positive)
        elif self.class_weights is not None:
            weights *= np.array(self.class_weights)[labels]
        return np.where(is_positive, 1.0, -1.0), weights / weights.mean()
