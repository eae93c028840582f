"""The hinge loss against the margin, with each training point at its own margin."""

from dataclasses import replace

import numpy as np

from kpm_engine.plotting.marks import Axis, Line, Plot, Points, Stroke, Symbol, Text, VerticalLine
from kpm_engine.plotting.palette import Ink
from kpm_engine.plotting.plane import MAX_OTHERS_DRAWN, shuffled
from kpm_engine.runtime.arrays import Array
from kpm_engine.workspaces.explore.picture.classes import class_points
from kpm_engine.workspaces.explore.snapshot import ExplorePanel, Snapshot

LOWEST, HIGH = -9.0, 4.0  # points with margins beyond these are drawn at the edge
ON_MARGIN = Symbol(Ink.ACCENT, 15, "square", is_hollow=True)
ROUNDING = 1e-6  # some points lie exactly on the margin


def margins(snapshot: Snapshot) -> Array:
    """Return y·f(x) for each training point, with the class in focus against the rest."""
    signs = np.where(snapshot.sample.labels == snapshot.focus_class, 1, -1)
    return signs * snapshot.fit.predictor.classifiers[snapshot.focus].scores(snapshot.fit.values)


def hinge_plot(snapshot: Snapshot) -> Plot:
    every, sample = margins(snapshot), snapshot.sample
    rows = shuffled(len(every), MAX_OTHERS_DRAWN)
    low = max(min(float(np.floor(every.min())), -2.0), LOWEST)
    shown = every[rows].clip(low, HIGH)
    plot = Plot(
        Axis(low - 0.15, HIGH + 0.15, "margin y·f(x)", in_drag="holds"),
        Axis(-0.25, 1.2 - low, "loss", in_drag="holds"),
    )
    strokes = {
        "hinge": Stroke(Ink.ACCENT, 2),
        "clipped": Stroke(Ink.TEXT, 1.4, "dashed"),
        "mistake": Stroke(Ink.GOOD, 1.6),
    }
    places = np.column_stack([shown, np.maximum(1 - shown, 0)])
    plot.marks = {
        "margin": VerticalLine(1, Stroke(Ink.MUTED, 1, "dashed")),
        "mistake": Line([low, 0, 0, HIGH], [1, 1, 0, 0], strokes["mistake"]),
        "clipped": Line([low, -1, 1], [2, 2, 0], strokes["clipped"]),
        "hinge": Line([low, 1, HIGH], [1 - low, 0, 0], strokes["hinge"]),
        "points": class_points(
            places, sample.labels[rows], sample.class_names, snapshot.class_looks, opacity=0.8
        ),
    }
    on_margin = places[np.abs(shown - 1) < ROUNDING]
    plot.marks["on the margin"] = Points(on_margin[:, 0], on_margin[:, 1], (ON_MARGIN,))
    plot.marks["count"] = Text(1, f"{len(on_margin)} on the margin", Ink.TEXT, y=0.25 * (1 - low))
    plot.legend, plot.legend_side = [(stroke, name) for name, stroke in strokes.items()], "right"
    plot.note = f"{np.count_nonzero(every < 1 - ROUNDING):,} of {len(every):,} points have a loss"
    return plot


def mark_margin_points(plot: Plot, snapshot: Snapshot) -> None:
    """While this panel is open, mark in the main picture the points that hold the boundary."""
    view, cloud = snapshot.settings.view, snapshot.plane.training
    if view.tab == "errors" and snapshot.error_panel == "hinge" and not snapshot.is_preview:
        x, y = cloud.coordinates[np.abs(margins(snapshot)[cloud.rows] - 1) < ROUNDING].T
        plot.marks["on the margin"] = Points(x, y, (ON_MARGIN,))
        plot.legend.append((replace(ON_MARGIN, size=11), f"{len(x)} on the margin"))


PANEL = ExplorePanel(
    name="hinge",
    title="Hinge loss",
    help="A point's margin is the classifier's value there, times its class as ±1, so a mistake "
    "has a negative margin. The hinge loss is zero from a margin of 1 on, and grows steadily below "
    "that. The clipped loss stops at 2. Points beyond the ends of the axis are drawn at the ends",
    plot=hinge_plot,
    page="errors",
    is_shown=lambda snapshot: snapshot.error_panel == "hinge",
)
