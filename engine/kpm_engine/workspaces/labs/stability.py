"""Measure the stability of ridge regression, and plot it beside the theorem's bound β."""

from dataclasses import replace
from functools import partial

import numpy as np

from kpm_engine.plotting.marks import (
    Axis,
    Line,
    Plot,
    Points,
    Stroke,
    Symbol,
    Text,
    VerticalLine,
    stale_opacity,
)
from kpm_engine.plotting.palette import Ink
from kpm_engine.runtime.arrays import Array
from kpm_engine.theory.labs.guarantees import Guarantees
from kpm_engine.theory.labs.stability import (
    GRID_SIZES,
    SIZES,
    STUDIED_PENALTIES,
    Experiment,
    operator_sizes,
)
from kpm_engine.workspaces.labs.drawing import (
    HERE,
    decades,
    log_span,
    significant,
)
from kpm_engine.workspaces.labs.settings import (
    LabSettings,
)
from kpm_engine.workspaces.labs.snapshot import (
    StabilityPanel,
    StabilitySnapshot,
    Study,
)

BOUND = Stroke(Ink.TEXT, 1.8)
MEASURED = Stroke(Ink.ACCENT, 2)
TRIVIAL = Stroke(Ink.MUTED, 1.4, "dotted")
YOURS = Symbol(Ink.POSITIVE, 9, has_halo=True)
LOWEST_PENALTY = 1e-4  # on show, unless λ is near it. β grows as 1/λ², and would flatten the rest
SIZE_AXIS = log_span(SIZES[0] / 1.2, SIZES[-1] * 1.25, "examples m")


def stability_studies(experiment: Experiment, m: int, penalty: float) -> dict[str, Study]:
    """Return the slow measurements that this module plots, by name."""
    return {
        "size": partial(experiment.stability_by_size, penalty),
        "penalty": partial(experiment.stability_by_penalty, m),
        "grid": partial(experiment.stability_by_grid, m, penalty),
    }


def size_plot(snapshot: StabilitySnapshot) -> Plot:
    sizes = SIZES.astype(float)
    guarantees = replace(snapshot.guarantees, m=sizes)
    plot = _against_beta(snapshot, "size", SIZE_AXIS, sizes, guarantees, snapshot.guarantees.m)
    if "size" in snapshot.studies:
        plot.note = (
            f"slope {slope_text(snapshot.studies['size'])}; β: {slope_text(guarantees.beta)}"
        )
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
        decades(traces, norms, measured, title="size"),
        {
            "here": VerticalLine(here, HERE),
            "trace": Line(points, traces, Stroke(Ink.BAD, 2), "trace"),
            "norm": Line(points, norms, Stroke(Ink.GOOD, 1.8, "dashed"), "norm κ²"),
            **measured_marks(snapshot, "grid", points, measured),
        },
        note="only the trace grows",
    )


def _against_beta(
    snapshot: StabilitySnapshot,
    study: str,
    axis: Axis,
    x: Array,
    guarantees: Guarantees,
    here: float | Array,
) -> Plot:
    """Plot one study's measured change in loss beside the bound β."""
    measured, effect = snapshot.studies.get(study, np.zeros(0)), snapshot.effect
    trivial, betas = trivial_line(x, guarantees), guarantees.beta
    plot = Plot(
        axis,
        decades(betas[x >= axis.low], np.min(trivial.y), measured, title="change in loss"),
        {
            "here": VerticalLine(float(here), HERE),
            "trivial": trivial,
            "bound": Line(x, betas, BOUND, "bound β"),
            **measured_marks(snapshot, study, x, measured),
        },
    )
    if effect.is_swapped:
        plot.marks["yours"] = Points([float(here)], [effect.loss_change], (YOURS,))
        if study == "size" and plot.y.low < effect.loss_change < plot.y.high:
            plot.marks["name"] = Text(float(here), "your move", YOURS.ink, y=effect.loss_change)
    return plot


def trivial_line(x: Array, guarantees: Guarantees) -> Line:
    """Return the line of the largest possible loss, above which a bound is useless."""
    return Line(x, np.broadcast_to(guarantees.largest_loss, x.shape), TRIVIAL, "trivial C²")


def measured_marks(
    snapshot: StabilitySnapshot, study: str, x: Array, values: Array
) -> dict[str, Line | Points]:
    """Return a study's line and dots, faded while the study is out of date."""
    x, opacity = x[: len(values)], stale_opacity(study, snapshot.pending)
    return {
        "measured": Line(x, values, MEASURED, "measured", opacity),
        "dots": Points(x, values, (Symbol(MEASURED.ink, 5),), opacity=opacity),
    }


def slope_text(values: Array) -> str:
    """Format the slope of the values against the sample sizes, on log axes."""
    slope = np.polyfit(np.log(SIZES), np.log(np.maximum(values, 1e-300)), 1)[0]
    return f"{slope:z.1f}".replace("-", "−")


def _drag_size(settings: LabSettings, _plot: Plot, x: float, _y: float) -> LabSettings:
    if settings.stability.table is not None:  # a table has as many examples as rows
        return settings
    return settings.with_stability(m=max(round(x), 1))


def drag_penalty(settings: LabSettings, _plot: Plot, x: float, _y: float) -> LabSettings:
    return settings.with_stability(penalty=significant(x))


PANELS = (
    StabilityPanel(
        name="by-size",
        title="More examples",
        help="The worst change in loss over random swaps. Yours may be worse. Drag to set m",
        plot=size_plot,
        page="stability",
        drag=_drag_size,
        has_side_labels=True,
    ),
    StabilityPanel(
        name="by-penalty",
        title="More penalty",
        help="The worst change in loss over random swaps. The big dot is yours. Drag to set λ",
        plot=penalty_plot,
        page="stability",
        drag=drag_penalty,
        has_side_labels=True,
    ),
    StabilityPanel(
        name="by-grid",
        title="A finer grid",
        help="K(x, x) has no finite trace on whole curves, but stability needs only its norm",
        plot=grid_plot,
        page="stability",
        has_side_labels=True,
    ),
)
