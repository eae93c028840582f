"""Define the laws of examples whose outputs are curves. Inputs lie in [0, 1]."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from kpm_engine.runtime.arrays import Array
from kpm_engine.theory.labs.curves import Examples, OutputGrid
from kpm_engine.theory.labs.ridge import CurveFunction

Stream = tuple[int, ...]  # a seed, and what the draw is for
RIPPLES = 4  # cosines in the noise; orthonormal on any even grid of at least this many points
QUADRATURE_NODES = 200


@dataclass(frozen=True, eq=False)
class Waves:
    """Draws y(t) = sin(2πx + πt) for a uniform x, plus bounded ripples whose RMS is `noise`."""

    noise: float
    grid: OutputGrid

    @property
    def largest_norm(self) -> float:
        return math.sqrt(0.5) + math.sqrt(3) * self.noise

    def draw(self, count: int, stream: Stream) -> Examples:
        """Draw `count` examples. With the same stream, a larger count extends the sample."""
        uniform = np.random.default_rng(stream).random((count, 1 + RIPPLES))
        x, heights = uniform[:, :1], 2 * uniform[:, 1:] - 1
        ripples = math.sqrt(2) * np.cos(np.pi * np.outer(np.arange(RIPPLES), self.grid.t))
        ripples[0] = 1
        noise = self.noise * math.sqrt(3 / RIPPLES) * heights @ ripples
        return Examples(x, self._mean(x) + noise, self.grid)

    def risk(self, function: CurveFunction) -> float:
        """Return the function's expected squared error, by quadrature over x."""
        x, weights = _quadrature()
        return float(weights @ self.grid.squared_norms(self._mean(x) - function(x))) + self.noise**2

    def regridded(self, grid: OutputGrid) -> "Waves":
        return Waves(self.noise, grid)

    def _mean(self, x: Array) -> Array:
        return np.sin(2 * np.pi * x + np.pi * self.grid.t)


@dataclass(frozen=True, eq=False)
class Rows:
    """Draws each row of a table with equal probability, so that the theorems apply to a table."""

    examples: Examples

    @property
    def largest_norm(self) -> float:
        return self.examples.largest_norm

    def draw(self, count: int, stream: Stream) -> Examples:
        return self.examples[np.random.default_rng(stream).integers(len(self.examples), size=count)]

    def risk(self, function: CurveFunction) -> float:
        return float(self.examples.losses(function(self.examples.x)).mean())

    def regridded(self, grid: OutputGrid) -> "Rows":
        return Rows(self.examples.regridded(grid))


CurveLaw = Waves | Rows


@cache
def _quadrature() -> tuple[Array, Array]:
    places, weights = np.polynomial.legendre.leggauss(QUADRATURE_NODES)
    return (places[:, None] + 1) / 2, weights / 2
