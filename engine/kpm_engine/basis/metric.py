"""Kernels on a learned metric, which maps the points before their distances are taken."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kpm_engine.basis.grid import Grid
from kpm_engine.basis.grid_expansion import DirectExpansion, GridExpansion, SummedExpansion
from kpm_engine.basis.kernels import Kernel
from kpm_engine.runtime.arrays import Array, row_blocks


@dataclass(frozen=True, eq=False)
class Arcsinh:
    """Evens out skewed features: x ↦ slopes·x + gains·asinh((x − centres)/widths) + shifts."""

    centres: Array
    widths: Array
    gains: Array
    shifts: Array
    slopes: Array

    def __call__(self, points: Array) -> Array:
        bent = np.arcsinh((points - self.centres) / self.widths)
        return self.slopes * points + self.gains * bent + self.shifts


@dataclass(frozen=True, eq=False)
class Piecewise:
    """Maps each feature along straight lines between its knots, and is flat beyond them."""

    knots: Array  # (features, knots), rising
    heights: Array

    def __call__(self, points: Array) -> Array:
        return np.column_stack(list(map(np.interp, points.T, self.knots, self.heights)))


@dataclass(frozen=True, eq=False)
class Metric:
    """The map x ↦ xL. It may warp each feature, stretches it, and may then mix them."""

    stretches: Array  # (features,)
    mixing: Array | None = None  # (features, features)
    warp: Arcsinh | Piecewise | None = None

    def __call__(self, points: Array) -> Array:
        stretched = (points if self.warp is None else self.warp(points)) * self.stretches
        return stretched if self.mixing is None else stretched @ self.mixing


@dataclass(frozen=True)
class WithMetric(Kernel):
    """The kernel k(xL, x′L)."""

    base: Kernel
    metric: Metric

    def __post_init__(self) -> None:
        object.__setattr__(self, "title", self.base.title)
        object.__setattr__(self, "is_radial", self.base.is_radial)

    @property
    def plain(self) -> Kernel:
        return self.base

    @property
    def width(self) -> float | None:
        return self.base.width

    def with_width(self, sigma: float) -> Self:
        return replace(self, base=self.base.with_width(sigma))

    def prepared(self, points: Array) -> tuple[Kernel, Array]:
        return self.base, self.metric(points)

    def __call__(self, left: Array, right: Array) -> Array:
        return self.base(self.metric(left), self.metric(right))

    def expand(self, points: Array, anchors: Array, coefficients: Array) -> Array:
        return self.base.expand(self.metric(points), self.metric(anchors), coefficients)

    def on_grid(self, grid: Grid, anchors: Array) -> GridExpansion:
        if self.metric.warp is not None:  # the grid does not stay flat
            return DirectExpansion(self, grid, anchors)
        origin, directions = self.metric(grid.origin), self.metric(grid.directions)
        anchors = self.metric(anchors)
        if self.is_radial and len(origin) > 3:
            # Only an anchor's place over the plane and its height matter, which is far less work.
            frame, triangle = np.linalg.qr(directions.T)
            places = (anchors - origin) @ frame
            heights = np.linalg.norm(anchors - origin - places @ frame.T, axis=1)
            anchors = np.column_stack([places, heights])
            origin, directions = np.zeros(3), np.column_stack([triangle.T, np.zeros(2)])
        # The mapped directions are not orthogonal, so no kernel factors along them.
        return DirectExpansion(self.base, Grid(origin, directions, grid.u, grid.v), anchors)


class HalfPlain(WithMetric):
    """The mean of k(xL, x′L) and k(x, x′), which keeps in view the features that L neglects."""

    def prepared(self, points: Array) -> tuple[Kernel, Array]:
        return _OnHalves(self.base), self._beside_mapped(points)

    def __call__(self, left: Array, right: Array) -> Array:
        return _OnHalves(self.base)(self._beside_mapped(left), self._beside_mapped(right))

    def expand(self, points: Array, anchors: Array, coefficients: Array) -> Array:
        mapped = super().expand(points, anchors, coefficients)
        return (mapped + self.base.expand(points, anchors, coefficients)) / 2

    def on_grid(self, grid: Grid, anchors: Array) -> GridExpansion:
        halves = (self.base.on_grid(grid, anchors), super().on_grid(grid, anchors))
        return SummedExpansion([(half, slice(None)) for half in halves], factor=0.5)

    def _beside_mapped(self, points: Array) -> Array:
        n, features = points.shape
        both = np.empty((n, 2 * features))
        for rows in row_blocks(n, features):
            both[rows, :features], both[rows, features:] = points[rows], self.metric(points[rows])
        return both


@dataclass(frozen=True)
class _OnHalves(Kernel):
    """The mean of a kernel on the first half of the features, and on the second."""

    base: Kernel

    def __post_init__(self) -> None:
        object.__setattr__(self, "is_radial", self.base.is_radial)

    def __call__(self, left: Array, right: Array) -> Array:
        half = left.shape[1] // 2
        values = self.base(left[:, :half], right[:, :half])
        values += self.base(left[:, half:], right[:, half:])
        values /= 2
        return values
