"""What the variants add to the boundary and the risk curve, and the map over D and R."""

import math
from dataclasses import replace

import numpy as np

from kpm_engine.benchmark import svm_baseline as svm
from kpm_engine.plotting.marks import (
    Axis,
    Cells,
    Line,
    Plot,
    Points,
    Stroke,
    Symbol,
    Text,
    stale_opacity,
)
from kpm_engine.plotting.palette import VALLEY_RAMP, Ink
from kpm_engine.selection.staircase import dimensions
from kpm_engine.solvers.norm_path import ON_THE_BOUND
from kpm_engine.workspaces.explore.bound_map import BOUNDS
from kpm_engine.workspaces.explore.findings import BoundMap, Variants
from kpm_engine.workspaces.explore.settings import Show
from kpm_engine.workspaces.explore.snapshot import Snapshot

SUPERVISED = Stroke(Ink.EIGHTH, 2, "dotted")
KERNEL_INKS = (Ink.SIXTH, Ink.EIGHTH, Ink.SEVENTH, Ink.FOURTH, Ink.FIFTH, Ink.TENTH)
KPM_EDGE = Stroke(Ink.TEXT, 1.4, "dashed")
SVM_EDGE = Stroke(Ink.SVM, 3)
NOW = Symbol(Ink.TEXT, 9, has_halo=True)
LEAST = Symbol(Ink.TEXT, 13, is_hollow=True)
SHADED_RISE = 0.1  # of the error above its least; anything higher looks alike


def standing_out(labelled: Points, among: int) -> Points:
    """Larger, where that many unlabelled points would drown them."""
    if among <= 10 * np.size(labelled.x):
        return labelled
    return replace(labelled, symbols=tuple(replace(s, size=s.size + 4) for s in labelled.symbols))


def add_supervised(plot: Plot, snapshot: Snapshot, show: Show) -> None:
    twin = snapshot.variants and snapshot.variants.supervised
    if not twin or not snapshot.settings.model.semi_supervised:
        return
    opacity = stale_opacity("variants", snapshot.pending)
    plot.marks["supervised"] = Line(twin.line[:, 0], twin.line[:, 1], SUPERVISED, opacity=opacity)
    is_told = show.test_error and twin.test_error is not None
    figure = " …" if "variants" in snapshot.pending else f", test {twin.test_error or 0:.1%}"
    plot.legend.append((SUPERVISED, "supervised" + figure * is_told))


def variant_remarks(snapshot: Snapshot) -> list[str]:
    """Sentences that say what each variant has done."""
    found, model, held_out = snapshot.variants, snapshot.settings.model, snapshot.held_out
    if found is None or "variants" in snapshot.pending:
        return []
    remarks = [f"The kernel chosen with it is {found.chosen}."] * bool(found.chosen)
    if found.supervised and held_out and snapshot.settings.show.test_error:
        remarks.append(
            f"The test error is {held_out.error:.1%} with the unlabelled points, "
            f"and {found.supervised.test_error:.1%} without."
        )
    if found.errors_alone and held_out and snapshot.settings.show.test_error:
        alone = ", ".join(f"{error:.1%} for {name}" for name, error in found.errors_alone.items())
        remarks.append(f"Joined, the test error is {held_out.error:.1%}; alone, {alone}.")
    if found.norm is not None and model.norm_bound is not None:
        if found.norm < ON_THE_BOUND * model.norm_bound:
            remarks.append(f"The norm, {found.norm:.3g}, is below R, so this is the plain KPM.")
        else:
            remarks.append(f"The bound holds the norm down to R = {model.norm_bound:g}.")
    return remarks


def variant_caption(snapshot: Snapshot) -> str:
    found, model = snapshot.variants or Variants(), snapshot.settings.model
    parts = [f"kernel chosen: {found.chosen}"] * bool(found.chosen and model.chooses_kernel)
    if found.tau is not None and model.semi_supervised == "alone":
        if math.isfinite(found.tau):
            parts.append(f"τ_D ≤ {found.tau:.3g} (95% sure)")
        elif found.tau_reach:
            parts.append(f"τ_D has a bound only up to D = {found.tau_reach}")
    return "; ".join(parts)


