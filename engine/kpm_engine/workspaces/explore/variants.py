"""What each variant is compared with: the same fit without it, and each kernel on its own."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from msgspec import structs

from kpm_engine.plotting.field import contour_line
from kpm_engine.plotting.marks import Line, Plot, Stroke
from kpm_engine.plotting.palette import Ink
from kpm_engine.runtime.arrays import Array
from kpm_engine.selection.by_hand import FixedDimension
from kpm_engine.selection.selector import DEFAULT_MAX_DIM
from kpm_engine.selection.staircase import dimensions
from kpm_engine.settings import ModelSettings
from kpm_engine.variants.extra_kernels import kernel_label
from kpm_engine.variants.norm_bound import ON_THE_BOUND, rkhs_norm
from kpm_engine.variants.semi_supervised import has_tau_bound, tau_bound
from kpm_engine.workspaces.explore.held_out import TEST_CONFUSION, error_on_test_rows
from kpm_engine.workspaces.explore.regions import trace
from kpm_engine.workspaces.explore.request import Request
from kpm_engine.workspaces.explore.snapshot import Part, Snapshot

SUPERVISED = Stroke(Ink.EIGHTH, 2, "dotted")
KERNEL_INKS = (Ink.SIXTH, Ink.EIGHTH, Ink.SEVENTH, Ink.FOURTH, Ink.FIFTH, Ink.TENTH)


@dataclass(frozen=True, eq=False)
class Counterparts:
    supervised_line: Array | None = None
    supervised_error: float | None = None
    own_basis_error: float | None = None  # with the sample's eigenfunctions, not the true ones
    tau: float | None = None  # the bound on τ_D; None where the theorem does not apply
    tau_reach: int = 0  # the largest D at which it is finite
    curves: dict[str, Array] = field(default_factory=dict)  # each kernel's own risk, by its label
    errors_alone: dict[str, float] = field(default_factory=dict)  # of joined kernels, likewise
    norm: float | None = None  # the classifier's, under a bound
    chosen: str = ""  # the label of the kernel that won


def _compare(request: Request, snapshot: Snapshot) -> Iterator[Counterparts]:
    model, basis, found = snapshot.model, snapshot.fit.basis, Counterparts()
    if not (model.semi_supervised or model.extra_kernels or model.norm_bound or model.true_basis):
        return

    def error_of(other: ModelSettings) -> float | None:
        return error_on_test_rows(request, request.fit(request.spec(other)))

    if model.semi_supervised:
        twin = request.fit(request.spec(structs.replace(model, semi_supervised=None)))
        line, error = trace(request, twin).line, error_on_test_rows(request, twin)
        found = replace(found, supervised_line=line, supervised_error=error)
    if model.true_basis:
        found = replace(found, own_basis_error=error_of(structs.replace(model, true_basis=False)))
    if model.norm_bound:
        found = replace(found, norm=rkhs_norm(basis, snapshot.classifier.coefficients))
    if has_tau_bound(basis):
        infinite = (d for d in range(1, basis.size + 1) if math.isinf(tau_bound(basis, d)))
        tau = tau_bound(basis, snapshot.classifier.dimension)
        found = replace(found, tau=tau, tau_reach=next(infinite, basis.size + 1) - 1)
    if model.extra_kernels:
        kernels = tuple(one.make_kernel() for one in model.for_each_kernel())
        each = {kernel_label(one.make_kernel(), kernels): one for one in model.for_each_kernel()}
        curves = {label: _curve(request, snapshot, one) for label, one in each.items()}
        found = replace(found, curves=curves)
        if model.chooses_kernel:
            found = replace(found, chosen=kernel_label(snapshot.fit.kernel, kernels))
        elif len(snapshot.sample.x_test):
            errors = {label: error_of(one) or 0.0 for label, one in each.items()}
            found = replace(found, errors_alone=errors)
    yield found


def _curve(request: Request, snapshot: Snapshot, model: ModelSettings) -> Array:
    """Solve one kernel's risk curve, as far as the choice read or else to the usual largest D."""
    read = len(snapshot.fit.choices[snapshot.focus].risk)
    count = max(read, min(snapshot.last_dimension, model.max_dim or DEFAULT_MAX_DIM))
    spec = replace(request.spec(model), basis_size=snapshot.fit.spec.basis_size, tunings=())
    return (
        request.fit(replace(spec, selector=FixedDimension(1, count)), request.data).choices[0].risk
    )


