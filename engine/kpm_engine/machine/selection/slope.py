"""The slope heuristic: measure how fast the risk falls on noise, and charge twice that.

With a largest D that is set or published, these are the rules of the thesis. Without one, the
curve runs on while it is still learning, and validation takes over where it has no slope.
"""

from abc import abstractmethod
from dataclasses import dataclass, replace

from kpm_engine.basis.eigenfunctions import MAX_EXACT_POINTS
from kpm_engine.machine.selection import diagnostics
from kpm_engine.machine.selection.plateau import find_plateau
from kpm_engine.machine.selection.problem import RiskCurve
from kpm_engine.machine.selection.selector import Choice, Rule
from kpm_engine.machine.selection.staircase import Stretch, best_dimension, staircase
from kpm_engine.machine.selection.validation import DimensionValidation, HoldOut
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.messages import Diagnostic

NOTHING_LEARNT = 0.95  # of the risk of the best constant
MOST_BEND = 1 / 3  # of its fall, by which a curve that is called straight leaves its line


class SlopeRule(Rule):
    @abstractmethod
    def measure(self, curve: RiskCurve, risk: Array) -> Choice:
        """Choose D by the slope, with the warnings that go with that choice."""

    def select(self, curve: RiskCurve) -> Choice:
        measured = self.measure(curve, curve.risk(self.curve_length(curve)))
        if not self.is_open_ended or not (reason := self.why_validate(curve, measured)):
            return measured
        validated = self._validation(curve.size).select(curve)
        note = Diagnostic("no-slope", f"Validation chose D. {reason}", is_doubt=False)
        return replace(
            validated,
            summary=f"There is no slope to measure, so validation picks D = {validated.dimension}.",
            diagnostics=(note, *validated.diagnostics),
            stretch=measured.stretch,
        )

    def needs_longer_curve(self, curve: RiskCurve) -> bool:
        risk = curve.risk(self.curve_length(curve))
        if diagnostics.first_zero(curve, risk) is not None:
            return False
        measured = self.measure(curve, risk)
        if measured.stretch is None or diagnostics.is_steep(curve, risk, measured.stretch):
            return True
        is_validated = bool(self.why_validate(curve, measured))
        return is_validated and self._validation(curve.size).needs_longer_curve(curve)

    def why_validate(self, curve: RiskCurve, measured: Choice) -> str:
        """Say in a sentence why the measured slope cannot be used, or return nothing if it can."""
        if measured.diagnostics:
            return measured.diagnostics[0].message.partition(", so ")[0].rstrip(".") + "."
        # A rare class is learnt one point at a time, which looks just like fitting noise.
        if measured.risk[measured.dimension - 1] > NOTHING_LEARNT * curve.measure.constant_risk:
            return "The slope's penalty would leave nothing learnt."
        return ""

    def bases_kept(self, n: int) -> int:
        return self._validation(n).bases_kept(n) if self.is_open_ended else 0

    def _validation(self, n: int) -> Rule:
        """Among very many points one hold-out is precise enough, and five times quicker."""
        kind = HoldOut if n > MAX_EXACT_POINTS else DimensionValidation
        return kind(self.max_dim, self.is_open_ended, self.seed)


@dataclass(frozen=True)
class SlopeHeuristic(SlopeRule):
    title = "Slope heuristic"
    description = "Takes the longest chord under the risk curve, and charges twice its slope."

    def measure(self, curve: RiskCurve, risk: Array) -> Choice:
        jump = staircase(risk).longest_jump()
        if jump is None:
            return _flat(curve, risk, "The slope heuristic stays at D = 1.")
        dimension = best_dimension(risk, 2 * jump.slope)
        doubts = diagnostics.diagnose_stretch(curve, risk, jump, dimension)
        evidence = _like_noise(risk, jump)
        if risk[dimension - 1] <= curve.measure.negligible_risk:
            evidence = "The risk there is so low that more dimensions have little to gain."
        return Choice(
            dimension,
            2 * jump.slope,
            risk,
            summary=f"The slope heuristic picks D = {dimension}.",
            evidence=evidence,
            diagnostics=doubts or diagnostics.diagnose_steadiness(risk, dimension),
            stretch=jump,
        )


@dataclass(frozen=True)
class SlopeAlone(SlopeHeuristic):
    """Never falls back on validation. That is too slow for a large curve that is only looked at."""

    def why_validate(self, curve: RiskCurve, measured: Choice) -> str:
        return ""


@dataclass(frozen=True)
class SlopeRegression(SlopeRule):
    title = "Robust line"
    description = "Fits a robust line to the end of the risk curve, and charges twice its slope."

    def measure(self, curve: RiskCurve, risk: Array) -> Choice:
        if staircase(risk).longest_jump() is None:
            return _flat(curve, risk, "The robust line stays at D = 1.")
        plateau = find_plateau(risk)
        penalty = max(0.0, 2 * plateau.stretch.slope)  # a rising tail would reward dimensions
        dimension = best_dimension(risk, penalty)
        doubts = diagnostics.diagnose_stretch(curve, risk, plateau.stretch, dimension)
        if not doubts and not plateau.is_long:
            message = "The choice keeps changing with where the line starts."
            remedies = (diagnostics.CROSS_VALIDATE, diagnostics.AUTOMATIC)
            doubts = (Diagnostic("no-plateau", message, remedies),)
        return Choice(
            dimension,
            penalty,
            risk,
            summary=f"The robust line picks D = {dimension}.",
            evidence=_like_noise(risk, plateau.stretch),
            diagnostics=doubts,
            stretch=plateau.stretch,
        )


def longest_chord(curve: RiskCurve, length: int) -> Choice:
    """Measure the slope beside a rule that has no use for it."""
    return SlopeHeuristic(length).measure(curve, curve.risk(length))


def _flat(curve: RiskCurve, risk: Array, summary: str) -> Choice:
    doubts = diagnostics.diagnose_flat_curve(curve, len(risk))
    return Choice(1, 0.0, risk, summary, diagnostics=doubts)


def _like_noise(risk: Array, stretch: Stretch) -> str:
    low, high = stretch.low, stretch.high
    gap = max(abs(risk[model - 1] - stretch.height(model)) for model in range(low, high + 1))
    how = (
        "in a straight line, as it does when only noise is left"
        if gap <= MOST_BEND * stretch.slope * (high - low)
        else "unevenly, but overall at the pace of noise"
    )
    return f"From D = {low} to {high} the training risk falls {how}."
