"""The boundary that another D would give, to show while the pointer is on the risk curve."""

from collections.abc import Iterator
from dataclasses import dataclass

from kpm_engine.basis.eigenfunctions import Basis
from kpm_engine.basis.grid import Grid
from kpm_engine.machine.solvers.classifier import member_scores
from kpm_engine.plotting.field import COARSE_RESOLUTION, Contours, contour_line
from kpm_engine.plotting.marks import Line, Plot, Points, Stroke, Symbol, Text
from kpm_engine.plotting.palette import Ink
from kpm_engine.plotting.plane import Slice
from kpm_engine.plotting.value_colours import ValueScale
from kpm_engine.runtime.arrays import Array
from kpm_engine.workspaces.explore.picture.function_slices import CurvePlane, contours_of
from kpm_engine.workspaces.explore.request import Request
from kpm_engine.workspaces.explore.snapshot import Part, Snapshot

GHOST = Stroke(Ink.ACCENT, 2)
SWITCHING = Symbol(Ink.ACCENT, 12, is_hollow=True)
PREDICTION = Symbol(Ink.ACCENT, 4)


@dataclass(frozen=True, eq=False)
class Ghosts:
    coefficients: Array  # [1 + function, D − 1], for the class in focus
    places: Grid | Array | None  # a grid or a line's x; None where the plane has no such boundary
    values: Array  # the functions there, or else at the training points


def _prepare(request: Request, snapshot: Snapshot) -> Iterator[Ghosts]:
    """Evaluate the eigenfunctions once, after which any D's boundary takes a millisecond."""
    plane, basis, count = snapshot.plane, snapshot.machine.basis, len(snapshot.risk)
    if not request.is_live:
        return
    coefficients = snapshot.machine.problems[snapshot.focus].path.coefficients(count)
    if isinstance(plane, CurvePlane):
        places, points = plane.inputs()
        yield Ghosts(coefficients, places, request.slowly(basis.evaluate, points, count))
    elif isinstance(plane, Slice) and not snapshot.is_wide:
        grid = request.cache(plane.grid, snapshot.boundary.bounds, COARSE_RESOLUTION)
        yield Ghosts(coefficients, grid, request.slowly(_on_grid, basis, grid, count))
    elif snapshot.density is None and not snapshot.is_preview:
        yield Ghosts(coefficients, None, basis.values)


def _on_grid(basis: Basis, grid: Grid, count: int) -> Array:
    return basis.evaluate_on_grid(grid, slice(count)).reshape(count, -1).T


GHOSTS = Part(_prepare)


def add_ghost(plot: Plot, snapshot: Snapshot, dimension: int) -> None:
    found, sample = snapshot.current(GHOSTS), snapshot.sample
    if found is None or not 1 <= dimension <= found.coefficients.shape[1]:
        return
    scores = member_scores(found.values, found.coefficients[: dimension + 1, [dimension - 1]])[:, 0]
    threshold, cloud = snapshot.fit.predictor.thresholds[snapshot.focus], snapshot.plane.training
    text = f"D = {dimension}, under the pointer"
    mark: Line | Points
    grid = found.places
    if isinstance(grid, Grid):
        field = scores.reshape(grid.shape)
        if sample.class_names:
            mark = contour_line(Contours(grid, field).at(threshold), GHOST, 0.8)
        else:
            mark = contour_line(contours_of(grid, field, ValueScale.of(sample.labels)), GHOST, 0.8)
    elif grid is not None:
        mark = Line(grid, scores, Stroke(Ink.TEXT, 1.6), opacity=0.7)
    elif sample.class_names:
        switches = (scores >= threshold) != (snapshot.fit.predicted == snapshot.focus_class)
        x, y = cloud.coordinates[switches[cloud.rows]].T
        mark = Points(x, y, (SWITCHING,))
        text = f"D = {dimension} would move {len(x):,} to the other side"
    elif snapshot.plane_name == "exact":
        mark = Points(scores[cloud.rows], cloud.coordinates[:, 1], (PREDICTION,), opacity=0.7)
    else:
        return
    plot.marks["ghost"] = mark
    if plot.headline is None:  # a new one would move the frame
        plot.hint = f"purple: D = {dimension}"
    else:
        plot.headline = Text(plot.headline.x, text, Ink.ACCENT)
