"""The boundaries that are drawn for comparison with no fit behind them: Bayes's, and the pin."""

from collections.abc import Iterator
from dataclasses import dataclass

from kpm_engine.basis.grid import Grid
from kpm_engine.data.sources.law import Law
from kpm_engine.plotting.field import COARSE_RESOLUTION, Contours, contour_line
from kpm_engine.plotting.marks import Plot, Stroke
from kpm_engine.plotting.palette import Ink
from kpm_engine.plotting.plane import Slice
from kpm_engine.runtime.arrays import Array, Indices
from kpm_engine.theory.bayes import log_odds
from kpm_engine.workspaces.explore.request import Request
from kpm_engine.workspaces.explore.snapshot import Part, Snapshot

BAYES_STROKE = Stroke(Ink.GOOD, 2.2)
PINNED = Stroke(Ink.MUTED, 3.4)
PIN_OPACITY = 0.5


@dataclass(frozen=True, eq=False)
class Bayes:
    line: Array
    test_error: float


def _bayes(request: Request, snapshot: Snapshot) -> Iterator[Bayes]:
    data, plane = request.data, snapshot.plane
    if request.view.bayes and data.law is not None and isinstance(plane, Slice):
        # By the grid's numbers, which in two dimensions are the same for every sample.
        grid = plane.grid(snapshot.boundary.bounds, COARSE_RESOLUTION)
        yield Bayes(
            request.slowly(_line, data.law, grid.origin, grid.directions, grid.u, grid.v),
            request.slowly(_error, data.law, data.x_test, data.labels_test),
        )


def _line(law: Law, origin: Array, directions: Array, u: Array, v: Array) -> Array:
    grid = Grid(origin, directions, u, v)
    return Contours(grid, log_odds(law, grid.points(slice(None))).reshape(grid.shape)).at(0.0)


def _error(law: Law, x: Array, labels: Indices) -> float:
    return float(((log_odds(law, x) >= 0) != labels).mean())


BAYES = Part(_bayes)


def add_overlays(plot: Plot, snapshot: Snapshot) -> None:
    if (pin := snapshot.show.pin) is not None and snapshot.has_plane_of(pin):
        plot.marks["pinned"] = contour_line(pin.line.array, PINNED, PIN_OPACITY)
        plot.legend.append((Stroke(Ink.FAINT, PINNED.width), f"pinned: {pin.caption}"))
    if (bayes := snapshot.get(BAYES)) is not None and isinstance(snapshot.plane, Slice):
        plot.marks["bayes"] = contour_line(bayes.line, BAYES_STROKE, snapshot.opacity(BAYES))
        figure = f", test error {bayes.test_error:.1%}" if snapshot.show.test_error else ""
        plot.legend.append((BAYES_STROKE, f"Bayes{figure}"))
