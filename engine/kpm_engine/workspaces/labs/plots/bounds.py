"""What is measured, beside what the theorem promises."""

from dataclasses import replace

import numpy as np

from kpm_engine.plotting.marks import (
    Axis,
    Line,
    Plot,
    Points,
    Rule,
    Stroke,
    Symbol,
    Text,
    stale_opacity,
)
from kpm_engine.plotting.palette import Ink
from kpm_engine.runtime.arrays import Array
from kpm_engine.theory.labs.guarantees import CONFIDENCE, Guarantees
from kpm_engine.theory.labs.stability import GRID_SIZES, SIZES, STUDIED_PENALTIES, operator_sizes
from kpm_engine.workspaces.labs.plots.axes import decades, log_span
from kpm_engine.workspaces.labs.stability import StabilitySnapshot

BOUND = Stroke(Ink.TEXT, 1.8)
MEASURED = Stroke(Ink.ACCENT, 2)
TRIVIAL = Stroke(Ink.MUTED, 1.4, "dotted")
HERE = Stroke(Ink.MUTED)
YOURS = Symbol(Ink.POSITIVE, 9, has_halo=True)
LOWEST_PENALTY = 1e-4  # on show, unless λ is near it. β grows as 1/λ², and would flatten the rest
SIZE_AXIS = log_span(SIZES[0] / 1.2, SIZES[-1] * 1.25, "examples m")


def size_plot(snapshot: StabilitySnapshot) -> Plot:
    sizes = SIZES.astype(float)
    guarantees = replace(snapshot.guarantees, m=sizes)
    plot = _against_beta(snapshot, "size", SIZE_AXIS, sizes, guarantees, snapshot.guarantees.m)
    if "size" in snapshot.studies:
        plot.note = f"slope {_slope(snapshot.studies['size'])}; β: {_slope(guarantees.beta)}"
    return plot


def penalty_plot(snapshot: StabilitySnapshot) -> Plot:
    penalties, here = STUDIED_PENALTIES, snapshot.penalty
    axis = log_span(max(min(LOWEST_PENALTY, here / 3), penalties[0]), penalties[-1], "penalty λ")
    guarantees = replace(snapshot.guarantees, penalty=penalties)
    plot = _against_beta(snapshot, "penalty", axis, penalties, guarantees, here)
    plot.note = "drag the line to set λ"
    return plot


def grid_plot(snapshot: StabilitySnapshot) -> Plot:
    points, here = GRID_SIZES.astype(float), len(snapshot.effect.positions)
    traces, norms = operator_sizes(snapshot.settings.stability.operator)
    measured = snapshot.studies.get("grid", np.zeros(0))
    return Plot(
        log_span(min(points[0], here) / 1.15, points[-1], "grid points T"),
        decades(traces, norms, measured),
        {
            "here": Rule(here, HERE),
            "trace": Line(points, traces, Stroke(Ink.BAD, 2), "trace"),
            "norm": Line(points, norms, Stroke(Ink.GOOD, 1.8, "dashed"), "norm κ²"),
            **_measured(snapshot, "grid", points, measured),
        },
        note="only the trace grows",
    )


def gap_plot(snapshot: StabilitySnapshot) -> Plot:
    sizes = SIZES.astype(float)
    guarantees = replace(snapshot.guarantees, m=sizes)
    gaps = snapshot.studies.get("gap", np.zeros((1, 0)))
    x, means = np.resize(sizes, gaps.size), gaps.mean(axis=0)
    opacity = stale_opacity("gap", snapshot.pending)
    title = f"|training − {'table' if snapshot.settings.stability.table else 'true'} risk|"
    return Plot(
        SIZE_AXIS,
        decades(guarantees.gap, guarantees.largest_loss, means / 3, title=title),
        {
            "here": Rule(float(snapshot.guarantees.m), HERE),
            "trivial": _trivial(sizes, guarantees),
            "bound": Line(sizes, guarantees.gap, BOUND, f"{CONFIDENCE:.0%} bound"),
            "samples": Points(x, gaps.ravel(), (Symbol(Ink.ACCENT_SOFT, 5),), opacity=opacity),
            **_measured(snapshot, "gap", sizes, means),
        },
        note=f"slope {_slope(means)}; bound: {_slope(guarantees.gap)}" if gaps.size else "",
    )


def _against_beta(
    snapshot: StabilitySnapshot,
    study: str,
    axis: Axis,
    x: Array,
    guarantees: Guarantees,
    here: float | Array,
) -> Plot:
    measured, effect = snapshot.studies.get(study, np.zeros(0)), snapshot.effect
    trivial, betas = _trivial(x, guarantees), guarantees.beta
    plot = Plot(
        axis,
        decades(betas[x >= axis.low], np.min(trivial.y), measured, title="change in loss"),
        {
            "here": Rule(float(here), HERE),
            "trivial": trivial,
            "bound": Line(x, betas, BOUND, "bound β"),
            **_measured(snapshot, study, x, measured),
        },
    )
    if effect.is_swapped:
        plot.marks["yours"] = Points([float(here)], [effect.loss_change], (YOURS,))
        if study == "size" and plot.y.low < effect.loss_change < plot.y.high:
            plot.marks["name"] = Text(float(here), "your move", YOURS.ink, y=effect.loss_change)
    return plot


def _trivial(x: Array, guarantees: Guarantees) -> Line:
    """A bound above this line says nothing new."""
    return Line(x, np.broadcast_to(guarantees.largest_loss, x.shape), TRIVIAL, "trivial C²")


def _measured(
    snapshot: StabilitySnapshot, study: str, x: Array, values: Array
) -> dict[str, Line | Points]:
    x, opacity = x[: len(values)], stale_opacity(study, snapshot.pending)
    return {
        "measured": Line(x, values, MEASURED, "measured", opacity),
        "dots": Points(x, values, (Symbol(MEASURED.ink, 5),), opacity=opacity),
    }


def _slope(values: Array) -> str:
    """Against the sizes, on log axes."""
    slope = np.polyfit(np.log(SIZES), np.log(np.maximum(values, 1e-300)), 1)[0]
    return f"{slope:z.1f}".replace("-", "−")
