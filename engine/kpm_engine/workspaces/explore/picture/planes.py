"""The planes that the main picture offers, and how a fit is drawn on each."""

from collections.abc import Callable
from dataclasses import dataclass

from kpm_engine.basis.metric import WithMetric
from kpm_engine.machine.kpm import ProjectionFit
from kpm_engine.machine.model import Fit
from kpm_engine.plotting.field import Boundary
from kpm_engine.plotting.plane import (
    Plane,
    Slice,
    component_names,
    component_slice,
    feature_slice,
    metric_slice,
)
from kpm_engine.workspaces.explore.picture import function_planes
from kpm_engine.workspaces.explore.picture.function_slices import (
    blank,
    curve_plane,
    predicted_plane,
)
from kpm_engine.workspaces.explore.picture.regions import trace
from kpm_engine.workspaces.explore.request import Request
from kpm_engine.workspaces.explore.settings import PlaneName, View


@dataclass(frozen=True)
class PlaneKind:
    title: str
    help: str
    draw: Callable[[Request, View, Fit, ProjectionFit], tuple[Plane, Boundary]]
    axis_names: Callable[[ProjectionFit], tuple[str, ...]] = (
        lambda _: ()
    )  # that the user can choose among
    is_offered: Callable[[ProjectionFit], bool] = lambda _: True


def is_wide(result: Fit) -> bool:
    """Say whether the points have more features than a plane can show."""
    return result.sample.x.shape[1] > 2


def plane_name(asked: PlaneName | None, result: ProjectionFit) -> PlaneName:
    """Name the plane on show: the one that was asked for, if it applies to this fit."""
    if asked is not None and PLANES[asked].is_offered(result):
        return asked
    return "exact" if is_wide(result) else "columns"


def _exact(
    request: Request, view: View, result: Fit, machine: ProjectionFit
) -> tuple[Plane, Boundary]:
    cache = request.cache
    if result.sample.is_regression:
        predicted = predicted_plane(result, function_planes.predicted_clouds(result, cache))
        return predicted, blank(view.bounds or predicted.extent)
    plane = function_planes.exact_plane(result, machine.basis, request.focus, view.function, cache)
    bounds = view.bounds or plane.extent
    return plane, cache(function_planes.exact_boundary, result.predictor, request.focus, bounds)


def _kernel(
    request: Request, view: View, result: Fit, machine: ProjectionFit
) -> tuple[Plane, Boundary]:
    cache = request.cache
    plane = function_planes.component_plane(result.sample, machine.basis, view.axes, cache)
    if result.sample.is_regression:
        return plane, blank(view.bounds or plane.extent)
    bounds = view.bounds or plane.extent
    return plane, function_planes.component_boundary(machine.basis, result, view.axes, bounds)


def _metric(
    request: Request, view: View, result: Fit, machine: ProjectionFit
) -> tuple[Plane, Boundary]:
    kernel = machine.kernel
    assert isinstance(kernel, WithMetric)
    return _traced(
        request, view, result, request.cache(metric_slice, request.all_points, kernel.metric)
    )


def _columns(
    request: Request, view: View, result: Fit, machine: ProjectionFit
) -> tuple[Plane, Boundary]:
    if result.sample.is_regression and result.sample.x.shape[1] == 1:
        return _traced(request, view, result, request.cache(curve_plane, request.all_points))
    plane = request.cache(feature_slice, request.all_points, view.axes)
    return _traced(request, view, result, plane)


def _linear(
    request: Request, view: View, result: Fit, machine: ProjectionFit
) -> tuple[Plane, Boundary]:
    plane = request.cache(component_slice, request.all_points, view.axes)
    return _traced(request, view, result, plane)


def _traced(request: Request, view: View, result: Fit, plane: Slice) -> tuple[Plane, Boundary]:
    zoom = view.zoom.bounds if view.zoom and view.zoom.titles == plane.axis_names else None
    bounds = zoom or view.bounds or plane.bounds(view.aspect)
    return plane, trace(result, plane, bounds, request.cache, is_quick=view.bounds is not None)


PLANES: dict[PlaneName, PlaneKind] = {
    "exact": PlaneKind(
        "Exact",
        "The model's own value runs across, so the picture is true for every point",
        _exact,
    ),
    "columns": PlaneKind(
        "Input",
        "Two of the data's own columns, in their own units",
        _columns,
        lambda result: result.sample.feature_names if is_wide(result) else (),
    ),
    "kernel": PlaneKind(
        "Kernel",
        "Two kernel principal components",
        _kernel,
        lambda result: function_planes.component_names(result.basis),
    ),
    "metric": PlaneKind(
        "Metric",
        "The two directions that the learned metric stretches most",
        _metric,
        is_offered=lambda result: is_wide(result) and result.kernel.has_metric,
    ),
    "linear": PlaneKind(
        "Linear",
        "Two linear principal components",
        _linear,
        lambda result: component_names(result.sample),
        is_wide,
    ),
}
