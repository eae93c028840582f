"""The residuals against the predictions, with the interval that `predict` would give."""

import numpy as np

from kpm_engine.machine.calibration import COVERAGE, Interval
from kpm_engine.plotting.marks import Area, Axis, Line, Plot, Points, Stroke, Symbol, Text
from kpm_engine.plotting.palette import Ink
from kpm_engine.plotting.plane import MAX_OTHERS_DRAWN, shuffled
from kpm_engine.workspaces.explore.lower.rows import missing_message
from kpm_engine.workspaces.explore.measures.row_scores import best_scores, scores_part
from kpm_engine.workspaces.explore.snapshot import ExplorePanel, Snapshot, for_numbers


def residual_plot(snapshot: Snapshot) -> Plot:
    scores, opacity = best_scores(snapshot), snapshot.opacity(scores_part(snapshot))
    if scores is None:
        return Plot(Axis(0, 1), Axis(0, 1), message=missing_message(snapshot))
    is_held = bool(scores.is_held.any()) and snapshot.shows_held_out
    rows = np.flatnonzero(scores.is_held == is_held)
    residuals = scores.labels[rows] - scores.scores[rows]
    interval = Interval.of(scores.scores[rows], scores.labels[rows])
    drawn = shuffled(len(rows), MAX_OTHERS_DRAWN)
    x, y = scores.scores[rows][drawn], residuals[drawn]
    across, reach = Axis.around(x, "predicted"), float(np.abs(y).max())
    plot = Plot(across, Axis.around([-reach, reach], "residual"))
    kind = "held-out" if is_held else "training"
    text = f"{COVERAGE:.0%} of the {kind} rows lie in the band"
    plot.headline = Text(across.value_at(0.5), text, Ink.TEXT, opacity)
    ends = [across.low, across.high]
    places = np.linspace(across.low, across.high, 60)
    lower, upper = interval.around(places).T - places
    plot.marks["interval"] = Area(places, lower, upper, Ink.ACCENT_WASH, opacity)
    plot.marks["zero"] = Line(ends, [0, 0], Stroke(Ink.MUTED, 1, "dashed"))
    symbol = Symbol(Ink.POSITIVE if is_held else Ink.NEGATIVE, 3.5)
    plot.marks["residuals"] = Points(x, y, (symbol,), opacity=0.8 * opacity)
    return plot


PANEL = for_numbers(
    ExplorePanel(
        name="residuals",
        title="Residuals",
        help="Observed less predicted. A good fit leaves an even band around zero. A bend means "
        "that the model is too smooth, and a funnel that the noise grows with the target",
        plot=residual_plot,
        page="errors",
    )
)
