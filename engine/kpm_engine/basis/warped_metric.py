"""The metric that is learned for regression, and its kernel at two scales.

Each feature is partly replaced by an inverse hyperbolic sine of itself, which evens out a skewed
one, and is then stretched. The kernel is a mixture of k(z, z′) and the narrower k(3z, 3z′).
"""

from dataclasses import dataclass

import numpy as np

from kpm_engine.basis.grid import Grid
from kpm_engine.basis.grid_expansion import DirectExpansion, GridExpansion
from kpm_engine.basis.kernels import Kernel
from kpm_engine.basis.metric import Metric, WithMetric
from kpm_engine.runtime.arrays import Array, row_blocks

NARROWING = 3.0


@dataclass(frozen=True, eq=False)
class Warp:
    """The map x ↦ asinh((x − centres)/widths), shifted and scaled to x's own mean and variance."""

    centres: Array
    widths: Array
    gains: Array
    shifts: Array

    def __call__(self, points: Array) -> Array:
        return np.arcsinh((points - self.centres) / self.widths) * self.gains + self.shifts


@dataclass(frozen=True, eq=False)
class WarpedMetric(Metric):
    means: Array
    warp: Warp
    warped_shares: Array  # of each feature, from 0 to 1

    def __call__(self, points: Array) -> Array:
        mapped = np.empty(points.shape)
        for rows in row_blocks(*points.shape):
            bent = self.warped_shares * (self.warp(points[rows]) - points[rows])
            mapped[rows] = (points[rows] - self.means + bent) * self.stretches
        return mapped


@dataclass(frozen=True)
class AtTwoScales(WithMetric):
    narrow_share: float

    def prepared(self, points: Array) -> tuple[Kernel, Array]:
        return self._mixture, self.metric(points)

    def __call__(self, left: Array, right: Array) -> Array:
        return self._mixture(self.metric(left), self.metric(right))

    def expand(self, points: Array, anchors: Array, coefficients: Array) -> Array:
        return self._mixture.expand(self.metric(points), self.metric(anchors), coefficients)

    def on_grid(self, grid: Grid, anchors: Array) -> GridExpansion:
        return DirectExpansion(self, grid, anchors)

    @property
    def _mixture(self) -> Kernel:
        return _Mixture(self.base, self.narrow_share)


@dataclass(frozen=True)
class _Mixture(Kernel):
    base: Kernel
    narrow_share: float

    def __post_init__(self) -> None:
        object.__setattr__(self, "is_radial", self.base.is_radial)

    def __call__(self, left: Array, right: Array) -> Array:
        values = self.base(left, right)
        if self.is_radial:  # any other kernel has no reach to narrow
            values *= 1 - self.narrow_share
            values += self.narrow_share * self.base(NARROWING * left, NARROWING * right)
        return values
