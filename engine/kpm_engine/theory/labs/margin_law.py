"""Define the law of the thesis's section 6.2.1, whose margin and Bayes classifier are known.

X is uniform on [0, 1]. The Bayes classifier f* jumps between −1 and +1, and a label agrees with it
with probability ½ + h₀. So |P(Y = 1 | x) − ½| = h₀ everywhere, as Theorem 6.2.1 asks.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from kpm_engine.basis.eigenfunctions import Basis
from kpm_engine.basis.unit_kernels import Sobolev
from kpm_engine.runtime.arrays import Array
from kpm_engine.theory.closed_forms import sobolev

NODES = 1_200
GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
# The exponent of n in the thesis's bound for the KPM. A jump makes Fourier coefficients fall as
# 1/j, so its α is 1.
KPM_BOUND_RATE = -1 / 3


@dataclass(frozen=True)
class MarginLaw:
    margin: float  # h₀
    jumps: int  # even, as the kernel is periodic

    @property
    def edges(self) -> Array:
        """Return 0, the jumps and 1. They are uneven, or most Fourier coefficients would vanish."""
        k = np.arange(self.jumps)
        return np.concatenate([[0], (k + 0.3 + 0.2 * np.cos(GOLDEN_ANGLE * k)) / self.jumps, [1]])

    def bayes(self, points: Array) -> Array:
        return 2.0 * (np.searchsorted(self.edges[1:-1], points[:, 0]) % 2) - 1

    def sample(self, n: int, seed: int, number: int) -> tuple[Array, Array]:
        """Draw points and labels ±1. A larger n adds points, and a smaller h₀ only flips labels."""
        draws = np.random.default_rng([seed, number]).random((n, 2))
        points = draws[:, :1].copy()
        return points, self.bayes(points) * np.where(draws[:, 1] < 0.5 + self.margin, 1, -1)

    def quadrature(self) -> tuple[Array, Array]:
        """Return nodes and weights that crowd at the jumps, where a good classifier is steep."""
        pieces = []
        for low, high in pairwise(self.edges):
            angles = np.linspace(0, np.pi, round(NODES * (high - low)), endpoint=False)
            pieces.append(low + (high - low) * (1 - np.cos(angles)) / 2)
        cuts = np.concatenate([*pieces, [1]])
        return (cuts[:-1, None] + cuts[1:, None]) / 2, np.diff(cuts)

    def excess_risks(self, scores: Array) -> Array:
        """Return the excess hinge risk of each column of scores at the nodes, once clipped.

        Between −1 and 1 the hinge is linear, so the excess of g is 2h₀·E|g − f*|.
        """
        nodes, weights = self.quadrature()
        distances = np.abs(np.clip(scores, -1, 1) - self.bayes(nodes)[:, None])
        return 2 * self.margin * weights @ distances


@dataclass(frozen=True)
class SobolevWithoutConstant(Sobolev):
    """Gives the same SVM, whose intercept is free. libsvm's single precision needs the 1 gone."""

    def _evaluate(self, x: Array, other: Array) -> Array:
        return super()._evaluate(x, other) - 1


def true_basis(points: Array, count: int) -> Basis:
    """Evaluate the Sobolev kernel's true eigenfunctions, which are the same for every order.

    The constant is left out, as every classifier has its intercept.
    """
    eigenvalues, formula = sobolev(1, count + 1)
    weights = np.full(len(points), 1 / len(points))
    return Basis(Sobolev(1), points, weights, eigenvalues[1:], formula(points)[:, 1:])


def svm_bound_rate(order: int) -> float:
    """Return the exponent of n in the thesis's (6.11) at α = 1: the SVM's bound falls no faster."""
    return -2 * order / ((2 * order + 1) * (4 * order - 1))
