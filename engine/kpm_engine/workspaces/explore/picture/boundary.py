"""The decision boundary over the data."""

import math
from dataclasses import replace

import numpy as np

from kpm_engine.data.sources.painted import Painted
from kpm_engine.plotting.field import contour_line, score_bar
from kpm_engine.plotting.marks import Axis, Density, Grip, Image, Plot, Points, Stroke, Text
from kpm_engine.plotting.palette import WAVE_RAMP, Ink
from kpm_engine.plotting.plane import Plane, Slice, widened
from kpm_engine.plotting.thumbnails import WAVE_BAR
from kpm_engine.plotting.ticks import ticks
from kpm_engine.runtime.arrays import Array, Bounds
from kpm_engine.workspaces.explore.measures.errors import errors_note, model_name, training_note
from kpm_engine.workspaces.explore.picture import fitted_function as picture
from kpm_engine.workspaces.explore.picture.bump import add_bump
from kpm_engine.workspaces.explore.picture.classes import (
    UNLABELLED,
    class_legend,
    class_points,
    class_symbol,
    class_wash,
    unlabelled_points,
)
from kpm_engine.workspaces.explore.picture.function_planes import (
    SCORE_TICKS,
    ExactPlane,
    component_axes,
    place_of,
    score_at,
)
from kpm_engine.workspaces.explore.picture.large_data import MAX_SINGLE_POINTS, Counts, count_points
from kpm_engine.workspaces.explore.picture.overlays import add_overlays
from kpm_engine.workspaces.explore.picture.points import add_held_out, add_mistakes, band_top
from kpm_engine.workspaces.explore.picture.regions import agreement_of, hatching
from kpm_engine.workspaces.explore.picture.resampled import add_resampled
from kpm_engine.workspaces.explore.request import Request
from kpm_engine.workspaces.explore.snapshot import ExplorePanel, Snapshot
from kpm_engine.workspaces.explore.tabs.baseline import add_baseline
from kpm_engine.workspaces.explore.tabs.hinge import mark_margin_points
from kpm_engine.workspaces.explore.variants import VARIANTS

SLICE_LINE = Stroke(Ink.MUTED, 1, "dotted")
MAX_CLASSES_IN_CORNER = 4
DATA_MARKS = ("test", "unlabelled", "density", "points")


def density(request: Request, plane: Plane, name: str, bounds: Bounds) -> Counts | None:
    """Count the training points in cells, if there are too many to draw one by one."""
    if len(plane.training.rows) <= MAX_SINGLE_POINTS:
        return None
    if request.sample.is_regression:
        return picture.density(request, plane, name, bounds)
    arguments = (plane.training, len(request.sample.class_names), bounds, request.view.aspect)
    # The points of an exact plane move with every fit, so their counts are not worth keeping.
    is_kept = not isinstance(plane, ExactPlane)
    return request.cache(count_points, *arguments) if is_kept else count_points(*arguments)


def is_only_a_slice(snapshot: Snapshot) -> bool:
    """Say whether the points lie off the plane, so that its regions are not their verdict."""
    if snapshot.plane_name == "kernel":
        axes = component_axes(snapshot.machine.basis, snapshot.settings.view.axes)
        return not set(range(snapshot.functions_in_use)) <= set(axes)
    return snapshot.is_wide and not isinstance(snapshot.plane, ExactPlane)


def picture_agreement(snapshot: Snapshot) -> float | None:
    """Return the share of the training points that lie in the region of the class they are given.

    A regression has none, and nor has a preview that is drawn over points it was not fitted on.
    """
    plane = snapshot.plane
    if snapshot.sample.is_regression:
        return None
    if isinstance(plane, ExactPlane):
        return plane.agreement
    if not is_only_a_slice(snapshot):
        return 1.0  # the plane is the whole space
    is_fitted = len(plane.training.rows) == len(snapshot.sample.x)
    return agreement_of(snapshot.boundary, plane.training, snapshot.fit) if is_fitted else None


def boundary_plot(snapshot: Snapshot, painting: Painted | None = None) -> Plot:
    """Draw the fit. A `painting` has newer points than the snapshot, and they take their place."""
    if snapshot.sample.is_regression:
        plot = picture.regression_plot(snapshot, painting)
    else:
        plot = (_classifier_plot if snapshot.show.model else _points_plot)(snapshot, painting)
    add_bump(plot, snapshot)
    add_resampled(plot, snapshot)
    if "line" in plot.marks:  # above the points, which would bury it on a projector
        plot.marks["line"] = plot.marks.pop("line")
    return plot


def _points_plot(snapshot: Snapshot, painting: Painted | None) -> Plot:
    plot = _classifier_plot(snapshot, painting)
    plot.marks = {name: mark for name, mark in plot.marks.items() if name in DATA_MARKS}
    plot.legend = [*class_legend(snapshot.sample.class_names, snapshot.class_looks)]
    plot.title, plot.note, plot.colour_bar = "Training points", "", None
    return plot


