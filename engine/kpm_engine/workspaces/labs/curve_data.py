"""The stability lab's examples, with the units in which the user knows them."""

from dataclasses import dataclass

import numpy as np

from kpm_engine.runtime.arrays import Array
from kpm_engine.theory.labs.curves import Examples, OutputGrid
from kpm_engine.theory.labs.laws import CurveLaw, Rows, Waves
from kpm_engine.workspaces.labs.settings import StabilitySettings


@dataclass(frozen=True, eq=False)
class CurveData:
    """The law's inputs lie in [0, 1]. The user's are `origins + spans * x`."""

    law: CurveLaw
    input_names: tuple[str, ...]
    origins: Array
    spans: Array
    positions: Array  # of the curves' samples


def load_curves(lab: StabilitySettings) -> CurveData:
    if lab.table is None:
        grid = OutputGrid.even(lab.grid_points)
        return CurveData(Waves(lab.noise, grid), ("input x",), np.zeros(1), np.ones(1), grid.t)
    inputs, curves, positions = lab.table.split()
    origins, spans = inputs.min(axis=0), np.ptp(inputs, axis=0)
    spans = np.where(spans > 0, spans, np.maximum(np.abs(origins), 1))
    examples = Examples((inputs - origins) / spans, curves, OutputGrid.through(positions))
    names = lab.table.headings[: lab.table.inputs]
    return CurveData(Rows(examples), names, origins, spans, positions)
