"""Compare the empirical eigenvalues with the true ones, and plot what follows from them."""

import math

import numpy as np

from kpm_engine.basis.alignment import EQUAL
from kpm_engine.plotting.marks import (
    Area,
    Axis,
    Line,
    Plot,
    Points,
    Stroke,
    Symbol,
)
from kpm_engine.plotting.palette import Ink
from kpm_engine.runtime.arrays import Array
from kpm_engine.theory.comparison import Comparison, tails
from kpm_engine.workspaces.spectrum.snapshot import (
    Figures,
    SpectrumPanel,
    SpectrumSnapshot,
)

EMPIRICAL = Symbol(Ink.ACCENT, 6.5)
TRUE = Stroke(Ink.TEXT, 1.3)
RING = Symbol(Ink.TEXT, 9, is_hollow=True)
SMALLEST = 1e-13  # of the largest value; anything less is rounding
MAX_DOTS = 1_500


def compute_figures(comparison: Comparison, size: int, in_rkhs: bool) -> Figures:
    """Return the numbers that the panels plot, for the first `size` eigenpairs."""
    empirical, true = comparison.empirical, comparison.true
    coordinates = np.zeros((len(empirical.points), 2))
    coordinates[:, :size] = (
        empirical.values[:, : comparison.size] @ comparison.mixture(True)[:, : min(size, 2)]
    )
    return Figures(
        empirical.eigenvalues[:size],
        true.eigenvalues[:size],
        tails(empirical)[:size],
        tails(true)[:size],
        comparison.reconstruction_errors[:size],
        comparison.matches[:size],
        comparison.cosines[:size, :size],
        empirical.points[:, 0],
        coordinates,
    )


def series(values: Array) -> tuple[Array, Array]:
    """Return the indices, from 1, and the values that are large enough for a log axis."""
    kept = np.flatnonzero(values > SMALLEST * values.max(initial=0))
    return kept.astype(float) + 1, values[kept]


def quantile(draws: Array, level: float) -> Array:
    """Return each column's quantile over the draws, ignoring NaN. An empty column gives 0."""
    columns = (column[~np.isnan(column)] for column in draws.T)
    return np.array([np.quantile(column, level) if len(column) else 0.0 for column in columns])


def band(draws: Array) -> Area:
    """Return the area that holds the middle 90% of the draws."""
    x, low = series(quantile(draws, 0.05))
    return Area(x, low, quantile(draws, 0.95)[x.astype(int) - 1], Ink.ACCENT_SOFT, 0.7)


def index_axis(values: Array, title: str) -> Axis:
    return Axis(0.3, len(values) + 0.7, title, is_whole=True, in_drag="grows")


def log_axis(title: str, *arrays: Array) -> Axis:
    values = series(np.concatenate(arrays))[1]
    low, high = np.log10([values.min(), values.max()]) if len(values) else (-1.0, 0.0)
    bottom, top = math.floor(low - 0.1), math.ceil(2 * high + 0.2) / 2
    return Axis(10.0**bottom, 10.0**top, title, is_log=True, in_drag="holds")


def eigenvalue_plot(snapshot: SpectrumSnapshot) -> Plot:
    plot = _pair(
        snapshot, snapshot.figures.empirical, snapshot.figures.true, "index j", "eigenvalue"
    )
    if snapshot.spread is not None:
        plot.marks = {"band": band(snapshot.spread.eigenvalues), **plot.marks}
    return plot


def gap_plot(snapshot: SpectrumSnapshot) -> Plot:
    figures = snapshot.figures
    true = -np.diff(figures.true)
    true[true < EQUAL * figures.true[:-1]] = 0
    plot = _pair(snapshot, -np.diff(figures.empirical), true, "after eigenvalue d", "gap")
    # A line would bridge the gaps that are zero.
    plot.marks["true"], plot.legend[1] = Points(*series(true), (RING,)), (RING, snapshot.truth_name)
    plot.note = "no ring: no gap" if (true == 0).any() else ""
    plot.message = "" if len(true) else "One eigenvalue has no gap."
    return plot


