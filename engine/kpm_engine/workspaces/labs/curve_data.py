"""Load the stability lab's examples, with the units in which the user knows them."""

from dataclasses import dataclass

import numpy as np

from kpm_engine.data.columns.cells import MAX_FEATURE
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.cache import Cache
from kpm_engine.theory.labs.curves import Examples, OutputGrid
from kpm_engine.theory.labs.laws import CurveLaw, Rows, Waves
from kpm_engine.workspaces.labs.settings import (
    StabilitySettings,
)
from kpm_engine.workspaces.labs.table import CurveTable


@dataclass(frozen=True, eq=False)
class CurveData:
    """Holds a law whose inputs x lie in [0, 1]. In the user's units they are origins + spans·x."""

    law: CurveLaw
    input_names: tuple[str, ...]
    origins: Array
    spans: Array
    positions: Array  # of the curves' samples
    mean_curve: Array  # which is taken off the law's curves, as the ridge shrinks them towards 0


def load_curves(lab: StabilitySettings, cache: Cache) -> CurveData:
    if lab.table is None:
        return cache(_waves, lab.noise, lab.grid_points)
    return cache(_from_table, lab.table)


def _waves(noise: float, grid_points: int) -> CurveData:
    grid = OutputGrid.even(grid_points)
    return CurveData(Waves(noise, grid), ("input x",), np.zeros(1), np.ones(1), grid.t, 0 * grid.t)


def _from_table(table: CurveTable) -> CurveData:
    inputs, curves, positions = table.split()
    origins, spans = inputs.min(axis=0), np.ptp(inputs, axis=0)
    spans = np.where(spans > 0, spans, np.maximum(np.abs(origins), 1))
    is_varied = np.ptp(curves, axis=0).max() > 1 / MAX_FEATURE  # or nothing would be left
    mean = curves.mean(axis=0) if is_varied else np.zeros(len(positions))
    examples = Examples((inputs - origins) / spans, curves - mean, OutputGrid.through(positions))
    return CurveData(
        Rows(examples), table.headings[: table.inputs], origins, spans, positions, mean
    )
