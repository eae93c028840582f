"""Kernel ridge regression beside the machine: its fit at one C, and its error along many.

It minimises the summed squared error plus ‖f‖²/C, around the mean of the targets.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kpm_engine.basis.kernels import Kernel
from kpm_engine.data.dataset import Dataset
from kpm_engine.plotting.field import COARSE_RESOLUTION, contour_line
from kpm_engine.plotting.marks import Axis, Line, Plot, Points, Stroke, Symbol, VerticalLine
from kpm_engine.plotting.palette import Ink
from kpm_engine.plotting.plane import Slice
from kpm_engine.plotting.risk_marks import RISK
from kpm_engine.plotting.value_colours import ValueScale
from kpm_engine.results.benchmark.svm_baseline import MAX_POINTS
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.messages import require_number
from kpm_engine.workspaces.explore.choosing.dimension_axis import (
    RULE_POINT,
    TEST_ERROR,
    WAITING,
    risk_ceiling,
    rounded,
)
from kpm_engine.workspaces.explore.picture.function_slices import CurvePlane, contours_of
from kpm_engine.workspaces.explore.request import Request
from kpm_engine.workspaces.explore.snapshot import ExplorePanel, Part, Snapshot, for_numbers

COSTS = np.geomspace(0.01, 1e6, 33)
COST_RANGE = (1e-9, 1e9)
STROKE = Stroke(Ink.SVM, 2, "dashed")


class KernelRidge:
    """One decomposition of the kernel matrix, from which every C follows."""

    def __init__(self, kernel: Kernel, data: Dataset) -> None:
        self.kernel, self.x, self.mean = kernel, data.x, float(data.labels.mean())
        values, self._vectors = np.linalg.eigh(kernel(data.x, data.x))
        self._values, self._targets = values.clip(0), self._vectors.T @ (data.labels - self.mean)
        self.nbytes = self._vectors.nbytes

    def duals(self, costs: Array) -> Array:
        """Return the coefficients of the training points, with shape (points, costs)."""
        return self._vectors @ (self._targets[:, None] / (self._values[:, None] + 1 / costs))

    def predict(self, x: Array, costs: Array) -> Array:
        return self.mean + self.kernel.expand(x, self.x, self.duals(costs))

    def errors(self, data: Dataset, costs: Array) -> Array:
        """Return the mean squared errors in training, with each point left out, and in the test."""
        duals, diagonal = (
            self.duals(costs),
            self._vectors**2 @ (1 / (self._values[:, None] + 1 / costs)),
        )
        residuals = [duals / costs, duals / diagonal]
        if len(data.x_test):
            residuals.append(data.labels_test[:, None] - self.predict(data.x_test, costs))
        return np.array([np.mean(one**2, axis=0) for one in residuals])


@dataclass(frozen=True, eq=False)
class RidgeBaseline:
    curves: Array  # see `KernelRidge.errors`, along `COSTS`
    validated_cost: float
    cost: float  # the one on show
    test_rmse: float | None
    line: Array | None


def _fit(request: Request, snapshot: Snapshot) -> Iterator[RidgeBaseline]:
    data, plane, bounds = snapshot.sample, snapshot.plane, snapshot.boundary.bounds
    if not (request.view.svm and data.is_regression) or snapshot.size > MAX_POINTS:
        return
    ridge = request.slowly(KernelRidge, snapshot.fit.kernel, data)
    curves = request.slowly(ridge.errors, data, COSTS)
    validated = rounded(COSTS[curves[1].argmin()])
    require_number("C", cost := request.view.svm_cost or validated, *COST_RANGE)
    costs, line = np.array([cost]), None
    if isinstance(plane, CurvePlane):
        places, points = plane.inputs()
        line = np.column_stack([places, ridge.predict(points, costs)])
    elif isinstance(plane, Slice) and not snapshot.is_wide:
        grid = plane.grid(bounds, COARSE_RESOLUTION)
        field = ridge.mean + ridge.kernel.on_grid(grid, data.x)(ridge.duals(costs))[0]
        line = contours_of(grid, field, ValueScale.of(data.labels))
    test = request.cache(ridge.errors, data, costs)[2:]
    yield RidgeBaseline(
        curves, validated, cost, float(test[0, 0]) ** 0.5 if len(test) else None, line
    )


RIDGE = Part(_fit)


def _figures(snapshot: Snapshot, found: RidgeBaseline) -> str:
    is_told = snapshot.show.test_error and found.test_rmse is not None
    return f"C = {found.cost:g}" + f", test {found.test_rmse or 0:.3g}" * is_told


def add_ridge(plot: Plot, snapshot: Snapshot) -> None:
    found = snapshot.get(RIDGE)
    if found is not None and found.line is not None and isinstance(snapshot.plane, Slice):
        stroke = (
            STROKE if isinstance(snapshot.plane, CurvePlane) else Stroke(Ink.SVM, 1.2, "dashed")
        )
        plot.marks["ridge"] = contour_line(found.line, stroke, snapshot.opacity(RIDGE))
        plot.legend.append((STROKE, f"ridge, {_figures(snapshot, found)}"))


def ridge_plot(snapshot: Snapshot) -> Plot:
    found, opacity = snapshot.get(RIDGE), snapshot.opacity(RIDGE)
    plot = Plot(
        Axis(COSTS[0] / 1.3, COSTS[-1] * 1.3, "C", is_log=True),
        Axis(0, risk_ceiling(snapshot), "squared error", in_drag="holds"),
    )
    if found is None:
        limit = f"Ridge regression is fitted on at most {MAX_POINTS:,} points."
        plot.message = limit if snapshot.size > MAX_POINTS else WAITING
        return plot
    marks, (training, left_out, *test) = plot.marks, found.curves
    marks["risk"] = Line(COSTS, training, RISK, "training", opacity)
    marks["left out"] = Line(COSTS, left_out, Stroke(Ink.SVM, 2), "left out", opacity)
    if test and snapshot.show.test_error:
        marks["test"] = Line(COSTS, test[0], TEST_ERROR, "test error", opacity)
    ring = Symbol(Ink.SVM, RULE_POINT.size, is_hollow=True)
    marks["best"] = Points([found.validated_cost], [left_out.min()], (ring,), opacity=opacity)
    marks["current"] = VerticalLine(found.cost, STROKE, opacity)
    return plot


PANEL = for_numbers(
    ExplorePanel(
        name="ridge",
        title="Ridge's error by C",
        help="Kernel ridge regression with the same kernel, on the scale of the risk by dimension. "
        "A larger C penalises the norm less. The ring is the C that is best on points left out. "
        "Drag to set C",
        plot=ridge_plot,
        page="svm",
        drag=lambda settings, _plot, x, _y: settings.changed("view", svm_cost=rounded(x)),
        has_side_labels=True,
    )
)
