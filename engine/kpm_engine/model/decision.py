"""Settle one two-class problem: how far to solve its path, and which classifier to take."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.messages import Diagnostic, Remedy
from kpm_engine.selection.problem import Problem
from kpm_engine.selection.rule import DEFAULT_MAX_DIM, Choice
from kpm_engine.selection.slope import choose_by_eye
from kpm_engine.selection.staircase import best_dimension, penalised_risk
from kpm_engine.settings import ModelSettings
from kpm_engine.solvers.classifier import Classifier
from kpm_engine.solvers.path import HingePath
from kpm_engine.solvers.risks import predicted_signs

# Twice what a dimension takes off the summed loss when it only fits noise.
USUAL_COST = 2.5
HOPELESS = 64.0  # so far above its minimum, the summed penalised loss does not come back
SHORTEST_CURVE = 20
CURVE_BUDGET = 16_000  # points times dimensions, for a curve that is only shown


@dataclass(frozen=True, eq=False)
class Decision:
    risk: Array  # clipped, from D = 1
    curve_extent: int  # how much of it a penalty chooses from; a D set by hand can lie beyond
    choice: Choice  # the one in force
    rule_choice: Choice | None  # the rule's own, if it was asked
    classifier: Classifier
    diagnostics: tuple[Diagnostic, ...]

    @property
    def dimension(self) -> int:
        return self.choice.dimension

    @property
    def penalty(self) -> float | None:
        return self.choice.penalty

    @property
    def follows_rule(self) -> bool:
        return self.choice is self.rule_choice


def reach(path: HingePath, settings: ModelSettings) -> int:
    """The largest D that the rule considers."""
    return min(settings.max_dim or settings.rule.ceiling(len(path.signs)), path.basis.size)


def curve_extent(path: HingePath, settings: ModelSettings) -> int:
    """How long the risk curve is, as far as the steps solved so far can tell."""
    n, longest = len(path.signs), reach(path, settings)
    if settings.max_dim is not None or settings.rule.needs_max_dim:
        return longest
    if settings.penalty is None:
        longest = min(longest, DEFAULT_MAX_DIM, max(CURVE_BUDGET // n, SHORTEST_CURVE))
    cost = n * penalised_risk(path.risk(longest), USUAL_COST / n)
    is_hopeless = cost >= np.minimum.accumulate(cost) + HOPELESS
    is_hopeless[: SHORTEST_CURVE - 1] = False
    length = int(is_hopeless.argmax()) + 1 if is_hopeless.any() else longest
    return max(length, min(settings.stretch[1], path.basis.size)) if settings.stretch else length


def extent(path: HingePath, settings: ModelSettings) -> int:
    return max(curve_extent(path, settings), min(settings.dim or 1, path.basis.size))


def solve(path: HingePath, settings: ModelSettings) -> Iterator[int]:
    """Solve what the settings need, yielding each new dimension."""
    while len(path) < extent(path, settings):
        path.extend(len(path) + 1)
        yield len(path)


def ask_rule(problem: Problem, settings: ModelSettings) -> Choice:
    """The rule's own choice, whatever is set by hand. The settings are resolved."""
    path = problem.path if settings.rule.votes else problem.longest_path
    return settings.rule.choose(problem, reach(path, settings), settings.seed)


def decide(problem: Problem, settings: ModelSettings, rule_choice: Choice | None) -> Decision:
    """`rule_choice` may be None; the rule is then asked only if nothing is set by hand."""
    path, longest = problem.path, problem.longest_path
    for _ in solve(longest, settings):
        pass
    risk, length = problem.risk(extent(longest, settings)), curve_extent(longest, settings)
    if settings.dim is not None:
        dimension = min(settings.dim, len(risk))
        choice = Choice(dimension, None, f"D = {dimension} is set by hand.")
    elif (penalty := settings.penalty) is not None:
        dimension = best_dimension(risk[:length], penalty)
        summary = f"λ = {penalty:.3g} is set by hand, and gives D = {dimension}."
        choice = Choice(dimension, penalty, summary)
    elif settings.stretch is not None:
        choice = choose_by_eye(problem, length, *settings.stretch)
    else:
        choice = rule_choice = rule_choice or ask_rule(problem, settings)

    classifier = classifier_of(choice, path)
    diagnostics = (
        *_classifier_diagnostics(path, classifier, choice, len(risk)),
        *choice.diagnostics,
    )
    return Decision(risk, length, choice, rule_choice, classifier, diagnostics)


def classifier_of(choice: Choice, path: HingePath) -> Classifier:
    return choice.vote.classifier if choice.vote else Classifier.at(path, choice.dimension)


def _classifier_diagnostics(
    path: HingePath, classifier: Classifier, choice: Choice, solved: int
) -> Iterator[Diagnostic]:
    dimension = choice.dimension
    if np.ptp(predicted_signs(classifier.scores(path.basis.values))) == 0:
        can_grow = choice.vote is None and dimension < path.basis.size
        is_weighted = np.ptp(path.weights) > 0
        yield Diagnostic(
            "no-boundary",
            "There is no boundary: every training point gets the same class. "
            f"Try {'a larger D' if can_grow else 'another kernel or width'}"
            f"{'' if is_weighted else ', or weigh the classes equally'}.",
            () if is_weighted else (Remedy("Weigh classes equally", "balanced", True),),
        )
    if path.basis.splits_eigenspace(dimension):
        yield Diagnostic(
            "repeated-eigenvalue",
            f"Eigenvalues {dimension} and {dimension + 1} are equal, "
            f"so the space of D = {dimension} is not unique.",
        )
    unproved = [index + 1 for index, step in enumerate(path.steps[:solved]) if not step.is_optimal]
    # A few, far from the chosen D, hardly move the curve.
    if (dimension in unproved and choice.vote is None) or len(unproved) > solved / 10:
        yield Diagnostic(
            "not-optimal",
            f"The programme is ill-conditioned at {len(unproved)} of the dimensions, from "
            f"D = {unproved[0]}, so the risk there may be too high. Try another σ.",
        )
