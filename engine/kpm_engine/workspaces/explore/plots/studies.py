"""The plots under the risk curve: how firm the choice is, every rule, the widths, and the SVM."""

import math

import numpy as np

from kpm_engine.benchmark import svm_baseline as svm
from kpm_engine.plotting.marks import (
    Axis,
    Bars,
    Cells,
    Line,
    Plot,
    Points,
    Rule,
    Stroke,
    Symbol,
    Text,
    stale_opacity,
)
from kpm_engine.plotting.palette import VALLEY_RAMP, Ink
from kpm_engine.plotting.risk_marks import CURRENT, CURRENT_POINT, RISK
from kpm_engine.selection.rules import RULES
from kpm_engine.workspaces.explore.findings import Firmness, RuleChoices, WidthMap
from kpm_engine.workspaces.explore.plots.boundary import SVM
from kpm_engine.workspaces.explore.plots.dimension import (
    RULE_POINT,
    TEST_ERROR,
    TEST_RISK,
    dimension_axis,
    risk_ceiling,
)
from kpm_engine.workspaces.explore.settings import Show
from kpm_engine.workspaces.explore.snapshot import Snapshot

WAITING = "Computing…"
VERDICTS = (Symbol(Ink.TEXT, 8), Symbol(Ink.DOUBT, 10, "triangle"))
NOW = Symbol(Ink.TEXT, 9, has_halo=True)
PRESENT = Stroke(Ink.MUTED, 1.2, "dashed")
HELD_OUT = Stroke(Ink.SVM, 2)
SHADED_RISE = 0.35  # of the penalised risk above its least; anything higher looks alike


def by_largest_plot(snapshot: Snapshot, show: Show) -> Plot:
    found, opacity = snapshot.finding, stale_opacity("finding", snapshot.pending)
    if not isinstance(found, Firmness):
        return Plot(Axis(0, 100, "largest D"), Axis(0, 50), message=WAITING)
    highest = 10 * math.ceil(1.1 * max(found.by_cut, default=1) / 10)
    plot = Plot(
        Axis(0, 1.03 * found.farthest, "largest D", is_whole=True, in_drag="holds"),
        Axis(0, highest, is_whole=True, in_drag="grows"),
    )
    plot.marks["present"] = Rule(found.present, PRESENT, opacity)
    plot.marks["choices"] = Line(found.cuts, found.by_cut, RISK, opacity=opacity)
    if found.present in found.cuts:
        chosen = found.by_cut[found.cuts.index(found.present)]
        plot.marks["chosen"] = Points([found.present], [chosen], (CURRENT_POINT,), opacity=opacity)
    return plot


def by_resample_plot(snapshot: Snapshot, show: Show) -> Plot:
    found, opacity = snapshot.finding, stale_opacity("finding", snapshot.pending)
    plot = Plot(dimension_axis(snapshot, "chosen D"), Axis(0, 10, is_whole=True))
    if not isinstance(found, Firmness) or not found.by_draw:
        plot.message = WAITING
        return plot
    chosen, counts = np.unique(found.by_draw, return_counts=True)
    right = max(plot.x.high, 1.04 * float(chosen[-1]))
    plot.x = Axis(0, right, "chosen D", is_whole=True, in_drag="grows")
    plot.y = Axis(0, 10 * math.ceil(counts.max() / 10) + 1, is_whole=True)
    plot.marks["counts"] = Bars(chosen, counts, max(0.9, right / 60), Ink.MUTED, opacity)
    plot.marks["current"] = Rule(snapshot.dimension, CURRENT)
    low, high = np.quantile(found.by_draw, [0.1, 0.9], method="nearest")
    text = f"80% at {low}" if low == high else f"80% from {low} to {high}"
    plot.marks["text"] = Text(right, text, Ink.TEXT, opacity)
    return plot


def rules_plot(snapshot: Snapshot, show: Show) -> Plot:
    """A lane for each rule. The same choices are marked on the risk curve by `mark_rules`."""
    found, opacity = snapshot.finding, stale_opacity("finding", snapshot.pending)
    verdicts = found.verdicts if isinstance(found, RuleChoices) else {}
    axis = dimension_axis(snapshot, "")
    right = max([axis.high, *(1.04 * verdict.dimension for verdict in verdicts.values())])
    plot = Plot(
        Axis(0, right, is_whole=True, in_drag="grows"),
        Axis.lanes([rule.title.replace("Cross-validation", "CV") for rule in RULES.values()]),
        note="▲ in doubt",
        hint="click a rule to use it",
    )
    plot.marks["current"] = Rule(snapshot.dimension, CURRENT)
    for lane, name in enumerate(RULES):
        if (verdict := verdicts.get(name)) is None:
            plot.marks[f"{name} text"] = Text(0, "…", Ink.MUTED, y=lane)
            continue
        x, is_used = verdict.dimension, name == snapshot.settings.model.select
        plot.marks[f"{name} stem"] = Line([0, x], [lane] * 2, Stroke(Ink.FAINT), opacity=opacity)
        plot.marks[name] = Points([x], [lane], (VERDICTS[verdict.is_doubted],), opacity=opacity)
        text = f"D = {x}"
        if show.test_error and verdict.test_error is not None:
            text += f", test {verdict.test_error:.1%}"
        plot.marks[f"{name} text"] = Text(
            x, text, Ink.ACCENT if is_used else Ink.TEXT, opacity, lane
        )
    return plot


