"""The decision boundary over the data."""

from dataclasses import replace

import numpy as np

from kpm_engine.datasets.painted import Painted
from kpm_engine.model.confusion import Confusion
from kpm_engine.plotting.marks import (
    Axis,
    Density,
    Image,
    Line,
    Plot,
    Points,
    Stroke,
    Symbol,
    Text,
    stale_opacity,
)
from kpm_engine.plotting.palette import WAVE_RAMP, Ink
from kpm_engine.plotting.plane import widened
from kpm_engine.runtime.arrays import Array, Bounds
from kpm_engine.workspaces.explore.large_data import MAX_SINGLE_POINTS
from kpm_engine.workspaces.explore.plots.classes import (
    MANY_POINTS,
    UNLABELLED,
    class_legend,
    class_points,
    class_symbol,
    class_wash,
    unlabelled_points,
)
from kpm_engine.workspaces.explore.plots.variants import (
    add_supervised,
    standing_out,
    variant_caption,
)
from kpm_engine.workspaces.explore.settings import Show
from kpm_engine.workspaces.explore.snapshot import Snapshot

MISTAKE = Symbol(Ink.TEXT, 13, is_hollow=True)
SVM = Stroke(Ink.SVM, 2, "dashed")
BAYES = Stroke(Ink.GOOD, 2.2)
PINNED = Stroke(Ink.MUTED, 3.4)
GHOSTLY = 0.5


def boundary_plot(snapshot: Snapshot, show: Show, painting: Painted | None = None) -> Plot:
    """`painting` has newer points than the snapshot, and they are drawn in its place."""
    plane, data, codes = snapshot.plane, snapshot.whole, snapshot.class_looks
    plot = _frame(snapshot.boundary.bounds, plane.axis_names, _headline(snapshot, show))
    plot.note = _errors(snapshot, show)
    plot.legend += class_legend(data.class_names, codes)
    if data.frame is None:  # under the brush it keeps still
        clouds = (plane.training, plane.unlabelled)
        _place_legend(plot, np.concatenate([cloud.coordinates[:1_000] for cloud in clouds]))
    marks = plot.marks
    marks["field"] = _field(snapshot)
    if show.test_points:
        points = class_points(plane.test.coordinates, plane.test.labels, data.class_names, codes, 3)
        marks["test"] = replace(points, opacity=0.5)
    if len(plane.unlabelled.rows):
        plot.legend.append((UNLABELLED, "no label"))
        marks["unlabelled"] = unlabelled_points(plane.unlabelled.coordinates)
    rings_mistakes = show.mistakes and snapshot.density is None
    plot.legend += [(MISTAKE, "mistake")] * rings_mistakes
    _add_others(plot, snapshot, show)
    add_supervised(plot, snapshot, show)
    if show.margins and snapshot.regions is None:
        marks["margins"] = _line(snapshot.boundary.margins, Stroke(Ink.MUTED, 1, "dashed"))
    cloud, line = plane.training, _line(snapshot.line, Stroke(Ink.TEXT, 2.4))
    if snapshot.density is not None:
        inks = tuple(class_symbol(code, 1).ink for code in codes)
        marks["density"] = Density(
            snapshot.density, snapshot.boundary.bounds, inks, data.class_names
        )
    marks["line"] = line
    if snapshot.density is None:
        points = class_points(cloud.coordinates, cloud.labels, data.class_names, codes)
        marks["points"] = standing_out(points, among=len(plane.unlabelled.rows))
    if rings_mistakes:
        wrong = cloud.coordinates[snapshot.mistakes[cloud.rows]]
        ring = Symbol(Ink.TEXT, 7, is_hollow=True) if len(cloud.rows) > MANY_POINTS else MISTAKE
        marks["mistakes"] = Points(wrong[:, 0], wrong[:, 1], (ring,), opacity=0.8)
    if painting is not None:
        _add_painting(
            plot,
            painting,
            first=0 if snapshot.density is None else snapshot.size + len(data.x_unlabelled),
        )
    return plot


