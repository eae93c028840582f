"""The eigenvalues beside the strip, and the weights of all the eigenfunctions."""

import math

import numpy as np

from kpm_engine.machine.selection.staircase import dimensions
from kpm_engine.plotting.marks import (
    Axis,
    Bars,
    Line,
    Plot,
    Points,
    Stroke,
    Symbol,
    Text,
    VerticalLine,
)
from kpm_engine.plotting.palette import Ink
from kpm_engine.plotting.risk_marks import CURRENT
from kpm_engine.runtime.arrays import Array
from kpm_engine.workspaces.explore.choosing.dimension_axis import dimension_axis, drag_dimension
from kpm_engine.workspaces.explore.lower.true_functions import TRUE_FUNCTIONS
from kpm_engine.workspaces.explore.snapshot import ExplorePanel, Snapshot


def weights_in_model(snapshot: Snapshot) -> Array:
    """Return the size of each eigenfunction's coefficient γ, scaled so that Σγ² = 1."""
    basis = snapshot.machine.basis
    gammas = np.abs(snapshot.fit.on_basis(basis)[snapshot.focus].coefficients[1:]).round(10)
    return np.pad(gammas, (0, basis.size - len(gammas))) / (np.linalg.norm(gammas) or 1.0)


def weight_plot(snapshot: Snapshot) -> Plot:
    shares = 100 * weights_in_model(snapshot)[: snapshot.last_dimension] ** 2
    top = 10 * math.ceil(shares.max(initial=1) / 9)
    plot = Plot(
        dimension_axis(snapshot, "index j"), Axis(0, top, "share of Σγ² (%)", in_drag="grows")
    )
    plot.marks["weights"] = Bars(dimensions(shares), shares, 0.7, Ink.ACCENT_SOFT)
    return plot


def _shows_weights(snapshot: Snapshot) -> bool:
    """Older lessons name this panel beside "penalty", to stand in for it under the average."""
    named = snapshot.settings.view.panels
    return "weights" in named and not ("penalty" in named and snapshot.shows_machine)


def eigenvalue_plot(snapshot: Snapshot) -> Plot:
    values = snapshot.eigenvalues
    low, high = np.log10([values.min(), values.max()])
    floor, ceiling = 10.0 ** math.floor(low - 0.1), 10 ** (math.ceil(2 * high) / 2 + 0.3)
    used, unused = Symbol(Ink.ACCENT, 4.6), Symbol(Ink.FAINT, 4.6)
    up = Axis(floor, ceiling, "eigenvalue", is_log=True, in_drag="holds")
    plot = Plot(dimension_axis(snapshot, "index j"), up)
    remark = "preview" if snapshot.is_preview else ""
    if (error := snapshot.machine.basis.eigenvalue_error(snapshot.dimension)) is not None:
        remark = f"approximate: ±{max(error, 1e-4):.2%}"
    is_unused = (dimensions(values) > snapshot.functions_in_use).astype(np.intp)
    plot.marks["empirical"] = Points(dimensions(values), values, (used, unused), is_unused)
    if (compared := snapshot.get(TRUE_FUNCTIONS)) is not None:
        truth, stroke = compared.truth, Stroke(Ink.TEXT, 1.2)
        true_values = truth.basis.eigenvalues[: snapshot.last_dimension]
        opacity = snapshot.opacity(TRUE_FUNCTIONS)
        plot.marks["true"] = Line(dimensions(true_values), true_values, stroke, opacity=opacity)
        remark = remark or f"— {truth.name}"
    plot.headline = Text(0, remark, Ink.MUTED)  # even if empty, so that the frame keeps still
    plot.marks["current"] = VerticalLine(snapshot.dimension, CURRENT)
    return plot


PANELS = (
    ExplorePanel(
        name="eigenvalues",
        title="Eigenvalues",
        help="How much of the kernel each eigenfunction carries. The dots are the sample's, and "
        "the line is the truth, or a larger sample's. Drag to set D",
        plot=eigenvalue_plot,
        page="eigenfunctions",
        parts=(TRUE_FUNCTIONS,),
        drag=drag_dimension,
    ),
    ExplorePanel(
        name="weights",
        title="Weights of the eigenfunctions",
        help="How much each eigenfunction counts in the model on show",
        plot=weight_plot,
        page="eigenfunctions",
        is_shown=_shows_weights,
    ),
)
