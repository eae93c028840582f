"""Plot the test error of every split, with a lane for each method."""

from dataclasses import dataclass

import numpy as np

from kpm_engine.plotting.marks import Axis, Line, Plot, Points, Stroke, Symbol
from kpm_engine.plotting.palette import Ink
from kpm_engine.plotting.panel import Panel
from kpm_engine.plotting.risk_marks import CURRENT_POINT
from kpm_engine.results.benchmark.summary import Row

SPLITS = (Symbol(Ink.MUTED, 7, has_halo=True), Symbol(Ink.DOUBT, 9, "triangle", has_halo=True))
MEAN = Stroke(Ink.ACCENT, 2.4)
PUBLISHED = Stroke(Ink.GOOD, 2, "dashed")
GOLDEN = 0.618034  # spreads any run of splits evenly over a lane


@dataclass(frozen=True)
class Dot:
    lane: int
    split: int
    x: float
    y: float


@dataclass(frozen=True, eq=False)
class SplitsSnapshot:
    rows: list[Row]  # of one data set; each is a lane of the plot
    selected: tuple[int, int]  # a lane, from 0, and a split, from 1


def dots(rows: list[Row]) -> list[Dot]:
    return [
        Dot(lane, split, 100 * error, lane + 0.6 * (split * GOLDEN % 1 - 0.5))
        for lane, row in enumerate(rows)
        for split, error in enumerate(row.errors, 1)
    ]


def splits_plot(snapshot: SplitsSnapshot) -> Plot:
    rows = snapshot.rows
    points = dots(rows)
    published = [100 * row.published[0] for row in rows if row.published]
    spread = [dot.x for dot in points] + published or [0.0, 50.0]
    axis = Axis.around(spread)
    plot = Plot(
        Axis(axis.low, axis.high, "test error (%)"),
        Axis.lanes([row.method.title for row in rows] or [""]),
        message="" if points else "Nothing has been run yet.",
    )
    warned = [bool(rows[dot.lane].outcomes[dot.split - 1].warnings) for dot in points]
    x, y = [dot.x for dot in points], [dot.y for dot in points]
    plot.marks["splits"] = Points(x, y, SPLITS, np.array(warned, dtype=np.intp))
    for lane, row in enumerate(rows):
        span = [lane - 0.42, lane + 0.42]
        if row.outcomes:
            plot.marks[f"mean {lane}"] = Line([100 * row.mean] * 2, span, MEAN)
        if row.published and points:
            plot.marks[f"published {lane}"] = Line([100 * row.published[0]] * 2, span, PUBLISHED)
    for dot in points:
        if (dot.lane, dot.split) == snapshot.selected:
            plot.marks["selected"] = Points([dot.x], [dot.y], (CURRENT_POINT,))
    plot.legend = [(SPLITS[0], "a split"), (SPLITS[1], "with a warning"), (MEAN, "mean")]
    plot.legend += [(PUBLISHED, "published")] * bool(published)
    plot.legend_side = "margin"
    is_run = rows and rows[snapshot.selected[0]].outcomes
    plot.hint = f"{rows[0].title}: click one to open it" if is_run else ""
    return plot


PANELS: dict[str, Panel[SplitsSnapshot, None]] = {
    "splits": Panel(
        name="splits",
        title="Splits",
        help="One dot for each split of the selected row. Click one to open it in Explore",
        plot=splits_plot,
        has_side_labels=True,
    )
}
