"""What a kernel is, and the four usual ones. `registry.py` lists those on offer."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Self

import numpy as np

from kpm_engine.basis.grid import Grid, project
from kpm_engine.basis.grid_expansion import (
    DirectExpansion,
    FactoredExpansion,
    GridExpansion,
    gaussian_nodes,
)
from kpm_engine.basis.moments import column_moments
from kpm_engine.runtime.arrays import BLOCK_ENTRIES, Array, row_blocks
from kpm_engine.runtime.messages import InputError

# exp(−100) is nothing beside 1, and smaller values breed subnormals, which are very slow.
LARGEST_EXPONENT = 100.0
LARGEST_VALUE = 1e150
LARGEST_DEGREE = 10
DIAGONAL_TILE = 64


@dataclass(frozen=True)
class Parameter:
    """Describes a parameter of a kernel's own. Its flag and its control are built from this."""

    title: str
    help: str
    default: float
    low: float
    high: float
    steps: int  # of its slider


@dataclass(frozen=True)
class Kernel(ABC):
    """A positive semi-definite kernel. Its dataclass fields are its parameters."""

    title: ClassVar[str]
    formula: ClassVar[str]
    own_parameters: ClassVar[dict[str, Parameter]] = {}  # its fields besides sigma and degree
    is_radial: ClassVar[bool] = False
    factors_on_grid: ClassVar[bool] = False

    @classmethod
    def parameters(cls) -> list[str]:
        return [field.name for field in fields(cls)]

    @classmethod
    def from_settings(cls, settings: Any) -> "Kernel":
        """Make the kernel from attributes with its parameters' names, and from `kernel_params`."""
        given = dict(settings.kernel_params)
        own = {name: given.get(name, kind.default) for name, kind in cls.own_parameters.items()}
        shared = {name: getattr(settings, name) for name in cls.parameters() if name not in own}
        return cls(**shared, **own)

    @property
    def width(self) -> float | None:
        """σ, if the kernel has one."""
        return getattr(self, "sigma", None)

    def with_width(self, sigma: float) -> Self:
        changes: dict[str, Any] = {} if self.width is None else {"sigma": sigma}
        return replace(self, **changes)

    @abstractmethod
    def __call__(self, left: Array, right: Array) -> Array:
        """The matrix k(left[i], right[j])."""

    def diagonal(self, points: Array) -> Array:
        if self.is_radial:
            return np.ones(len(points))
        diagonal = np.empty(len(points))
        for rows in row_blocks(len(points), BLOCK_ENTRIES // DIAGONAL_TILE):
            diagonal[rows] = self(points[rows], points[rows]).diagonal()
        return diagonal

    def expand(self, points: Array, anchors: Array, coefficients: Array) -> Array:
        """Σ_i coefficients[i, j]·k(anchors[i], x) at each point x: shape (points, j)."""
        values = np.empty((len(points), coefficients.shape[1]))
        for rows in row_blocks(len(points), _cost(anchors)):
            values[rows] = self(points[rows], anchors) @ coefficients
        return values

    def on_grid(self, grid: Grid, anchors: Array) -> GridExpansion:
        """`expand`, prepared for the points of a grid."""
        return DirectExpansion(self, grid, anchors)


@dataclass(frozen=True)
class Gaussian(Kernel):
    sigma: float

    title = "Gaussian"
    formula = "exp(−‖x − x′‖² / 2σ²)"
    is_radial = True
    factors_on_grid = True

    def __call__(self, left: Array, right: Array) -> Array:
        return self._of_squares(distances(left, right, "sqeuclidean"))

    def on_grid(self, grid: Grid, anchors: Array) -> GridExpansion:
        # ‖x − a‖² is a sum of parts along u, along v and off the plane, so the kernel factors.
        feet = project(anchors, grid.origin, grid.directions)
        heights = anchors - grid.origin - feet @ grid.directions
        lengths = np.linalg.norm(grid.directions, axis=1)
        u, spread_u = gaussian_nodes(grid.u, lengths[0] / self.sigma)
        v, spread_v = gaussian_nodes(grid.v, lengths[1] / self.sigma)
        along_u = self._of_squares((lengths[0] * (u[:, None] - feet[:, 0])) ** 2)
        along_v = self._of_squares((lengths[1] * (v[:, None] - feet[:, 1])) ** 2)
        along_v *= self._of_squares((heights**2).sum(axis=1))
        return FactoredExpansion(along_u, along_v, spread_u, spread_v)

    def _of_squares(self, squared_distances: Array) -> Array:
        return decay(squared_distances, 2 * self.sigma**2)


@dataclass(frozen=True)
class Laplacian(Kernel):
    sigma: float

    title = "Laplacian"
    formula = "exp(−‖x − x′‖ / σ)"
    is_radial = True

    def __call__(self, left: Array, right: Array) -> Array:
        return decay(distances(left, right, "euclidean"), self.sigma)


@dataclass(frozen=True)
class Polynomial(Kernel):
    sigma: float
    degree: int

    title = "Polynomial"
    formula = "(1 + ⟨x, x′⟩ / σ²)^degree"

    def __call__(self, left: Array, right: Array) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):
            base = 1 + left @ right.T / self.sigma**2
            values = base.copy()
            for _ in range(self.degree - 1):  # several times faster than a power
                values *= base
        if not np.abs(values).max(initial=0) < LARGEST_VALUE:
            raise InputError(
                "The polynomial kernel overflows on these data. "
                "Standardise them, raise σ or lower the degree."
            )
        return values


@dataclass(frozen=True)
class Linear(Kernel):
    title = "Linear"
    formula = "⟨x, x′⟩"

    def __call__(self, left: Array, right: Array) -> Array:
        return left @ right.T


def natural_width(points: Array) -> float:
    """Return the σ with 2σ² equal to the points' total variance."""
    return float(np.sqrt(column_moments(points)[1].sum() / 2))


def _cost(anchors: Array) -> int:
    """Of one point's kernel values, in entries: with many features the distances dominate."""
    return len(anchors) * (1 + anchors.shape[1] // 100)


def distances(left: Array, right: Array, metric: str) -> Array:
    # Differences, not inner products: those cancel badly when σ is small or the data are offset.
    from scipy.spatial.distance import cdist

    return cdist(left, right, metric)


def decay(values: Array, scale: float) -> Array:
    """Compute exp(−values/scale) in place."""
    np.minimum(values, LARGEST_EXPONENT * scale, out=values)
    values *= -1 / scale
    return np.exp(values, out=values)
