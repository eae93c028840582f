"""The plane through feature space on which everything is drawn."""

from dataclasses import dataclass

import numpy as np

from kpm_engine.basis.grid import Grid, project
from kpm_engine.datasets.dataset import Dataset
from kpm_engine.runtime.arrays import Array, Bounds, Indices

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
    labels: Indices


@dataclass(frozen=True, eq=False)
class Plane:
    """The plane on show, with the points projected on it. Features keep the user's own units."""

    origin: Array
    directions: Array
    axis_names: tuple[str, str]
    caption: str  # empty unless the plane is a slice
    training: Cloud
    test: Cloud
    unlabelled: Cloud
    extent: Bounds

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


def axis_choices(data: Dataset, components: bool) -> tuple[str, ...]:
    if not components or data.x.shape[1] <= 2:
        return data.feature_names
    return tuple(f"PC {index + 1}" for index in range(min(*data.x.shape, MAX_COMPONENTS)))


def make_plane(data: Dataset, components: bool, axes: tuple[int, int]) -> Plane:
    width = data.x.shape[1]
    choices = axis_choices(data, components)
    if max(axes) >= len(choices) or axes[0] == axes[1]:
        axes = (0, 1)
    origin, caption = data.x.mean(axis=0), ""
    if components and width > 2:
        stride = max(1, min(data.x.size // MAX_DECOMPOSED, len(data.x) // 1_000))
        directions, shares = _principal_components(data.x[::stride] - origin, list(axes))
        names = [f"{choices[a]} ({s:.0%} of variance)" for a, s in zip(axes, shares, strict=True)]
        caption = f"a slice through the mean of all {width} features"
    else:
        directions, names = np.zeros((2, width)), ["", ""]
        for row, feature in enumerate(axes[:width]):
            directions[row, feature] = 1 / data.scale[feature]
            origin[feature] = -data.offset[feature] / data.scale[feature]
            names[row] = choices[feature]
        if width > 2:
            caption = f"a slice of {width} features, with the others at their means"
        elif width == 1:
            caption = "one feature: the heights only spread the points out"

    training = _cloud(data.x, data.labels, origin, directions, len(data.x))
    test = _cloud(data.x_test, data.labels_test, origin, directions, MAX_OTHERS_DRAWN)
    others = data.x_unlabelled
    unlabelled = _cloud(
        others, np.zeros(len(others), np.intp), origin, directions, MAX_OTHERS_DRAWN
    )
    extent = data.frame or _extent(
        np.concatenate([training.coordinates, unlabelled.coordinates]),
        project(data.x_test, origin, directions),
    )
    across, up = names
    return Plane(origin, directions, (across, up), caption, training, test, unlabelled, extent)


def _principal_components(centred: Array, wanted: list[int]) -> tuple[Array, Array]:
    _, singular, directions = np.linalg.svd(centred, full_matrices=False)
    directions = directions[wanted]
    largest = directions[[0, 1], np.abs(directions).argmax(axis=1)]
    return directions * np.sign(largest)[:, None], singular[wanted] ** 2 / (singular**2).sum()


def _cloud(x: Array, labels: Indices, origin: Array, directions: Array, most: int) -> Cloud:
    generator = np.random.default_rng(0)
    rows = generator.permutation(len(x))[:most]
    coordinates = project(x[rows], origin, directions)
    if x.shape[1] == 1:
        coordinates[:, 1] = generator.uniform(-1, 1, len(rows))
    return Cloud(rows, coordinates, labels[rows])


def _extent(training: Array, test: Array) -> Bounds:
    """Bound all training points and nearly all test points, which keep it steady across draws."""
    low, high = training.min(axis=0), training.max(axis=0)
    if len(test):
        low = np.minimum(low, np.quantile(test, 0.001, axis=0))
        high = np.maximum(high, np.quantile(test, 0.999, axis=0))
    is_flat = high - low <= 1e-12 * np.maximum(np.abs(high), (high - low).max())
    padding = np.where(is_flat, np.maximum(1e-3 * np.abs(high), 1.0), PADDING * (high - low))
    return _as_bounds(low - padding, high + padding)


def _as_bounds(low: Array, high: Array) -> Bounds:
    return float(low[0]), float(high[0]), float(low[1]), float(high[1])
