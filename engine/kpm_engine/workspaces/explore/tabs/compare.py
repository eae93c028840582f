"""Other models beside the one on show, each with its paired difference from it."""

from collections.abc import Iterator

import numpy as np

from kpm_engine.plotting.marks import Axis, Line, Plot, Points, Stroke, Symbol, VerticalLine
from kpm_engine.plotting.palette import Ink
from kpm_engine.plotting.risk_marks import CURRENT, CURRENT_POINT
from kpm_engine.results.comparison import TITLES, ModelComparison, compare
from kpm_engine.workspaces.explore.choosing.dimension_axis import WAITING
from kpm_engine.workspaces.explore.measures.errors import current_errors, held_out_errors
from kpm_engine.workspaces.explore.measures.held_out import TEST
from kpm_engine.workspaces.explore.measures.validated import VALIDATION
from kpm_engine.workspaces.explore.request import Request
from kpm_engine.workspaces.explore.snapshot import ExplorePanel, Part, Snapshot, Study
from kpm_engine.workspaces.explore.tabs import baseline

DOT, SPAN = Symbol(Ink.TEXT, 8), Stroke(Ink.ACCENT_SOFT, 5)


def _compare(request: Request, snapshot: Snapshot) -> Iterator[ModelComparison]:
    settings, held = request.settings, current_errors(snapshot)
    if held is not None and not snapshot.is_preview:
        yield from compare(
            settings.source, request.loaded, settings.model, snapshot.fit, held, request.cache
        )


COMPARISON = Part(_compare, needs=(TEST, VALIDATION))


def comparison_plot(snapshot: Snapshot) -> Plot:
    found, opacity = snapshot.get(COMPARISON), snapshot.opacity(COMPARISON)
    if found is None or not snapshot.shows_held_out:
        is_coming = COMPARISON in snapshot.pending and snapshot.shows_held_out
        return Plot(
            Axis(0, 1),
            Axis(0, 1),
            message=WAITING if is_coming else "There are no held-out rows on show.",
        )
    held, gaps = (
        found.assessments[found.own],
        {name: found.difference(name) for name in found.assessments},
    )
    errors = {name: held.task.text(one.judged[0]) for name, one in found.assessments.items()}
    reach = 1.1 * float(np.abs(list(gaps.values())).max()) or 0.01
    across = Axis(
        -reach,
        reach,
        "difference from the model on show (less is better)",
        is_percent=bool(held.task.names),
    )
    plot = Plot(
        across, Axis.lanes([f"{title}  {errors.get(name, '…')}" for name, title in TITLES.items()])
    )
    plot.marks["same"] = VerticalLine(0, CURRENT)
    for lane, name in enumerate(TITLES):
        if name in gaps:
            plot.marks[f"{name} interval"] = Line(gaps[name][1:], [lane] * 2, SPAN, opacity=opacity)
            plot.marks[name] = Points(
                [gaps[name][0]],
                [lane],
                (CURRENT_POINT if name == found.own else DOT,),
                opacity=opacity,
            )
    plot.note = f"{held_out_errors(snapshot)[1]} {held.measure}    bars: 95% intervals"
    return plot


def comparison_remarks(snapshot: Snapshot) -> list[str]:
    found = snapshot.current(COMPARISON)
    return [conclusion_of(snapshot, found)] if found and snapshot.shows_held_out else []


def conclusion_of(snapshot: Snapshot, found: ModelComparison) -> str:
    if not snapshot.fit.predictor.thresholds.any():
        return found.conclusion()
    return f"{found.conclusion()} Every model is judged at its usual threshold, and not at yours."


STUDY = Study(
    name="svm",
    title="Compare",
    help="How a linear model, an SVM and gradient boosting do on the same rows",
    panels=(
        ExplorePanel(
            name="comparison",
            title="Other models",
            help="Each model is judged on the same held-out rows, and tuned without them. The "
            "dot is its error less that of the model on show. If its bar crosses the line, these "
            "rows cannot tell the two apart",
            plot=comparison_plot,
            page="svm",
            parts=(COMPARISON,),
            width=1.2,
        ),
        *baseline.PANELS,
    ),
)
