"""Compare several kernels, joined or chosen among, with each kernel on its own."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from msgspec import structs

from kpm_engine.data.sources.sources import find_source
from kpm_engine.machine.selection.by_hand import FixedDimension
from kpm_engine.machine.selection.selector import DEFAULT_MAX_DIM
from kpm_engine.machine.selection.staircase import dimensions
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.machine.variants.extra_kernels import kernel_label
from kpm_engine.plotting.marks import Line, Plot, Stroke
from kpm_engine.plotting.palette import Ink
from kpm_engine.runtime.arrays import Array
from kpm_engine.workspaces.explore.request import Request
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.explore.snapshot import Part, Snapshot
from kpm_engine.workspaces.explore.variants.view import VariantView, error_under, shown_error

INKS = (Ink.SIXTH, Ink.EIGHTH, Ink.SEVENTH, Ink.FOURTH, Ink.FIFTH, Ink.TENTH)
TWO_SCALES = Settings(
    source=find_source("two-scales"),
    model=ModelSettings(select="auto", extra_kernels=(0.08,)),
)


@dataclass(frozen=True, eq=False)
class EachKernel:
    curves: dict[str, Array]  # each kernel's own risk, by its label
    errors: dict[str, float]  # the test errors of joined kernels, likewise
    chosen: str  # the label of the kernel that won, if one was chosen


def _compare(request: Request, snapshot: Snapshot) -> Iterator[EachKernel]:
    model = snapshot.model
    if not model.extra_kernels:
        return
    kernels = tuple(one.make_kernel() for one in model.for_each_kernel())
    each = {kernel_label(one.make_kernel(), kernels): one for one in model.for_each_kernel()}
    curves = {label: _curve(request, snapshot, one) for label, one in each.items()}
    if model.chooses_kernel:
        yield EachKernel(curves, {}, kernel_label(snapshot.fit.kernel, kernels))
    else:
        tested = each.items() if len(snapshot.sample.x_test) else ()
        yield EachKernel(curves, {name: error_under(request, one) or 0 for name, one in tested}, "")


def _curve(request: Request, snapshot: Snapshot, model: ModelSettings) -> Array:
    """Solve one kernel's risk curve, as far as the choice read or else to the usual largest D."""
    read = len(snapshot.machine.choices[snapshot.focus].risk)
    count = max(read, min(snapshot.last_dimension, model.max_dim or DEFAULT_MAX_DIM))
    spec = request.spec(structs.replace(model, dim=1))
    spec = replace(spec, basis_size=snapshot.machine.spec.basis_size, tunings=())
    return (
        request.project(replace(spec, selector=FixedDimension(1, count)), request.data)
        .choices[0]
        .risk
    )


EACH_KERNEL = Part(_compare)


def _caption(snapshot: Snapshot, found: EachKernel) -> str:
    is_chosen = found.chosen and snapshot.settings.model.chooses_kernel
    return f"kernel chosen: {found.chosen}" if is_chosen else ""


def _remark(snapshot: Snapshot, found: EachKernel) -> str:
    if found.chosen:
        return f"The kernel chosen with it is {found.chosen}."
    if (error := shown_error(snapshot)) is None or not found.errors:
        return ""
    task = snapshot.sample.task
    alone = ", ".join(f"{task.text(error)} for {name}" for name, error in found.errors.items())
    return f"Joined, the test {task.error_name} is {task.text(error)}; alone, {alone}."


def _mark_risk(plot: Plot, snapshot: Snapshot, found: EachKernel) -> None:
    """Draw each kernel's own risk, under the curve of the one chosen or of the joined span."""
    own, opacity, others = plot.marks["risk"], snapshot.opacity(EACH_KERNEL), {}
    for (label, curve), ink in zip(found.curves.items(), INKS, strict=False):
        if label != found.chosen:
            risk = curve[: snapshot.longest_curve]
            line = Line(dimensions(risk), risk, Stroke(ink, 1.4), label, opacity)
            others[f"risk, {label}"] = line
    if isinstance(own, Line) and own.label:
        plot.marks["risk"] = replace(own, label=found.chosen or "joined")
    bands = {name: plot.marks[name] for name in ("band", "slope", "stretch") if name in plot.marks}
    plot.marks = bands | others | plot.marks


VIEW = VariantView(
    is_in_use=lambda model: bool(model.extra_kernels),
    part=EACH_KERNEL,
    caption=_caption,
    remark=_remark,
    mark_risk=_mark_risk,
)