def mark_rules(plot: Plot, snapshot: Snapshot) -> Plot:
    """Put every rule's choice on the risk curve, while those are on show."""
    found, risk = snapshot.finding, snapshot.risk
    if isinstance(found, RuleChoices) and snapshot.settings.view.study == "rules":
        verdicts = [v for v in found.verdicts.values() if v.dimension <= len(risk)]
        chosen = np.array([verdict.dimension for verdict in verdicts], dtype=np.intp)
        kinds = np.array([verdict.is_doubted for verdict in verdicts], dtype=np.intp)
        opacity = stale_opacity("finding", snapshot.pending)
        plot.marks["rules"] = Points(chosen, risk[chosen - 1], VERDICTS, kinds, opacity)
    return plot


def width_plot(snapshot: Snapshot, show: Show) -> Plot:
    found, opacity = snapshot.finding, stale_opacity("finding", snapshot.pending)
    if not isinstance(found, WidthMap) or not len(found.widths):
        message = "This kernel has no width." if isinstance(found, WidthMap) else WAITING
        return Plot(dimension_axis(snapshot, ""), Axis(0.1, 10, "σ", is_log=True), message=message)
    widths, values = found.widths, found.values
    half_step = math.sqrt(widths[1] / widths[0])
    bounds = (0.5, values.shape[1] + 0.5, widths[0] / half_step, widths[-1] * half_step)
    plot = Plot(
        Axis(0, 1.02 * values.shape[1] + 0.2, is_whole=True),
        Axis(bounds[2], bounds[3], "σ", is_log=True),
    )
    if not np.isnan(values).all():
        row, column = np.unravel_index(np.nanargmin(values), values.shape)
        rise = np.sqrt(np.minimum((values - values[row, column]) / SHADED_RISE, 1))
        shades = np.where(np.isnan(rise), -1, 255 * rise).astype(np.intp)
        plot.marks["map"] = Cells(shades, bounds, VALLEY_RAMP, opacity, values)
        ring = Symbol(Ink.TEXT, 13, is_hollow=True)
        plot.marks["lowest"] = Points([column + 1.0], [widths[row]], (ring,), opacity=opacity)
        shades_key = [(Symbol(Ink.ACCENT, 10), "low"), (Symbol(Ink.ACCENT_SOFT, 10), "high")]
        plot.legend, plot.legend_side = [*shades_key, (ring, "least"), (NOW, "now")], "margin"
        plot.note = f"○ σ = {widths[row]:.2g}, D = {column + 1}"
    plot.marks["current"] = Points([snapshot.dimension], [snapshot.sigma], (NOW,))
    return plot


def svm_plot(snapshot: Snapshot, show: Show) -> Plot:
    rival, opacity = snapshot.rival, stale_opacity("rival", snapshot.pending)
    plot = Plot(
        Axis(svm.COSTS[0] / 1.3, svm.COSTS[-1] * 1.3, "C", is_log=True),
        Axis(0, risk_ceiling(snapshot), in_drag="holds"),  # the scale of the risk by dimension
    )
    if len(snapshot.data.x) > svm.MAX_POINTS:
        plot.message = f"The SVM is fitted on at most {svm.MAX_POINTS:,} points."
    elif rival is None or not rival.curve:
        plot.message = WAITING
    if rival is None:
        return plot
    costs, marks = [score.cost for score in rival.curve], plot.marks
    if costs:
        risks = [score.clipped_risk for score in rival.curve]
        marks["risk"] = Line(costs, risks, RISK, "clipped", opacity)
        marks["held out"] = Line(costs, rival.held_out, HELD_OUT, "held out", opacity)
    if costs and rival.curve[0].test_error is not None:
        errors, risks = np.array([(s.test_error, s.test_risk) for s in rival.curve]).T
        if show.test_error:
            marks["test"] = Line(costs, errors, TEST_ERROR, "test error", opacity)
        if show.test_risk:
            marks["test risk"] = Line(costs, risks, TEST_RISK, "test risk", opacity)
    if rival.validated_cost is not None:
        ring = Symbol(Ink.SVM, RULE_POINT.size, is_hollow=True)
        marks["best"] = Points(
            [rival.validated_cost], [min(rival.held_out)], (ring,), None, opacity
        )
    if rival.score is not None:
        marks["current"] = Rule(rival.score.cost, SVM, opacity)
    return plot
