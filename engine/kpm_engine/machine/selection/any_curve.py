"""The slope heuristic on a table of models from any method."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from kpm_engine.data.formats.model_table import ModelTable
from kpm_engine.machine.selection.plateau import find_plateau
from kpm_engine.machine.selection.staircase import (
    FLAT_SLOPE,
    Staircase,
    Stretch,
    best_dimension,
    fit_stretch,
    staircase,
)
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.messages import Diagnostic, InputError

METHODS = {"jump": "The longest jump", "regression": "Robust regression"}
# With no sample size to judge a slope by, the evidence is a jump that stands out.
CLEAR_LEAD = 4 / 3  # over the next longest
CLEAR_SHARE = 0.4  # or of the whole range of complexity
ONE_LINE = 0.85  # two jumps whose slopes are in this ratio or closer
MIN_TO_TRUST = 20
FLATTER = 0.5
MIN_IN_TAIL = 5


@dataclass(frozen=True, eq=False)
class Calibration:
    """Models are numbered from 1, in the table's order."""

    selected: int
    stretch: Stretch  # its slope is the constant, before doubling
    diagnostics: tuple[Diagnostic, ...]
    slope_range: tuple[float, float] | None = None  # for regression

    @property
    def penalty(self) -> float:
        return max(2 * self.stretch.slope, 0.0)


class AnyCurve:
    def __init__(self, table: ModelTable) -> None:
        self.table = table
        # The staircase's tolerances suit a risk near 1 and steps near 1, so work in such units.
        # The median gives the unit, as one failed fit can have a risk of any size.
        self._floor = float(table.risk.min())
        self._height = float(np.median(table.risk[table.risk > self._floor])) - self._floor
        step = float(np.ptp(table.shape)) / (len(table.shape) - 1)
        self._slope_unit = self._height / step
        self._risk = (table.risk - self._floor) / self._height
        self._shape = (table.shape - table.shape[0]) / step
        self._steps = staircase(self._risk, self._shape)
        jump = self._steps.longest_jump(table.complexity)
        if jump is None:
            raise InputError("The risk hardly falls with complexity, so there is no slope.")
        self._jump = jump

    @property
    def steps(self) -> Staircase:
        steps = self._steps
        return Staircase(
            steps.corners, steps.slopes * self._slope_unit, self.table.risk[steps.corners - 1]
        )

    def calibrate(self, method: str) -> Calibration:
        if method == "jump":
            return self._conclude(self._jump, self._doubts(self._jump))
        plateau = find_plateau(self._risk, self._shape)
        doubts = list(self._doubts(plateau.stretch))
        if not plateau.is_long:
            message = "The choice keeps changing with where the line starts, so it is doubtful."
            doubts.append(Diagnostic("no-plateau", message))
        slopes = plateau.slopes * self._slope_unit
        calibration = self._conclude(plateau.stretch, doubts)
        return replace(calibration, slope_range=(float(slopes.min()), float(slopes.max())))

    def by_eye(self, low: int, high: int) -> Calibration:
        stretch = fit_stretch(self._risk, low, high, self._shape)
        return self._conclude(stretch, self._doubts(stretch))

    def model_near(self, shape: float) -> int:
        return int(np.abs(self.table.shape - shape).argmin()) + 1

    def penalised(self, calibration: Calibration) -> Array:
        return self.table.risk + calibration.penalty * self.table.shape

    def _select(self, slope: float) -> int:
        return best_dimension(self._risk, max(2 * slope, 0.0), self._shape)

    def _conclude(self, stretch: Stretch, doubts: Iterable[Diagnostic]) -> Calibration:
        start = self._floor + stretch.start * self._height
        restored = replace(stretch, slope=stretch.slope * self._slope_unit, start=start)
        return Calibration(
            self._select(stretch.slope), restored, (*doubts, *self.table.diagnostics)
        )

    def _doubts(self, stretch: Stretch) -> Iterator[Diagnostic]:
        complexity = self.table.complexity
        lengths, slopes = self._steps.jump_lengths(complexity), self._steps.slopes
        leaders = np.argsort(-lengths, kind="stable")[:2]
        first, second = lengths[leaders[[0, -1]]]
        is_close = first < min(CLEAR_LEAD * second, CLEAR_SHARE * np.ptp(complexity))
        reason = ""
        if is_close and slopes[leaders].min() < ONE_LINE * slopes[leaders].max():
            reason = f"No jump stands out ({first:g} against {second:g} in complexity)"
        elif len(complexity) < MIN_TO_TRUST:
            reason = f"There are only {len(complexity)} models"
        if reason:
            risk = "so the table may end before the risk runs straight. Add larger models."
            yield Diagnostic("truncated", f"{reason}, {risk}")
        yield from self._slope_doubts(stretch)

    def _slope_doubts(self, stretch: Stretch) -> Iterator[Diagnostic]:
        count = len(self._risk)
        if stretch.slope <= FLAT_SLOPE:
            message = (
                "The risk does not fall where the slope was measured, so nothing is penalised."
            )
            yield Diagnostic("zero-tail", message)
        elif count - stretch.high >= MIN_IN_TAIL:
            tail = fit_stretch(self._risk, stretch.high, count, self._shape).slope
            other = self._select(tail)
            if FLAT_SLOPE < tail < FLATTER * stretch.slope and other != self._select(stretch.slope):
                yield Diagnostic(
                    "steep-slope",
                    "The curve is much flatter beyond the stretch, and the slope there would "
                    f"select {self.table.names[other - 1]!r}.",
                )