def add_kernel_curves(plot: Plot, snapshot: Snapshot) -> Plot:
    """Each kernel's own risk, under the curve of the one chosen or of the joined span."""
    found, own = snapshot.variants, plot.marks["risk"]
    if found is None or not found.curves or not snapshot.settings.model.extra_kernels:
        return plot
    opacity, others = stale_opacity("variants", snapshot.pending), {}
    for (label, curve), ink in zip(found.curves.items(), KERNEL_INKS, strict=False):
        if label != found.chosen:
            risk = curve[: snapshot.longest_curve]
            others[f"risk, {label}"] = Line(
                dimensions(risk), risk, Stroke(ink, 1.4), label, opacity
            )
    if isinstance(own, Line) and own.label:
        plot.marks["risk"] = replace(own, label=found.chosen or "joined")
    bands = {name: plot.marks[name] for name in ("band", "weights") if name in plot.marks}
    plot.marks = bands | others | plot.marks
    return plot


def last_mapped_dimension(plot: Plot) -> int:
    """The map's axis runs half a cell beyond both D = 1 and the rank."""
    return round(plot.x.high * plot.x.low)


def mapped_bound(plot: Plot, height: float) -> float | None:
    """None in the top row."""
    return None if plot.y.share(height) > 1 - 1 / (len(BOUNDS) + 1) else height


def bound_plot(snapshot: Snapshot, show: Show) -> Plot:
    found, opacity = snapshot.finding, stale_opacity("finding", snapshot.pending)
    if not isinstance(found, BoundMap):
        is_large = snapshot.size > svm.MAX_POINTS
        limit = f"The map takes at most {svm.MAX_POINTS:,} labelled points."
        axes = Axis(1, 100, is_log=True), Axis(1, 1e4, "R", is_log=True)
        return Plot(*axes, message=limit if is_large else "Computing…")
    last, bounds, errors = max(int(found.dimensions[-1]), 2), found.bounds, found.errors
    across, up = last ** (0.5 / (errors.shape[1] - 1)), math.sqrt(bounds[1] / bounds[0])
    heights = np.append(bounds, bounds[-1] * up**2)  # the top row has no bound
    left, right, bottom, top = edges = (1 / across, last * across, bounds[0] / up, heights[-1] * up)
    plot = Plot(Axis(left, right, "D", is_log=True), Axis(bottom, top, "R", is_log=True))
    marks, places = plot.marks, np.geomspace(1, last, errors.shape[1])
    plot.legend_side = "margin"
    plot.legend = [(Symbol(Ink.ACCENT, 10), "low"), (NOW, "now"), (KPM_EDGE, "KPM")]
    if not np.isnan(errors).all():
        row, column = np.unravel_index(np.nanargmin(errors), errors.shape)
        rise = np.minimum((errors - errors[row, column]) / SHADED_RISE, 1)
        shades = np.where(np.isnan(rise), -1, 255 * rise).astype(np.intp)
        marks["map"] = Cells(
            shades,
            edges,
            VALLEY_RAMP,
            opacity,
            errors,
            (found.dimensions, np.append(bounds, np.inf)),
        )
        marks["unbounded"] = Line(
            places, found.norms.clip(bottom, bounds[-1] * up), KPM_EDGE, opacity=opacity
        )
        marks["lowest"] = Points([places[column]], [heights[row]], (LEAST,), opacity=opacity)
        least = f"{'test' if found.is_tested else 'training'} {errors[row, column]:.1%}"
        bound = f"{bounds[row]:.3g}" if row < len(bounds) else "∞"
        plot.note = f"○ {least} at D = {found.dimensions[column]}, R = {bound}"
    key = "above the dashes: the KPM" + "; at full D: the SVM" * found.reaches_svm
    plot.headline = Text(plot.x.value_at(0.5), key, Ink.MUTED)
    if found.reaches_svm:
        marks["svm"] = Line([right / across**0.2] * 2, [bottom, top], SVM_EDGE)
        plot.legend.append((SVM_EDGE, "SVM"))
    chosen = snapshot.settings.model.norm_bound
    height = heights[-1] if chosen is None else np.clip(chosen, bounds[0], bounds[-1] * up)
    marks["current"] = Points([snapshot.dimension], [height], (NOW,))
    return plot