def _classifier_plot(snapshot: Snapshot, painting: Painted | None) -> Plot:
    plane, data, codes, show = snapshot.plane, snapshot.sample, snapshot.class_looks, snapshot.show
    plot = _frame(snapshot.boundary.bounds, plane.axis_names, _headline(snapshot))
    plot.title, plot.note = f"Decision boundary: {model_name(snapshot)}", errors_note(snapshot)
    plot.legend += class_legend(data.class_names, codes)
    if snapshot.is_wide or not isinstance(plane, Slice) or len(codes) > MAX_CLASSES_IN_CORNER:
        plot.legend_side = "below"
    elif data.frame is None:  # under the brush it keeps still
        clouds = (plane.training, plane.unlabelled)
        _place_legend(plot, np.concatenate([cloud.coordinates[:1_000] for cloud in clouds]))
    marks = plot.marks
    _add_regions(plot, snapshot)
    if show.test_points:
        test = plane.test
        marks["test"] = class_points(test.coordinates, test.labels, data.class_names, codes, 3, 0.5)
    if len(plane.unlabelled.rows):
        plot.legend.append((UNLABELLED, "no label"))
        marks["unlabelled"] = unlabelled_points(plane.unlabelled.coordinates)
    rings_mistakes = show.mistakes and snapshot.density is None and not snapshot.is_preview
    add_overlays(plot, snapshot)
    add_baseline(plot, snapshot)
    for variant in VARIANTS:
        for found in variant.values(snapshot):
            variant.mark_boundary(plot, snapshot, found)
    if show.margins and not snapshot.has_many_classes and not is_only_a_slice(snapshot):
        marks["margins"] = contour_line(snapshot.boundary.margins, Stroke(Ink.MUTED, 1, "dashed"))
    if snapshot.density is not None:
        inks = tuple(class_symbol(code, 1).ink for code in codes)
        marks["density"] = Density(
            snapshot.density, snapshot.boundary.bounds, inks, data.class_names
        )
    if isinstance(plane, ExactPlane):
        _make_exact(plot, snapshot)
    stroke = SLICE_LINE if is_only_a_slice(snapshot) else Stroke(Ink.TEXT, 2.4)
    if snapshot.density is None:
        cloud = plane.training
        points = class_points(cloud.coordinates, cloud.labels, data.class_names, codes)
        marks["points"] = _standing_out(points, among=len(plane.unlabelled.rows))
    mark_margin_points(plot, snapshot)
    if rings_mistakes:
        add_mistakes(plot, snapshot)
    if painting is not None:
        _add_painting(
            plot,
            painting,
            first=0 if snapshot.density is None else snapshot.size + len(data.x_unlabelled),
        )
    marks["line"] = contour_line(snapshot.boundary.line, stroke)
    return plot


def _make_exact(plot: Plot, snapshot: Snapshot) -> None:
    """Label the axes of the exact plane, and add its held-out rows and its threshold's grip."""
    scores = tuple((float(place_of(one)), f"{one}".replace("-", "−")) for one in SCORE_TICKS)
    plot.x = replace(plot.x, ticks=scores, reading=score_at)
    plot.y = replace(plot.y, ticks=tuple(ticks(replace(plot.y, low=band_top(snapshot)), 6)))
    add_held_out(plot, snapshot)
    threshold = float(place_of(snapshot.fit.predictor.thresholds[snapshot.focus]))
    plot.grips["threshold"] = Grip(threshold, band_top(snapshot), "Drag to move the threshold")


def canvas_plot(painting: Painted, aspect: float) -> Plot:
    """Draw a painting that cannot have a boundary yet."""
    across, up, *_ = (*painting.encoding.titles, "y")
    if painting.is_curve:
        plot = _frame(painting.frame, (across, up), "")
        plot.title, plot.marks["points"] = picture.TITLE, picture.painted_points(painting)
    else:
        bounds = widened(painting.frame, 1 / np.array(painting.scale), aspect)
        plot = _frame(bounds, (across, up), "")
        plot.legend += class_legend(painting.class_names, list(range(len(painting.class_names))))
        _add_painting(plot, painting)
    if not len(painting.points):
        plot.marks["invitation"] = Text(
            plot.x.value_at(0.5),
            painting.missing_message,
            Ink.MUTED,
            y=plot.y.value_at(0.5),
            is_centred=True,
        )
    return plot


def _frame(bounds: Bounds, names: tuple[str, str], headline: str) -> Plot:
    left, right, bottom, top = bounds
    return Plot(
        Axis(left, right, names[0]),
        Axis(bottom, top, names[1]),
        headline=Text((left + right) / 2, headline, Ink.MUTED) if headline else None,
    )


