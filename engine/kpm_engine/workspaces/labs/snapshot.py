"""Hold what the labs have computed, as plain records for their panels."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from kpm_engine.plotting.panel import Panel
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.messages import Diagnostic
from kpm_engine.theory.labs.guarantees import Guarantees
from kpm_engine.theory.labs.white_noise import (
    Risks,
)
from kpm_engine.workspaces.labs.oracle.results import ByPenalty, BySize, OneSample
from kpm_engine.workspaces.labs.settings import (
    LabSettings,
)


@dataclass(frozen=True, eq=False)
class Estimate:
    """Holds one method's results. Its parameter is D for projection, and ζ for Tikhonov."""

    parameter: float
    best_parameter: float
    risk: float
    least_risk: float
    curve: Array  # the estimate
    error: float  # squared, on this draw
    parameters: Array
    risks: Risks  # at each of `parameters`
    least_by_size: Array
    least_by_smoothness: Array
    rate: float


@dataclass(frozen=True, eq=False)
class NoiseSnapshot:
    settings: LabSettings
    summary: str
    signal: Array  # at evenly spaced x, from 0
    observed: Array  # at evenly spaced x, from 0
    selected_dimension: int
    projection: Estimate
    tikhonov: Estimate
    diagnostics: tuple[Diagnostic, ...] = ()
    is_finished: bool = True


@dataclass(frozen=True, eq=False)
class OracleSnapshot:
    settings: LabSettings
    summary: str
    diagnostics: tuple[Diagnostic, ...]
    sample: OneSample
    by_penalty: ByPenalty
    by_size: BySize | None
    by_margin: list[ByPenalty] | None  # at each of `MARGINS`
    pending: frozenset[str]  # "size" and "margin", while they are absent or of earlier settings
    is_finished: bool = False


@dataclass(frozen=True, eq=False)
class SwapEffect:
    """Holds the fit before and after one example is swapped.

    Each input here is the one input on show, in the user's units.
    """

    input_name: str
    inputs: Array
    positions: Array
    curves: Array
    mean_curve: Array  # which the fit's own curves lack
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
        """Return the range of the curves' values, or their size if they are all equal."""
        return float(np.ptp(self.curves) or np.abs(self.curves).max())


@dataclass(frozen=True, eq=False)
class RidgeRisks:
    """Holds the risks at the chosen λ, and in arrays the risks at each of `PENALTIES`.

    The true risks are None for a table, whose law is not known.
    """

    training_risks: Array
    left_out_risks: Array
    true_risks: Array | None
    training_risk: float
    left_out_risk: float
    true_risk: float | None
    fitted_curve: Array  # at the chosen example
    left_out_curve: Array


@dataclass(frozen=True, eq=False)
class StabilitySnapshot:
    settings: LabSettings
    summary: str
    diagnostics: tuple[Diagnostic, ...]
    penalty: float
    guarantees: Guarantees
    effect: SwapEffect
    validation: RidgeRisks | None  # on the page that shows it
    studies: dict[str, Array] = field(default_factory=dict)
    pending: frozenset[str] = frozenset()  # these studies are absent, or of earlier settings

    @property
    def is_finished(self) -> bool:
        return not self.pending


LabSnapshot = NoiseSnapshot | OracleSnapshot | StabilitySnapshot
NoisePanel = Panel[NoiseSnapshot, LabSettings]
OraclePanel = Panel[OracleSnapshot, LabSettings]
StabilityPanel = Panel[StabilitySnapshot, LabSettings]
Study = partial[Array]  # a slow computation that has not yet been run
