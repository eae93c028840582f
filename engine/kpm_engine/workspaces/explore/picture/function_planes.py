"""The planes whose axes are linear in the eigenfunctions, so that every boundary is straight.

In the exact plane the score runs across, and each point lies on its true side of a vertical line.
The heights do not depend on D, so the points only slide sideways as D changes.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from kpm_engine.basis.alignment import feature_signs
from kpm_engine.basis.eigenfunctions import Basis
from kpm_engine.basis.expansion import Expansion
from kpm_engine.basis.grid import Grid
from kpm_engine.data.dataset import Dataset
from kpm_engine.machine.kpm import BATCH
from kpm_engine.machine.model import Fit
from kpm_engine.machine.predictor import Predictor
from kpm_engine.machine.spec import BASIS_SIZES
from kpm_engine.plotting.field import COARSE_RESOLUTION, Boundary, soft_shades
from kpm_engine.plotting.plane import (
    MAX_OTHERS_DRAWN,
    Cloud,
    Plane,
    extent_of,
    shuffled,
    valid_axes,
)
from kpm_engine.results.thresholds import leads
from kpm_engine.runtime.arrays import Array, Bounds, Indices
from kpm_engine.runtime.cache import Memo
from kpm_engine.workspaces.explore.picture.classes import shown_name
from kpm_engine.workspaces.explore.picture.regions import regions_of

HALF_WIDTH_SCORE = 1.5  # the score that lies halfway from the middle to the edge
EDGE = 1.03
SCORE_TICKS = (-10, -3, -1, 0, 1, 3, 10)
HEIGHT_FUNCTIONS = 20
MAX_FITTED_ROWS = 5_000  # for the direction of the heights
HELD_OUT_SHARE = 0.22  # of the plot's height
SHADE_COLUMNS = 400


@dataclass(frozen=True, eq=False)
class ExactPlane(Plane):
    """Its abscissa is `place_of` the score. Held-out scores go in a band under the points."""

    agreement: float  # the share of the points that lie on the side of the class they are given


def place_of(scores: ArrayLike) -> Array:
    """Squeeze scores into (−1, 1). One axis then serves every D, however large its scores grow."""
    return np.arctan(np.divide(scores, HALF_WIDTH_SCORE)) * (2 / np.pi)


def score_at(place: float) -> float:
    return HALF_WIDTH_SCORE * math.tan(min(max(place, -1), 1) * math.pi / 2)


class _Drawn:
    """Some functions at the points that are drawn: training, test and unlabelled."""

    def __init__(self, sample: Dataset, functions: Expansion) -> None:
        others = (sample.x_test, sample.x_unlabelled)
        self.rows = [shuffled(len(sample.x)), *(shuffled(len(x), MAX_OTHERS_DRAWN) for x in others)]
        every_label = (sample.labels, sample.labels_test, np.zeros(len(others[1]), np.intp))
        self._labels = [labels[rows] for labels, rows in zip(every_label, self.rows, strict=True)]
        self._others = [functions(x[rows]) for x, rows in zip(others, self.rows[1:], strict=True)]
        self.nbytes = sum(one.nbytes for one in (*self._others, *self.rows, *self._labels))

    def places(self, training: Array, coordinate: Callable[[Array], Array]) -> list[Array]:
        """Make one coordinate of the functions' values, given those at the training points."""
        return [coordinate(training)[self.rows[0]], *map(coordinate, self._others)]

    def clouds(self, *coordinates: list[Array]) -> list[Cloud]:
        places = map(np.column_stack, zip(*coordinates, strict=True))
        return [Cloud(*cloud) for cloud in zip(self.rows, places, self._labels, strict=True)]


def _eigenfunctions(sample: Dataset, basis: Basis, count: int, memo: Memo) -> _Drawn:
    return memo(_Drawn, sample, memo(Expansion.of, basis, BATCH * math.ceil(count / BATCH)))


def exact_plane(
    result: Fit, basis: Basis, focus: int, function: int | None, memo: Memo
) -> ExactPlane:
    """Make the exact plane of the class in focus. The heights come from the eigenfunctions."""
    sample, predictor = result.sample, result.predictor
    function = function if function and function <= basis.size else None
    code = focus if len(predictor.classifiers) > 1 else 1
    if function is None:
        heights, up = memo(_main_direction, sample, basis, code), "main direction of spread"
    else:
        heights, up = np.eye(function + 1)[-1], f"eigenfunction {function}"

    def across(values: Array) -> Array:
        return place_of(leads(predictor.scores_from(values), predictor.thresholds, code))

    def height(values: Array) -> Array:
        if heights is None:
            return np.random.default_rng(0).uniform(-1, 1, len(values))
        return heights[0] + values[:, : len(heights) - 1] @ heights[1:]

    own = memo(_Drawn, sample, predictor.functions)
    spectral = _eigenfunctions(sample, basis, function or 1, memo)
    training, test, unlabelled = own.clouds(
        own.places(result.values, across), spectral.places(basis.values, height)
    )
    *_, bottom, top = _extent(training, test, unlabelled)
    bottom -= (top - bottom) * HELD_OUT_SHARE / (1 - HELD_OUT_SHARE)
    is_right = training.coordinates[:, 0] >= place_of(predictor.thresholds[focus])
    agreement = float(np.mean(is_right == (result.predicted[training.rows] == code)))
    names = score_title(sample, code), "random height" if heights is None else up
    return ExactPlane(names, training, test, unlabelled, (-EDGE, EDGE, bottom, top), agreement)