def canvas_plot(painting: Painted, aspect: float) -> Plot:
    """A painting that cannot have a boundary yet."""
    across, up = painting.encoding.titles
    plot = _frame(widened(painting.frame, 1 / np.array(painting.scale), aspect), (across, up), "")
    plot.legend += class_legend(painting.class_names, list(range(len(painting.class_names))))
    _add_painting(plot, painting)
    if not len(painting.points):
        plot.marks["invitation"] = Text(
            plot.x.value_at(0.5), painting.lack, Ink.MUTED, y=plot.y.value_at(0.5), is_centred=True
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
    """In the corner that hides the fewest points; the top left wins a close call."""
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
    """Its points from that one on, as far as they can be drawn one by one."""
    shown = slice(max(first, len(painting.points) - MAX_SINGLE_POINTS), None)
    points, labels, names = (
        painting.points.array[shown],
        painting.labels.array[shown],
        painting.class_names,
    )
    plot.marks["unlabelled"] = unlabelled_points(points[labels < 0])
    codes = list(range(len(names)))
    plot.marks["points"] = class_points(points[labels >= 0], labels[labels >= 0], names, codes)


def _field(snapshot: Snapshot) -> Image:
    bounds, washes = snapshot.boundary.bounds, tuple(map(class_wash, snapshot.class_looks))
    if snapshot.enlarged is not None:
        return Image(snapshot.enlarged.shades, bounds, WAVE_RAMP)
    if snapshot.regions is None:
        return Image(snapshot.boundary.shades, bounds, (washes[0], Ink.PANEL, washes[1]))
    stops = np.linspace(0, 255, len(washes)).round().astype(np.uint8)
    return Image(stops[snapshot.regions.winners], bounds, washes, 0.75)


def _headline(snapshot: Snapshot, show: Show) -> str:
    if snapshot.is_preview:
        return f"preview, fitted on {len(snapshot.whole.x):,} of the {snapshot.size:,} points"
    if (enlarged := snapshot.enlarged) is not None:
        weight = f"weight {enlarged.weight:.3g}, {enlarged.share:.0%} of Σγ²".replace("-", "−")
        return (
            f"colour: eigenfunction {enlarged.index}; {weight if enlarged.weight else 'not used'}"
        )
    if snapshot.settings.model.true_basis:
        own = snapshot.held_out.on_own_basis if snapshot.held_out and show.test_error else None
        is_known = own is not None and "held_out" not in snapshot.pending
        return "true eigenfunctions" + (
            f"; the sample's own give test {own:.1%}" if is_known else ""
        )
    density = "" if snapshot.density is None else f"the density of {snapshot.size:,} points"
    return "; ".join(filter(None, (snapshot.plane.caption or density, variant_caption(snapshot))))


def _add_others(plot: Plot, snapshot: Snapshot, show: Show) -> None:
    """The boundaries to compare with."""
    marks, rival, pin = plot.marks, snapshot.rival, show.pin
    if pin is not None and snapshot.has_plane_of(pin):
        marks["pinned"] = _line(pin.line.array, PINNED, GHOSTLY)
        plot.legend.append((Stroke(Ink.FAINT, PINNED.width), f"pinned: {pin.caption}"))
    if (bayes := snapshot.bayes) is not None:
        marks["bayes"] = _line(bayes.line, BAYES, stale_opacity("bayes", snapshot.pending))
        plot.legend.append(
            (BAYES, f"Bayes, test {bayes.test_error:.1%}" if show.test_error else "Bayes")
        )
    if rival is not None and rival.score is not None and rival.line is not None:
        marks["rival"] = _line(rival.line, SVM, stale_opacity("rival", snapshot.pending))
        error = rival.score.test_error if show.test_error else None
        suffix = "" if error is None else f", test {error:.1%}"
        figures = " …" if "rival" in snapshot.pending else f", C = {rival.score.cost:.4g}{suffix}"
        subject = f" for {snapshot.data.class_names[1]}" if snapshot.regions else ""
        plot.legend.append((SVM, f"SVM{subject}{figures}"))


def _line(points: Array, stroke: Stroke, opacity: float = 1.0) -> Line:
    return Line(points[:, 0], points[:, 1], stroke, opacity=opacity)


def _errors(snapshot: Snapshot, show: Show) -> str:
    """Where the classes are of unequal size, the last error is also given balanced."""
    training: Confusion = snapshot.confusion
    text, last = f"training {training.error:.1%}", training
    if show.test_error and len(snapshot.data.x_test):
        if snapshot.held_out is None or "held_out" in snapshot.pending:
            return f"{text}    test …"
        last = snapshot.held_out.confusion
        text += f"    test {last.error:.1%}"
    return f"{text}, balanced {last.balanced_error:.1%}" if training.is_unbalanced else text
