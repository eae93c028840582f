"""What each of the other rules would choose."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from kpm_engine.machine.model import Fit
from kpm_engine.machine.settings import WAYS
from kpm_engine.plotting.marks import Axis, Line, Plot, Points, Stroke, Symbol, Text, VerticalLine
from kpm_engine.plotting.palette import Ink
from kpm_engine.plotting.risk_marks import CURRENT
from kpm_engine.runtime.task import part_of
from kpm_engine.workspaces.explore.choosing.dimension_axis import dimension_axis
from kpm_engine.workspaces.explore.measures.errors import held_out_errors
from kpm_engine.workspaces.explore.measures.held_out import error_on_test_rows
from kpm_engine.workspaces.explore.measures.validated import is_validated, validation_of
from kpm_engine.workspaces.explore.request import Request
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.explore.snapshot import ExplorePanel, Part, Snapshot

VERDICTS = (Symbol(Ink.TEXT, 8), Symbol(Ink.DOUBT, 10, "triangle"))


@dataclass(frozen=True)
class Verdict:
    dimension: int  # for the class in focus
    is_doubted: bool
    error: float | None  # over all the classes: on the test rows, or else validated


def _fit_by(request: Request, name: str) -> Fit:
    """Fit what the window would show if that rule were picked."""
    return request.fit(request.spec(request.settings.choosing(select=name).model))


def _verdicts(request: Request, snapshot: Snapshot) -> Iterator[dict[str, Verdict]]:
    verdicts: dict[str, Verdict] = {}
    yield {}
    for done, name in enumerate(WAYS):
        with part_of("Trying every rule", done, len(WAYS)):
            result = _fit_by(request, name)
            is_doubted = any(
                one.is_doubt for one in result.diagnostics if one not in result.sample.diagnostics
            )
            dimension = result.dimensions[request.focus]
            verdicts[name] = Verdict(dimension, is_doubted, error_on_test_rows(request, result))
        yield dict(verdicts)
    for done, name in enumerate(WAYS if is_validated(snapshot) else ()):
        with part_of("Validating every rule", done, len(WAYS)):
            model = request.settings.choosing(select=name).model
            found = validation_of(request, model, _fit_by(request, name))
        verdicts[name] = replace(verdicts[name], error=found.assessment.error if found else None)
        yield dict(verdicts)


VERDICTS_BY_RULE = Part(_verdicts)


def rules_plot(snapshot: Snapshot) -> Plot:
    """Draw a lane for each rule. `mark_other_rules` puts the same choices on the risk curve."""
    verdicts, opacity = snapshot.get(VERDICTS_BY_RULE) or {}, snapshot.opacity(VERDICTS_BY_RULE)
    axis, model = dimension_axis(snapshot), snapshot.settings.model
    right = max([axis.high, *(1.04 * verdict.dimension for verdict in verdicts.values())])
    plot = Plot(
        Axis(0, right, "dimension D", is_whole=True, in_drag="grows"),
        Axis.lanes([_short(way.title) for way in WAYS.values()]),
        note=f"{held_out_errors(snapshot)[1]} errors    ▲ in doubt",
    )
    plot.marks["current"] = VerticalLine(snapshot.dimension, CURRENT)
    for lane, name in enumerate(WAYS):
        if (verdict := verdicts.get(name)) is None:
            plot.marks[f"{name} text"] = Text(0, "…", Ink.MUTED, y=lane)
            continue
        x, is_used = verdict.dimension, name == model.rule_name and not model.is_set_by_hand
        plot.marks[f"{name} stem"] = Line([0, x], [lane] * 2, Stroke(Ink.FAINT), opacity=opacity)
        plot.marks[name] = Points([x], [lane], (VERDICTS[verdict.is_doubted],), opacity=opacity)
        text, task, error = f"{x}", snapshot.sample.task, verdict.error
        if snapshot.shows_held_out and error is not None:
            text += f", {task.error_name} {task.text(error)}"
        ink = Ink.ACCENT if is_used else Ink.TEXT
        plot.marks[f"{name} text"] = Text(x, text, ink, opacity, lane)
    return plot


def _short(title: str) -> str:
    return title.replace("Cross-validation", "CV").replace("Automatic (average)", "Average")


def mark_other_rules(plot: Plot, snapshot: Snapshot) -> None:
    """Put the other rules' choices on the risk curve."""
    risk = snapshot.risk
    if snapshot.get(VERDICTS_BY_RULE):
        known = (snapshot.get(VERDICTS_BY_RULE) or {}).values()
        verdicts = [verdict for verdict in known if verdict.dimension <= len(risk)]
        chosen = np.array([verdict.dimension for verdict in verdicts], dtype=np.intp)
        kinds = np.array([verdict.is_doubted for verdict in verdicts], dtype=np.intp)
        opacity = snapshot.opacity(VERDICTS_BY_RULE)
        plot.marks["rules"] = Points(chosen, risk[chosen - 1], VERDICTS, kinds, opacity)


def _use_rule(settings: Settings, _plot: Plot, _x: float, lane: float) -> Settings:
    return settings.choosing(select=list(WAYS)[min(max(round(lane), 0), len(WAYS) - 1)])


PANEL = ExplorePanel(
    name="rules",
    title="D by rule",
    help="The D of each rule, also marked on the risk curve, with the error that it gives. A "
    "triangle is a choice in doubt. Click a rule to use it",
    plot=rules_plot,
    page="trust",
    parts=(VERDICTS_BY_RULE,),
    click=_use_rule,
    width=1.9,
)
