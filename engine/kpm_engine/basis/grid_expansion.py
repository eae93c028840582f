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
    """An expansion for any kernel. It computes k for every pair of anchor and grid point."""

    kernel: Callable[[Array, Array], Array]
    grid: Grid
    anchors: Array

    def __call__(self, coefficients: Array) -> Array:
        """Return one field for each column of coefficients, with shape (columns, v, u)."""
        grid = self.grid
        values = np.empty((coefficients.shape[1], grid.u.size * grid.v.size))
        for rows in row_blocks(values.shape[1], max(self.anchors.shape)):
            values[:, rows] = (self.kernel(grid.points(rows), self.anchors) @ coefficients).T
        return values.reshape(-1, *grid.shape)


@dataclass(frozen=True, eq=False)
class FactoredExpansion:
    """An expansion for a kernel with k(anchors[i], x(u, v)) = along_v[v, i]·along_u[u, i].

    The factors are known at a few nodes of each axis, so a field takes three small matrix products.
    """

    along_u: Array
    along_v: Array
    interpolate_u: Array  # (grid, nodes)
    interpolate_v: Array

    def __call__(self, coefficients: Array) -> Array:
        fields = np.empty((coefficients.shape[1], len(self.interpolate_v), len(self.interpolate_u)))
        for column, field in zip(coefficients.T, fields, strict=True):
            checkpoint()
            at_nodes = (self.along_v * column) @ self.along_u.T
            np.matmul(self.interpolate_v @ at_nodes, self.interpolate_u.T, out=field)
        return fields


@dataclass(frozen=True, eq=False)
class SummedExpansion:
    """A sum of expansions in several kernels, each with its own slice of the coefficients."""

    terms: "list[tuple[GridExpansion, slice]]"
    factor: float = 1.0

    def __call__(self, coefficients: Array) -> Array:
        scaled = self.factor * coefficients
        return reduce(np.add, (expand(scaled[rows]) for expand, rows in self.terms))


GridExpansion = DirectExpansion | FactoredExpansion | SummedExpansion


def gaussian_nodes(axis: Array, widths_per_unit: float) -> tuple[Array, Array]:
    """Return interpolation nodes, and the matrix that interpolates from them to an even axis.

    The result is exact up to rounding for any Gaussian of the given width.
    """
    centre, half_length = (axis[0] + axis[-1]) / 2, (axis[-1] - axis[0]) / 2
    # The Gaussian's Chebyshev coefficients fall below 1e-14 within this many terms.
    needed = 8 * half_length * widths_per_unit + 14
    if needed >= len(axis):
        return axis, np.eye(len(axis))
    count = math.ceil(needed)
    return centre + half_length * chebpts1(count), _interpolation(count, len(axis))


@lru_cache(maxsize=32)
def _interpolation(count: int, size: int) -> Array:
    to_coefficients = np.linalg.inv(chebvander(chebpts1(count), count - 1))
    return chebvander(np.linspace(-1, 1, size), count - 1) @ to_coefficients