def _place_legend(plot: Plot, points: Array) -> None:
    """Put the legend in the corner that hides the fewest points; the top left wins a close call."""
    across, up = plot.x.shares(points[:, 0]), plot.y.shares(points[:, 1])
    hidden = {
        (is_right, is_low): np.count_nonzero(
            (abs(across - is_right) < 0.25) & (abs(up - (not is_low)) < 0.2)
        )
        + (is_right or is_low)
        for is_low in (False, True)
        for is_right in (False, True)
    }
    is_right, plot.is_legend_low = min(hidden, key=lambda corner: hidden[corner])
    plot.legend_side = "right" if is_right else "left"


def _add_painting(plot: Plot, painting: Painted, first: int = 0) -> None:
    """Add the painting's points from the `first` on, as far as they can be drawn one by one."""
    shown = slice(max(first, len(painting.points) - MAX_SINGLE_POINTS), None)
    points = painting.points.array[shown]
    labels = painting.labels.array[shown]
    names = painting.class_names
    plot.marks["unlabelled"] = unlabelled_points(points[labels < 0])
    codes = list(range(len(names)))
    plot.marks["points"] = class_points(points[labels >= 0], labels[labels >= 0], names, codes)


def _add_regions(plot: Plot, snapshot: Snapshot) -> None:
    """Colour the regions. Those of a slice are only hatched, as they are not the verdict."""
    boundary, washes = snapshot.boundary, tuple(map(class_wash, snapshot.class_looks))
    bounds, shades = boundary.bounds, boundary.shades
    if snapshot.enlarged is not None and snapshot.enlarged.shades is not None:
        plot.marks["field"] = Image(snapshot.enlarged.shades, bounds, WAVE_RAMP, 0.7)
        plot.colour_bar = WAVE_BAR
    elif is_only_a_slice(snapshot):
        for code, lines in hatching(boundary, len(washes)).items():
            name = f"region of {snapshot.sample.class_names[code]}"
            plot.marks[name] = contour_line(lines, Stroke(washes[code], 1.6))
    elif not snapshot.has_many_classes:
        ramp, threshold = (washes[0], Ink.PANEL, washes[1]), snapshot.fit.predictor.thresholds[0]
        plot.marks["field"] = Image(shades, bounds, ramp, cover=boundary.cover)
        if not isinstance(snapshot.plane, ExactPlane):  # whose axis is the scale
            plot.colour_bar = score_bar(ramp, threshold)
    elif isinstance(snapshot.plane, ExactPlane):
        plot.marks["field"] = Image(shades, bounds, (Ink.WINDOW, Ink.PANEL, washes[snapshot.focus]))
    else:
        stops = np.linspace(0, 255, len(washes)).round().astype(np.uint8)
        plot.marks["field"] = Image(stops[shades], bounds, washes, 0.75, boundary.cover)


def _headline(snapshot: Snapshot) -> str:
    if snapshot.is_preview:
        return f"preview, fitted on {len(snapshot.sample.x):,} of the {snapshot.size:,} points"
    enlarged = snapshot.enlarged
    if enlarged is not None and snapshot.plane_name != "kernel":
        weight = f"weight {enlarged.weight:.3g}, {enlarged.share:.0%} of Σγ²".replace("-", "−")
        subject = f"{'height' if enlarged.shades is None else 'colour'}: eigenfunction"
        return f"{subject} {enlarged.index}; {weight if enlarged.weight else 'not used'}"
    training = training_note(snapshot)
    variants = (one.caption(snapshot, found) for one in VARIANTS for found in one.values(snapshot))
    return "; ".join(filter(None, (_caption(snapshot), training, *variants)))


def _caption(snapshot: Snapshot) -> str:
    if isinstance(snapshot.plane, ExactPlane):
        return "exact: the side of each point is its prediction"
    if is_only_a_slice(snapshot):
        share = math.floor(100 * (picture_agreement(snapshot) or 0))
        return f"only a slice: its regions agree with the model on {share}% of the points"
    if snapshot.sample.x.shape[1] == 1:
        return "one feature: the heights only spread the points out"
    return "" if snapshot.density is None else f"the density of {snapshot.size:,} points"


def _standing_out(labelled: Points, among: int) -> Points:
    """Enlarge the labelled points where that many unlabelled ones would hide them."""
    if among <= 10 * np.size(labelled.x):
        return labelled
    return replace(labelled, symbols=tuple(replace(s, size=s.size + 4) for s in labelled.symbols))


PANEL = ExplorePanel(
    name="boundary",
    title="Decision boundary",
    help="The training points, and the classifier built on the first D eigenfunctions. It says "
    "orange on one side of the thick line, and blue on the other. A stronger colour is a larger "
    "value, and a ring marks a mistake. In the exact plane the score runs across, and the band at "
    "the bottom has the scores of rows that the model had not seen. With no test rows, the "
    "validated error estimates the error on new rows, with its 95% interval. Guessing means always "
    "giving the largest class. For regression the picture has the fitted function or the "
    "predictions, and an error is a root mean square (RMSE)",
    plot=boundary_plot,
)


RESAMPLED_PANEL = replace(PANEL, name="resampled", is_shown=lambda _: False)
ALIASES = {RESAMPLED_PANEL.name: PANEL.name}  # in the window, the main picture serves for both