COUNTERPARTS = Part(_compare)


def add_supervised(plot: Plot, snapshot: Snapshot) -> None:
    found = snapshot.get(COUNTERPARTS)
    if found is None or found.supervised_line is None or not snapshot.model.semi_supervised:
        return
    opacity = snapshot.opacity(COUNTERPARTS)
    plot.marks["supervised"] = contour_line(found.supervised_line, SUPERVISED, opacity)
    is_told = snapshot.show.test_error and found.supervised_error is not None
    figure = f", test {found.supervised_error or 0:.1%}"
    figure = " …" if COUNTERPARTS in snapshot.pending else figure
    plot.legend.append((SUPERVISED, "supervised" + figure * is_told))


def variant_remarks(snapshot: Snapshot) -> list[str]:
    """Say in a sentence what each variant has done."""
    found, bound = snapshot.current(COUNTERPARTS), snapshot.model.norm_bound
    if found is None:
        return []
    test = snapshot.current(TEST_CONFUSION) if snapshot.show.test_error else None
    remarks = [f"The kernel chosen with it is {found.chosen}."] * bool(found.chosen)
    if found.supervised_error is not None and test:
        remarks.append(
            f"The test error is {test.error:.1%} with the unlabelled points, "
            f"and {found.supervised_error:.1%} without."
        )
    if found.errors_alone and test:
        alone = ", ".join(f"{error:.1%} for {name}" for name, error in found.errors_alone.items())
        remarks.append(f"Joined, the test error is {test.error:.1%}; alone, {alone}.")
    if found.norm is not None and bound is not None:
        if found.norm < ON_THE_BOUND * bound:
            remarks.append(f"The norm, {found.norm:.3g}, is below R, so this is the plain KPM.")
        else:
            remarks.append(f"The bound holds the norm down to R = {bound:g}.")
    return remarks


def variant_caption(snapshot: Snapshot) -> str:
    """Word what the variants add to the line above the boundary."""
    found, model = snapshot.get(COUNTERPARTS) or Counterparts(), snapshot.model
    if model.true_basis:
        is_current = snapshot.show.test_error and COUNTERPARTS not in snapshot.pending
        own = found.own_basis_error if is_current else None
        comparison = "" if own is None else f"; the sample's own give test {own:.1%}"
        return f"true eigenfunctions{comparison}"
    parts = [f"kernel chosen: {found.chosen}"] * bool(found.chosen and model.chooses_kernel)
    if found.tau is not None and model.semi_supervised == "alone":
        if math.isfinite(found.tau):
            parts.append(f"τ_D ≤ {found.tau:.3g} (95% sure)")
        elif found.tau_reach:
            parts.append(f"τ_D has a bound only up to D = {found.tau_reach}")
    return "; ".join(parts)


def add_kernel_curves(plot: Plot, snapshot: Snapshot) -> None:
    """Draw each kernel's own risk, under the curve of the one chosen or of the joined span."""
    found, own = snapshot.get(COUNTERPARTS), plot.marks["risk"]
    if found is None or not found.curves or not snapshot.model.extra_kernels:
        return
    opacity, others = snapshot.opacity(COUNTERPARTS), {}
    for (label, curve), ink in zip(found.curves.items(), KERNEL_INKS, strict=False):
        if label != found.chosen:
            risk = curve[: snapshot.longest_curve]
            line = Line(dimensions(risk), risk, Stroke(ink, 1.4), label, opacity)
            others[f"risk, {label}"] = line
    if isinstance(own, Line) and own.label:
        plot.marks["risk"] = replace(own, label=found.chosen or "joined")
    bands = {name: plot.marks[name] for name in ("band", "weights") if name in plot.marks}
    plot.marks = bands | others | plot.marks
