"""The SVM or ridge regression beside the model: its fit at one C, and its error along many."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from kpm_engine.data.dataset import Dataset
from kpm_engine.machine.selection.staircase import first_lowest
from kpm_engine.plotting.field import COARSE_RESOLUTION, Contours, contour_line
from kpm_engine.plotting.marks import Axis, Line, Plot, Points, Stroke, Symbol, VerticalLine
from kpm_engine.plotting.palette import Ink
from kpm_engine.plotting.plane import Slice
from kpm_engine.plotting.risk_marks import RISK
from kpm_engine.plotting.value_colours import ValueScale
from kpm_engine.results.baselines import (
    BASELINES,
    COST_RANGE,
    MAX_POINTS,
    Baseline,
    Machine,
    scores_of,
)
from kpm_engine.runtime.arrays import Array, Bounds, Labels
from kpm_engine.runtime.messages import Diagnostic, require_number
from kpm_engine.runtime.task import part_of
from kpm_engine.workspaces.explore.choosing.dimension_axis import (
    RULE_POINT,
    TEST_ERROR,
    WAITING,
    rounded,
)
from kpm_engine.workspaces.explore.picture.function_slices import CurvePlane, contours_of
from kpm_engine.workspaces.explore.request import Request
from kpm_engine.workspaces.explore.snapshot import (
    ExplorePanel,
    Part,
    Snapshot,
    for_classes,
    for_numbers,
)

STROKE = Stroke(Ink.SVM, 2, "dashed")
SUPPORT = Symbol(Ink.SVM, 11, "circle", is_hollow=True)
HELD_OUT = Stroke(Ink.SVM, 2)


@dataclass(frozen=True, eq=False)
class Score:
    machine: Machine
    training_loss: float
    test_loss: float | None


@dataclass(frozen=True, eq=False)
class Rival:
    """The one on show has no `score` or `line` until its C is known."""

    score: Score | None
    line: Array | None
    curve: list[Score]  # along the grid of C
    held_out: list[float]  # the cross-validated loss there
    validated_cost: float | None


def kind_of(snapshot: Snapshot) -> type[Baseline]:
    return BASELINES[type(snapshot.sample.task)]


def is_drawn(snapshot: Snapshot) -> bool:
    """Say whether the curve along C is wanted: where the boundary shows, or if it is asked for."""
    view = snapshot.settings.view
    return not snapshot.is_wide or bool(view.panels or view.svm_cost)


def _fit(request: Request, snapshot: Snapshot) -> Iterator[Rival]:
    """Yield the result as it fills in. If C is set by hand, its boundary comes first."""
    data, cost, model, kind = request.data, request.view.svm_cost, snapshot.model, kind_of(snapshot)
    if snapshot.size > MAX_POINTS or not is_drawn(snapshot):
        return
    if cost is not None:
        require_number("C", cost, *COST_RANGE)
    own, seed = (
        snapshot.machine.problems[snapshot.focus],
        data.seed if model.seed is None else model.seed,
    )
    # Not on a learned metric, which has seen the labels of every fold.
    kernel = request.spec(
        request.settings.model if snapshot.machine.kernel.has_metric else model
    ).basis.kernels[0]
    problem = request.cache(kind, kernel, data.x, own.measure, own.scheme)

    def score(cost: float) -> Score:
        return request.cache(_score, problem, request.slowly(problem.fit, cost), data)

    def shown(cost: float | None) -> tuple[Score | None, Array | None]:
        if cost is None:
            return None, None
        found, plane = score(cost), snapshot.plane
        if not isinstance(plane, Slice):  # it is no function of the other planes' axes
            return found, None
        return found, request.cache(_line, found.machine, data, plane, snapshot.boundary.bounds)

    curve: list[Score] = []
    held_out: list[float] = []
    try:
        for done, tried in enumerate(kind.costs.tolist()):
            yield Rival(*shown(cost), [*curve], [*held_out], None)
            with part_of(f"Cross-validating the {kind.title}", done, len(kind.costs)):
                curve.append(score(tried))
                held_out.append(request.slowly(problem.held_out_loss, tried, seed))
        validated = curve[first_lowest(np.array(held_out)) - 1].machine.cost
        yield Rival(*shown(cost or validated), curve, held_out, validated)
    finally:
        problem.release_matrix()


def _score(problem: Baseline, machine: Machine, data: Dataset) -> Score:
    def loss(x: Array, labels: Labels) -> float:
        targets = data.task.scaled_targets(labels)[0][:, 0]
        return float(problem.losses(scores_of([machine], x)[:, 0], targets).mean())

    return Score(
        machine,
        loss(data.x, data.labels),
        loss(data.x_test, data.labels_test) if len(data.x_test) else None,
    )


def _line(machine: Machine, data: Dataset, plane: Slice, bounds: Bounds) -> Array | None:
    if isinstance(plane, CurvePlane):
        places, points = plane.inputs()
        return np.column_stack([places, scores_of([machine], points)])
    grid, support = plane.grid(bounds, COARSE_RESOLUTION), np.flatnonzero(machine.coefficients)
    expand = machine.kernel.on_grid(grid, machine.points[support])
    field = expand(machine.coefficients[support, None])[0] + machine.intercept
    if data.class_names:
        return Contours(grid, field).at(0.0)
    return contours_of(grid, field, ValueScale.of(data.labels)) if data.x.shape[1] == 2 else None


BASELINE = Part(_fit)


def diagnose_baseline(snapshot: Snapshot) -> tuple[Diagnostic, ...]:
    limit = f"The {kind_of(snapshot).title} is fitted on at most {MAX_POINTS:,} training points."
    is_open = BASELINE in snapshot.parts or BASELINE in snapshot.pending
    is_refused = is_open and is_drawn(snapshot) and snapshot.size > MAX_POINTS
    return (Diagnostic("svm-limit", limit),) if is_refused else ()


def _test_note(snapshot: Snapshot, score: Score) -> str:
    task = snapshot.sample.task
    if score.test_loss is None or not snapshot.show.test_error:
        return ""
    return f"test {task.error_name} {task.text(float(task.error_of(score.test_loss)))}"


def add_baseline(plot: Plot, snapshot: Snapshot) -> None:
    """Draw its boundary or its fit. Ring an SVM's support vectors."""
    found, title, cloud = snapshot.get(BASELINE), kind_of(snapshot).title, snapshot.plane.training
    if found is None or found.score is None:
        return
    machine, is_stale = found.score.machine, BASELINE in snapshot.pending
    if found.line is not None and isinstance(snapshot.plane, Slice):
        plot.marks[title.lower()] = contour_line(found.line, STROKE, snapshot.opacity(BASELINE))
        subject = f"{title} for {snapshot.focus_name}" if snapshot.has_many_classes else title
        figures = (
            ["…"] if is_stale else [f"C = {machine.cost:.4g}", _test_note(snapshot, found.score)]
        )
        plot.legend.append((STROKE, ", ".join(filter(None, [subject, *figures]))))
    if snapshot.sample.class_names and not is_stale:
        x, y = cloud.coordinates[np.isin(cloud.rows, np.flatnonzero(machine.coefficients))].T
        plot.marks["support vectors"] = Points(x, y, (SUPPORT,), opacity=0.75)
        plot.legend.append((SUPPORT, f"{len(x):,} support vectors"))
        plot.legend_side = "below"  # it is now too large for a corner


