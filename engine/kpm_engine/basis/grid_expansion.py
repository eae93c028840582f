"""Evaluate Σ_i c_i·k(anchors[i], x) over a grid, for many vectors c."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, reduce

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander

from kpm_engine.basis.grid import Grid
from kpm_engine.runtime.arrays import Array, row_blocks
from kpm_engine.runtime.task import checkpoint


@dataclass(frozen=True, eq=False)
class DirectExpansion:
    """Works for any kernel, at one kernel value for each pair of anchor and grid point."""

    kernel: Callable[[Array, Array], Array]
    grid: Grid
    anchors: Array

    def __call__(self, coefficients: Array) -> Array:
        """One field for each column of coefficients: shape (columns, v, u)."""
        grid = self.grid
        values = np.empty((coefficients.shape[1], grid.u.size * grid.v.size))
        for rows in row_blocks(values.shape[1], max(self.anchors.shape)):
            values[:, rows] = (self.kernel(grid.points(rows), self.anchors) @ coefficients).T
        return values.reshape(-1, *grid.shape)


@dataclass(frozen=True, eq=False)
class FactoredExpansion:
    """For k(anchors[i], x(u, v)) = along_v[v, i]·along_u[u, i], known at a few nodes of each
    axis. A field is then three small matrix products."""

    along_u: Array
    along_v: Array
    spread_u: Array  # (grid, nodes)
    spread_v: Array

    def __call__(self, coefficients: Array) -> Array:
        fields = np.empty((coefficients.shape[1], len(self.spread_v), len(self.spread_u)))
        for column, field in zip(coefficients.T, fields, strict=True):
            checkpoint()
            at_nodes = (self.along_v * column) @ self.along_u.T
            np.matmul(self.spread_v @ at_nodes, self.spread_u.T, out=field)
        return fields


@dataclass(frozen=True, eq=False)
class SummedExpansion:
    """For several kernels, each with its own run of the coefficients."""

    terms: "list[tuple[GridExpansion, slice]]"

    def __call__(self, coefficients: Array) -> Array:
        return reduce(np.add, (expand(coefficients[run]) for expand, run in self.terms))


GridExpansion = DirectExpansion | FactoredExpansion | SummedExpansion


def gaussian_nodes(axis: Array, widths_per_unit: float) -> tuple[Array, Array]:
    """Nodes from which any Gaussian of that width can be interpolated to an even axis, to
    rounding error, and the matrix that does it."""
    centre, reach = (axis[0] + axis[-1]) / 2, (axis[-1] - axis[0]) / 2
    # Its Chebyshev coefficients fall below 1e-14 within this many terms.
    needed = 8 * reach * widths_per_unit + 14
    if needed >= len(axis):
        return axis, np.eye(len(axis))
    count = math.ceil(needed)
    return centre + reach * chebpts1(count), _interpolation(count, len(axis))


@lru_cache(maxsize=32)
def _interpolation(count: int, size: int) -> Array:
    to_coefficients = np.linalg.inv(chebvander(chebpts1(count), count - 1))
    return chebvander(np.linspace(-1, 1, size), count - 1) @ to_coefficients
