"""The planes on which points are drawn, and those of them that are slices through feature space."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from kpm_engine.basis.grid import Grid, project
from kpm_engine.basis.metric import Metric
from kpm_engine.data.dataset import Dataset
from kpm_engine.runtime.arrays import Array, Bounds, Indices, Labels, column_moments

MAX_COMPONENTS = 10
MAX_OTHERS_DRAWN = 2_000  # test or unlabelled points
MAX_DECOMPOSED = 4_000_000  # values, for the principal components
PADDING = 0.07
# Axes whose ranges differ by more than this are stretched apart, not drawn to one scale.
MAX_RANGE_RATIO = 4.0


@dataclass(frozen=True, eq=False)
class Cloud:
    """Points on the plane, shuffled so that neither class is drawn wholly over the other."""

    rows: Indices
    coordinates: Array
    labels: Labels


@dataclass(frozen=True, eq=False)
class Plane:
    """Two axes, and the points on them."""

    axis_names: tuple[str, str]
    training: Cloud
    test: Cloud
    unlabelled: Cloud
    extent: Bounds

    def bounds(self, aspect: float) -> Bounds:
        return self.extent


@dataclass(frozen=True, eq=False)
class Slice(Plane):
    """A plane through feature space, with the points projected on it."""

    origin: Array
    directions: Array

    def bounds(self, aspect: float) -> Bounds:
        return widened(self.extent, np.linalg.norm(self.directions, axis=1), aspect)

    def grid(self, bounds: Bounds, resolution: int) -> Grid:
        u, v = np.linspace(*bounds[:2], resolution), np.linspace(*bounds[2:], resolution)
        return Grid(self.origin, self.directions, u, v)


def widened(extent: Bounds, lengths: Array, aspect: float) -> Bounds:
    """Widen the bounds to an aspect ratio, so that the kernel's circles look round.

    `lengths` are those of a unit step along each axis, as the kernel sees it.
    """
    low, high = np.reshape(extent, (2, 2)).T
    centre, spans = (low + high) / 2, high - low
    sides = spans * lengths
    if sides.max() < MAX_RANGE_RATIO * sides.min():
        spans = max(sides[0] / aspect, sides[1]) * np.array([aspect, 1]) / lengths
    return _as_bounds(centre - spans / 2, centre + spans / 2)


def component_names(data: Dataset) -> tuple[str, ...]:
    return tuple(f"PC {index + 1}" for index in range(min(*data.x.shape, MAX_COMPONENTS)))


def valid_axes(axes: tuple[int, int], count: int) -> tuple[int, int]:
    """Return the axes if they are two of that many, or else the first two."""
    return (0, 1) if max(axes) >= count or axes[0] == axes[1] else axes


def feature_slice(data: Dataset, axes: tuple[int, int]) -> Slice:
    """Make the plane of two features, in the user's own units, with the others at their means."""
    width = data.x.shape[1]
    origin, directions, names = data.x.mean(axis=0), np.zeros((2, width)), ["", "random height"]
    for row, feature in enumerate(valid_axes(axes, width)[:width]):
        directions[row, feature] = 1 / data.scale[feature]
        origin[feature] = -data.offset[feature] / data.scale[feature]
        names[row] = data.feature_names[feature]
    return _slice(data, origin, directions, names)


def component_slice(data: Dataset, axes: tuple[int, int]) -> Slice:
    """Make the plane of two linear principal components."""
    choices, origin = component_names(data), data.x.mean(axis=0)
    wanted = list(valid_axes(axes, len(choices)))
    stride = max(1, min(data.x.size // MAX_DECOMPOSED, len(data.x) // 1_000))
    _, singular, directions = np.linalg.svd(data.x[::stride] - origin, full_matrices=False)
    shares = singular**2 / (singular**2).sum()
    names = [f"{choices[axis]} ({shares[axis]:.0%} of variance)" for axis in wanted]
    return _slice(data, origin, _upright(directions[wanted]), names)


def metric_slice(data: Dataset, metric: Metric) -> Slice:
    """Make the plane of the two directions that the metric stretches most, for their spread."""
    origin, variances = column_moments(data.x)
    spreads = np.sqrt(variances)
    stretches = spreads * metric.stretches
    if metric.mixing is None:
        loadings = (np.argsort(-stretches)[:2, None] == np.arange(len(spreads))).astype(float)
    else:
        loadings = np.linalg.svd(stretches[:, None] * metric.mixing)[0][:, :2].T
    loadings = _upright(loadings)
    frame, triangle = np.linalg.qr((loadings / np.where(spreads > 0, spreads, np.inf)).T)
    directions = (frame * np.where(triangle.diagonal() < 0, -1, 1)).T
    leading = (data.feature_names[feature] for feature in np.abs(loadings).argmax(axis=1))
    names = [f"direction {number}, led by {name}" for number, name in enumerate(leading, 1)]
    return _slice(data, origin, directions, names)


def shuffled(count: int, most: int | None = None) -> Indices:
    """Choose the rows that are drawn, in the order in which they are drawn."""
    return np.random.default_rng(0).permutation(count)[:most]


def nearness(grid: Grid, points: Array, radii: ArrayLike) -> Array:
    """Measure how densely the points lie around each place of the grid, from 0 to 1."""
    sample = points[:: math.ceil(len(points) / MAX_OTHERS_DRAWN)]
    across, up = (
        np.exp(-np.minimum(((axis[:, None] - along) / radius) ** 2 / 2, 50))
        for axis, along, radius in zip((grid.u, grid.v), sample.T, np.ravel(radii), strict=True)
    )
    # As if there were 300 points, so that a large sample's outliers do not count for more.
    return 1 - np.exp(-(up @ across.T) * 300 / len(sample))


def extent_of(training: Array, test: Array) -> Bounds:
    """Bound all training points and nearly all test points, which keep it steady across draws."""
    low, high = training.min(axis=0), training.max(axis=0)
    if len(test):
        low = np.minimum(low, np.quantile(test, 0.001, axis=0))
        high = np.maximum(high, np.quantile(test, 0.999, axis=0))
    is_flat = high - low <= 1e-12 * np.maximum(np.abs(high), (high - low).max())
    padding = np.where(is_flat, np.maximum(1e-3 * np.abs(high), 1.0), PADDING * (high - low))
    return _as_bounds(low - padding, high + padding)


def _slice(data: Dataset, origin: Array, directions: Array, names: list[str]) -> Slice:
    def cloud(x: Array, labels: Indices, most: int | None = MAX_OTHERS_DRAWN) -> Cloud:
        rows = shuffled(len(x), most)
        coordinates = project(x[rows], origin, directions)
        if x.shape[1] == 1:
            coordinates[:, 1] = np.random.default_rng(1).uniform(-1, 1, len(rows))
        return Cloud(rows, coordinates, labels[rows])

    training, test = cloud(data.x, data.labels, None), cloud(data.x_test, data.labels_test)
    unlabelled = cloud(data.x_unlabelled, np.zeros(len(data.x_unlabelled), np.intp))
    extent = data.frame or extent_of(
        np.concatenate([training.coordinates, unlabelled.coordinates]),
        project(data.x_test, origin, directions),
    )
    return Slice((names[0], names[1]), training, test, unlabelled, extent, origin, directions)


def _upright(directions: Array) -> Array:
    """Give each direction the sign under which its largest entry is positive."""
    return directions * np.sign(directions[[0, 1], np.abs(directions).argmax(axis=1)])[:, None]


def _as_bounds(low: Array, high: Array) -> Bounds:
    return float(low[0]), float(high[0]), float(low[1]), float(high[1])
