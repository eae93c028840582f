"""The kernels' base class, and the usual kernels. `registry.py` lists those on offer."""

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
from kpm_engine.runtime.arrays import BLOCK_ENTRIES, Array, column_moments, row_blocks
from kpm_engine.runtime.messages import InputError

# exp(−100) is negligible beside 1, and smaller values lead to subnormals, which are very slow.
MAX_EXPONENT = 100.0
MAX_VALUE = 1e150
MAX_DEGREE = 10
DIAGONAL_TILE = 64
MIN_FOR_PRODUCTS = 16  # points on each side, and features
CLOSE = 1e-3  # a squared distance, as a share of the squared length


@dataclass(frozen=True)
class Parameter:
    """A parameter that only one kernel has. Its flag and its control are built from this."""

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
        """Return σ, or None if the kernel has no width."""
        return getattr(self, "sigma", None)

    def with_width(self, sigma: float) -> Self:
        changes: dict[str, Any] = {} if self.width is None else {"sigma": sigma}
        return replace(self, **changes)

    @property
    def plain(self) -> "Kernel":
        """Return the kernel without any learned metric."""
        return self

    @property
    def has_metric(self) -> bool:
        return self.plain is not self

    def prepared(self, points: Array) -> "tuple[Kernel, Array]":
        """Do each point's share of the work once. The result has the same kernel matrix."""
        return self, points

    @abstractmethod
    def __call__(self, left: Array, right: Array) -> Array:
        """Compute the matrix k(left[i], right[j])."""

    def diagonal(self, points: Array) -> Array:
        if self.is_radial:
            return np.ones(len(points))
        diagonal = np.empty(len(points))
        for rows in row_blocks(len(points), BLOCK_ENTRIES // DIAGONAL_TILE):
            diagonal[rows] = self(points[rows], points[rows]).diagonal()
        return diagonal

    def expand(self, points: Array, anchors: Array, coefficients: Array) -> Array:
        """Evaluate Σ_i coefficients[i, j]·k(anchors[i], x) at each x, with shape (points, j)."""
        values = np.empty((len(points), coefficients.shape[1]))
        for rows in row_blocks(len(points), _cost_per_point(anchors)):
            values[rows] = self(points[rows], anchors) @ coefficients
        return values

    def on_grid(self, grid: Grid, anchors: Array) -> GridExpansion:
        """Return a function that does what `expand` does, for the points of a grid."""
        return DirectExpansion(self, grid, anchors)


@dataclass(frozen=True)
class Gaussian(Kernel):
    sigma: float

    title = "Gaussian"
    formula = "exp(−‖x − x′‖² / 2σ²)"
    is_radial = True
    factors_on_grid = True

    def __call__(self, left: Array, right: Array) -> Array:
        return self._from_squared_distances(distances(left, right, "sqeuclidean"))

    def on_grid(self, grid: Grid, anchors: Array) -> GridExpansion:
        # ‖x − a‖² is a sum of parts along u, along v and off the plane, so the kernel factors.
        projections = project(anchors, grid.origin, grid.directions)
        off_plane = anchors - grid.origin - projections @ grid.directions
        lengths = np.linalg.norm(grid.directions, axis=1)
        u, interpolate_u = gaussian_nodes(grid.u, lengths[0] / self.sigma)
        v, interpolate_v = gaussian_nodes(grid.v, lengths[1] / self.sigma)
        along_u = self._from_squared_distances((lengths[0] * (u[:, None] - projections[:, 0])) ** 2)
        along_v = self._from_squared_distances((lengths[1] * (v[:, None] - projections[:, 1])) ** 2)
        along_v *= self._from_squared_distances((off_plane**2).sum(axis=1))
        return FactoredExpansion(along_u, along_v, interpolate_u, interpolate_v)

    def _from_squared_distances(self, squared_distances: Array) -> Array:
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
class Manhattan(Kernel):
    """Its functions can turn sharply along each feature, as a forest's do."""

    title = "Rough"
    formula = "exp(−Σ |x_j − x′_j|)"
    is_radial = True

    def __call__(self, left: Array, right: Array) -> Array:
        from scipy.spatial.distance import cdist

        return decay(cdist(left, right, "cityblock"), 1.0)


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
        if not np.abs(values).max(initial=0) < MAX_VALUE:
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


def _cost_per_point(anchors: Array) -> int:
    """Estimate one point's cost in matrix entries. With many features the distances dominate."""
    return len(anchors) * (1 + anchors.shape[1] // 100)


def distances(left: Array, right: Array, metric: str) -> Array:
    """Compute the "euclidean" or "sqeuclidean" distances."""
    from scipy.spatial.distance import cdist

    if min(*left.shape, len(right)) < MIN_FOR_PRODUCTS:
        return cdist(left, right, metric)
    # Inner products are several times faster, but cancel badly between points that are close.
    centre = right.mean(axis=0)
    first, second = left - centre, right - centre
    lengths = np.vecdot(first, first)[:, None]
    squares = first @ (-2 * second.T)
    squares += lengths
    squares += np.vecdot(second, second)
    close = np.flatnonzero(squares <= CLOSE * lengths)
    for block in row_blocks(len(close), left.shape[1]):
        rows, columns = np.divmod(close[block], len(right))
        differences = left[rows] - right[columns]
        squares[rows, columns] = np.vecdot(differences, differences)
    return squares if metric == "sqeuclidean" else np.sqrt(squares, out=squares)


def decay(values: Array, scale: float) -> Array:
    """Compute exp(−values/scale) in place."""
    np.minimum(values, MAX_EXPONENT * scale, out=values)
    values *= -1 / scale
    return np.exp(values, out=values)
