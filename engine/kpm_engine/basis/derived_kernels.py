"""Kernels that are built from another kernel: its square, and its centred form."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kpm_engine.basis.kernels import Kernel
from kpm_engine.runtime.arrays import Array


@dataclass(frozen=True)
class Squared(Kernel):
    base: Kernel

    def __call__(self, left: Array, right: Array) -> Array:
        return self.base(left, right) ** 2

    def diagonal(self, points: Array) -> Array:
        return self.base.diagonal(points) ** 2


@dataclass(frozen=True, eq=False)
class Centred(Kernel):
    """The base kernel after subtracting the mean in feature space, under weighted points."""

    base: Kernel
    points: Array
    weights: Array

    @cached_property
    def means(self) -> Array:
        return self.base.expand(self.points, self.points, self.weights[:, None])[:, 0]

    def __call__(self, left: Array, right: Array) -> Array:
        block = self.base(left, right)
        block -= self._means_at(left)[:, None]
        block -= self._means_at(right) - self.weights @ self.means
        return block

    def diagonal(self, points: Array) -> Array:
        return self.base.diagonal(points) - 2 * self._means_at(points) + self.weights @ self.means

    def _means_at(self, points: Array) -> Array:
        if np.array_equal(points, self.points[: len(points)]):
            return self.means[: len(points)]
        return self.base.expand(points, self.points, self.weights[:, None])[:, 0]
