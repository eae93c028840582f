"""The SVM beside the machine: its boundary at one C, and its risk along a grid of them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kpm_engine.data.dataset import Dataset
from kpm_engine.machine.selection.staircase import first_lowest
from kpm_engine.machine.solvers.classifier import clipped_risks, error_rates
from kpm_engine.plotting.field import COARSE_RESOLUTION, Contours, contour_line
from kpm_engine.plotting.marks import Axis, Line, Plot, Points, Stroke, Symbol, VerticalLine
from kpm_engine.plotting.palette import Ink
from kpm_engine.plotting.plane import Slice
from kpm_engine.plotting.risk_marks import RISK
from kpm_engine.results.benchmark import svm_baseline as svm
from kpm_engine.runtime.arrays import Array, Bounds, Indices
from kpm_engine.runtime.messages import Diagnostic, require_number
from kpm_engine.runtime.task import part_of
from kpm_engine.workspaces.explore.choosing.dimension_axis import (
    RULE_POINT,
    TEST_ERROR,
    TEST_RISK,
    WAITING,
    risk_ceiling,
    rounded,
)
from kpm_engine.workspaces.explore.request import Request
from kpm_engine.workspaces.explore.snapshot import ExplorePanel, Part, Snapshot, Study, for_classes
from kpm_engine.workspaces.explore.tabs import ridge

SVM_STROKE = Stroke(Ink.SVM, 2, "dashed")
SUPPORT = Symbol(Ink.SVM, 11, "circle", is_hollow=True)
HELD_OUT = Stroke(Ink.SVM, 2)


@dataclass(frozen=True, eq=False)
class SvmScore:
    cost: float
    support: Indices  # the training rows that its function is built on
    clipped_risk: float
    test_error: float | None
    test_risk: float | None  # clipped


@dataclass(frozen=True, eq=False)
class SvmBaseline:
    """The SVM on show has no `score` or `line` until its C is known."""

    score: SvmScore | None
    line: Array | None
    curve: list[SvmScore]  # along the grid of C
    held_out: list[float]  # the cross-validated error there
    validated_cost: float | None


def _fit_svms(request: Request, snapshot: Snapshot) -> Iterator[SvmBaseline]:
    """Yield the result as it fills in. If C is set by hand, its boundary comes first."""
    data, cost, model = request.data, request.view.svm_cost, snapshot.model
    if not request.view.svm or data.is_regression or snapshot.size > svm.MAX_POINTS:
        return
    if cost is not None:
        require_number("C", cost, *svm.COST_RANGE)
    own, seed = (
        snapshot.fit.problems[snapshot.focus],
        data.seed if model.seed is None else model.seed,
    )
    arguments = (snapshot.fit.kernel, data.x, own.targets, own.weights, own.copies)
    problem = request.cache(svm.SvmProblem, *arguments)

    def score(cost: float) -> SvmScore:
        return request.cache(_score, request.slowly(problem.fit, cost), data)

    def shown(cost: float | None) -> tuple[SvmScore | None, Array | None]:
        if cost is None:
            return None, None
        machine, plane = request.slowly(problem.fit, cost), snapshot.plane
        if not isinstance(plane, Slice):  # the SVM is no function of the other planes' axes
            return score(cost), None
        return score(cost), request.cache(_line, machine, plane, snapshot.boundary.bounds)

    curve: list[SvmScore] = []
    held_out: list[float] = []
    try:
        for done, tried in enumerate(svm.COSTS.tolist()):
            yield SvmBaseline(*shown(cost), [*curve], [*held_out], None)
            with part_of("Cross-validating the SVM", done, len(svm.COSTS)):
                curve.append(score(tried))
                held_out.append(request.slowly(problem.held_out_error, tried, seed))
        validated = curve[first_lowest(np.array(held_out)) - 1].cost
        yield SvmBaseline(*shown(cost or validated), curve, held_out, validated)
    finally:
        problem.release_matrix()


def _score(machine: svm.Svm, data: Dataset) -> SvmScore:
    support = np.flatnonzero(machine.coefficients)
    if not len(data.x_test):
        return SvmScore(machine.cost, support, machine.clipped_risk, None, None)
    scores, signs = svm.svm_scores([machine], data.x_test), 2.0 * data.labels_test - 1
    error, risk = error_rates(scores, signs)[0], clipped_risks(scores, signs)[0]
    return SvmScore(machine.cost, support, machine.clipped_risk, float(error), float(risk))


def _line(machine: svm.Svm, plane: Slice, bounds: Bounds) -> Array:
    grid, support = plane.grid(bounds, COARSE_RESOLUTION), np.flatnonzero(machine.coefficients)
    expand = machine.kernel.on_grid(grid, machine.points[support])
    field = expand(machine.coefficients[support, None])[0]
    return Contours(grid, field + machine.intercept).at(0.0)


SVM = Part(_fit_svms)


def diagnose_svm(snapshot: Snapshot) -> tuple[Diagnostic, ...]:
    name = "Ridge regression" if snapshot.sample.is_regression else "The SVM"
    limit = f"{name} is drawn for at most {svm.MAX_POINTS:,} training points."
    is_refused = snapshot.settings.view.svm and snapshot.size > svm.MAX_POINTS
    return (Diagnostic("svm-limit", limit),) if is_refused else ()


def add_svm_boundary(plot: Plot, snapshot: Snapshot) -> None:
    found = snapshot.get(SVM)
    if found is None or found.score is None or found.line is None:
        return
    if not isinstance(snapshot.plane, Slice):
        return
    plot.marks["svm"] = contour_line(found.line, SVM_STROKE, snapshot.opacity(SVM))
    error = found.score.test_error if snapshot.show.test_error else None
    suffix = "" if error is None else f", test {error:.1%}"
    figures = " …" if SVM in snapshot.pending else f", C = {found.score.cost:.4g}{suffix}"
    subject = f" for {snapshot.focus_name}" * snapshot.has_many_classes
    plot.legend.append((SVM_STROKE, f"SVM{subject}{figures}"))


def add_support_vectors(plot: Plot, snapshot: Snapshot) -> None:
    """Ring the SVM's support vectors, while its tab is open."""
    found, cloud = snapshot.current(SVM), snapshot.plane.training
    if found is None or found.score is None or snapshot.settings.view.study != STUDY.name:
        return
    x, y = cloud.coordinates[np.isin(cloud.rows, found.score.support)].T
    plot.marks["support vectors"] = Points(x, y, (SUPPORT,), opacity=0.75)
    plot.legend.append((SUPPORT, f"{len(x):,} support vectors"))
    plot.legend_side = "below"  # it is now too large for a corner


