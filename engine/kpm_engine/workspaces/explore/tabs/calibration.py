"""Whether the probabilities can be taken at their word, on rows that were held out."""

import numpy as np

from kpm_engine.plotting.marks import Axis, Line, Plot, Points, Stroke, Symbol
from kpm_engine.plotting.palette import Ink
from kpm_engine.results.assessment import wilson_interval
from kpm_engine.workspaces.explore.choosing.dimension_axis import WAITING
from kpm_engine.workspaces.explore.measures.row_scores import best_scores, scores_part
from kpm_engine.workspaces.explore.picture.classes import shown_name
from kpm_engine.workspaces.explore.snapshot import ExplorePanel, Snapshot

ROWS_IN_A_BIN, MAX_BINS = 30, 10


def calibration_plot(snapshot: Snapshot) -> Plot:
    scores, code = best_scores(snapshot), snapshot.event_class
    if scores is None or not scores.is_held.any() or not snapshot.shows_held_out:
        is_coming = scores_part(snapshot) in snapshot.pending and snapshot.shows_held_out
        return Plot(
            Axis(0, 1),
            Axis(0, 1),
            message=WAITING if is_coming else "There are no held-out rows on show.",
        )
    given = scores.calibration(scores.scores[scores.is_held])[:, code]
    is_event, opacity = (
        scores.labels[scores.is_held] == code,
        snapshot.opacity(scores_part(snapshot)),
    )
    bins = np.array_split(np.argsort(given), np.clip(len(given) // ROWS_IN_A_BIN, 1, MAX_BINS))
    said, seen = (np.array([one[rows].mean() for rows in bins]) for one in (given, is_event))
    ends = [
        (*wilson_interval(share, len(rows)), np.nan) for share, rows in zip(seen, bins, strict=True)
    ]
    top = min(1.0, 1.2 * max(said.max(), seen.max(), 0.01))
    name = shown_name(snapshot.sample.class_names[code])
    plot = Plot(
        Axis(-0.04 * top, 1.04 * top, f"probability of {name}"),
        Axis(-0.04 * top, 1.04 * top, "share found"),
    )
    plot.marks = {
        "perfect": Line([0, 1], [0, 1], Stroke(Ink.FAINT, 1, "dashed")),
        "intervals": Line(
            said.repeat(3), np.ravel(ends), Stroke(Ink.ACCENT_SOFT, 2.5), opacity=opacity
        ),
        "bins": Points(said, seen, (Symbol(Ink.ACCENT, 6),), opacity=opacity),
    }
    return plot


PANEL = ExplorePanel(
    name="calibration",
    title="Calibration",
    help="The held-out rows are sorted by the probability that they were given, and cut into equal "
    "groups. Each dot is a group's mean probability against the share of it that had the class, "
    "with a 95% interval. Honest probabilities lie on the dashed line",
    plot=calibration_plot,
    page="errors",
    width=0.8,
)
