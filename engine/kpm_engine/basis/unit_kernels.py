"""Two kernels on the interval [0, 1], whose spectra under the uniform law are known."""

import math
from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from kpm_engine.basis.kernels import Kernel
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.messages import InputError

# The Bernoulli polynomials B_2, B_4 and B_6, highest power first.
BERNOULLI = {1: (1, -1, 1 / 6), 2: (1, -2, 1, 0, -1 / 30), 3: (1, -3, 2.5, 0, -0.5, 0, 1 / 42)}


class UnsuitedKernel(InputError):
    """The kernel is not defined on these points."""


@dataclass(frozen=True)
class UnitKernel(Kernel):
    def __call__(self, left: Array, right: Array) -> Array:
        return self._evaluate(self._checked(left), self._checked(right).T)

    def diagonal(self, points: Array) -> Array:
        return self._evaluate(self._checked(points), points)[:, 0]

    @abstractmethod
    def _evaluate(self, x: Array, other: Array) -> Array: ...

    def _checked(self, points: Array) -> Array:
        if points.shape[1] != 1 or points.min(initial=0) < 0 or points.max(initial=1) > 1:
            fault = "lie outside it" if points.shape[1] == 1 else f"have {points.shape[1]} features"
            raise UnsuitedKernel(
                f"The {self.title} kernel is defined on the interval [0, 1], "
                f"and these points {fault}."
            )
        return points


@dataclass(frozen=True)
class Sobolev(UnitKernel):
    order: int

    title = "Sobolev"
    formula = "1 + (−1)^(γ−1) B_2γ((x − x′) mod 1) / (2γ)!"

    def _evaluate(self, x: Array, other: Array) -> Array:
        # B_2γ is symmetric about ½, so |x − x′| can replace (x − x′) mod 1.
        bernoulli = np.polyval(BERNOULLI[self.order], np.abs(x - other))
        return 1 + (-1) ** (self.order - 1) / math.factorial(2 * self.order) * bernoulli


@dataclass(frozen=True)
class Brownian(UnitKernel):
    title = "Brownian"
    formula = "min(x, x′)"

    def _evaluate(self, x: Array, other: Array) -> Array:
        return np.minimum(x, other)