def baseline_plot(snapshot: Snapshot) -> Plot:
    """Draw the errors along C. For numbers, they are root mean squares."""
    found, opacity, task = snapshot.get(BASELINE), snapshot.opacity(BASELINE), snapshot.sample.task
    tried = kind_of(snapshot).costs
    plot = Plot(Axis(tried[0] / 1.3, tried[-1] * 1.3, "C", is_log=True), Axis(0, 1))
    if found is None or not found.curve:
        plot.message = next((one.message for one in diagnose_baseline(snapshot)), WAITING)
        return plot
    costs, marks = tried[: len(found.curve)], plot.marks

    def line(losses: Sequence[float | None], stroke: Stroke, label: str) -> Line:
        return Line(costs, task.error_of(np.array(losses, float)), stroke, label, opacity)

    marks["training"] = line([one.training_loss for one in found.curve], RISK, "training")
    marks["held out"] = held_out = line(found.held_out, HELD_OUT, "held out")
    if found.curve[0].test_loss is not None and snapshot.show.test_error:
        marks["test"] = line([one.test_loss for one in found.curve], TEST_ERROR, "test")
    top = 1.08 * float(np.max(held_out.y)) or 1.0
    plot.y = Axis(0, top, task.error_name, in_drag="holds", is_percent=bool(task.names))
    if found.validated_cost is not None:
        ring = Symbol(Ink.SVM, RULE_POINT.size, is_hollow=True)
        marks["best"] = Points([found.validated_cost], [np.min(held_out.y)], (ring,), None, opacity)
    if found.score is not None:
        marks["current"] = VerticalLine(found.score.machine.cost, STROKE, opacity)
        plot.note = _test_note(snapshot, found.score) if found.line is None else ""
    return plot


def _panel(name: str, title: str) -> ExplorePanel:
    return ExplorePanel(
        name=name,
        title=title,
        help="With the same kernel. A larger C penalises the norm less, and the ring is the "
        "cross-validated C. Drag to set C",
        plot=baseline_plot,
        is_shown=is_drawn,
        page="svm",
        parts=(BASELINE,),
        drag=lambda settings, _plot, x, _y: settings.changed("view", svm_cost=rounded(x)),
        has_side_labels=True,
    )


PANELS = (
    for_numbers(_panel("ridge", "Ridge by C")),
    for_classes(_panel("svm", "SVM by C")),
)
