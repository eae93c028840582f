"""A kernel that measures distances after a linear map of the features: k(xL, x′L)."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kpm_engine.basis.grid import Grid
from kpm_engine.basis.grid_expansion import DirectExpansion, GridExpansion
from kpm_engine.basis.kernels import Kernel
from kpm_engine.runtime.arrays import Array


@dataclass(frozen=True, eq=False)
class Metric:
    """The map x ↦ xL. It stretches each feature, and may then mix them."""

    stretches: Array  # (features,)
    mixing: Array | None  # (features, features)

    def __call__(self, points: Array) -> Array:
        stretched = points * self.stretches
        return stretched if self.mixing is None else stretched @ self.mixing


@dataclass(frozen=True)
class WithMetric(Kernel):
    base: Kernel
    metric: Metric

    def __post_init__(self) -> None:
        object.__setattr__(self, "title", self.base.title)
        object.__setattr__(self, "is_radial", self.base.is_radial)

    @property
    def plain(self) -> Kernel:
        return self.base

    def mapped(self, points: Array) -> Array:
        return self.metric(points)

    @property
    def width(self) -> float | None:
        return self.base.width

    def with_width(self, sigma: float) -> Self:
        return replace(self, base=self.base.with_width(sigma))

    def __call__(self, left: Array, right: Array) -> Array:
        return self.base(self.metric(left), self.metric(right))

    def expand(self, points: Array, anchors: Array, coefficients: Array) -> Array:
        return self.base.expand(self.metric(points), self.metric(anchors), coefficients)

    def on_grid(self, grid: Grid, anchors: Array) -> GridExpansion:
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
