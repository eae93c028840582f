"""Plot the oracle experiment: one sample, and mean excess risks against n, λ and h₀."""

import math
from dataclasses import replace

import numpy as np
from msgspec import structs

from kpm_engine.plotting.marks import (
    STALE,
    Area,
    Axis,
    Band,
    Line,
    Plot,
    Points,
    Stroke,
    Symbol,
    Text,
    VerticalLine,
)
from kpm_engine.plotting.palette import Ink
from kpm_engine.theory.labs.margin_law import KPM_BOUND_RATE, svm_bound_rate
from kpm_engine.workspaces.labs.drawing import HERE, PROJECTION, figure, log_span, span
from kpm_engine.workspaces.labs.oracle.results import (
    GOOD_RATIO,
    MARGINS,
    SCALED_PENALTIES,
    theorem_shape,
)
from kpm_engine.workspaces.labs.oracle.settings import MARGIN_RANGE, SIZES
from kpm_engine.workspaces.labs.settings import LabSettings
from kpm_engine.workspaces.labs.snapshot import OraclePanel, OracleSnapshot

SELECTED = PROJECTION
BEST = Stroke(Ink.TEXT, 1.6)
SVM = Stroke(Ink.SVM, 1.6)
THEORY = Stroke(Ink.MUTED, 1.2, "dashed")
DOT = Symbol(SELECTED.ink, 10, has_halo=True)
LABELS = (Symbol(Ink.NEGATIVE, 4.5), Symbol(Ink.POSITIVE, 5, "triangle"))
GOOD = f"within {GOOD_RATIO - 1:.0%} of the best penalty's risk"
PENALTY_TITLE = "penalty nλ"
RISK_TITLE = "excess hinge risk"
USUAL_LEAST_RISK = 0.01  # on show, unless a risk lies near or below it
BOUNDS_START = 0.6  # the height from which the bounds' slopes are drawn


def sample_plot(snapshot: OracleSnapshot) -> Plot:
    one = snapshot.sample
    # The labels lie in two strips outside ±1, spread out so that they can be counted.
    heights = one.signs * (1.2 + 0.35 * (np.arange(len(one.signs)) * 0.618 % 1))
    kinds = (one.signs > 0).astype(np.intp)
    plot = Plot(
        span(0, 1, "x"),
        span(-1.65, 1.65, "label and score"),
        {
            "labels": Points(one.points, heights, LABELS, kinds, 0.75, ("-1", "+1")),
            "bayes": Line(one.nodes, one.bayes, Stroke(Ink.MUTED, 1.2, "dashed"), "Bayes"),
        },
        note=f"D = {one.dimension}, excess {figure(one.kpm_excess)}",
    )
    if one.svm is not None:
        plot.marks["svm"] = Line(one.nodes, one.svm, SVM, "SVM")
        plot.note += f"; SVM {figure(one.svm_excess)}"
    plot.marks["kpm"] = Line(one.nodes, one.kpm, SELECTED, "KPM")
    return plot


def size_plot(snapshot: OracleSnapshot) -> Plot:
    lab, result = snapshot.settings.oracle, snapshot.by_size
    sizes = lab.sizes if result is None else result.sizes
    ticks = tuple((math.log10(n), f"{n:,.0f}") for n in sizes)
    across = replace(log_span(sizes[0] / 1.1, sizes[-1] * 1.05, "points n"), ticks=ticks)
    if result is None:
        return Plot(across, _risk_axis(1.0), message="Computing…")
    plot = Plot(
        replace(across, in_drag="follows"),
        _risk_axis(min(risks.min() for risks in (result.best, result.svm) if risks is not None)),
        {"here": VerticalLine(lab.n, HERE)},
        note=f"{_mean_of(result.samples)}; each label gives the slope",
    )
    for name, rate in (("SVM", svm_bound_rate(result.order)), ("KPM", KPM_BOUND_RATE)):
        slope = BOUNDS_START * (result.sizes / sizes[0]) ** rate
        plot.marks[f"{name.lower()} bound"] = Line(
            sizes, slope, THEORY, _with_slope(f"{name} bound", rate)
        )
    for name, label, excess, stroke in (
        ("svm", "tuned SVM", result.svm, SVM),
        ("best", "best D", result.best, BEST),
        ("selected", "selected D", result.selected, SELECTED),
    ):
        if excess is None:
            continue
        plot.marks[name] = Line(sizes, excess, stroke, _with_slope(label, result.rate(excess)))
        plot.marks[f"{name} dots"] = Points(sizes, excess, (Symbol(stroke.ink, 6),))
    return _faded(plot) if "size" in snapshot.pending else plot


