"""Say whether a bound on the norm binds, and map the error over both regularisers, D and R."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from kpm_engine.data.sources.sources import Generated
from kpm_engine.machine.selection.by_hand import FixedDimension
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.machine.solvers.classifier import error_rates, member_scores
from kpm_engine.machine.solvers.loss import HingeLoss
from kpm_engine.machine.solvers.path import RiskPath
from kpm_engine.machine.spec import KernelPCA
from kpm_engine.machine.variants.norm_bound import ON_THE_BOUND, NormPath, rkhs_norm
from kpm_engine.plotting.marks import Axis, Cells, Line, Plot, Points, Stroke, Symbol, Text
from kpm_engine.plotting.palette import VALLEY_RAMP, Ink
from kpm_engine.results.baselines import MAX_POINTS
from kpm_engine.runtime.arrays import Array, Indices, row_blocks
from kpm_engine.runtime.task import part_of
from kpm_engine.workspaces.explore.choosing.dimension_axis import LEAST, NOW, WAITING, rounded
from kpm_engine.workspaces.explore.request import Request
from kpm_engine.workspaces.explore.settings import Settings, View
from kpm_engine.workspaces.explore.snapshot import ExplorePanel, Part, Snapshot, Study, for_classes
from kpm_engine.workspaces.explore.variants.view import VariantView

COLUMNS = 16
MAX_DIMENSIONS = 400
BOUNDS = np.geomspace(1, 10_000, 13)  # for a kernel of trace 1
KPM_EDGE = Stroke(Ink.TEXT, 1.4, "dashed")
SVM_EDGE = Stroke(Ink.SVM, 3)
SHADED_RISE = 0.1  # of the error above its least; anything higher looks alike
NORM_BOUND = Settings(
    source=Generated(name="moons", noise=0.3, size=150),
    model=ModelSettings(select="slope", sigma=0.5, dim=40, norm_bound=5.0),
    view=View(study="bound"),
)


@dataclass(frozen=True, eq=False)
class BoundMap:
    dimensions: Indices  # evenly spaced on a log scale, but for rounding
    bounds: Array  # likewise
    errors: Array  # [R, D], with a last row for no bound; NaN where unsolved
    norms: Array  # of the unbounded classifier at each D
    is_tested: bool  # else the errors are on the training points
    reaches_svm: bool


def _map_bounds(request: Request, snapshot: Snapshot) -> Iterator[BoundMap]:
    if snapshot.size > MAX_POINTS or not snapshot.sample.class_names:
        return
    data, spec = request.data, snapshot.machine.spec
    size, loss = min(len(data.x), MAX_DIMENSIONS), HingeLoss(spec.loss.balanced)
    unbounded = replace(spec, basis_size=size, loss=loss, selector=FixedDimension(1, 0))
    free = request.project(unbounded, data).problems[0].path
    rank, is_tested = free.basis.size, len(data.x_test) > 0
    rows = (data.x_test, data.labels_test) if is_tested else (data.x, data.labels)
    reaches_svm = isinstance(spec.basis, KernelPCA) and (rank < size or rank == len(data.x))
    dimensions = np.geomspace(1, max(rank, 2), COLUMNS).round().astype(np.intp).clip(max=rank)
    bounds = BOUNDS * 10 ** np.round(-np.log10(free.basis.eigenvalues.max()) / 2 - 0.4)
    errors, norms = np.full((len(bounds) + 1, COLUMNS), np.nan), np.full(COLUMNS, np.nan)
    for column, dimension in enumerate(dimensions.tolist()):
        yield BoundMap(dimensions, bounds, errors.copy(), norms.copy(), is_tested, reaches_svm)
        with part_of("Mapping D and R", column, COLUMNS):
            measured = request.slowly(_column, free, dimension, bounds, *rows)
        errors[:, column], norms[column] = measured
    yield BoundMap(dimensions, bounds, errors, norms, is_tested, reaches_svm)


def _column(
    free: RiskPath, dimension: int, bounds: Array, x: Array, labels: Indices
) -> tuple[Array, float]:
    """Measure the error under each bound and then under none, and the unbounded norm."""
    fits = []
    for bound in bounds.tolist():
        fits.append(NormPath(free, bound).solution_at(dimension).coefficients)
        if rkhs_norm(free.basis, fits[-1]) < ON_THE_BOUND * bound:
            break
    fits.append(free.solution_at(dimension).coefficients)
    free.release_solver()
    coefficients, mistakes = np.column_stack(fits), np.zeros(len(fits))
    for rows in row_blocks(len(x), dimension):
        scores = member_scores(free.basis.evaluate(x[rows], dimension), coefficients)
        mistakes += len(scores) * error_rates(scores, 2.0 * labels[rows] - 1)
    errors = np.pad(mistakes[:-1], (0, len(bounds) + 1 - len(fits)), mode="edge")
    return np.append(errors, mistakes[-1]) / len(x), rkhs_norm(free.basis, fits[-1])


BOUND_MAP = Part(_map_bounds)


def bound_plot(snapshot: Snapshot) -> Plot:
    found, opacity = snapshot.get(BOUND_MAP), snapshot.opacity(BOUND_MAP)
    if found is None:
        is_large = snapshot.size > MAX_POINTS
        limit = f"The map takes at most {MAX_POINTS:,} labelled points."
        axes = Axis(1, 100, is_log=True), Axis(1, 1e4, "R", is_log=True)
        return Plot(*axes, message=limit if is_large else WAITING)
    last, bounds, errors = max(int(found.dimensions[-1]), 2), found.bounds, found.errors
    across, up = last ** (0.5 / (errors.shape[1] - 1)), math.sqrt(bounds[1] / bounds[0])
    heights = np.append(bounds, bounds[-1] * up**2)  # the top row has no bound
    left, right, bottom, top = edges = (1 / across, last * across, bounds[0] / up, heights[-1] * up)
    plot = Plot(Axis(left, right, "D", is_log=True), Axis(bottom, top, "R", is_log=True))
    marks, places = plot.marks, np.geomspace(1, last, errors.shape[1])
    plot.legend_side = "margin"
    plot.legend = [(Symbol(Ink.ACCENT, 10), "low"), (NOW, "now"), (KPM_EDGE, "KPM")]
    if not np.isnan(errors).all():
        row, column = np.unravel_index(np.nanargmin(errors), errors.shape)
        rise = np.minimum((errors - errors[row, column]) / SHADED_RISE, 1)
        shades = np.where(np.isnan(rise), -1, 255 * rise).astype(np.intp)
        marks["map"] = Cells(
            shades,
            edges,
            VALLEY_RAMP,
            opacity,
            errors,
            (found.dimensions, np.append(bounds, np.inf)),
        )
        marks["unbounded"] = Line(
            places, found.norms.clip(bottom, bounds[-1] * up), KPM_EDGE, opacity=opacity
        )
        marks["lowest"] = Points([places[column]], [heights[row]], (LEAST,), opacity=opacity)
        least = f"{'test' if found.is_tested else 'training'} error {errors[row, column]:.1%}"
        bound = f"{bounds[row]:.3g}" if row < len(bounds) else "∞"
        plot.note = f"○ {least} at D = {found.dimensions[column]}, R = {bound}"
    key = "above the dashes: the KPM"
    if found.reaches_svm:
        key += "; at full D: the SVM"
        marks["svm"] = Line([right / across**0.2] * 2, [bottom, top], SVM_EDGE)
        plot.legend.append((SVM_EDGE, "SVM"))
    plot.headline = Text(plot.x.value_at(0.5), key, Ink.MUTED)
    chosen = snapshot.settings.model.norm_bound
    height = heights[-1] if chosen is None else np.clip(chosen, bounds[0], bounds[-1] * up)
    marks["current"] = Points([snapshot.dimension], [height], (NOW,))
    return plot


def _use_cell(settings: Settings, plot: Plot, x: float, height: float) -> Settings:
    last = round(plot.x.high * plot.x.low)  # the axis runs half a cell beyond both of its ends
    is_top_row = plot.y.share(height) > 1 - 1 / (len(BOUNDS) + 1)
    bound = None if is_top_row else rounded(height)
    return settings.choosing(dim=min(max(round(x), 1), last), norm_bound=bound)


STUDY = Study(
    name="bound",
    title="Norm R",
    help="The error at every dimension and bound on the norm",
    is_offered=lambda settings, _: settings.model.norm_bound is not None,
    panels=(
        for_classes(
            ExplorePanel(
                name="bound",
                title="Error by D and R",
                help="D runs across. The strongest purple is the lowest error. Above the dashed "
                "line the bound does nothing, which is the KPM; the last column, with every "
                "function, is the SVM. Click to set both D and R",
                plot=bound_plot,
                page="bound",
                parts=(BOUND_MAP,),
                click=_use_cell,
                has_side_labels=True,
            )
        ),
    ),
)


def _norm(_: Request, snapshot: Snapshot) -> Iterator[float]:
    if snapshot.model.norm_bound is not None:
        machine = snapshot.machine
        yield rkhs_norm(machine.basis, machine.predictor.classifiers[snapshot.focus].coefficients)


def _remark(snapshot: Snapshot, norm: float) -> str:
    if norm < ON_THE_BOUND * (bound := snapshot.model.norm_bound or 0):
        return f"The norm, {norm:.3g}, is below R, so this is the plain KPM."
    return f"The bound holds the norm down to R = {bound:g}."


VIEW = VariantView(
    is_in_use=lambda model: model.norm_bound is not None,
    part=Part(_norm),
    remark=_remark,
    studies=(STUDY,),
)
