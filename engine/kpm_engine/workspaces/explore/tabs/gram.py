"""The kernel matrix sorted by class, and the same matrix rebuilt from D eigenfunctions."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kpm_engine.basis.joined import Joined
from kpm_engine.basis.kernels import Kernel
from kpm_engine.data.dataset import Dataset
from kpm_engine.plotting.field import shades
from kpm_engine.plotting.marks import Axis, Cells, ColourBar, Line, Plot, Stroke
from kpm_engine.plotting.palette import Ink, Ramp
from kpm_engine.plotting.plane import shuffled
from kpm_engine.runtime.arrays import Array, Indices
from kpm_engine.workspaces.explore.choosing.dimension_axis import WAITING
from kpm_engine.workspaces.explore.picture.classes import class_symbol, shown_name
from kpm_engine.workspaces.explore.request import Request
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.explore.snapshot import ExplorePanel, Part, Snapshot, Study

MAX_ROWS = 500  # more than a panel has pixels for
MAX_NAMED_CLASSES = 4
MAX_NAME_LETTERS = 9
KERNEL_RAMP = (Ink.GOOD, Ink.PANEL, Ink.ACCENT)
DIVIDER = Stroke(Ink.MUTED, 1)
POINTED = Stroke(Ink.TEXT, 1.2)


@dataclass(frozen=True, eq=False)
class Gram:
    sample: Dataset
    rows: Indices  # of the sample, in the matrix's order
    values: Array
    rebuilt: Array | None  # None for joined kernels, whose functions rebuild no one matrix
    dimension: int

    @property
    def scale(self) -> float:
        return float(np.abs(self.values).max()) or 1.0

    @property
    def difference(self) -> float:
        """Return the Frobenius norm of what the rebuilt matrix lacks, as a share of the whole."""
        assert self.rebuilt is not None
        lacking = np.linalg.norm((self.values - self.rebuilt) / self.scale)
        return float(lacking / np.linalg.norm(self.values / self.scale))

    def place_of(self, row: int | None) -> int | None:
        places = np.flatnonzero(self.rows == row)
        return int(places[0]) if len(places) else None

    def colour_bar(self, ramp: Ramp) -> ColourBar:
        """Show the ramp's negative half only for a kernel that has such values."""
        top = (1.0, f"{self.scale:.2g}")
        if self.values.min() >= 0:
            return ColourBar(ramp[len(ramp) // 2 :], "k", ((0.0, "0"), top))
        return ColourBar(ramp, "k", ((0.0, f"−{top[1]}"), (0.5, "0"), top))


def _compute(request: Request, snapshot: Snapshot) -> Iterator[Gram]:
    sample, basis, kernel = snapshot.sample, snapshot.machine.basis, snapshot.machine.kernel
    rows, count = request.slowly(_sorted_rows, sample), snapshot.dimension
    functions = basis.values[rows, :count]
    rebuilt = (functions * basis.eigenvalues[:count]) @ functions.T
    values = request.cache(_matrix, kernel, sample, rows)
    yield Gram(sample, rows, values, None if isinstance(basis, Joined) else rebuilt, count)


def _matrix(kernel: Kernel, sample: Dataset, rows: Indices) -> Array:
    return kernel(sample.x[rows], sample.x[rows])


def _sorted_rows(sample: Dataset) -> Indices:
    """Sort by class, with near points side by side. The order ignores σ, so a drag keeps it."""
    rows = shuffled(len(sample.x), MAX_ROWS)
    if sample.is_regression:
        return _neighbours_together(sample.x, rows)
    classes = (rows[sample.labels[rows] == code] for code in range(len(sample.class_names)))
    return np.concatenate([_neighbours_together(sample.x, own) for own in classes])


def _neighbours_together(x: Array, rows: Indices) -> Indices:
    from scipy.cluster.hierarchy import leaves_list, linkage
    from scipy.spatial.distance import pdist

    if len(rows) < 3 or x.shape[1] == 1:
        return rows[np.argsort(x[rows, 0])]
    return rows[leaves_list(linkage(pdist(x[rows]), "average", optimal_ordering=True))]


GRAM = Part(_compute)


def gram_plot(snapshot: Snapshot) -> Plot:
    if (gram := snapshot.get(GRAM)) is None:
        return _empty(WAITING)
    plot = _matrix_plot(snapshot, gram, gram.values)
    if len(gram.rows) < snapshot.size:
        plot.note = f"{len(gram.rows):,} of {snapshot.size:,} points"
    plot.hint = "point at a row"
    return plot


def rebuilt_plot(snapshot: Snapshot) -> Plot:
    if (gram := snapshot.get(GRAM)) is None or gram.rebuilt is None:
        return _empty(WAITING if gram is None else "Joined kernels have no one matrix.")
    plot = _matrix_plot(snapshot, gram, gram.rebuilt)
    plot.title, plot.note = f"From D = {gram.dimension}", f"{gram.difference:.0%} off"
    return plot


def _empty(message: str) -> Plot:
    return Plot(Axis(0, 1), Axis(0, 1), message=message)


def _matrix_plot(snapshot: Snapshot, gram: Gram, values: Array) -> Plot:
    count, opacity, sample = len(gram.rows), snapshot.opacity(GRAM), gram.sample
    low, high, ticks = 0.5, count + 0.5, []
    cells = shades(values / gram.scale).astype(np.intp)
    marks: dict[str, Cells | Line] = {
        "matrix": Cells(cells[::-1], (low, high, high, low), KERNEL_RAMP, opacity, values[::-1])
    }
    if not sample.is_regression:
        sizes = np.bincount(sample.labels[gram.rows], minlength=len(sample.class_names))
        ends = low + np.cumsum(sizes)
        along = np.tile([low, high, np.nan], len(ends) - 1)
        across = np.repeat(ends[:-1], 3)
        marks["classes"] = Line([*along, *across], [*across, *along], DIVIDER)
        for code, (name, size, end) in enumerate(zip(sample.class_names, sizes, ends, strict=True)):
            ink = class_symbol(snapshot.class_looks[code], 1).ink
            edge = Line(
                [end - size, end, np.nan, low, low],
                [high, high, np.nan, end - size, end],
                Stroke(ink, 8),
            )
            marks[f"class {name}"] = edge
            if len(sizes) <= MAX_NAMED_CLASSES and size > count / 8:
                ticks.append((float(end - size / 2), shown_name(name)[:MAX_NAME_LETTERS]))
    if (place := gram.place_of(snapshot.show.point)) is not None:
        gap = max(0.5, count / 80)
        above, below = place + 1 - gap, place + 1 + gap
        marks["row"] = Line(
            [low, high, np.nan, low, high], [above, above, np.nan, below, below], POINTED
        )
    up = Axis(high, low, "point x", is_whole=True)
    across_axis = Axis(low, high, "point z", is_whole=True, ticks=tuple(ticks))
    bar = gram.colour_bar(KERNEL_RAMP)
    return Plot(
        across_axis, up, {**marks}, keys=tuple(map(str, gram.rows)), colour_bar=bar, is_square=True
    )


def _point_at_row(settings: Settings, plot: Plot, _x: float, y: float) -> Settings:
    return settings.changed("show", point=int(plot.key_at(y - 1)))


STUDY = Study(
    name="matrix",
    title="Matrix",
    help="The kernel's value for every pair of training points",
    is_quick=True,
    panels=(
        ExplorePanel(
            name="gram",
            title="Kernel matrix",
            help="The Gram matrix. Each cell is k(x, z) for two training points, and a stronger "
            "purple means that they are more alike; green is a negative value. The points are "
            "sorted by class, with near ones side by side. Point at a row, or at a point of the "
            "main picture, to see the kernel around that point",
            plot=gram_plot,
            page="matrix",
            parts=(GRAM,),
            hover=_point_at_row,
        ),
        ExplorePanel(
            name="rebuilt",
            title="Rebuilt matrix",
            help="The kernel matrix as the first D eigenfunctions give it: the sum of "
            "λ Ψ(x) Ψ(z) over them. The percentage is the norm of the difference from the whole "
            "matrix, as a share of that matrix's norm. Drag D to see it fill in",
            plot=rebuilt_plot,
            page="matrix",
            parts=(GRAM,),
            hover=_point_at_row,
        ),
    ),
)
