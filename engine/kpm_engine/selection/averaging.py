"""The automatic rule: norm-bounded classifiers at a grid of dimensions all vote.

Each has the weight √D·exp(−(M + p·D)/T), where M counts its mistakes on points left out.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.messages import Diagnostic
from kpm_engine.runtime.task import announce_slow_work, report
from kpm_engine.selection.diagnostics import more_dimensions
from kpm_engine.selection.problem import Problem, RiskCurve
from kpm_engine.selection.selector import DEFAULT_MAX_DIM, Choice, Rule, Vote
from kpm_engine.selection.staircase import USUAL_COST, penalised_risk
from kpm_engine.solvers.classifier import Classifier
from kpm_engine.solvers.dimension_grid import RidgeFits

GRID = (1, 2, 3, 5, 8, 12, 20, 32, 50, 80, 128, 200)
MIN_GRID_END = 20
MAX_GRID_END = 300
MISTAKES_PER_DIMENSION = 0.04
SPARE_MISTAKES = 10  # keeps T from vanishing on clean data
ALIKE = 0.02  # between two members' clipped scores, in root mean square
NEGLIGIBLE = 1e-3  # of the largest weight
HOPELESS = 64.0  # so far above its minimum, the summed penalised loss does not come back
CURVE_BUDGET = 16_000  # points times dimensions, for a curve that is only reported


@dataclass(frozen=True)
class Averaging(Rule):
    title = "Automatic (averaging)"
    description = "Lets many dimensions vote, each by how well it predicts points left out."

    @classmethod
    def of(cls, max_dim: int | None, published: int | None, n: int, seed: int | None) -> Self:
        return cls(max_dim or grid_end(n), max_dim is None)

    def curve_length(self, curve: RiskCurve) -> int:
        """Keep the curve short, because the vote does not read it."""
        affordable = min(DEFAULT_MAX_DIM, max(CURVE_BUDGET // curve.size, MIN_GRID_END))
        return self._until_hopeless(curve, affordable)

    def penalised_length(self, curve: RiskCurve) -> int:
        return self._until_hopeless(curve, self.max_dim)

    def select(self, curve: RiskCurve) -> Choice:
        assert isinstance(curve, Problem)
        announce_slow_work()
        fits, largest = [], min(self.max_dim, curve.rank)
        for dimension in dimension_grid(largest):
            report("Weighing the dimensions", dimension / largest)
            fits.append(curve.ridge_fits(dimension))
        vote = _vote(fits, curve.size)
        dimension = int(vote.dimensions[vote.weights.argmax()])
        low, high = vote.dimensions[np.searchsorted(np.cumsum(vote.weights), [0.05, 0.95])]
        where = f"at D = {low:.0f}" if low == high else f"from D = {low:.0f} to {high:.0f}"
        return Choice(
            dimension,
            MISTAKES_PER_DIMENSION / curve.size,
            np.empty(0),
            summary=f"The automatic rule averages over D, with most weight at D = {dimension}.",
            evidence=f"Nine tenths of the weight lie {where}.",
            diagnostics=_diagnose(curve, vote),
            vote=vote,
        )

    def _until_hopeless(self, curve: RiskCurve, longest: int) -> int:
        """Find where the penalised risk has risen too far to come back, up to `longest`."""
        if not self.is_open_ended:
            return super().curve_length(curve)
        longest = min(longest, self.max_dim, curve.rank)
        for solved in range(MIN_GRID_END, longest + MIN_GRID_END, MIN_GRID_END):
            risk = curve.risk(min(solved, longest))
            cost = curve.size * penalised_risk(risk, USUAL_COST / curve.size)
            is_hopeless = cost >= np.minimum.accumulate(cost) + HOPELESS
            if is_hopeless[MIN_GRID_END - 1 :].any():
                return MIN_GRID_END + int(is_hopeless[MIN_GRID_END - 1 :].argmax())
        return longest


def grid_end(n: int) -> int:
    """Return the largest D that votes on n points, if the user sets none."""
    return max(MIN_GRID_END, min(n // 2, MAX_GRID_END))


def _diagnose(curve: RiskCurve, vote: Vote) -> tuple[Diagnostic, ...]:
    """Warn if the user's largest D ends the grid while the members are still improving."""
    largest, mistakes = int(vote.dimensions[-1]), curve.size * vote.errors
    halfway = mistakes[vote.dimensions <= largest / 2].min(initial=np.inf)
    is_gaining = halfway - mistakes.min() > temperature(mistakes.min())
    remedies = more_dimensions(curve, largest)
    if not (is_gaining and remedies and largest < grid_end(curve.size)):
        return ()
    message = f"The vote is still improving at the largest D, {largest}."
    return (Diagnostic("at-largest-dim", message, remedies),)


def dimension_grid(largest: int) -> list[int]:
    """List the voters' dimensions up to `largest`, without one that would lie just below it."""
    return [*(dimension for dimension in GRID if 1.2 * dimension < largest), largest]


def temperature(mistakes: float) -> float:
    """Estimate the standard deviation of a count of mistakes."""
    return float(np.sqrt(mistakes + SPARE_MISTAKES))


def member_weights(mistakes: Array, dimensions: Array) -> Array:
    """Weigh each member. A higher point of the grid stands for more dimensions, hence the √D."""
    costs = mistakes + MISTAKES_PER_DIMENSION * dimensions[:, None]
    weights = np.exp((costs.min() - costs) / temperature(mistakes.min()))
    weights *= np.sqrt(dimensions[:, None])
    return weights / weights.sum()


def _merge_alike(weights: Array, fits: list[RidgeFits]) -> Array:
    """Move a member's weight to the D below it, if its further functions change nothing."""
    result = np.zeros_like(weights)
    for bound in range(weights.shape[1]):
        holder = 0
        for row, fit in enumerate(fits):
            change = fit.clipped_margins[bound] - fits[holder].clipped_margins[bound]
            if np.sqrt(np.mean(change**2)) > ALIKE:
                holder = row
            result[holder, bound] += weights[row, bound]
    return result


def _vote(fits: list[RidgeFits], n: int) -> Vote:
    dimensions = np.array([fit.dimension for fit in fits], dtype=float)
    mistakes = np.array([fit.left_out_mistakes for fit in fits])
    weights = _merge_alike(member_weights(mistakes, dimensions), fits)
    weights[weights < NEGLIGIBLE * weights.max()] = 0
    weights /= weights.sum()
    members = np.argwhere(weights)
    coefficients = np.zeros((fits[members[-1, 0]].dimension + 1, len(members)))
    for column, (row, bound) in enumerate(members):
        coefficients[: fits[row].dimension + 1, column] = fits[row].coefficients[:, bound]
    classifier = Classifier(coefficients, weights[weights > 0])
    return Vote(classifier, dimensions, weights.sum(axis=1), mistakes.min(1) / n)
