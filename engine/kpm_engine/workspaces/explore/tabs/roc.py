"""The ROC and precision-recall curves of the held-out rows, on which a threshold is dragged."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kpm_engine.plotting.marks import Axis, Line, Plot, Points, Stroke, Text
from kpm_engine.plotting.palette import Ink
from kpm_engine.plotting.risk_marks import CURRENT_POINT
from kpm_engine.results.measures import Measures
from kpm_engine.results.thresholds import leads
from kpm_engine.runtime.arrays import Array, Mask
from kpm_engine.workspaces.explore.choosing.dimension_axis import WAITING
from kpm_engine.workspaces.explore.measures.errors import current_errors
from kpm_engine.workspaces.explore.measures.row_scores import VALIDATED_SCORES, best_scores
from kpm_engine.workspaces.explore.measures.validated import VALIDATION
from kpm_engine.workspaces.explore.picture.classes import shown_name
from kpm_engine.workspaces.explore.request import Request
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.explore.snapshot import ExplorePanel, Part, Snapshot

MAX_VERTICES = 1_000
CURVE = Stroke(Ink.TEXT, 1.8)
CHANCE = Stroke(Ink.FAINT, 1, "dashed")
ENDS = (-0.04, 1.04)
DIGITS = 4  # of a threshold that is dragged


@dataclass(frozen=True, eq=False)
class Curve:
    x: Array
    y: Array
    thresholds: Array  # that give each point
    area: float


@dataclass(frozen=True, eq=False)
class Ranking:
    """How well the held-out scores tell one class from the rest."""

    name: str
    threshold_name: str  # the class under which its threshold is kept
    roc: Curve
    precision: Curve
    base_rate: float
    recall: float  # at the threshold in force, as are the next two
    false_alarms: float
    precision_now: float


def _rank(request: Request, snapshot: Snapshot) -> Iterator[Ranking]:
    scores, code = best_scores(snapshot), snapshot.event_class
    if scores is None or snapshot.error_panel == "confusion" or not snapshot.sample.class_names:
        return
    labels, held = scores.labels[scores.is_held], scores.scores[scores.is_held]
    if (validation := snapshot.current(VALIDATION)) is not None:  # which has hidden labels too
        labels, held = request.loaded.labels[validation.rows], validation.scores
    predictor = snapshot.fit.predictor
    is_own, is_given = labels == code, predictor.predictions(held) == code
    if is_own.all() or not is_own.any():
        return
    # Of two classes, a low score speaks for the first, and the threshold is kept under the second.
    sign, names = -1 if held.ndim == 1 and not code else 1, snapshot.sample.class_names
    yield Ranking(
        names[code],
        names[snapshot.focus_class],
        *request.slowly(_curves, is_own, leads(held, predictor.thresholds, code), sign),
        float(is_own.mean()),
        float(is_given[is_own].mean()),
        float(is_given[~is_own].mean()),
        float(is_own[is_given].mean()) if is_given.any() else 1.0,
    )


def _curves(is_own: Mask, scores: Array, sign: int) -> tuple[Curve, Curve]:
    from sklearn import metrics

    scores = sign * scores
    false_alarms, recall, levels = metrics.roc_curve(is_own, scores, drop_intermediate=False)
    precision = metrics.precision_recall_curve(is_own, scores)[0][::-1]
    # Halfway between neighbouring scores, a threshold gives the same point after rounding.
    levels = np.concatenate([[levels[1] + 0.1], levels[1:], [levels[-1] - 0.1]])
    kept = np.unique(np.linspace(0, len(recall) - 1, MAX_VERTICES).round().astype(np.intp))
    thresholds = sign * ((levels[:-1] + levels[1:]) / 2)[kept]
    areas = metrics.auc(false_alarms, recall), metrics.average_precision_score(is_own, scores)
    return (
        Curve(false_alarms[kept], recall[kept], thresholds, float(areas[0])),
        Curve(recall[kept], precision[kept], thresholds, float(areas[1])),
    )


RANKING = Part(_rank, needs=(VALIDATED_SCORES,))


def roc_plot(snapshot: Snapshot) -> Plot:
    if (found := _shown(snapshot)) is None:
        return _without_curve(snapshot)
    plot = Plot(Axis(*ENDS, "1 − specificity"), Axis(*ENDS, "sensitivity"))
    plot.marks["chance"] = Line([0, 1], [0, 1], CHANCE)
    area = f"AUC {found.roc.area:.3f}"
    if not snapshot.has_many_classes and (held := current_errors(snapshot)) is not None:
        ends = Measures.of(held, snapshot.event_class).auc_interval
        area += " ({:.2f} to {:.2f})".format(*ends) if ends else ""
    _add_curve(plot, snapshot, found.roc, (found.false_alarms, found.recall), area, found)
    return plot


def precision_plot(snapshot: Snapshot) -> Plot:
    if (found := _shown(snapshot)) is None:
        return _without_curve(snapshot)
    plot = Plot(Axis(*ENDS, "recall"), Axis(*ENDS, "precision"))
    plot.marks["chance"] = Line([0, 1], [found.base_rate] * 2, CHANCE)
    now = (found.recall, found.precision_now)
    _add_curve(
        plot, snapshot, found.precision, now, f"mean precision {found.precision.area:.3f}", found
    )
    return plot


def _shown(snapshot: Snapshot) -> Ranking | None:
    return snapshot.get(RANKING) if snapshot.shows_held_out else None


def _without_curve(snapshot: Snapshot) -> Plot:
    message = "Too few held-out rows." if snapshot.shows_held_out else "The test error is hidden."
    message = "A preview has no curves." if snapshot.is_preview else message
    is_coming = RANKING in snapshot.pending and snapshot.shows_held_out
    return Plot(Axis(0, 1), Axis(0, 1), message=WAITING if is_coming else message)


def _add_curve(
    plot: Plot,
    snapshot: Snapshot,
    curve: Curve,
    now: tuple[float, float],
    area: str,
    found: Ranking,
) -> None:
    opacity, plot.keys = snapshot.opacity(RANKING), (found.threshold_name,)
    plot.marks["curve"] = Line(curve.x, curve.y, CURVE, opacity=opacity, values=curve.thresholds)
    rates = f"sensitivity {found.recall:.0%}, specificity {1 - found.false_alarms:.0%}"
    for row, text in enumerate((rates, f"precision {found.precision_now:.0%}")):
        plot.marks[f"rates {row}"] = Text(ENDS[1], text, Ink.ACCENT, opacity, 0.42, row=row)
    plot.marks["threshold"] = Points([now[0]], [now[1]], (CURRENT_POINT,), opacity=opacity)
    plot.headline = Text(0.5, f"for {shown_name(found.name)}: {area}", Ink.TEXT, opacity)


def _drag_threshold(settings: Settings, plot: Plot, x: float, y: float) -> Settings:
    curve = plot.marks["curve"]
    assert isinstance(curve, Line)
    assert curve.values is not None
    nearest = np.hypot(np.subtract(curve.x, x), np.subtract(curve.y, y)).argmin()
    return settings.with_threshold(plot.keys[0], float(f"{curve.values[nearest]:.{DIGITS}g}"))


PANELS = (
    ExplorePanel(
        name="roc",
        title="ROC curve",
        help="For every threshold on the held-out scores: the share of the class that is found, "
        "against the share of the other rows that are taken for it. Drag the dot to move the "
        "threshold",
        plot=roc_plot,
        page="errors",
        parts=(RANKING,),
        is_shown=lambda snapshot: snapshot.error_panel == "roc",
        drag=_drag_threshold,
    ),
    ExplorePanel(
        name="precision-recall",
        title="Precision and recall",
        help="For every threshold on the held-out scores: the share of the rows given the class "
        "that belong to it, against the share of the class that is found. Drag the dot to move "
        "the threshold",
        plot=precision_plot,
        page="errors",
        parts=(RANKING,),
        is_shown=lambda snapshot: snapshot.error_panel == "precision-recall",
        drag=_drag_threshold,
    ),
)
