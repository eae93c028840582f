"""Compare a fit on the unlabelled points with the supervised one, and show its bound on τ_D."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from kpm_engine.data.sources.sources import Generated
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.plotting.field import contour_line
from kpm_engine.plotting.marks import Plot, Stroke
from kpm_engine.plotting.palette import Ink
from kpm_engine.plotting.plane import Slice
from kpm_engine.runtime.arrays import Array
from kpm_engine.workspaces.explore.measures.held_out import error_on_test_rows
from kpm_engine.workspaces.explore.picture.regions import trace
from kpm_engine.workspaces.explore.request import Request
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.explore.snapshot import Part, Snapshot
from kpm_engine.workspaces.explore.variants.view import VariantView, shown_error

STROKE = Stroke(Ink.EIGHTH, 2, "dotted")
# So few labels give no slope to measure, hence the penalty.
FEW_LABELS = Settings(
    source=Generated(name="moons", noise=0.05, size=1_500),
    model=ModelSettings(
        select="slope", penalty=0.05, sigma=0.2, known_labels=8, semi_supervised="alone"
    ),
)


@dataclass(frozen=True, eq=False)
class Supervised:
    line: Array | None  # None in a plane that is made of this fit's own functions
    error: float | None
    tau: float  # the bound on τ_D for the fit on show; infinite where there is none
    last_bounded: int  # the largest D at which that bound is finite


def _compare(request: Request, snapshot: Snapshot) -> Iterator[Supervised]:
    if not snapshot.model.semi_supervised:
        return
    twin = request.fit(request.spec(replace(snapshot.model, semi_supervised=None)))
    basis, bound = snapshot.machine.basis, snapshot.machine.spec.basis.tau_bound
    unbounded = (d for d in range(1, basis.size + 1) if math.isinf(bound(basis, d)))
    plane, bounds = snapshot.plane, snapshot.boundary.bounds
    yield Supervised(
        trace(twin, plane, bounds, request.cache).line if isinstance(plane, Slice) else None,
        error_on_test_rows(request, twin),
        snapshot.fit.tau_bounds()[snapshot.focus],
        next(unbounded, basis.size + 1) - 1,
    )


SUPERVISED = Part(_compare)


def _mark_boundary(plot: Plot, snapshot: Snapshot, found: Supervised) -> None:
    if found.line is None or not isinstance(snapshot.plane, Slice):
        return
    plot.marks["supervised"] = contour_line(found.line, STROKE, snapshot.opacity(SUPERVISED))
    text, task = "supervised", snapshot.sample.task
    if snapshot.show.test_error and found.error is not None:
        figure = "…" if SUPERVISED in snapshot.pending else task.text(found.error)
        text += f", test {task.error_name} {figure}"
    plot.legend.append((STROKE, text))
    plot.legend_side = "below"  # it is now too large for a corner


def _caption(_: Snapshot, found: Supervised) -> str:
    if math.isfinite(found.tau):
        return f"τ_D ≤ {found.tau:.3g} (95% sure)"
    return f"τ_D has a bound only up to D = {found.last_bounded}" if found.last_bounded else ""


def _remark(snapshot: Snapshot, found: Supervised) -> str:
    if (error := shown_error(snapshot)) is None or found.error is None:
        return ""
    task = snapshot.sample.task
    return (
        f"The test {task.error_name} is {task.text(error)} with the unlabelled points, and "
        f"{task.text(found.error)} without."
    )


VIEW = VariantView(
    is_in_use=lambda model: model.semi_supervised is not None,
    part=SUPERVISED,
    caption=_caption,
    remark=_remark,
    mark_boundary=_mark_boundary,
)
