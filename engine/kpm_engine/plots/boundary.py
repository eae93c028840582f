"""The decision boundary over the data."""

import re

from kpm_engine.pipeline.settings import Show
from kpm_engine.pipeline.snapshot import Snapshot
from kpm_engine.plots.marks import (
    Axis,
    Image,
    Line,
    Plot,
    Points,
    Stroke,
    Symbol,
    Text,
    stale_opacity,
)
from kpm_engine.plots.palette import CLASS_RAMP, WAVE_RAMP, Ink

MISTAKE = Symbol(Ink.TEXT, 13, is_hollow=True)
RIVAL = Stroke(Ink.RIVAL, 2, "dashed")
BAYES = Stroke(Ink.GOOD, 2.2)
CROWD = 1_500


def _class_symbols(size: float, has_halo: bool = True) -> tuple[Symbol, Symbol]:
    return (
        Symbol(Ink.NEGATIVE, size, has_halo=has_halo),
        Symbol(Ink.POSITIVE, size + 1.5, "triangle", has_halo=has_halo),
    )


def boundary_plot(snapshot: Snapshot, show: Show) -> Plot:
    boundary, plane, rival = snapshot.boundary, snapshot.plane, snapshot.rival
    left, right, bottom, top = boundary.bounds
    names = [re.sub(r"^-(?=\d)", "−", name) for name in snapshot.data.class_names]
    plot = Plot(
        Axis(left, right, plane.axis_names[0]),
        Axis(bottom, top, plane.axis_names[1]),
        note=_errors(snapshot, show),
        legend=list(zip(_class_symbols(8), names, strict=True)),
        headline=Text((left + right) / 2, plane.caption, Ink.MUTED) if plane.caption else None,
    )
    marks = plot.marks
    marks["field"] = Image(boundary.shades, boundary.bounds, CLASS_RAMP)
    if snapshot.settings.model.true_basis:
        own = snapshot.held_out.on_own_basis if snapshot.held_out and show.test_error else None
        is_known = own is not None and "held_out" not in snapshot.pending
        text = "true eigenfunctions" + (
            f"; the sample's own give test {own:.1%}" if is_known else ""
        )
        plot.headline = Text((left + right) / 2, text, Ink.TEXT)
    if (enlarged := snapshot.enlarged) is not None:
        marks["field"] = Image(enlarged.shades, boundary.bounds, WAVE_RAMP)
        weight = f"weight {enlarged.weight:.3g}, {enlarged.share:.0%} of Σγ²".replace("-", "−")
        text = (
            f"colour: eigenfunction {enlarged.index}; {weight if enlarged.weight else 'not used'}"
        )
        plot.headline = Text((left + right) / 2, text, Ink.TEXT)
    if (bayes := snapshot.bayes) is not None:
        x, y = bayes.line.T
        marks["bayes"] = Line(x, y, BAYES, opacity=stale_opacity("bayes", snapshot.pending))
        plot.legend.append(
            (BAYES, f"Bayes, test {bayes.test_error:.1%}" if show.test_error else "Bayes")
        )
    if show.test_points:
        x, y = plane.test.coordinates.T
        marks["test"] = Points(x, y, _class_symbols(3, False), plane.test.labels, opacity=0.5)
    if show.margins:
        x, y = boundary.margins.T
        marks["margins"] = Line(x, y, Stroke(Ink.MUTED, 1, "dashed"))
    x, y = boundary.line.T
    marks["line"] = Line(x, y, Stroke(Ink.TEXT, 2.4))
    if rival is not None and rival.score is not None and rival.line is not None:
        x, y = rival.line.T
        marks["rival"] = Line(x, y, RIVAL, opacity=stale_opacity("rival", snapshot.pending))
        error = rival.score.test_error if show.test_error else None
        suffix = "" if error is None else f", test {error:.1%}"
        figures = " …" if "rival" in snapshot.pending else f", C = {rival.score.cost:.4g}{suffix}"
        plot.legend.append((RIVAL, f"SVM{figures}"))

    cloud = plane.training
    is_crowded = len(cloud.rows) > CROWD
    x, y = cloud.coordinates.T
    marks["points"] = Points(
        x, y, _class_symbols(4 if is_crowded else 7, not is_crowded), cloud.labels
    )
    if show.mistakes:
        wrong = boundary.mistakes[cloud.rows]
        ring = Symbol(Ink.TEXT, 7, is_hollow=True) if is_crowded else MISTAKE
        marks["mistakes"] = Points(x[wrong], y[wrong], (ring,), opacity=0.8)
        plot.legend.insert(2, (MISTAKE, "mistake"))
    return plot


def _errors(snapshot: Snapshot, show: Show) -> str:
    text = f"training {snapshot.train_error:.1%}"
    if not show.test_error or not len(snapshot.data.x_test):
        return text
    if snapshot.held_out is None or "held_out" in snapshot.pending:
        return f"{text}    test …"
    return f"{text}    test {snapshot.held_out.error:.1%}"
