"""The fit before and after one example is swapped, cut in the two ways that the lab draws."""

import math
from dataclasses import dataclass

import numpy as np

from kpm_engine.runtime.arrays import Array
from kpm_engine.theory.labs.curves import Examples
from kpm_engine.theory.labs.ridge import Ridge
from kpm_engine.theory.labs.stability import Experiment, worst_loss_change
from kpm_engine.workspaces.labs.curve_data import CurveData
from kpm_engine.workspaces.labs.settings import StabilitySettings

LINE = np.linspace(-0.04, 1.04, 163)  # of scaled inputs, a little beyond the data


@dataclass(frozen=True, eq=False)
class SwapEffect:
    """Inputs are the one on show, in the user's units."""

    input_name: str
    inputs: Array
    positions: Array
    shares: Array  # the positions, scaled to [0, 1]
    curves: Array
    row: int
    cut: int  # which of the positions is on show
    new_input: float
    new_curve: Array
    line: Array  # of inputs through the new example
    line_before: Array  # the predictions along it, at the cut
    line_after: Array
    curve_before: Array  # the predictions at the new input
    curve_after: Array
    is_swapped: bool
    largest_norm: float  # of the law's curves and the new one
    largest_move: float  # of a predicted curve, along the line
    distance: float  # between the two fits, in the kernel's norm
    loss_change: float  # the worst at the probes, the old example and the new

    @property
    def height(self) -> float:
        """A scale for the curves' values, never zero."""
        return float(np.ptp(self.curves) or np.abs(self.curves).max())


def swap_effect(
    lab: StabilitySettings, data: CurveData, experiment: Experiment, ridge: Ridge, penalty: float
) -> SwapEffect:
    examples, swap, grid = ridge.examples, lab.swap, ridge.examples.grid
    row = min(swap.example, len(examples)) - 1
    along = min(lab.shown_input, len(data.spans)) - 1
    origin, span = data.origins[along], data.spans[along]
    cut = int(np.abs(grid.t - lab.shown_share).argmin())

    old = examples[row : row + 1]
    start = experiment.replacement(swap.draw) if swap.draw else old
    new = Examples(start.x.copy(), start.y + swap.lift, grid)
    if swap.input is not None:
        new.x[0, along] = (swap.input - origin) / span
    line = np.repeat(new.x, len(LINE), axis=0)
    line[:, along] = LINE

    fit, change = ridge.fit(penalty), next(ridge.changes(penalty, [row], new))
    before, moves = fit(line), change(line)
    probes = (experiment.probes(), old, new)
    return SwapEffect(
        input_name=data.input_names[along],
        inputs=origin + span * examples.x[:, along],
        positions=data.positions,
        shares=grid.t,
        curves=examples.y,
        row=row,
        cut=cut,
        new_input=float(origin + span * new.x[0, along]),
        new_curve=new.y[0],
        line=origin + span * LINE,
        line_before=before[:, cut],
        line_after=before[:, cut] + moves[:, cut],
        curve_before=fit(new.x)[0],
        curve_after=fit(new.x)[0] + change(new.x)[0],
        is_swapped=not (np.array_equal(old.x, new.x) and np.array_equal(old.y, new.y)),
        largest_norm=max(data.law.largest_norm, new.largest_norm),
        largest_move=math.sqrt(grid.squared_norms(moves).max()),
        distance=math.sqrt(change.squared_norm(grid)),
        loss_change=max(worst_loss_change(fit, [change], each) for each in probes),
    )
