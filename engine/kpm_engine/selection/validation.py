"""Rules that fit on some of the rows and count mistakes on the others."""

from collections.abc import Iterator

import numpy as np

from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.messages import Diagnostic
from kpm_engine.selection import diagnostics as doubts
from kpm_engine.selection.folds import FOLDS
from kpm_engine.selection.problem import Problem, Trial
from kpm_engine.selection.rule import Choice, Rule
from kpm_engine.selection.staircase import (
    best_dimension,
    dimensions,
    first_lowest,
    penalised_risk,
    staircase,
)

PENALTIES = np.linspace(0, 0.5, 5_001)


class _Validation(Rule):
    is_slow = True
    resamples = True
    folds = FOLDS
    used = bases_kept = FOLDS

    def _doubts(self, problem: Problem, largest: int, dimension: int) -> Iterator[Diagnostic]:
        rarer = min(np.count_nonzero(problem.path.signs == sign) for sign in (-1, 1))
        if rarer < FOLDS:
            points = "1 point" if rarer == 1 else f"{rarer} points"
            message = f"One class has only {points}, too few to validate on."
            yield Diagnostic("rare-class", message)
        yield from doubts.edge_doubts(problem, largest, dimension)


class DimensionValidation(_Validation):
    title = "Cross-validation on D"
    description = "Takes the D with the fewest mistakes over five folds."

    def choose(self, problem: Problem, largest: int, seed: int | None) -> Choice:
        trials = problem.trials(self.folds, self.used, seed, largest)
        errors = _error_rates(trials, [trial.mistakes for trial in trials])
        dimension = first_lowest(errors)
        return Choice(
            dimension,
            None,
            summary=f"{self.title} picks D = {dimension}.",
            evidence=f"It errs on {errors[dimension - 1]:.1%} of the training points held out.",
            diagnostics=tuple(self._doubts(problem, largest, dimension)),
            criterion=(errors, "held out"),
        )


class HoldOut(DimensionValidation):
    title = "Hold-out"
    description = "Fits on one half, and takes the D with the fewest mistakes on the other."
    folds = 2
    used = bases_kept = 1


class PenaltyValidation(_Validation):
    title = "Cross-validation on λ"
    description = "Takes the penalty λ × D with the fewest mistakes over five folds."
    is_squared = False

    def choose(self, problem: Problem, largest: int, seed: int | None) -> Choice:
        trials = problem.trials(self.folds, self.used, seed, largest)
        errors = _error_rates(trials, [self._mistakes_by_penalty(trial) for trial in trials])
        penalty = float(PENALTIES[first_lowest(errors) - 1])
        risk, shape = self._curve(problem.risk(largest), problem.hinge_risk(largest))
        dimension = best_dimension(risk, penalty, shape)
        squared = (penalised_risk(risk, penalty, shape), "with λD²")
        return Choice(
            dimension,
            penalty,
            summary=f"{self.title} picks λ = {penalty:.3g}, and so D = {dimension}.",
            evidence=f"It errs on {errors.min():.1%} of the training points held out.",
            diagnostics=tuple(self._doubts(problem, largest, dimension)),
            criterion=squared if self.is_squared else None,
        )

    def _curve(self, clipped: Array, hinge: Array) -> tuple[Array, Array]:
        """The risk that is penalised, and the penalty's shape."""
        shape = dimensions(clipped)
        return (hinge, shape**2) if self.is_squared else (clipped, shape)

    def _mistakes_by_penalty(self, trial: Trial) -> Array:
        steps = staircase(*self._curve(trial.clipped_risk, trial.hinge_risk))
        return trial.mistakes[steps.at(PENALTIES) - 1]


class SquaredPenaltyValidation(PenaltyValidation):
    title = "Cross-validation on λD²"
    description = "Adds λ × D² to the unclipped hinge risk, and chooses λ over five folds."
    is_squared = True


def _error_rates(trials: list[Trial], mistakes: list[Array]) -> Array:
    return np.sum(mistakes, axis=0) / sum(trial.held for trial in trials)
