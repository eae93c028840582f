"""Rules that fit on some of the rows and count mistakes on the others."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from kpm_engine.data.schemes import FOLDS
from kpm_engine.machine.fold_count import folds_needed
from kpm_engine.machine.selection.diagnostics import diagnose_edge
from kpm_engine.machine.selection.problem import FoldPlan, RiskCurve, Trial
from kpm_engine.machine.selection.selector import Choice, Rule
from kpm_engine.machine.selection.staircase import (
    best_dimension,
    dimensions,
    first_lowest,
    penalised_risk,
    staircase,
)
from kpm_engine.machine.solvers.error_measure import Mistakes
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.messages import Diagnostic


class ValidationRule(Rule):
    folds: ClassVar[int] = FOLDS
    used: ClassVar[int] = FOLDS  # how many of the folds are held out in turn

    def needs_longer_curve(self, curve: RiskCurve) -> bool:
        return bool(diagnose_edge(curve, self.max_dim, self.select(curve).dimension))

    def bases_kept(self, n: int) -> int:
        return self.used

    def _trials(self, curve: RiskCurve) -> list[Trial]:
        length = self.curve_length(curve)
        needed = folds_needed(curve.measure.labels, curve.measure.task)
        used = min(self.used, needed) if self.is_open_ended else self.used
        return curve.trials(FoldPlan(self.folds, used, self.seed, length, self.is_open_ended))

    def _diagnose(self, curve: RiskCurve, dimension: int) -> tuple[Diagnostic, ...]:
        edge = diagnose_edge(curve, self.curve_length(curve), dimension)
        rarer = np.unique(curve.measure.labels, return_counts=True)[1].min()
        if rarer >= FOLDS or not isinstance(curve.measure, Mistakes):
            return edge
        points = "1 point" if rarer == 1 else f"{rarer} points"
        message = f"One class has only {points}, too few to validate on."
        return (Diagnostic("rare-class", message), *edge)


@dataclass(frozen=True)
class DimensionValidation(ValidationRule):
    title = "Cross-validation on D"
    description = "Takes the D with the least error over five folds."

    def select(self, curve: RiskCurve) -> Choice:
        trials = self._trials(curve)
        errors = _error_rates(trials, [trial.mistakes for trial in trials])
        dimension = first_lowest(errors)
        return Choice(
            dimension,
            None,
            curve.risk(len(errors)),
            summary=f"{self.title} picks D = {dimension}.",
            evidence=curve.measure.describe(errors[dimension - 1]),
            diagnostics=self._diagnose(curve, dimension),
            criterion=(errors, "held out"),
        )


@dataclass(frozen=True)
class HoldOut(DimensionValidation):
    title = "Hold-out"
    description = "Fits on one half, and takes the D with the least error on the other."
    folds = 2
    used = 1


@dataclass(frozen=True)
class PenaltyValidation(ValidationRule):
    title = "Cross-validation on λ"
    description = "Takes the penalty λ × D with the least error over five folds."
    is_squared = False

    def select(self, curve: RiskCurve) -> Choice:
        trials, length = self._trials(curve), self.curve_length(curve)
        penalties = curve.measure.penalties
        errors = _error_rates(trials, [self._mistakes_at(penalties, trial) for trial in trials])
        penalty = float(penalties[first_lowest(errors) - 1])
        risk, shape = self._risk_and_shape(curve.risk(length), curve.hinge_risk(length))
        dimension = best_dimension(risk, penalty, shape)
        squared = (penalised_risk(risk, penalty, shape), "with λD²")
        return Choice(
            dimension,
            penalty,
            curve.risk(length),
            summary=f"{self.title} picks λ = {penalty:.3g}, and so D = {dimension}.",
            evidence=curve.measure.describe(errors.min()),
            diagnostics=self._diagnose(curve, dimension),
            criterion=squared if self.is_squared else None,
        )

    def _risk_and_shape(self, clipped: Array, hinge: Array) -> tuple[Array, Array]:
        """Return the risk that is penalised, and the shape of the penalty."""
        shape = dimensions(clipped)
        return (hinge, shape**2) if self.is_squared else (clipped, shape)

    def _mistakes_at(self, penalties: Array, trial: Trial) -> Array:
        steps = staircase(*self._risk_and_shape(trial.clipped_risk, trial.hinge_risk))
        return trial.mistakes[steps.at(penalties) - 1]


@dataclass(frozen=True)
class SquaredPenaltyValidation(PenaltyValidation):
    title = "Cross-validation on λD²"
    description = "Adds λ × D² to the unclipped risk, and chooses λ over five folds."
    is_squared = True


def _error_rates(trials: list[Trial], mistakes: list[Array]) -> Array:
    return np.sum(mistakes, axis=0) / sum(trial.held for trial in trials)