def svm_plot(snapshot: Snapshot) -> Plot:
    found, opacity, show = snapshot.get(SVM), snapshot.opacity(SVM), snapshot.show
    plot = Plot(
        Axis(svm.COSTS[0] / 1.3, svm.COSTS[-1] * 1.3, "C", is_log=True),
        Axis(
            0, risk_ceiling(snapshot), "risk", in_drag="holds"
        ),  # the scale of the risk by dimension
    )
    if len(snapshot.data.x) > svm.MAX_POINTS:
        plot.message = f"The SVM is fitted on at most {svm.MAX_POINTS:,} points."
    elif found is None or not found.curve:
        plot.message = WAITING
    if found is None:
        return plot
    costs, marks = [score.cost for score in found.curve], plot.marks
    if costs:
        risks = [score.clipped_risk for score in found.curve]
        marks["risk"] = Line(costs, risks, RISK, "clipped", opacity)
        marks["held out"] = Line(costs, found.held_out, HELD_OUT, "held out", opacity)
    if costs and found.curve[0].test_error is not None:
        errors, risks = np.array([(s.test_error, s.test_risk) for s in found.curve]).T
        if show.test_error:
            marks["test"] = Line(costs, errors, TEST_ERROR, "test error", opacity)
        if show.test_risk:
            marks["test risk"] = Line(costs, risks, TEST_RISK, "test risk", opacity)
    if found.validated_cost is not None:
        ring = Symbol(Ink.SVM, RULE_POINT.size, is_hollow=True)
        marks["best"] = Points(
            [found.validated_cost], [min(found.held_out)], (ring,), None, opacity
        )
    if found.score is not None:
        marks["current"] = VerticalLine(found.score.cost, SVM_STROKE, opacity)
        if found.line is None and found.score.test_error is not None and show.test_error:
            plot.note = f"test {found.score.test_error:.1%}"  # it has no place in the picture
    return plot


STUDY = Study(
    name="svm",
    title="SVM",
    help="A support vector machine or kernel ridge regression with the same kernel, at every C",
    panels=(
        ridge.PANEL,
        for_classes(
            ExplorePanel(
                name="svm",
                title="SVM's risk by C",
                help="On the scale of the risk by dimension. The ring is the cross-validated C. "
                "Drag to set C",
                plot=svm_plot,
                page="svm",
                drag=lambda settings, _plot, x, _y: settings.changed("view", svm_cost=rounded(x)),
                has_side_labels=True,
            )
        ),
    ),
)
