"""The table of rows: where each is in the file, its class, its prediction and its own cells."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from kpm_engine.data.dataset import Dataset, count_rows
from kpm_engine.data.own_rows import in_own_columns
from kpm_engine.plotting.marks import Axis, Listing, Plot
from kpm_engine.runtime.arrays import Array, Indices
from kpm_engine.workspaces.explore.choosing.dimension_axis import WAITING
from kpm_engine.workspaces.explore.measures.row_scores import (
    RowScores,
    best_scores,
    fitted_scores,
    scores_part,
)
from kpm_engine.workspaces.explore.picture.classes import shown_name
from kpm_engine.workspaces.explore.snapshot import ExplorePanel, Snapshot, Study
from kpm_engine.workspaces.row_list import (
    RowColumn,
    RowList,
    from_file,
    identities,
    named,
    numeric,
    one_line,
)


def row_list(snapshot: Snapshot, scores: RowScores) -> RowList:
    """List the rows worst first, without the test rows while their error is hidden."""
    order, is_wrong = scores.worst_first, None if scores.sample.is_regression else scores.is_wrong
    order = order if snapshot.shows_held_out else order[order < len(scores.sample.x)]
    columns, note = _columns_of(scores), partial(mistakes_note, scores)
    return RowList(*columns, [], order, is_wrong, (scores, len(order)), note)


def _columns_of(scores: RowScores) -> tuple[list[RowColumn], list[RowColumn]]:
    sample = scores.sample
    verdicts = _number_columns(scores) if sample.is_regression else _class_columns(scores)
    results = [*identities(sample), *verdicts, named("held out", ("no", "yes"), scores.is_held)]
    features = range(len(sample.encoding.features))
    if not sample.origins:
        return results, [
            numeric(name, partial(_feature_values, sample, index))
            for index, name in enumerate(sample.feature_names)
        ]
    return results, [
        from_file(sample.encoding.features[k].name, sample, [o.columns[k] for o in sample.origins])
        for k in features
    ]


def _class_columns(scores: RowScores) -> list[RowColumn]:
    names = scores.sample.class_names
    return [
        named("class", names, scores.labels),
        replace(named("prediction", names, scores.predicted), is_verdict=True),
        numeric("probability", scores.probabilities.__getitem__, "{:.1%}"),
        numeric("score", partial(_own_scores, scores), "{:.2f}"),
    ]


def _number_columns(scores: RowScores) -> list[RowColumn]:
    style = _style_for(scores)
    return [
        numeric("observed", scores.labels.__getitem__, "{:.12g}"),
        numeric("prediction", scores.scores.__getitem__, style),
        numeric("residual", lambda rows: scores.labels[rows] - scores.scores[rows], style),
    ]


def _style_for(scores: RowScores) -> str:
    """Choose how to write predictions: to about a thousandth of the target's spread."""
    decimals = 3 - math.floor(math.log10(scores.labels.std()))
    return f"{{:.{max(decimals, 0)}f}}" if -6 < decimals < 9 else "{:.5g}"


def _own_scores(scores: RowScores, rows: Indices) -> Array:
    """Return the score as `predict` does: with more than two classes, the predicted class's."""
    chosen = scores.scores[rows]
    return chosen if chosen.ndim == 1 else chosen[np.arange(len(rows)), scores.predicted[rows]]


def _feature_values(sample: Dataset, index: int, rows: Indices) -> Array:
    is_test, values = rows >= len(sample.x), np.empty(len(rows))
    values[~is_test] = sample.x[rows[~is_test], index]
    values[is_test] = sample.x_test[rows[is_test] - len(sample.x), index]
    return in_own_columns(sample, values, index)


def mistakes_note(scores: RowScores, rows: Indices) -> str:
    """Count the wrong ones among the rows: those that were held out, and then any others."""
    phrases, is_held, task = [], scores.is_held[rows], scores.sample.task
    for is_counted, kind in ((is_held, "held out"), (~is_held, "in training")):
        if total := np.count_nonzero(is_counted):
            own = rows[is_counted]
            if scores.sample.is_regression:
                error = f"RMSE {task.text(task.error(scores.labels[own], scores.scores[own]))} over"
            else:
                error = f"{np.count_nonzero(scores.is_wrong[own]):,} wrong of"
            phrases.append(f"{error} {count_rows(total)} {kind}")
    if hidden := len(scores.sample.x_unlabelled):
        phrases.append(f"not listed: {hidden:,} with no label or a hidden one")
    return "    ".join(phrases)


def missing_message(snapshot: Snapshot) -> str:
    is_coming = scores_part(snapshot) in snapshot.pending
    return WAITING if is_coming else "A preview has no table of rows."


def describe_row(snapshot: Snapshot, row: int) -> list[str]:
    """Say in a few lines which row a point is, and what the model makes of it."""
    fitted, best, rows = fitted_scores(snapshot), best_scores(snapshot), np.array([row])
    if fitted is None or best is None or not fitted.is_of(snapshot):
        return []
    names = [shown_name(name) for name in fitted.sample.class_names]

    def verdict(scores: RowScores) -> str:
        how = "held out, predicted" if scores.is_held[row] else "predicted"
        if not names:
            return f"{how} {_style_for(scores).format(scores.scores[row])}"
        name = one_line(names[scores.predicted[row]])
        return f"{how} {name}, probability {scores.probabilities[row]:.1%}"

    if fitted.is_held[row] and not snapshot.shows_held_out:
        return []
    identity = [f"{one.title} {one.texts(rows)[0]}" for one in identities(fitted.sample)]
    label = fitted.labels[row]
    truth = f"class {one_line(names[label])}" if names else f"observed {label:.12g}"
    lines = [", ".join(identity), truth, verdict(fitted)]
    is_validated = best.is_of(snapshot) and best.is_held[row] and not fitted.is_held[row]
    return [*lines, verdict(best)] if is_validated else lines


def rows_listing(snapshot: Snapshot) -> Listing | Plot:
    if (scores := best_scores(snapshot)) is None:
        return Plot(Axis(0, 1), Axis(0, 1), message=missing_message(snapshot))
    listed = row_list(snapshot, scores)
    return listed.listing(listed.order)


PANEL = ExplorePanel(
    name="rows",
    title="Rows",
    help="Every row, the worst mistake first. A row that is held out was predicted by a model "
    "that had not seen it. Click a heading to sort. Rows that you select here are marked in the "
    "picture, and those that you click or circle there come to the top here",
    plot=rows_listing,
    page="rows",
)
STUDY = Study(
    name="rows",
    title="Rows",
    help="Every row with its prediction, the worst mistake first",
    panels=(PANEL,),
    is_offered=lambda _, snapshot: snapshot is not None and snapshot.lists_rows,
)
