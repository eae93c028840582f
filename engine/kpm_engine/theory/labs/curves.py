"""Represent curves by their samples on a grid, and define the operators that act on them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kpm_engine.runtime.arrays import Array, Indices

# Each multiplies a curve by its gain g(t). No gain exceeds 1 and k(x, x) = 1, so κ = 1.
OPERATORS: dict[str, Callable[[Array], Array]] = {
    "identity": np.ones_like,
    "multiplication": lambda t: ((np.exp(-(t**2)) + 1) / 2) ** 2,
}


@dataclass(frozen=True, eq=False)
class OutputGrid:
    """Cuts [0, 1] into one cell for each sample of a curve."""

    t: Array
    weights: Array  # the cells' widths

    @classmethod
    def even(cls, points: int) -> "OutputGrid":
        return cls((np.arange(points) + 0.5) / points, np.full(points, 1 / points))

    @classmethod
    def through(cls, positions: Array) -> "OutputGrid":
        """Return the grid for two or more increasing positions in any unit, scaled to [0, 1]."""
        widths = np.gradient(positions)
        start = positions[0] - widths[0] / 2
        return cls((positions - start) / widths.sum(), widths / widths.sum())

    def squared_norms(self, curves: Array) -> Array:
        """Return each curve's squared L2 norm on [0, 1]."""
        return curves**2 @ self.weights


@dataclass(frozen=True, eq=False)
class Examples:
    x: Array  # (m, inputs)
    y: Array  # (m, grid points)
    grid: OutputGrid

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, rows: slice | Indices) -> "Examples":
        return Examples(self.x[rows], self.y[rows], self.grid)

    @property
    def largest_norm(self) -> float:
        return float(np.sqrt(self.grid.squared_norms(self.y).max()))

    def losses(self, predictions: Array) -> Array:
        return self.grid.squared_norms(self.y - predictions)

    def regridded(self, grid: OutputGrid) -> "Examples":
        """Return the same examples, with their curves interpolated on another grid."""
        curves = [np.interp(grid.t, self.grid.t, curve) for curve in self.y]
        return Examples(self.x, np.array(curves), grid)