def penalty_plot(snapshot: OracleSnapshot) -> Plot:
    here, x = snapshot.by_penalty, SCALED_PENALTIES
    yours = float(np.clip(here.scaled_penalty, x[0], x[-1]))
    top = math.ceil(11.5 * max(here.excess.max(), here.selected)) / 10  # with room for a label
    return Plot(
        log_span(x[0], x[-1], PENALTY_TITLE),
        span(0, top, RISK_TITLE),
        {
            "good": Band(*here.good_range, Ink.THIRD_WASH, 0.7),
            "best": Line(x[[0, -1]], [here.best] * 2, BEST, "best D"),
            "selected": Line(x, here.excess, SELECTED, "selected D"),
            "here": VerticalLine(yours, Stroke(SELECTED.ink, 1.2)),
            "dot": Points([yours], [here.selected], (DOT,)),
            "label": Text(here.good_range[1], "good range", Ink.THIRD, y=0.94 * top),
        },
        note=_mean_of(here.samples),
        headline=Text(yours, f"usually selects D = {here.dimension:.0f}", SELECTED.ink),
    )


def margin_plot(snapshot: OracleSnapshot) -> Plot:
    lab, results, margins = snapshot.settings.oracle, snapshot.by_margin, np.array(MARGINS)
    plot = Plot(
        span(*MARGIN_RANGE, "margin h₀"),
        log_span(SCALED_PENALTIES[0], SCALED_PENALTIES[-1], PENALTY_TITLE),
    )
    if results is None:
        return replace(plot, message="Computing…")
    low, high = np.transpose([result.good_range for result in results])
    fine = np.linspace(*MARGIN_RANGE, 46)
    if lab.rule == "slope":
        yours = margins, [result.scaled_penalty for result in results]
    else:
        yours = fine, [lab.scaled_penalty(margin, lab.n) for margin in fine]
    plot.marks = {
        "good": Area(margins, low, high, Ink.THIRD_WASH, 0.7),
        "least good": Line(margins, low, Stroke(Ink.THIRD, 1), "good range"),
        "greatest good": Line(margins, high, Stroke(Ink.THIRD, 1)),
        "theorem": Line(fine, theorem_shape(fine, lab.n), THEORY, "log n / h₀"),
        "yours": Line(*yours, SELECTED, "yours"),
        "here": VerticalLine(lab.margin, HERE),
    }
    plot.note = _mean_of(results[0].samples)
    return _faded(plot) if "margin" in snapshot.pending else plot


def _risk_axis(least: float) -> Axis:
    decade = 10.0 ** math.floor(math.log10(max(0.9 * least, 1e-6)))
    return log_span(min(USUAL_LEAST_RISK, decade), 1.0, RISK_TITLE)


def _mean_of(samples: int) -> str:
    return "one sample" if samples == 1 else f"mean of {samples:,} samples"


def _with_slope(name: str, rate: float) -> str:
    return f"{name} {rate:z.2f}".replace("-", "−")


def _faded(plot: Plot) -> Plot:
    marks = {name: replace(mark, opacity=STALE) for name, mark in plot.marks.items()}
    return replace(plot, marks=marks, note="updating…")


def _drag_size(settings: LabSettings, _plot: Plot, x: float, _y: float) -> LabSettings:
    return settings.with_oracle(n=min(SIZES, key=lambda n: abs(math.log(n / x))))


def _drag_penalty(settings: LabSettings, _plot: Plot, x: float, _y: float) -> LabSettings:
    return structs.replace(settings, oracle=settings.oracle.with_scaled_penalty(x))


def _drag_margin(settings: LabSettings, _plot: Plot, x: float, _y: float) -> LabSettings:
    return settings.with_oracle(margin=round(20 * x) / 20)


PANELS = (
    OraclePanel(
        name="excess",
        title="Excess risk against n",
        help="How far each classifier's true hinge risk lies above the Bayes classifier's. The "
        "best D and the SVM's C are chosen with hindsight, from the true risk. The dashed lines "
        "have the slopes of the thesis's bounds, at an arbitrary height. Drag to set n",
        plot=size_plot,
        page="oracle",
        drag=_drag_size,
        has_side_labels=True,
    ),
    OraclePanel(
        name="one-sample",
        title="One sample",
        help="The labels of one sample, the Bayes classifier, and the clipped scores of the KPM at "
        "the selected D and of the tuned SVM. The excess risk is 2h₀ times the area between a "
        "curve and the Bayes classifier",
        plot=sample_plot,
        page="oracle",
        has_side_labels=True,
    ),
    OraclePanel(
        name="excess-by-penalty",
        title="Risk against the penalty",
        help="The excess risk of the D that each penalty selects, at this h₀ and n. The green "
        f"penalties are {GOOD}. Drag to set the penalty",
        plot=penalty_plot,
        page="oracle",
        drag=_drag_penalty,
        has_side_labels=True,
    ),
    OraclePanel(
        name="penalty-by-margin",
        title="What the penalty must be",
        help=f"At each margin, the green penalties are {GOOD}. The theorem asks for at least "
        "an unknown multiple of the dashed line. Drag to set h₀",
        plot=margin_plot,
        page="oracle",
        drag=_drag_margin,
        has_side_labels=True,
    ),
)
