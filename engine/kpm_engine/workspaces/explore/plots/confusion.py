"""The confusion matrix: a row for each true class, a column for each predicted one."""

import numpy as np

from kpm_engine.model.confusion import Confusion
from kpm_engine.plotting.marks import Axis, Cells, Plot, Text, stale_opacity
from kpm_engine.plotting.palette import Ink
from kpm_engine.workspaces.explore.plots.classes import shown_name
from kpm_engine.workspaces.explore.settings import Show
from kpm_engine.workspaces.explore.snapshot import Snapshot

RAMP = (Ink.WINDOW, Ink.ACCENT_SOFT)
MAX_SIDE_BY_SIDE = 3  # classes, for the two matrices to have room together
MAX_COUNTED = 12


def shows_test(snapshot: Snapshot, show: Show) -> bool:
    return show.test_error and len(snapshot.data.x_test) > 0


def shows_training(snapshot: Snapshot, show: Show) -> bool:
    return len(snapshot.whole.class_names) <= MAX_SIDE_BY_SIDE or not shows_test(snapshot, show)


def training_plot(snapshot: Snapshot, show: Show) -> Plot:
    return _matrix(snapshot.confusion, snapshot.whole.class_names, 1.0)


def test_plot(snapshot: Snapshot, show: Show) -> Plot:
    held_out, names = snapshot.held_out, snapshot.whole.class_names
    if held_out is None or len(held_out.confusion.counts) != len(names):
        message = "Computing…" if len(snapshot.data.x_test) else "There are no test points."
        return Plot(Axis(0, 1), Axis(0, 1), message=message)
    return _matrix(held_out.confusion, names, stale_opacity("held_out", snapshot.pending))


def _matrix(confusion: Confusion, classes: tuple[str, ...], opacity: float) -> Plot:
    counts, size = confusion.counts, len(classes)
    end, names = size - 0.5, tuple(map(shown_name, classes))
    errors = f"error {confusion.error:.1%}, balanced {confusion.balanced_error:.1%}"
    plot = Plot(
        Axis(-0.5, end, "predicted", names=names),
        Axis(end, -0.5, "true", names=names),
        headline=Text(-0.5, errors, Ink.TEXT, opacity),
    )
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    shades = (255 * np.sqrt(shares)).astype(np.intp)
    plot.marks["counts"] = Cells(shades, (-0.5, end, -0.5, end), RAMP, opacity, counts)
    if size <= MAX_COUNTED:
        for (row, column), count in np.ndenumerate(counts):
            text = f"{count:,}" if count or size <= MAX_SIDE_BY_SIDE else ""
            plot.marks[f"{row} as {column}"] = Text(column, text, Ink.TEXT, opacity, row, True)
    return plot
