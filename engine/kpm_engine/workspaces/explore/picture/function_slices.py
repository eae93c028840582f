"""A regression's planes: the curve over one input, the surface over two, and predicted values."""

from dataclasses import dataclass, replace

import numpy as np

from kpm_engine.basis.expansion import Expansion
from kpm_engine.basis.grid import Grid
from kpm_engine.data.dataset import Dataset
from kpm_engine.machine.model import Fit
from kpm_engine.machine.predictor import Predictor
from kpm_engine.plotting.field import Boundary, Contours, Surface, resolution_for, shades
from kpm_engine.plotting.plane import Cloud, Plane, Slice, extent_of, feature_slice
from kpm_engine.plotting.ticks import round_step
from kpm_engine.plotting.value_colours import ValueScale
from kpm_engine.runtime.arrays import Array, Bounds
from kpm_engine.runtime.cache import Memo

CURVE_POINTS = 600
CONTOURS = 7  # about so many
_NO_LINE = np.empty((0, 2))


@dataclass(frozen=True, eq=False)
class CurvePlane(Slice):
    """The one input runs across, and the target up."""

    def bounds(self, aspect: float) -> Bounds:
        return self.extent

    def inputs(self) -> tuple[Array, Array]:
        """Return even places among the data, and the same as points for the kernel."""
        x = np.concatenate(
            [c.coordinates[:, 0] for c in (self.training, self.test, self.unlabelled)]
        )
        places = np.linspace(x.min(), x.max(), CURVE_POINTS)
        return places, self.origin + places[:, None] * self.directions[0]


def curve_plane(data: Dataset) -> CurvePlane:
    def raised(cloud: Cloud, heights: Array) -> Cloud:
        return replace(cloud, coordinates=np.column_stack([cloud.coordinates[:, 0], heights]))

    flat = feature_slice(data, (0, 1))
    training, test = (raised(cloud, cloud.labels) for cloud in (flat.training, flat.test))
    extent = data.frame or (
        *flat.extent[:2],
        *extent_of(training.coordinates, test.coordinates)[2:],
    )
    floor = np.full(len(flat.unlabelled.rows), extent[2] + 0.02 * (extent[3] - extent[2]))
    names = (flat.axis_names[0], data.target_name)
    clouds = (training, test, raised(flat.unlabelled, floor))
    return CurvePlane(names, *clouds, extent, flat.origin, flat.directions)


def trace_function(result: Fit, plane: Slice, bounds: Bounds, memo: Memo) -> Boundary:
    predictor = result.predictor
    if isinstance(plane, CurvePlane):
        places, values = memo(_functions_along, predictor.functions, plane)
        return blank(bounds, np.column_stack([places, predictor.scores_from(values)]))
    if result.sample.x.shape[1] > 2:
        return blank(bounds)  # the function on a slice would say little about the points
    grid = memo(plane.grid, bounds, resolution_for(predictor.functions.kernel))
    surface = memo(Surface, predictor.functions, grid)
    return memo(surface_of, surface, predictor, memo(_value_scale, result.sample))


def _functions_along(functions: Expansion, plane: CurvePlane) -> tuple[Array, Array]:
    places, points = plane.inputs()
    return places, functions(points)


def surface_of(surface: Surface, predictor: Predictor, scale: ValueScale) -> Boundary:
    field = surface.fields(predictor)[0]
    lines = contours_of(surface.grid, field, scale)
    return Boundary(surface.grid.bounds, shades(2 * scale.shares(field) - 1), lines, _NO_LINE)


def contour_step(scale: ValueScale) -> float:
    return round_step((scale.high - scale.low) / CONTOURS)


def contours_of(grid: Grid, field: Array, scale: ValueScale) -> Array:
    """Trace a field halfway between round numbers, since a flat part often lies on one."""
    step = contour_step(scale)
    levels = np.arange(np.floor(scale.low / step), np.ceil(scale.high / step)) + 0.5
    return Contours(grid, field, is_coarse=True).at(*(step * levels))


def blank(bounds: Bounds, line: Array = _NO_LINE) -> Boundary:
    """Make the boundary of a plane that has no colours behind its points."""
    return Boundary(bounds, np.full((2, 2), 128, np.uint8), line, _NO_LINE)


def _value_scale(data: Dataset) -> ValueScale:
    return ValueScale.of(data.labels)


def predicted_plane(result: Fit, clouds: list[Cloud]) -> Plane:
    """Set observed against predicted values. Both axes span the observed ones, whatever D is.

    `clouds` have the predictions as their first coordinate.
    """
    training, test = (
        replace(one, coordinates=np.column_stack([one.coordinates[:, 0], one.labels]))
        for one in clouds[:2]
    )
    name, observed = result.sample.target_name, np.append(training.labels, test.labels)
    extent = extent_of(np.column_stack([observed, observed]), _NO_LINE)
    nowhere = Cloud(clouds[2].rows[:0], _NO_LINE, clouds[2].labels[:0])
    return Plane((f"predicted {name}", f"observed {name}"), training, test, nowhere, extent)
