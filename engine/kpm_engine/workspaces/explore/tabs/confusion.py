"""The confusion matrix: a row for each true class, a column for each predicted one."""

import numpy as np

from kpm_engine.machine.model import Confusion
from kpm_engine.plotting.marks import Axis, Cells, Plot, Text
from kpm_engine.plotting.palette import Ink
from kpm_engine.runtime.arrays import Indices
from kpm_engine.workspaces.explore.choosing.dimension_axis import WAITING
from kpm_engine.workspaces.explore.measures.held_out import TEST
from kpm_engine.workspaces.explore.measures.row_scores import best_scores, fitted_scores
from kpm_engine.workspaces.explore.measures.validated import VALIDATION, is_validated
from kpm_engine.workspaces.explore.picture.classes import shown_name
from kpm_engine.workspaces.explore.snapshot import ExplorePanel, Snapshot, Study, for_classes
from kpm_engine.workspaces.explore.tabs import calibration, hinge, residuals, roc

HELP = (
    "A row for each true class, a column for each predicted one. Above them are the error, and "
    "the balanced error, which is the mean of the classes' own error rates. Click a cell to "
    "select its rows"
)
RAMP = (Ink.WINDOW, Ink.ACCENT_SOFT)
MAX_WITH_ZEROS = 3  # classes; with more, an empty cell stays blank
MAX_COUNTED = 30


def shows_test(snapshot: Snapshot) -> bool:
    return snapshot.show.test_error and len(snapshot.data.x_test) > 0


def shows_training(snapshot: Snapshot) -> bool:
    return snapshot.error_panel == "confusion"


def training_plot(snapshot: Snapshot) -> Plot:
    return _matrix(snapshot.confusion, snapshot.sample.class_names, 1.0)


def test_plot(snapshot: Snapshot) -> Plot:
    found, names = snapshot.get(TEST), snapshot.sample.class_names
    confusion = found.confusion if found else None
    if confusion is None or len(confusion.counts) != len(names):
        message = WAITING if len(snapshot.data.x_test) else "There are no test points."
        return Plot(Axis(0, 1), Axis(0, 1), message=message)
    return _matrix(confusion, names, snapshot.opacity(TEST))


def validated_plot(snapshot: Snapshot) -> Plot:
    found, names = snapshot.get(VALIDATION), snapshot.sample.class_names
    confusion = found.assessment.confusion if found else None
    if confusion is None or len(confusion.counts) != len(names):
        message = WAITING if VALIDATION in snapshot.pending else "These data are not validated."
        return Plot(Axis(0, 1), Axis(0, 1), message=message)
    return _matrix(confusion, names, snapshot.opacity(VALIDATION))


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
            if count or size <= MAX_WITH_ZEROS:
                text = Text(column, f"{count:,}", Ink.TEXT, opacity, row, True, room=(1, 1))
                plot.marks[f"{row} as {column}"] = text
    return plot


def rows_in_cell(snapshot: Snapshot, panel: str, predicted: float, true: float) -> Indices:
    """Find the rows that are counted at a place in one of the matrices."""
    is_held, last = panel != "confusion", len(snapshot.sample.class_names) - 1
    scores = best_scores(snapshot) if is_held else fitted_scores(snapshot)
    if scores is None:
        return np.empty(0, np.intp)
    row, column = (min(max(round(place), 0), last) for place in (true, predicted))
    return scores.in_cell(row, column, is_held)


STUDY = Study(
    name="errors",
    title="Errors",
    help="Which classes are taken for which, and at what threshold; or a regression's residuals",
    panels=(
        *map(
            for_classes,
            (
                ExplorePanel(
                    name="confusion",
                    title="Training confusion",
                    help=HELP,
                    plot=training_plot,
                    page="errors",
                    is_shown=shows_training,
                ),
                *roc.PANELS,
                hinge.PANEL,
                calibration.PANEL,
                ExplorePanel(
                    name="test-confusion",
                    title="Test confusion",
                    help=HELP,
                    plot=test_plot,
                    page="errors",
                    is_shown=shows_test,
                ),
                ExplorePanel(
                    name="validated-confusion",
                    title="Validated confusion",
                    help=HELP,
                    plot=validated_plot,
                    page="errors",
                    is_shown=is_validated,
                ),
            ),
        ),
        residuals.PANEL,
    ),
)
