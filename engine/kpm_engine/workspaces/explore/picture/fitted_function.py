"""The main picture of a regression."""

from dataclasses import replace

import numpy as np

from kpm_engine.data.sources.painted import Painted
from kpm_engine.data.task import amount_text
from kpm_engine.plotting.field import contour_line
from kpm_engine.plotting.marks import Axis, Density, Image, Line, Plot, Points, Stroke, Symbol, Text
from kpm_engine.plotting.palette import VALUE_INKS, WAVE_RAMP, Ink
from kpm_engine.plotting.plane import Cloud, Plane, Slice
from kpm_engine.plotting.value_colours import ValueScale
from kpm_engine.runtime.arrays import Array, Bounds
from kpm_engine.workspaces.explore.measures.errors import errors_note, model_name, training_note
from kpm_engine.workspaces.explore.measures.row_scores import scores_part
from kpm_engine.workspaces.explore.picture.classes import MANY_POINTS, UNLABELLED, unlabelled_points
from kpm_engine.workspaces.explore.picture.function_slices import CurvePlane, contour_step
from kpm_engine.workspaces.explore.picture.large_data import MAX_SINGLE_POINTS, Counts, count_points
from kpm_engine.workspaces.explore.picture.overlays import add_overlays
from kpm_engine.workspaces.explore.picture.points import held_out_cloud
from kpm_engine.workspaces.explore.request import Request
from kpm_engine.workspaces.explore.snapshot import Snapshot
from kpm_engine.workspaces.explore.tabs.baseline import add_baseline
from kpm_engine.workspaces.explore.variants import VARIANTS

TITLE = "Fitted function"
FIT = Stroke(Ink.ACCENT, 2.6)
TRUTH = Stroke(Ink.GOOD, 1.8, "dashed")
TRAINING = Symbol(Ink.NEGATIVE, 6, has_halo=True)
HELD_OUT = Symbol(Ink.POSITIVE, 7, "triangle", has_halo=True)
SURFACE_RAMP = (Ink.NEGATIVE_WASH, Ink.PANEL, Ink.POSITIVE_WASH)


def is_coloured(plane: Plane, name: str) -> bool:
    """Say whether the target is shown by colour, because neither axis has it."""
    return name != "exact" and not isinstance(plane, CurvePlane)


def density(request: Request, plane: Plane, name: str, bounds: Bounds) -> Counts:
    cloud = plane.training
    codes, kinds = np.zeros(len(cloud.rows), np.intp), 1
    if is_coloured(plane, name):
        codes, kinds = ValueScale.of(request.sample.labels).codes(cloud.labels), len(VALUE_INKS)
    return count_points(replace(cloud, labels=codes), kinds, bounds, request.view.aspect)


def regression_plot(snapshot: Snapshot, painting: Painted | None) -> Plot:
    plane = snapshot.plane
    boundary = snapshot.boundary
    (left, right, *ends) = snapshot.boundary.bounds
    plot = Plot(Axis(left, right, plane.axis_names[0]), Axis(ends[0], ends[1], plane.axis_names[1]))
    plot.title = f"{TITLE}: {model_name(snapshot)}"
    plot.note, plot.legend_side = errors_note(snapshot), "below"
    scale, caption = ValueScale.of(snapshot.sample.labels), ""
    enlarged = snapshot.enlarged
    if enlarged is not None and enlarged.shades is not None:
        plot.marks["field"] = Image(enlarged.shades, boundary.bounds, WAVE_RAMP, 0.5)
    if isinstance(plane, CurvePlane):
        _add_curve(plot, snapshot, plane, painting)
    elif snapshot.plane_name == "exact":
        caption = "a perfect prediction lies on the line"
        _add_predictions(plot, snapshot)
    else:
        caption = f"colour: {snapshot.sample.target_name}"
        if isinstance(plane, Slice) and not snapshot.is_wide:
            caption += f"; contours of the fit, {amount_text(contour_step(scale))} apart"
            plot.marks.setdefault("field", Image(boundary.shades, boundary.bounds, SURFACE_RAMP))
            plot.marks["line"] = contour_line(boundary.line, Stroke(Ink.TEXT, 1.2))
        _add_coloured_points(plot, snapshot, scale)
    if len(plane.unlabelled.rows):
        plot.legend.append((UNLABELLED, "no target"))
        plot.marks["unlabelled"] = unlabelled_points(plane.unlabelled.coordinates)
    add_overlays(plot, snapshot)
    add_baseline(plot, snapshot)
    for variant in VARIANTS:
        for found in variant.values(snapshot):
            variant.mark_boundary(plot, snapshot, found)
    plot.headline = Text((left + right) / 2, _headline(snapshot, caption), Ink.MUTED)
    return plot


