"""Projection against Tikhonov, on coefficients seen as y_j = β_j + z_j/√n (the thesis's 5.2.1).

The signal has |β_j| = j^−(s+½), and Tikhonov's kernel has the eigenvalues λ_j = j^−2γ.
Risks are expectations, summed over every j.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from kpm_engine.runtime.arrays import Array

COEFFICIENTS = 4_000  # that are drawn
SUMMED_TERMS = 400  # a series goes on from there as an integral
INTEGRATED_FOLDS = 30  # by factors of e
SIGNS_SEED = 5
HALF_WAY_INDICES = np.geomspace(0.3, 1e7, 700)  # where the filters that are searched pass ½


@dataclass(frozen=True, eq=False)
class Risks:
    squared_bias: Array
    variance: Array

    @property
    def total(self) -> Array:
        return self.squared_bias + self.variance


def signal(smoothness: float) -> Array:
    """No risk depends on the signs. With all of them alike, the curve would be one spike."""
    signs = np.random.default_rng(SIGNS_SEED).choice([-1.0, 1.0], COEFFICIENTS)
    return signs * np.arange(1.0, COEFFICIENTS + 1) ** -(smoothness + 0.5)


def observe(coefficients: Array, n: int, seed: int) -> Array:
    noise = np.random.default_rng([seed, 1]).standard_normal(len(coefficients))
    return coefficients + noise / math.sqrt(n)


def as_curve(coefficients: Array, points: int) -> Array:
    """At x = 0, 1/points, ..., in the basis √2 cos 2πx, √2 sin 2πx, √2 cos 4πx, ..."""
    frequencies = np.arange(1, len(coefficients) // 2 + 1)
    folded = np.zeros(points, dtype=complex)
    np.add.at(folded, frequencies % points, coefficients[::2] + 1j * coefficients[1::2])
    return math.sqrt(2) * np.fft.fft(folded).real


def squared_error(estimate: Array, smoothness: float) -> float:
    unseen = projection_risks(smoothness, 1, COEFFICIENTS).squared_bias
    return float(((estimate - signal(smoothness)) ** 2).sum() + unseen)


def select_dimension(observed: Array, n: int) -> int:
    """The D that minimises −Σ_{j≤D} y_j² + 2D/n."""
    return int(np.cumsum(2 / n - observed**2).argmin()) + 1


def projection_risks(smoothness: ArrayLike, n: ArrayLike, dimension: ArrayLike) -> Risks:
    from scipy.special import zeta as hurwitz_zeta

    tail = hurwitz_zeta(2 * np.asarray(smoothness) + 1, np.asarray(dimension) + 1)
    return Risks(tail, np.divide(dimension, n))


def best_dimension(smoothness: ArrayLike, n: ArrayLike) -> Array:
    """A coefficient is worth keeping while β_j² exceeds 1/n. A tie goes to the smaller D."""
    break_even = np.power(n, 1 / (2 * np.asarray(smoothness) + 1))
    return np.maximum(np.ceil(break_even * (1 - 1e-12)) - 1, 1)


def tikhonov_filter(order: float, zeta: ArrayLike, indices: ArrayLike) -> Array:
    """λ_j/(λ_j + ζ), with j along the last axis."""
    return 1 / (1 + np.multiply.outer(zeta, np.power(indices, 2.0 * order)))


def ideal_filter(smoothness: float, n: int, indices: Array) -> Array:
    """β_j²/(β_j² + 1/n): of all filters, the one of least risk."""
    return 1 / (1 + indices ** (2 * smoothness + 1) / n)


def tikhonov_risks(smoothness: float, n: float, order: float, zeta: ArrayLike) -> Risks:
    lost, kept = _filter_squares(order, zeta)
    return Risks(_squared_bias(lost, smoothness), kept / n)


class TikhonovSearch:
    """Finds the ζ of least risk. The filters on its grid serve every signal and noise."""

    def __init__(self, order: float) -> None:
        self._order = order
        self._zetas = HALF_WAY_INDICES ** (-2.0 * order)
        self._lost, self._kept = _filter_squares(order, self._zetas)
        self.nbytes = self._lost.nbytes

    def best(self, smoothness: float, n: float) -> tuple[float, float]:
        """That ζ, and its risk."""
        risks = _squared_bias(self._lost, smoothness) + self._kept / n
        least = int(risks[1:-1].argmin()) + 1
        before, at, after = risks[least - 1 : least + 2]
        to_vertex = (before - after) / (2 * (before - 2 * at + after))
        zeta = self._zetas[least] * (self._zetas[1] / self._zetas[0]) ** to_vertex
        return float(zeta), float(tikhonov_risks(smoothness, n, self._order, zeta).total)


def rate(smoothness: float) -> float:
    """Projection's risk falls as n to this power. Tikhonov's does with min(s, 2γ) for s."""
    return -2 * smoothness / (2 * smoothness + 1)


def _filter_squares(order: float, zeta: ArrayLike) -> tuple[Array, Array]:
    """(1 − w_j)² at each node, and Σ w_j²."""
    indices, weights = _nodes()
    kept = tikhonov_filter(order, zeta, indices)
    return (1 - kept) ** 2, kept**2 @ weights


def _squared_bias(lost: Array, smoothness: float) -> Array:
    indices, weights = _nodes()
    end = (SUMMED_TERMS + 0.5) * math.exp(INTEGRATED_FOLDS)
    beyond = end ** (-2 * smoothness) / (2 * smoothness)  # where the filter passes nothing
    return lost @ (weights * indices ** -(2 * smoothness + 1)) + beyond


@cache
def _nodes() -> tuple[Array, Array]:
    """Indices and weights for a sum over all j: its first terms, then Gauss's rule in log j."""
    places, weights = np.polynomial.legendre.leggauss(10)
    folds = np.add.outer(np.arange(INTEGRATED_FOLDS), (places + 1) / 2)
    far = (SUMMED_TERMS + 0.5) * np.exp(folds)
    near = np.arange(1.0, SUMMED_TERMS + 1)
    return np.append(near, far), np.append(np.ones(SUMMED_TERMS), far * weights / 2)
