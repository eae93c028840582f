"""The slope heuristic: measure how fast the risk falls on noise, and charge twice that."""

from kpm_engine.runtime.messages import Diagnostic
from kpm_engine.selection import diagnostics as doubts
from kpm_engine.selection.plateau import find_plateau
from kpm_engine.selection.problem import Problem
from kpm_engine.selection.rule import Choice, Rule
from kpm_engine.selection.staircase import best_dimension, fit_stretch, staircase

LIKE_NOISE = "where the risk falls as it does when only noise is left"


class SlopeHeuristic(Rule):
    title = "Slope heuristic"
    description = "Takes the slope of the longest jump in D, and charges twice that."

    def choose(self, problem: Problem, largest: int, seed: int | None) -> Choice:
        risk = problem.risk(largest)
        jump = staircase(risk).longest_jump()
        if jump is None:
            summary = "The slope heuristic stays at D = 1."
            return Choice(1, 0.0, summary, diagnostics=doubts.no_slope(problem, largest))
        dimension = best_dimension(risk, 2 * jump.slope)
        diagnostics = doubts.stretch_doubts(problem, risk, jump, dimension)
        evidence = f"It rests on the jump from {jump.high} to {jump.low}, {LIKE_NOISE}."
        if risk[dimension - 1] <= doubts.NOTHING_TO_GAIN:
            evidence = "The risk there is so low that more dimensions have little to gain."
        return Choice(
            dimension,
            2 * jump.slope,
            summary=f"The slope heuristic picks D = {dimension}.",
            evidence=evidence,
            diagnostics=diagnostics or doubts.unsteady_doubts(risk, dimension),
            stretch=jump,
        )


class SlopeRegression(Rule):
    title = "Slope by regression"
    description = "Fits a robust line to the end of the risk curve, and charges twice its slope."

    def choose(self, problem: Problem, largest: int, seed: int | None) -> Choice:
        risk = problem.risk(largest)
        if staircase(risk).longest_jump() is None:
            summary = "Regression stays at D = 1."
            return Choice(1, 0.0, summary, diagnostics=doubts.no_slope(problem, largest))
        plateau = find_plateau(risk)
        stretch = plateau.stretch
        # A rising tail would reward dimensions.
        penalty = max(0.0, 2 * stretch.slope)
        dimension = best_dimension(risk, penalty)
        diagnostics = doubts.stretch_doubts(problem, risk, stretch, dimension)
        if not diagnostics and not plateau.is_long:
            message = "The choice keeps changing with where the line starts."
            diagnostics = (
                Diagnostic("no-plateau", message, (doubts.CROSS_VALIDATE, doubts.AUTOMATIC)),
            )
        return Choice(
            dimension,
            penalty,
            summary=f"The slope by regression picks D = {dimension}.",
            evidence=f"Lines through {len(plateau.slopes)} tails of the curve in a row agree.",
            diagnostics=diagnostics,
            stretch=stretch,
        )


def choose_by_eye(problem: Problem, largest: int, low: int, high: int) -> Choice:
    """The heuristic, on a stretch that the user calls straight."""
    risk = problem.risk(largest)
    end = min(high, len(risk))
    stretch = fit_stretch(risk, min(low, max(end - 1, 1)), end)
    penalty = max(0.0, 2 * stretch.slope)
    dimension = best_dimension(risk, penalty)
    diagnostics = list(doubts.by_eye_doubts(problem, risk, stretch, dimension))
    if end < high:
        diagnostics.insert(
            0, Diagnostic("stretch-cut", f"The curve ends at D = {end}, short of {high}.")
        )
    return Choice(
        dimension,
        penalty,
        summary=f"Your stretch from {stretch.low} to {stretch.high} gives D = {dimension}.",
        evidence=f"Twice its slope is λ = {penalty:.3g}.",
        diagnostics=tuple(diagnostics),
        stretch=stretch,
    )
