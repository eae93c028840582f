"""Where each row is drawn in the main picture, so that it can be pointed at and marked."""

from dataclasses import replace

import numpy as np

from kpm_engine.data.task import amount_text
from kpm_engine.plotting.marks import Density, Line, Plot, Points, Stroke, Symbol, Text
from kpm_engine.plotting.palette import Ink
from kpm_engine.plotting.plane import Cloud
from kpm_engine.runtime.arrays import Array, Indices
from kpm_engine.workspaces.explore.measures.row_scores import best_scores, scores_part
from kpm_engine.workspaces.explore.picture.classes import MANY_POINTS, class_points, class_symbol
from kpm_engine.workspaces.explore.picture.function_planes import HELD_OUT_SHARE, place_of
from kpm_engine.workspaces.explore.picture.large_data import MAX_SINGLE_POINTS, count_points
from kpm_engine.workspaces.explore.snapshot import Snapshot
from kpm_engine.workspaces.row_list import mark_selected

MISTAKE = Symbol(Ink.TEXT, 13, is_hollow=True)
GOLDEN = 0.618034  # spreads any run of rows evenly over a lane
LANES = ((0.07, 0.37), (0.43, 0.73))  # as shares of the band: the rest, then the class in focus


def held_out_cloud(snapshot: Snapshot) -> Cloud | None:
    """Place the held-out rows in the band under the exact picture, by their held-out scores."""
    scores, code = best_scores(snapshot), snapshot.focus_class
    if snapshot.plane_name != "exact" or scores is None or not snapshot.shows_held_out:
        return None
    if not len(rows := np.flatnonzero(scores.is_held)):
        return None
    labels = scores.labels[rows]
    if snapshot.sample.is_regression:  # they need no band, as the diagonal serves them too
        return Cloud(rows, np.column_stack([scores.scores[rows], labels]), labels)
    low, high = np.array(LANES)[(labels == code).astype(np.intp)].T
    heights = _in_band(snapshot, low + (high - low) * (rows * GOLDEN % 1))
    return Cloud(rows, np.column_stack([place_of(scores.leads(code)[rows]), heights]), labels)


def _in_band(snapshot: Snapshot, shares: Array) -> Array:
    *_, bottom, top = snapshot.boundary.bounds
    return bottom + (top - bottom) * HELD_OUT_SHARE * shares


def band_top(snapshot: Snapshot) -> float:
    return float(_in_band(snapshot, np.ones(1))[0])


def add_held_out(plot: Plot, snapshot: Snapshot) -> None:
    """Draw the band in which the held-out scores show what new rows would look like."""
    (left, right, *_), marks = snapshot.boundary.bounds, plot.marks
    part = scores_part(snapshot)
    cloud = held_out_cloud(snapshot)
    names = snapshot.sample.class_names
    opacity, looks = snapshot.opacity(part), snapshot.class_looks
    marks["divider"] = Line([left, right], [band_top(snapshot)] * 2, Stroke(Ink.PANEL, 3))
    text = "held-out rows"
    if cloud is None:
        is_coming = part in snapshot.pending and snapshot.shows_held_out
        text = f"{text}…" if is_coming else "no held-out rows to show"
    elif len(cloud.rows) > MAX_SINGLE_POINTS:
        bounds, inks = snapshot.boundary.bounds, tuple(class_symbol(k, 1).ink for k in looks)
        counts = count_points(cloud, len(names), bounds, snapshot.settings.view.aspect)
        marks["held out"] = Density(counts, bounds, inks, names, opacity)
    else:
        size = 3 if len(cloud.rows) > MANY_POINTS / 2 else 4.5
        marks["held out"] = class_points(
            cloud.coordinates, cloud.labels, names, looks, size, opacity
        )
    height = float(_in_band(snapshot, np.array([0.87]))[0])
    marks["band title"] = Text(left, text, Ink.MUTED, y=height)


def located_rows(snapshot: Snapshot, with_hidden: bool = False) -> tuple[Indices, Array]:
    """Return the rows that are drawn, and where. A held-out row can be drawn twice."""
    plane = snapshot.plane
    if snapshot.is_preview:
        return np.empty(0, np.intp), np.empty((0, 2))
    clouds = [plane.training, *filter(None, [held_out_cloud(snapshot)])]
    rows = [cloud.rows for cloud in clouds]
    if with_hidden or snapshot.show.test_points:
        clouds.append(plane.test)
        rows.append(plane.test.rows + snapshot.size)
    return np.concatenate(rows), np.concatenate([cloud.coordinates for cloud in clouds])


def add_mistakes(plot: Plot, snapshot: Snapshot) -> None:
    """Ring the mistakes that the table of rows counts: a validated row by its held-out score."""
    scores, clouds = best_scores(snapshot), [snapshot.plane.training]
    is_wrong, opacity, text = snapshot.mistakes, 0.8, "mistake"
    if scores is not None and snapshot.lists_rows:
        held = [*filter(None, [held_out_cloud(snapshot)])]  # only the exact plane has this band
        clouds = (held or clouds) if scores.is_held[: snapshot.size].any() else clouds + held
        is_wrong, opacity = scores.is_wrong, opacity * snapshot.opacity(scores_part(snapshot))
        rows = np.concatenate([cloud.rows for cloud in clouds])
        kinds = {"in training": rows[~scores.is_held[rows]], "held out": rows[scores.is_held[rows]]}
        text = "wrong: " + ", ".join(
            f"{is_wrong[own].sum():,} {kind}" for kind, own in kinds.items() if len(own)
        )
    wrong = np.concatenate([cloud.coordinates[is_wrong[cloud.rows]] for cloud in clouds])
    is_crowded = len(clouds[0].rows) > MANY_POINTS or clouds[0] is not snapshot.plane.training
    ring = replace(MISTAKE, size=7) if is_crowded else MISTAKE
    opacity *= 0.4 if is_crowded and len(wrong) > 50 else 1
    plot.marks["mistakes"] = Points(wrong[:, 0], wrong[:, 1], (ring,), opacity=opacity)
    plot.legend.append((MISTAKE, text))


def mark_selection(plot: Plot, snapshot: Snapshot, selected: Indices) -> None:
    if len(selected):
        mark_selected(plot, *located_rows(snapshot, with_hidden=True), selected)


def describe_loss(snapshot: Snapshot, row: int) -> list[str]:
    """Give a training point's score, margin and loss, or its prediction and squared error."""
    sample, fit = snapshot.sample, snapshot.fit
    if row >= len(sample.x) or not snapshot.show.model:
        return []
    if not sample.class_names:
        predicted = float(fit.predicted[row])
        residual = sample.labels[row] - predicted
        figures = {"prediction": predicted, "residual": residual, "loss": residual**2}
    else:
        score = float(fit.predictor.classifiers[snapshot.focus].scores(fit.values[[row]])[0])
        margin = score if sample.labels[row] == snapshot.focus_class else -score
        figures = {"score": score, "margin": margin, "loss": max(round(1 - margin, 6), 0)}
    return [
        ", ".join(f"{name} {amount_text(one)}" for name, one in figures.items()).replace("-", "−")
    ]
