"""Which classes are taken for which."""

from dataclasses import dataclass

import numpy as np

from kpm_engine.runtime.arrays import Indices

UNBALANCED = 1.5  # the largest class over the smallest


@dataclass(frozen=True, eq=False)
class Confusion:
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
