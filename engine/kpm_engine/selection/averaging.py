"""The automatic rule: norm-bounded classifiers at a ladder of dimensions all vote.

Each has the weight √D·exp(−(M + p·D)/T), where M counts its mistakes on points left out.
"""

import numpy as np

from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.messages import Diagnostic
from kpm_engine.runtime.task import report
from kpm_engine.selection.diagnostics import more_dimensions
from kpm_engine.selection.problem import Problem
from kpm_engine.selection.rule import Choice, Rule, Vote
from kpm_engine.solvers.classifier import Classifier
from kpm_engine.solvers.dimension_grid import RidgeFits

RUNGS = (1, 2, 3, 5, 8, 12, 20, 32, 50, 80, 128, 200)
SHORTEST_LADDER = 20
LONGEST_LADDER = 300
MISTAKES_PER_DIMENSION = 0.04
SPARE_MISTAKES = 10  # keeps T from vanishing on clean data
ALIKE = 0.02  # between two members' clipped scores, in root mean square
NEGLIGIBLE = 1e-3  # of the largest weight


class Averaging(Rule):
    title = "Automatic (averaging)"
    description = "Lets many dimensions vote, each by how well it predicts points left out."
    needs_max_dim = False
    is_slow = True
    votes = True

    def ceiling(self, n: int) -> int:
        return max(SHORTEST_LADDER, min(n // 2, LONGEST_LADDER))

    def choose(self, problem: Problem, largest: int, seed: int | None) -> Choice:
        rungs = []
        for dimension in ladder(largest):
            report("Weighing the dimensions", dimension / largest / 2)
            rungs.append(problem.rung(dimension))
        vote = _vote(rungs, problem.size)
        dimension = int(vote.dimensions[vote.weights.argmax()])
        low, high = vote.dimensions[np.searchsorted(np.cumsum(vote.weights), [0.05, 0.95])]
        where = f"at D = {low:.0f}" if low == high else f"from D = {low:.0f} to {high:.0f}"
        return Choice(
            dimension,
            MISTAKES_PER_DIMENSION / problem.size,
            summary=f"The automatic rule averages over D, with most weight at D = {dimension}.",
            evidence=f"Nine tenths of the weight lie {where}.",
            diagnostics=self._doubts(problem, vote),
            vote=vote,
        )

    def _doubts(self, problem: Problem, vote: Vote) -> tuple[Diagnostic, ...]:
        """Whether a largest D of the user's stops the ladder while it still gains."""
        largest, mistakes = int(vote.dimensions[-1]), problem.size * vote.errors
        halfway = mistakes[vote.dimensions <= largest / 2].min(initial=np.inf)
        is_gaining = halfway - mistakes.min() > temperature(mistakes.min())
        remedies = more_dimensions(problem, largest)
        if not (is_gaining and remedies and largest < self.ceiling(problem.size)):
            return ()
        message = f"The vote is still improving at the largest D, {largest}."
        return (Diagnostic("at-largest-dim", message, remedies),)


def ladder(largest: int) -> list[int]:
    """The rungs, ending at `largest` and leaving out one that would lie just below it."""
    return [*(dimension for dimension in RUNGS if 1.2 * dimension < largest), largest]


def temperature(mistakes: float) -> float:
    """About the standard deviation of such a count."""
    return float(np.sqrt(mistakes + SPARE_MISTAKES))


def member_weights(mistakes: Array, dimensions: Array) -> Array:
    """A higher rung stands for more dimensions, hence the √D."""
    costs = mistakes + MISTAKES_PER_DIMENSION * dimensions[:, None]
    weights = np.exp((costs.min() - costs) / temperature(mistakes.min()))
    weights *= np.sqrt(dimensions[:, None])
    return weights / weights.sum()


def _handed_down(weights: Array, rungs: list[RidgeFits]) -> Array:
    """A member whose further functions change nothing gives its weight to the one below."""
    result = np.zeros_like(weights)
    for bound in range(weights.shape[1]):
        holder = 0
        for row, rung in enumerate(rungs):
            change = rung.clipped_margins[bound] - rungs[holder].clipped_margins[bound]
            if np.sqrt(np.mean(change**2)) > ALIKE:
                holder = row
            result[holder, bound] += weights[row, bound]
    return result


def _vote(rungs: list[RidgeFits], n: int) -> Vote:
    dimensions = np.array([rung.dimension for rung in rungs], dtype=float)
    mistakes = np.array([rung.left_out_mistakes for rung in rungs])
    weights = _handed_down(member_weights(mistakes, dimensions), rungs)
    weights[weights < NEGLIGIBLE * weights.max()] = 0
    weights /= weights.sum()
    members = np.argwhere(weights)
    coefficients = np.zeros((rungs[members[-1, 0]].dimension + 1, len(members)))
    for column, (row, bound) in enumerate(members):
        coefficients[: rungs[row].dimension + 1, column] = rungs[row].coefficients[:, bound]
    classifier = Classifier(coefficients, weights[weights > 0])
    return Vote(classifier, dimensions, weights.sum(axis=1), mistakes.min(1) / n)