def predicted_clouds(result: Fit, memo: Memo) -> list[Cloud]:
    """Place the training, test and unlabelled points at their scores, across."""
    drawn = memo(_Drawn, result.sample, result.predictor.functions)
    return drawn.clouds(drawn.places(result.values, result.predictor.scores_from))


def score_title(sample: Dataset, code: int) -> str:
    title = f"score for {shown_name(sample.class_names[code])}"
    return f"{title}, less the best other" if len(sample.class_names) > 2 else title


def exact_boundary(predictor: Predictor, focus: int, bounds: Bounds) -> Boundary:
    threshold = float(predictor.thresholds[focus])
    scores = np.array([score_at(place) for place in np.linspace(*bounds[:2], SHADE_COLUMNS)])

    def upright(*levels: float) -> Array:
        return np.array([(place_of(at), y) for at in levels for y in (*bounds[2:], np.nan)])

    shades = soft_shades(np.tile(scores - threshold, (2, 1)))
    return Boundary(bounds, shades, upright(threshold), upright(-1, 1))


def _main_direction(sample: Dataset, basis: Basis, code: int) -> Array | None:
    """Find the direction of most variance in the kernel's feature space, across the line that
    joins the mean of the class to that of the rest. Return it as (b, γ), or None if there is none.

    The classifier's own weights would serve for that line, but they turn abruptly as D changes.
    """
    rows = _some_of_each_side(sample.labels == code)
    roots = np.sqrt(basis.eigenvalues[:HEIGHT_FUNCTIONS])
    points, is_own = basis.values[rows, : len(roots)] * roots, sample.labels[rows] == code
    mean = points.mean(axis=0)
    points -= mean
    between = is_own @ points
    between /= np.linalg.norm(between) or 1.0
    _, singular, directions = np.linalg.svd(
        points - np.outer(points @ between, between), full_matrices=False
    )
    if not singular[0] > 1e-6 * np.linalg.norm(points):
        return None
    direction = directions[0] * math.sqrt(len(rows)) / singular[0]
    direction *= feature_signs((points @ direction)[:, None], sample.x[rows])
    return np.append(-mean @ direction, direction * roots)


def _some_of_each_side(is_own: np.ndarray) -> Indices:
    rows = shuffled(len(is_own), MAX_FITTED_ROWS)
    return np.union1d(rows, [is_own.argmax(), is_own.argmin()])


def component_names(basis: Basis) -> tuple[str, ...]:
    return tuple(f"kernel PC {j + 1}" for j in range(min(basis.size, BASIS_SIZES[0])))


def component_axes(basis: Basis, axes: tuple[int, int]) -> list[int]:
    return [min(axis, basis.size - 1) for axis in valid_axes(axes, len(component_names(basis)))]


def component_plane(sample: Dataset, basis: Basis, axes: tuple[int, int], memo: Memo) -> Plane:
    """Make the plane of two kernel principal components, √λ_j Ψ_j."""
    functions = _eigenfunctions(sample, basis, 1, memo)
    return memo(_component_plane, functions, basis, tuple(component_axes(basis, axes)))


def _component_plane(functions: _Drawn, basis: Basis, axes: tuple[int, ...]) -> Plane:
    roots, names = np.sqrt(basis.eigenvalues), component_names(basis)
    places = (functions.places(basis.values, partial(_component, roots[j], j)) for j in axes)
    training, test, unlabelled = functions.clouds(*places)
    extent = _extent(training, test, unlabelled)
    return Plane((names[axes[0]], names[axes[1]]), training, test, unlabelled, extent)


def _component(root: float, column: int, values: Array) -> Array:
    return root * values[:, column]


def component_boundary(
    basis: Basis, result: Fit, axes: tuple[int, int], bounds: Bounds
) -> Boundary:
    """Trace the regions with every other component at its mean."""
    u, v = (np.linspace(*ends, COARSE_RESOLUTION) for ends in (bounds[:2], bounds[2:]))
    grid, (across, up) = Grid(np.zeros(2), np.eye(2), u, v), component_axes(basis, axes)
    means, roots, fields = basis.weights @ basis.values, np.sqrt(basis.eigenvalues), []
    for classifier in result.on_basis(basis):
        gammas = np.pad(classifier.coefficients[1:], (0, basis.size - classifier.dimension))
        field = np.full(grid.shape, classifier.coefficients[0] + gammas @ means)
        for axis, places in {up: v[:, None], across: u}.items():
            field += gammas[axis] * (places / roots[axis] - means[axis])
        fields.append(field)
    return regions_of(grid, np.array(fields), result.predictor)


def _extent(training: Cloud, test: Cloud, unlabelled: Cloud) -> Bounds:
    points = np.concatenate([training.coordinates, unlabelled.coordinates])
    return extent_of(points, test.coordinates)