def sum_plot(snapshot: SpectrumSnapshot) -> Plot:
    figures = snapshot.figures
    d = np.arange(1.0, len(figures.true) + 1)
    total = max(
        figures.true[0] + figures.true_tails[0], figures.empirical[0] + figures.empirical_tails[0]
    )
    plot = Plot(
        index_axis(d, "dimension d"),
        Axis(-0.03 * total, 1.06 * total, "sum of eigenvalues", in_drag="holds"),
    )
    plot.marks = {
        "true sums": Line(d, np.cumsum(figures.true), TRUE, "sum"),
        "true tails": Line(d, figures.true_tails, TRUE, "tail"),
        "sums": Points(d, np.cumsum(figures.empirical), (EMPIRICAL,)),
        "tails": Points(d, figures.empirical_tails, (EMPIRICAL,)),
    }
    return plot


def reconstruction_plot(snapshot: SpectrumSnapshot) -> Plot:
    figures, stroke = snapshot.figures, Stroke(Ink.GOOD, 1.8, "dashed")
    plot = _pair(snapshot, figures.empirical_tails, figures.true_tails, "dimension d", "error")
    plot.y = log_axis(
        "error", figures.empirical_tails, figures.true_tails, figures.reconstruction_errors
    )
    plot.message = "" if len(series(figures.true_tails)[0]) else "One function loses nothing."
    plot.marks["new"] = Line(*series(figures.reconstruction_errors), stroke)
    plot.legend = [
        (EMPIRICAL, "on the sample"),
        (stroke, "on new points"),
        (TRUE, "the least possible"),
    ]
    return plot


def coordinate_plot(snapshot: SpectrumSnapshot) -> Plot:
    x, y = snapshot.figures.coordinates[:MAX_DOTS].T
    across, up = Axis.around(x), Axis.around(y)
    return Plot(
        Axis(across.low, across.high, "component 1", in_drag="holds"),
        Axis(up.low, up.high, "component 2", in_drag="holds"),
        {"points": Points(x, y, (Symbol(Ink.ACCENT, 4),), opacity=0.7)},
    )


def _pair(snapshot: SpectrumSnapshot, empirical: Array, true: Array, across: str, up: str) -> Plot:
    """Plot empirical values as dots and true values as a line, on a log axis."""
    return Plot(
        index_axis(snapshot.figures.true, across),
        log_axis(up, empirical, true),
        {
            "true": Line(*series(true), TRUE),
            # A single value draws no line, so it gets a ring.
            "lone": Points(*series(true[: int(len(true) == 1)]), (RING,)),
            "empirical": Points(*series(empirical), (EMPIRICAL,)),
        },
        legend=[(EMPIRICAL, "empirical"), (TRUE, snapshot.truth_name)],
        legend_side="right",
    )


PANELS = (
    SpectrumPanel(
        name="eigenvalues",
        title="Eigenvalues",
        help="The eigenvalues of the kernel matrix over n, against the true ones of the "
        "operator. A sample finds the large ones well, and the small ones too small",
        plot=eigenvalue_plot,
        page="values",
    ),
    SpectrumPanel(
        name="sums",
        title="Sums and tails",
        help="The sum of the first d eigenvalues, and of the rest. On average a sample overrates "
        "the first and underrates the second",
        plot=sum_plot,
        page="values",
        has_side_labels=True,
    ),
    SpectrumPanel(
        name="gaps",
        title="Gaps",
        help="The fall from each eigenvalue to the next. Where it is small, the space of the "
        "first d functions changes from sample to sample",
        plot=gap_plot,
        page="values",
    ),
    SpectrumPanel(
        name="reconstruction",
        title="Reconstruction error",
        help="What is lost by keeping d empirical functions, on the sample and on new points. "
        "The true functions lose the least that any d can",
        plot=reconstruction_plot,
        page="values",
    ),
    SpectrumPanel(
        name="coordinates",
        title="Kernel-PCA coordinates",
        help="Each point of the sample, placed by its values on the first two empirical "
        "functions: the picture that kernel PCA gives of the data",
        plot=coordinate_plot,
        page="values",
    ),
)
