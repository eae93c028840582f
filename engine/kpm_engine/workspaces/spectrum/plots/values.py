"""Empirical eigenvalues against true ones, and what follows from them."""

import math

import numpy as np

from kpm_engine.basis.alignment import EQUAL
from kpm_engine.plotting.marks import Area, Axis, Line, Plot, Points, Stroke, Symbol
from kpm_engine.plotting.palette import Ink
from kpm_engine.runtime.arrays import Array
from kpm_engine.workspaces.spectrum.explorer import SpectrumSnapshot

EMPIRICAL = Symbol(Ink.ACCENT, 6.5)
TRUE = Stroke(Ink.TEXT, 1.3)
RING = Symbol(Ink.TEXT, 9, is_hollow=True)
SMALLEST = 1e-13  # of the largest value; anything less is rounding
MAX_DOTS = 1_500


def series(values: Array) -> tuple[Array, Array]:
    """From 1, without the values that a log axis cannot show."""
    kept = np.flatnonzero(values > SMALLEST * values.max(initial=0))
    return kept.astype(float) + 1, values[kept]


def quantile(draws: Array, level: float) -> Array:
    """Along the draws that have a value; 0 where none has."""
    columns = (column[~np.isnan(column)] for column in draws.T)
    return np.array([np.quantile(column, level) if len(column) else 0.0 for column in columns])


def band(draws: Array) -> Area:
    x, low = series(quantile(draws, 0.05))
    return Area(x, low, quantile(draws, 0.95)[x.astype(int) - 1], Ink.ACCENT_SOFT, 0.7)


def index_axis(values: Array, title: str) -> Axis:
    return Axis(0.3, len(values) + 0.7, title, is_whole=True, in_drag="grows")


def log_axis(*arrays: Array) -> Axis:
    values = series(np.concatenate(arrays))[1]
    low, high = np.log10([values.min(), values.max()]) if len(values) else (-1.0, 0.0)
    bottom, top = math.floor(low - 0.1), math.ceil(2 * high + 0.2) / 2
    return Axis(10.0**bottom, 10.0**top, is_log=True, in_drag="holds")


def eigenvalue_plot(snapshot: SpectrumSnapshot) -> Plot:
    plot = _pair(snapshot, snapshot.figures.empirical, snapshot.figures.true, "index j")
    if snapshot.spread is not None:
        plot.marks = {"band": band(snapshot.spread.eigenvalues), **plot.marks}
    return plot


def gap_plot(snapshot: SpectrumSnapshot) -> Plot:
    figures = snapshot.figures
    true = -np.diff(figures.true)
    true[true < EQUAL * figures.true[:-1]] = 0
    plot = _pair(snapshot, -np.diff(figures.empirical), true, "after eigenvalue d")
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
    plot = Plot(index_axis(d, "dimension d"), Axis(-0.03 * total, 1.06 * total, in_drag="holds"))
    plot.marks = {
        "true sums": Line(d, np.cumsum(figures.true), TRUE, "sum"),
        "true tails": Line(d, figures.true_tails, TRUE, "tail"),
        "sums": Points(d, np.cumsum(figures.empirical), (EMPIRICAL,)),
        "tails": Points(d, figures.empirical_tails, (EMPIRICAL,)),
    }
    return plot


def reconstruction_plot(snapshot: SpectrumSnapshot) -> Plot:
    figures, stroke = snapshot.figures, Stroke(Ink.GOOD, 1.8, "dashed")
    plot = _pair(snapshot, figures.empirical_tails, figures.true_tails, "dimension d")
    plot.y = log_axis(figures.empirical_tails, figures.true_tails, figures.reconstruction_errors)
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


def _pair(snapshot: SpectrumSnapshot, empirical: Array, true: Array, title: str) -> Plot:
    return Plot(
        index_axis(snapshot.figures.true, title),
        log_axis(empirical, true),
        {
            "true": Line(*series(true), TRUE),
            "lone": Points(
                *series(true[: int(len(true) == 1)]), (RING,)
            ),  # one point makes no line
            "empirical": Points(*series(empirical), (EMPIRICAL,)),
        },
        legend=[(EMPIRICAL, "empirical"), (TRUE, snapshot.truth_name)],
        legend_side="right",
    )
