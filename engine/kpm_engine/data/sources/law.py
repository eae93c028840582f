"""Known distributions: points, curves and patches, blurred by Gaussian noise and standardised.

One description gives the samples, the exact moments and, in the plane, a quadrature rule.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from numpy.polynomial.legendre import leggauss

from kpm_engine.runtime.arrays import Array, Indices

# A grid integrates Gaussian blur to about 1e-4 when its step is this many deviations.
COARSEST_STEP = 1.4
NEGLIGIBLE_MASS = 1e-10

_legendre_rule = cache(leggauss)


@dataclass(frozen=True)
class Piece:
    """One component of a class: the image under `shape` of a uniform point in [0, 1]^order.

    A class's pieces are equally likely.
    """

    label: int
    order: int  # 0 for a point, 1 for a curve, 2 for a patch
    shape: Callable[[Array], Array]  # (m, order) to (m, features)
    spread: float = 1.0  # multiplies the law's noise


@dataclass(frozen=True)
class Law:
    pieces: tuple[Piece, ...]
    noise: float
    balance: float  # the probability of class 1

    @cached_property
    def n_features(self) -> int:
        first = self.pieces[0]
        return first.shape(np.zeros((1, first.order))).shape[1]

    def sample(self, size: int, seed: int | tuple[int, ...]) -> tuple[Array, Indices]:
        """Draw points and labels. With the same seed, a larger sample extends a smaller one."""
        uniform_stream, normal_stream = np.random.default_rng(seed).spawn(2)
        draws = uniform_stream.random((size, 4))
        points = self.noise * normal_stream.standard_normal((size, self.n_features))
        labels = (draws[:, 0] < self.balance).astype(np.intp)
        for label in (0, 1):
            pieces = [piece for piece in self.pieces if piece.label == label]
            picks = (draws[:, 1] * len(pieces)).astype(int)
            for index, piece in enumerate(pieces):
                rows = (labels == label) & (picks == index)
                centres = piece.shape(draws[rows, 2 : 2 + piece.order])
                points[rows] = centres + piece.spread * points[rows]
        return self._standardize(points), labels

    def quadrature(self, budget: int) -> tuple[Array, Array]:
        """Return roughly `budget` nodes in the plane, with positive weights that sum to 1."""
        nodes, weights = self.grid_rule(budget) or self._piecewise_rule(budget)
        return self._standardize(nodes), weights / weights.sum()

    def unstandardized(self, points: Array) -> Array:
        mean, deviation = self._moments
        return points * deviation + mean

    def _standardize(self, points: Array) -> Array:
        mean, deviation = self._moments
        return (points - mean) / deviation

    @cached_property
    def _moments(self) -> tuple[Array, Array]:
        parts = list(self.skeleton(2_000))
        mean = np.sum([weights @ centres for centres, weights, _ in parts], axis=0)
        squares = [weights @ ((centres - mean) ** 2 + blur**2) for centres, weights, blur in parts]
        deviation = np.sqrt(np.sum(squares, axis=0))
        return mean, np.where(deviation > 1e-9, deviation, 1.0)

    def skeleton(self, budget: int) -> Iterator[tuple[Array, Array, float]]:
        """Yield each piece's Gauss-Legendre nodes, their probabilities, and its noise level."""
        for piece in self.pieces:
            share = self.balance if piece.label else 1 - self.balance
            share /= sum(other.label == piece.label for other in self.pieces)
            per_axis = round((budget / len(self.pieces)) ** (1 / max(piece.order, 1)))
            roots, masses = _legendre_rule(int(np.clip(per_axis, 2, 240)))
            places, weights = _tensor_rule((roots + 1) / 2, masses, piece.order)
            yield piece.shape(places), share * weights, self.noise * piece.spread

    def grid_rule(self, budget: int) -> tuple[Array, Array] | None:
        """Return an even grid and the density on it, or None if the noise is too small for that."""
        parts = list(self.skeleton(10_000))
        blurs = [blur for _, _, blur in parts]
        centres = np.concatenate([part[0] for part in parts])
        low, high = centres.min(axis=0) - 7 * max(blurs), centres.max(axis=0) + 7 * max(blurs)
        step = COARSEST_STEP * min(blurs)
        if (high - low).max() >= 300 * step:
            return None
        occupied = len(_density_on_grid(parts, low, high, step)[1])
        if occupied > budget:
            return None
        return _density_on_grid(parts, low, high, step * np.sqrt(occupied / budget))

    def _piecewise_rule(self, budget: int) -> tuple[Array, Array]:
        """Return nodes and weights: a small Gauss-Hermite rule around each node of `skeleton`."""
        # This grows slowly, so that a larger budget also refines the skeleton and tests it.
        per_axis = round((budget / 15) ** 0.25) if self.noise else 1
        offsets, masses = _tensor_rule(*hermegauss(per_axis), 2)
        parts = list(self.skeleton(budget // len(masses)))
        nodes = [(centres[:, None] + blur * offsets).reshape(-1, 2) for centres, _, blur in parts]
        return np.concatenate(nodes), np.concatenate([np.kron(w, masses) for _, w, _ in parts])


def _tensor_rule(roots: Array, masses: Array, order: int) -> tuple[Array, Array]:
    picks = np.array(list(product(range(len(roots)), repeat=order)), dtype=np.intp)
    return roots[picks], (masses / masses.sum())[picks].prod(axis=1)


def _density_on_grid(
    parts: list[tuple[Array, Array, float]], low: Array, high: Array, step: float
) -> tuple[Array, Array]:
    axes = [np.arange(start, stop + step, step) for start, stop in zip(low, high, strict=True)]
    density = np.zeros((len(axes[0]), len(axes[1])))
    for centres, weights, blur in parts:
        across, up = (
            np.exp(-np.minimum(((axis[:, None] - along) / blur) ** 2 / 2, 100)) / blur
            for axis, along in zip(axes, centres.T, strict=True)
        )
        density += (across * weights) @ up.T
    rows, columns = np.nonzero(density > NEGLIGIBLE_MASS * density.max())
    return np.column_stack([axes[0][rows], axes[1][columns]]), density[rows, columns]