def painted_points(painting: Painted) -> Points:
    return _plain_points(painting.points.array[-MAX_SINGLE_POINTS:], TRAINING)


def _add_curve(plot: Plot, snapshot: Snapshot, plane: CurvePlane, painting: Painted | None) -> None:
    _add_test_points(plot, snapshot)
    _add_training(plot, snapshot, TRAINING)
    if painting is not None:
        plot.marks["points"] = painted_points(painting)
    plot.legend += [(TRAINING, "training"), (FIT, "fit")]
    if (function := snapshot.sample.function) is not None:
        x = np.linspace(0, 1, len(snapshot.boundary.line))
        plot.marks["truth"] = Line(x, function.values(x[:, None]), TRUTH)
        plot.legend.append((TRUTH, "true"))
    plot.marks["line"] = contour_line(snapshot.boundary.line, FIT)


def _add_predictions(plot: Plot, snapshot: Snapshot) -> None:
    ends = snapshot.boundary.bounds[2:]
    plot.marks["line"] = Line(ends, ends, Stroke(Ink.TEXT, 1.4))
    _add_training(plot, snapshot, replace(TRAINING, size=5))
    plot.legend.append((TRAINING, "training"))
    if (held := held_out_cloud(snapshot)) is not None:
        points = _plain_points(
            held.coordinates[:: len(held.rows) // MAX_SINGLE_POINTS + 1], HELD_OUT
        )
        plot.marks["held out"] = replace(
            points, opacity=0.85 * snapshot.opacity(scores_part(snapshot))
        )
        plot.legend.append((HELD_OUT, "held out"))


def _add_training(plot: Plot, snapshot: Snapshot, symbol: Symbol) -> None:
    if snapshot.density is None:
        plot.marks["points"] = _plain_points(snapshot.plane.training.coordinates, symbol)
    else:
        bounds = snapshot.boundary.bounds
        plot.marks["density"] = Density(snapshot.density, bounds, (symbol.ink,), ("training",))


def _add_test_points(plot: Plot, snapshot: Snapshot) -> None:
    if snapshot.show.test_points:
        x, y = snapshot.plane.test.coordinates.T
        plot.marks["test"] = Points(x, y, (Symbol(HELD_OUT.ink, 3),), opacity=0.5)


def _add_coloured_points(plot: Plot, snapshot: Snapshot, scale: ValueScale) -> None:
    def points(cloud: Cloud, size: float, opacity: float = 1) -> Points:
        return scale.points(cloud.coordinates, cloud.labels, size, opacity)

    training, bounds = snapshot.plane.training, snapshot.boundary.bounds
    plot.legend += scale.legend()
    if snapshot.show.test_points:
        plot.marks["test"] = points(snapshot.plane.test, 3, 0.5)
    if snapshot.density is None:
        plot.marks["points"] = points(training, 4 if len(training.rows) > MANY_POINTS else 7)
    else:
        plot.marks["density"] = Density(snapshot.density, bounds, VALUE_INKS, scale.names)


def _plain_points(coordinates: Array, symbol: Symbol) -> Points:
    if len(coordinates) > MANY_POINTS / 2:
        symbol = replace(symbol, size=symbol.size - 2, has_halo=False)
    return Points(coordinates[:, 0], coordinates[:, 1], (symbol,))


def _headline(snapshot: Snapshot, caption: str) -> str:
    if snapshot.is_preview:
        return f"preview, fitted on {len(snapshot.sample.x):,} of the {snapshot.size:,} points"
    if (enlarged := snapshot.enlarged) is not None and enlarged.shades is not None:
        weight = f"weight {enlarged.weight:.3g}".replace("-", "−")
        return (
            f"behind: eigenfunction {enlarged.index}; {weight if enlarged.weight else 'not used'}"
        )
    training = training_note(snapshot)
    variants = (one.caption(snapshot, found) for one in VARIANTS for found in one.values(snapshot))
    return "; ".join(filter(None, (caption, training, *variants)))
