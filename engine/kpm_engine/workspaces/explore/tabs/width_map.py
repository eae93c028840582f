"""The penalised risk at every width σ and dimension D, under one penalty."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from kpm_engine.data.dataset import Dataset
from kpm_engine.machine.curves import curves_of
from kpm_engine.machine.fitting import fit
from kpm_engine.machine.selection.selector import DEFAULT_MAX_DIM
from kpm_engine.machine.selection.staircase import penalised_risk
from kpm_engine.machine.spec import Spec
from kpm_engine.plotting.marks import Axis, Cells, Plot, Points, Symbol
from kpm_engine.plotting.palette import VALLEY_RAMP, Ink
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.task import part_of
from kpm_engine.workspaces.explore.choosing.dimension_axis import (
    LEAST,
    NOW,
    WAITING,
    dimension_at,
    dimension_axis,
    rounded,
)
from kpm_engine.workspaces.explore.request import Request
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.explore.snapshot import ExplorePanel, Part, Snapshot, Study

OCTAVES = np.linspace(-4, 3, 15)  # the map's widths, from the data's own


@dataclass(frozen=True, eq=False)
class WidthMap:
    widths: Array  # rising; empty if the kernel has none
    values: Array  # [width, D − 1]; NaN where unsolved, or beyond the rank


def _map_widths(request: Request, snapshot: Snapshot) -> Iterator[WidthMap]:
    model, data = snapshot.model.for_varying_sigma(), request.data
    largest = min(model.max_dim or DEFAULT_MAX_DIM, len(data.x))
    has_width = model.make_kernel().width is not None
    widths = snapshot.default_sigma * 2**OCTAVES if has_width else np.empty(0)
    usual = snapshot.machine.problems[0].measure.usual_penalty(snapshot.risk)
    penalty = usual if model.penalty is None else model.penalty
    values = np.full((len(widths), largest), np.nan)
    yield WidthMap(widths, values.copy())
    for done, row in enumerate(sorted(range(len(widths)), key=lambda row: (row % 2, -row))):
        asked = structs.replace(model, sigma=float(widths[row]), dim=largest)
        with part_of("Mapping widths", done, len(widths)):
            risk = request.slowly(_risk, data, replace(request.spec(asked), basis_size=largest))
        values[row, : len(risk)] = penalised_risk(risk, penalty)[:largest]
        yield WidthMap(widths, values.copy())


def _risk(data: Dataset, spec: Spec) -> Array:
    return curves_of(fit(data, spec)).risks[0]


WIDTH_MAP = Part(_map_widths)


def width_plot(snapshot: Snapshot) -> Plot:
    found, opacity = snapshot.get(WIDTH_MAP), snapshot.opacity(WIDTH_MAP)
    if found is None or not len(found.widths):
        message = WAITING if found is None else "This kernel has no width."
        axes = dimension_axis(snapshot), Axis(0.1, 10, "σ", is_log=True)
        return Plot(*axes, message=message)
    widths, values = found.widths, found.values
    half_step = math.sqrt(widths[1] / widths[0])
    bounds = (0.5, values.shape[1] + 0.5, widths[0] / half_step, widths[-1] * half_step)
    plot = Plot(
        dimension_axis(snapshot, last=values.shape[1]), Axis(bounds[2], bounds[3], "σ", is_log=True)
    )
    if not np.isnan(values).all():
        row, column = np.unravel_index(np.nanargmin(values), values.shape)
        least = values[row, column]
        span = snapshot.sample.task.large_rise(least)
        rise = np.sqrt(np.minimum((values - least) / (span or 1.0), 1))
        shades = np.where(np.isnan(rise), -1, 255 * rise).astype(np.intp)
        plot.marks["map"] = Cells(shades, bounds, VALLEY_RAMP, opacity, values)
        plot.marks["lowest"] = Points([column + 1.0], [widths[row]], (LEAST,), opacity=opacity)
        shades_key = [(Symbol(Ink.ACCENT, 10), "low"), (Symbol(Ink.ACCENT_SOFT, 10), "high")]
        plot.legend, plot.legend_side = [*shades_key, (LEAST, "least"), (NOW, "now")], "margin"
        plot.note = f"○ σ = {widths[row]:.2g}, D = {column + 1}"
    plot.marks["current"] = Points([snapshot.dimension], [snapshot.machine.spec.sigma], (NOW,))
    return plot


def _use_cell(settings: Settings, plot: Plot, x: float, sigma: float) -> Settings:
    return settings.choosing(dim=dimension_at(plot, x), sigma=rounded(sigma))


STUDY = Study(
    name="width",
    title="Width",
    help="The penalised risk at every width and dimension",
    panels=(
        ExplorePanel(
            name="width",
            title="Penalised risk",
            help="Over σ and D, with one penalty: yours, or else the usual one. The strongest "
            "purple is lowest. Click to set both σ and D",
            plot=width_plot,
            page="width",
            parts=(WIDTH_MAP,),
            click=_use_cell,
            has_side_labels=True,
        ),
    ),
)
