"""Trace a fit over a plane: its boundary, or with many classes the region that each one wins."""

from dataclasses import replace

import numpy as np

from kpm_engine.basis.grid import Grid
from kpm_engine.machine.model import Fit
from kpm_engine.machine.predictor import Predictor, break_ties
from kpm_engine.plotting.field import (
    Boundary,
    Contours,
    Shades,
    Surface,
    boundary_of,
    resolution_for,
)
from kpm_engine.plotting.plane import Cloud, Slice, nearness
from kpm_engine.runtime.arrays import Array, Bounds, Indices
from kpm_engine.runtime.cache import Memo
from kpm_engine.runtime.task import checkpoint
from kpm_engine.workspaces.explore.picture.function_slices import trace_function

QUICK_RESOLUTION = 140
FADING_RADIUS = 0.07  # as a share of the data's extent
FAINTEST = 0.12
HATCHING_CELLS = 110
HATCHING_STEP = 4  # cells between lines


def trace(
    result: Fit, plane: Slice, bounds: Bounds, memo: Memo, is_quick: bool = False
) -> Boundary:
    """Trace the fit. In a drag, a coarser grid gives more frames."""
    if not result.sample.class_names:
        return trace_function(result, plane, bounds, memo)
    resolution = resolution_for(result.predictor.functions.kernel)
    grid = memo(plane.grid, bounds, min(resolution, QUICK_RESOLUTION) if is_quick else resolution)
    regions = memo(_over_surface, memo(Surface, result.predictor.functions, grid), result.predictor)
    return replace(regions, cover=memo(_cover, plane, grid))


def _over_surface(surface: Surface, predictor: Predictor) -> Boundary:
    return regions_of(surface.grid, surface.fields(predictor), predictor)


def _cover(plane: Slice, grid: Grid) -> Shades:
    """Fade the colours far from the data, where one step of D can flip a third of the plane."""
    points = np.concatenate([plane.training.coordinates, plane.unlabelled.coordinates])
    near = nearness(grid, points, FADING_RADIUS * np.ptp(np.reshape(plane.extent, (2, 2)), axis=1))
    return (255 * (FAINTEST + (1 - FAINTEST) * near)).astype(np.uint8)


def regions_of(grid: Grid, fields: Array, predictor: Predictor) -> Boundary:
    """Outline each class's region, given the scores with shape (classifiers, v, u)."""
    if len(fields) == 1:
        return boundary_of(grid, fields[0], float(predictor.thresholds[0]))
    fields = break_ties(np.moveaxis(fields, 0, -1), predictor.class_sizes) - predictor.thresholds
    second, first = np.moveaxis(np.sort(fields, axis=-1)[..., -2:], -1, 0)
    winners, lines = fields.argmax(axis=-1), []
    for code in np.unique(winners):
        checkpoint()
        lead = fields[..., code] - np.where(winners == code, second, first)
        lines.append(Contours(grid, lead).at(0.0))
    no_margins = np.empty((0, 2))
    return Boundary(grid.bounds, winners.astype(np.uint8), np.concatenate(lines), no_margins)


def winners_of(boundary: Boundary, classes: int) -> Indices:
    """Return the class at each point of the grid."""
    return (boundary.shades if classes > 2 else boundary.shades > 127).astype(np.intp)


def agreement_of(boundary: Boundary, cloud: Cloud, result: Fit) -> float:
    """Measure the share of the points that lie in the region of the class that they are given."""
    winners = winners_of(boundary, len(result.sample.class_names))
    (low, high), last = np.reshape(boundary.bounds, (2, 2)).T, np.array(winners.shape[::-1]) - 1
    u, v = np.rint((cloud.coordinates - low) / (high - low) * last).clip(0, last).astype(np.intp).T
    return float(np.mean(winners[v, u] == result.predicted[cloud.rows]))


def hatching(boundary: Boundary, classes: int) -> dict[int, Array]:
    """Fill each class's region with slanting lines, as points with a row of NaN between lines."""
    picks = np.linspace(0, len(boundary.shades) - 1, HATCHING_CELLS).round().astype(np.intp)
    winners = winners_of(boundary, classes)[np.ix_(picks, picks)]
    offsets = np.arange(1 - HATCHING_CELLS, HATCHING_CELLS, HATCHING_STEP)
    # Each diagonal runs one cell beyond the grid at both ends, so that every run ends.
    u = np.tile(np.arange(-1, HATCHING_CELLS + 1), len(offsets))
    v = u + offsets.repeat(HATCHING_CELLS + 2)
    is_inside = (np.minimum(u, v) >= 0) & (np.maximum(u, v) < HATCHING_CELLS)
    codes = np.where(is_inside, winners[v % HATCHING_CELLS, u % HATCHING_CELLS], -1)
    low, high = np.reshape(boundary.bounds, (2, 2)).T
    points = low + np.column_stack([u, v]) * (high - low) / (HATCHING_CELLS - 1)
    lines = {}
    for code in np.unique(codes[is_inside]).tolist():
        steps = np.diff((codes == code).astype(np.int8))
        starts, ends = points[1:][steps > 0], points[:-1][steps < 0]
        lines[code] = np.stack([starts, ends, starts * np.nan], axis=1).reshape(-1, 2)
    return lines
