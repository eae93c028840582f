"""Compare projection with Tikhonov on observations y_j = β_j + z_j/√n (the thesis's 5.2.1).

The signal has |β_j| = j^−(s+½), and Tikhonov's kernel has the eigenvalues λ_j = j^−2γ. Risks are
expectations, summed over every j.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from kpm_engine.runtime.arrays import Array

COEFFICIENTS = 4_000  # how many are observed
SUMMED_TERMS = 400  # the rest of a series is approximated by an integral
INTEGRATED_FOLDS = 30  # that integral runs over this many factors of e in j
SIGNS_SEED = 5
HALF_WAY_INDICES = np.geomspace(0.3, 1e7, 700)  # the j at which each searched filter equals ½


@dataclass(frozen=True, eq=False)
class Risks:
    squared_bias: Array
    variance: Array

    @property
    def total(self) -> Array:
        return self.squared_bias + self.variance


def signal(smoothness: float) -> Array:
    """Return the signal's coefficients β_j.

    Their signs are random, as equal signs would make the curve one spike. No risk depends on them.
    """
    signs = np.random.default_rng(SIGNS_SEED).choice([-1.0, 1.0], COEFFICIENTS)
    return signs * np.arange(1.0, COEFFICIENTS + 1) ** -(smoothness + 0.5)


def observe(coefficients: Array, n: int, seed: int) -> Array:
    noise = np.random.default_rng([seed, 1]).standard_normal(len(coefficients))
    return coefficients + noise / math.sqrt(n)


def as_curve(coefficients: Array, points: int) -> Array:
    """Sum the series in √2 cos 2πx, √2 sin 2πx, √2 cos 4πx, … at x = 0, 1/points, 2/points, …"""
    frequencies = np.arange(1, len(coefficients) // 2 + 1)
    folded = np.zeros(points, dtype=complex)
    np.add.at(folded, frequencies % points, coefficients[::2] + 1j * coefficients[1::2])
    return math.sqrt(2) * np.fft.fft(folded).real


def squared_error(estimate: Array, smoothness: float) -> float:
    """Return an estimate's squared error, including the coefficients that are not observed."""
    unseen = projection_risks(smoothness, 1, COEFFICIENTS).squared_bias
    return float(((estimate - signal(smoothness)) ** 2).sum() + unseen)


def select_dimension(observed: Array, n: int) -> int:
    """Return the D that minimises −Σ_{j≤D} y_j² + 2D/n."""
    return int(np.cumsum(2 / n - observed**2).argmin()) + 1


def projection_risks(smoothness: ArrayLike, n: ArrayLike, dimension: ArrayLike) -> Risks:
    from scipy.special import zeta as hurwitz_zeta

    tail = hurwitz_zeta(2 * np.asarray(smoothness) + 1, np.asarray(dimension) + 1)
    return Risks(tail, np.divide(dimension, n))


def best_dimension(smoothness: ArrayLike, n: ArrayLike) -> Array:
    """Return the smallest D of least risk. It keeps each β_j whose square exceeds 1/n."""
    break_even = np.power(n, 1 / (2 * np.asarray(smoothness) + 1))
    return np.maximum(np.ceil(break_even * (1 - 1e-12)) - 1, 1)


def tikhonov_filter(order: float, zeta: ArrayLike, indices: ArrayLike) -> Array:
    """Return the shrinkage factors λ_j/(λ_j + ζ), with j along the last axis."""
    return 1 / (1 + np.multiply.outer(zeta, np.power(indices, 2.0 * order)))


def ideal_filter(smoothness: float, n: int, indices: Array) -> Array:
    """Return β_j²/(β_j² + 1/n), the shrinkage factors that have the least risk of all."""
    return 1 / (1 + indices ** (2 * smoothness + 1) / n)


def tikhonov_risks(smoothness: float, n: float, order: float, zeta: ArrayLike) -> Risks:
    lost, kept = _filter_squares(order, zeta)
    return Risks(_squared_bias(lost, smoothness), kept / n)


class TikhonovSearch:
    """Finds the ζ of least risk, with one grid of filters for every smoothness and n."""

    def __init__(self, order: float) -> None:
        self._order = order
        self._zetas = HALF_WAY_INDICES ** (-2.0 * order)
        self._lost, self._kept = _filter_squares(order, self._zetas)
        self.nbytes = self._lost.nbytes

    def best(self, smoothness: float, n: float) -> tuple[float, float]:
        """Return the best ζ and its risk, refined by a parabola through three grid points."""
        risks = _squared_bias(self._lost, smoothness) + self._kept / n
        least = int(risks[1:-1].argmin()) + 1
        before, at, after = risks[least - 1 : least + 2]
        to_vertex = (before - after) / (2 * (before - 2 * at + after))
        zeta = self._zetas[least] * (self._zetas[1] / self._zetas[0]) ** to_vertex
        return float(zeta), float(tikhonov_risks(smoothness, n, self._order, zeta).total)


def rate(smoothness: float) -> float:
    """Return the exponent of n in projection's least risk. For Tikhonov, pass min(s, 2γ)."""
    return -2 * smoothness / (2 * smoothness + 1)


def _filter_squares(order: float, zeta: ArrayLike) -> tuple[Array, Array]:
    """Return (1 − w_j)² at each node, and Σ w_j², for Tikhonov's shrinkage factors w_j."""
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
    """Return nodes and weights for a sum over all j: exact terms, then Gauss's rule in log j."""
    places, weights = np.polynomial.legendre.leggauss(10)
    folds = np.add.outer(np.arange(INTEGRATED_FOLDS), (places + 1) / 2)
    far = (SUMMED_TERMS + 0.5) * np.exp(folds)
    near = np.arange(1.0, SUMMED_TERMS + 1)
    return np.append(near, far), np.append(np.ones(SUMMED_TERMS), far * weights / 2)
