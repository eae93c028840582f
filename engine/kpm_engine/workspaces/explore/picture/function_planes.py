"""The planes whose axes are linear in the eigenfunctions, so that every boundary is straight.

In the exact plane the score runs across, and each point lies on its true side of a vertical line.
The heights do not depend on D, so the points only slide sideways as D changes.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from kpm_engine.basis.alignment import feature_signs
from kpm_engine.basis.eigenfunctions import Basis
from kpm_engine.basis.grid import Grid
from kpm_engine.data.dataset import Dataset
from kpm_engine.machine.model import Fit, Predictor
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
from kpm_engine.workspaces.explore.picture.regions import regions_of, tabulated_count

HALF_WIDTH_SCORE = 1.5  # the score that lies halfway from the middle to the edge
EDGE = 1.03
SCORE_TICKS = (-10, -4, -2, -1, 0, 1, 2, 4, 10)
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


class _Functions:
    """The first eigenfunctions at the points that are drawn: training, test and unlabelled."""

    def __init__(self, sample: Dataset, basis: Basis, count: int) -> None:
        others = (sample.x_test, sample.x_unlabelled)
        self.rows = [shuffled(len(sample.x)), *(shuffled(len(x), MAX_OTHERS_DRAWN) for x in others)]
        every_label = (sample.labels, sample.labels_test, np.zeros(len(others[1]), np.intp))
        self._labels = [labels[rows] for labels, rows in zip(every_label, self.rows, strict=True)]
        self._training = basis.values
        self._others = [
            basis.evaluate(x[rows], count) for x, rows in zip(others, self.rows[1:], strict=True)
        ]
        self.nbytes = sum(one.nbytes for one in (*self._others, *self.rows, *self._labels))

    def clouds(self, coordinates: Callable[[Array], list[Array]]) -> list[Cloud]:
        """Place the points, given what makes two coordinates of the functions' values."""
        places = [np.column_stack(coordinates(one)) for one in (self._training, *self._others)]
        places[0] = places[0][self.rows[0]]
        return [Cloud(*cloud) for cloud in zip(self.rows, places, self._labels, strict=True)]


def exact_plane(result: Fit, focus: int, function: int | None, memo: Memo) -> ExactPlane:
    """Make the exact plane of the class in focus. An eigenfunction may give the heights."""
    sample, basis, predictor = result.sample, result.basis, result.predictor
    function = function if function and function <= basis.size else None
    functions = memo(_Functions, sample, basis, max(tabulated_count(predictor), function or 0))
    code = focus if len(predictor.classifiers) > 1 else 1
    if function is None:
        heights, up = memo(_main_direction, sample, basis, code), "main direction of spread"
    else:
        heights, up = np.eye(function + 1)[-1], f"eigenfunction {function}"

    def coordinates(values: Array) -> list[Array]:
        across = place_of(leads(predictor.scores_from(values), predictor.thresholds, code))
        if heights is None:
            return [across, np.random.default_rng(0).uniform(-1, 1, len(values))]
        return [across, heights[0] + values[:, : len(heights) - 1] @ heights[1:]]

    training, test, unlabelled = functions.clouds(coordinates)
    *_, bottom, top = _extent(training, test, unlabelled)
    bottom -= (top - bottom) * HELD_OUT_SHARE / (1 - HELD_OUT_SHARE)
    is_right = training.coordinates[:, 0] >= place_of(predictor.thresholds[focus])
    agreement = float(np.mean(is_right == (result.predicted[training.rows] == code)))
    names = score_title(sample, code), "random height" if heights is None else up
    return ExactPlane(names, training, test, unlabelled, (-EDGE, EDGE, bottom, top), agreement)


def predicted_clouds(result: Fit, memo: Memo) -> list[Cloud]:
    """Place the training, test and unlabelled points at their scores, across."""
    functions = memo(_Functions, result.sample, result.basis, tabulated_count(result.predictor))
    return functions.clouds(lambda values: [result.predictor.scores_from(values)])


def score_title(sample: Dataset, code: int) -> str:
    name = shown_name(sample.class_names[code])
    return f"score for {name}" + ", less the best other" * (len(sample.class_names) > 2)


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


def component_plane(result: Fit, axes: tuple[int, int], memo: Memo) -> Plane:
    """Make the plane of two kernel principal components, √λ_j Ψ_j."""
    basis = result.basis
    functions = memo(_Functions, result.sample, basis, BASIS_SIZES[0])
    return memo(_component_plane, functions, basis, tuple(component_axes(basis, axes)))


def _component_plane(functions: _Functions, basis: Basis, axes: tuple[int, ...]) -> Plane:
    roots, names = np.sqrt(basis.eigenvalues), component_names(basis)
    training, test, unlabelled = functions.clouds(lambda f: [roots[j] * f[:, j] for j in axes])
    extent = _extent(training, test, unlabelled)
    return Plane((names[axes[0]], names[axes[1]]), training, test, unlabelled, extent)


def component_boundary(
    basis: Basis, predictor: Predictor, axes: tuple[int, int], bounds: Bounds
) -> Boundary:
    """Trace the regions with every other component at its mean."""
    u, v = (np.linspace(*ends, COARSE_RESOLUTION) for ends in (bounds[:2], bounds[2:]))
    grid, (across, up) = Grid(np.zeros(2), np.eye(2), u, v), component_axes(basis, axes)
    means, roots, fields = basis.weights @ basis.values, np.sqrt(basis.eigenvalues), []
    for classifier in predictor.classifiers:
        gammas = np.pad(classifier.coefficients[1:], (0, basis.size - classifier.dimension))
        field = np.full(grid.shape, classifier.coefficients[0] + gammas @ means)
        for axis, places in {up: v[:, None], across: u}.items():
            field += gammas[axis] * (places / roots[axis] - means[axis])
        fields.append(field)
    return regions_of(grid, np.array(fields), predictor)


def _extent(training: Cloud, test: Cloud, unlabelled: Cloud) -> Bounds:
    points = np.concatenate([training.coordinates, unlabelled.coordinates])
    return extent_of(points, test.coordinates)
