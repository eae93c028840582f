"""The automatic rule: norm-bounded classifiers at a grid of dimensions all vote.

Each has the weight √D·exp(−(M + p·D)/T), where M counts its mistakes on points left out. With
more than two classes, a voter is one classifier for each class, and they are judged together.
For numbers, M is the summed squared error on points left out, and the weight is exp(−M/T).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kpm_engine.machine.selection.diagnostics import more_dimensions
from kpm_engine.machine.selection.problem import Problem, RiskCurve, judges
from kpm_engine.machine.selection.selector import DEFAULT_MAX_DIM, Choice, Rule, Vote
from kpm_engine.machine.selection.staircase import penalised_risk
from kpm_engine.machine.solvers.classifier import Classifier
from kpm_engine.machine.solvers.cost_grid import RidgeFits
from kpm_engine.machine.solvers.error_measure import USUAL_COST, ErrorMeasure, SquaredError
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.cache import Memo
from kpm_engine.runtime.messages import Diagnostic
from kpm_engine.runtime.task import announce_slow_work, report

GRID = (1, 2, 3, 5, 8, 12, 20, 32, 50, 80, 128, 200)
MIN_GRID_END = 20
MAX_GRID_END = 300
MISTAKES_PER_DIMENSION = 0.04
SPARE_MISTAKES = 10  # keeps T from vanishing on clean data
ALIKE = 0.02  # between two members' clipped scores, in root mean square
ALIKE_NUMBERS = 0.05  # likewise, as a share of the least root mean squared error
SQUARED_TEMPERATURE = 0.25  # T, in standard deviations of the least summed squared error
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
        return self._vote([curve])[0]

    def select_all(self, problems: Sequence[Problem], memo: Memo) -> list[Choice]:
        return memo(self._vote, problems)

    def _begin(self, largest: int) -> list[int]:
        """List the voters' dimensions."""
        announce_slow_work()
        return dimension_grid(largest)

    def _vote(self, problems: Sequence[Problem]) -> list[Choice]:
        grid = self._begin(min(self.max_dim, problems[0].rank))
        dimensions = np.array(grid, dtype=float)
        fits: list[list[RidgeFits]] = [[] for _ in problems]
        for done, problem in enumerate(problems):
            for dimension in grid:
                report("Weighing the dimensions", (done + dimension / grid[-1]) / len(problems))
                fits[done].append(problem.ridge_fits(dimension))
        voters = list(zip(*fits, strict=True))  # [dimension][class]
        measure = problems[0].measure
        judge = _judge_numbers if isinstance(measure, SquaredError) else _judge_classes
        found = judge(problems, voters, dimensions)
        weights = found.weights
        weights[weights < NEGLIGIBLE * weights.max()] = 0
        weights /= weights.sum()

        shares, least = weights.sum(axis=1), found.mistakes.min(axis=1)
        dimension = grid[shares.argmax()]
        low, high = dimensions[np.searchsorted(np.cumsum(shares), [0.05, 0.95])]
        where = f"at D = {low:.0f}" if low == high else f"from D = {low:.0f} to {high:.0f}"
        shared = Choice(
            dimension,
            found.penalty,
            np.empty(0),
            summary=f"The automatic rule averages over D, with most weight at D = {dimension}.",
            evidence=f"Nine tenths of the weight lie {where}.",
            diagnostics=_diagnose(problems[0], dimensions, least, found.deviation),
        )
        errors = least / found.judged
        votes = (Vote(*_average(own, weights, measure), dimensions, shares, errors) for own in fits)
        return [replace(shared, vote=vote) for vote in votes]

    def _until_hopeless(self, curve: RiskCurve, longest: int) -> int:
        """Find where the penalised risk has risen too far to come back, up to `longest`."""
        if not self.is_open_ended or isinstance(curve.measure, SquaredError):  # which costs little
            return super().curve_length(curve)
        longest = min(longest, self.max_dim, curve.rank)
        for solved in range(MIN_GRID_END, longest + MIN_GRID_END, MIN_GRID_END):
            risk = curve.risk(min(solved, longest))
            cost = curve.size * penalised_risk(risk, USUAL_COST / curve.size)
            is_hopeless = cost >= np.minimum.accumulate(cost) + HOPELESS
            if is_hopeless[MIN_GRID_END - 1 :].any():
                return MIN_GRID_END + int(is_hopeless[MIN_GRID_END - 1 :].argmax())
        return longest


@dataclass(frozen=True)
class VoteAtOneDimension(Averaging):
    """Only the members at `max_dim` vote. It is quick, and looks much like the whole vote."""

    def _begin(self, largest: int) -> list[int]:
        return [largest]


def grid_end(n: int) -> int:
    """Return the largest D that votes on n points, if the user sets none."""
    return min(n, MAX_GRID_END)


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


@dataclass(frozen=True, eq=False)
class _Judgement:
    mistakes: Array  # or squared errors: [dimension, cost], summed over the points left out
    judged: int  # how many points those are
    deviation: float  # the standard deviation of the least of them
    weights: Array
    penalty: float | None  # on a dimension, for each point


def _judge_classes(
    problems: Sequence[Problem], voters: Sequence[Sequence[RidgeFits]], dimensions: Array
) -> _Judgement:
    mistakes, judged = _left_out_mistakes(problems, voters)
    weights = _merge_alike(member_weights(mistakes, dimensions), voters, ALIKE, limit=1)
    penalty = MISTAKES_PER_DIMENSION / judged
    return _Judgement(mistakes, judged, temperature(mistakes.min()), weights, penalty)


def _judge_numbers(
    problems: Sequence[Problem], voters: Sequence[Sequence[RidgeFits]], _: Array
) -> _Judgement:
    path, rows = problems[0].path, problems[0].path.judged_rows()
    left_out = np.array([voter[0].left_out_scores for voter in voters])  # [dimension, cost, point]
    losses = path.weights[rows] * (left_out - path.targets[rows]) ** 2
    totals = losses.sum(axis=2)
    best = losses[np.unravel_index(totals.argmin(), totals.shape)]
    deviation = float(np.sqrt(len(rows)) * best.std()) + 1e-14 * path.measure.scale
    weights = np.exp((totals.min() - totals) / (SQUARED_TEMPERATURE * deviation))
    weights = _merge_alike(weights, voters, ALIKE_NUMBERS * np.sqrt(best.mean()), limit=np.inf)
    return _Judgement(totals, len(rows), deviation, weights, None)


def _left_out_mistakes(
    problems: Sequence[Problem], voters: Sequence[Sequence[RidgeFits]]
) -> tuple[Array, int]:
    """Count the weighted mistakes at each dimension and cost, and the points that were judged."""
    labels, weights = judges(problems)
    mistakes = []
    for voter in voters:
        scores = np.array([fit.left_out_scores for fit in voter])  # [class, cost, point]
        answers = scores[0] > 0 if len(problems) == 1 else scores.argmax(axis=0)
        mistakes.append((answers != labels) @ weights)
    return np.array(mistakes), len(labels)


def _merge_alike(
    weights: Array, voters: Sequence[Sequence[RidgeFits]], tolerance: float, limit: float
) -> Array:
    """Move a member's weight to the D below it, if its further functions change nothing.

    The scores are compared once they are clipped to ±`limit`.
    """
    result = np.zeros_like(weights)
    for cost in range(weights.shape[1]):
        clipped = [np.clip([fit.scores[cost] for fit in voter], -limit, limit) for voter in voters]
        holder = 0
        for row, own in enumerate(clipped):
            if np.mean((own - clipped[holder]) ** 2, axis=1).max() > tolerance**2:
                holder = row
            result[holder, cost] += weights[row, cost]
    return result


def _average(
    fits: Sequence[RidgeFits], weights: Array, measure: ErrorMeasure
) -> tuple[Classifier, Array]:
    """Average one class's members, and their scores on points left out."""
    used = [(fit, shares) for fit, shares in zip(fits, weights, strict=True) if shares.any()]
    coefficients = np.zeros(used[-1][0].dimension + 1)
    for fit, shares in used:
        coefficients[: fit.dimension + 1] += fit.coefficients @ shares
    left_out = np.sum([shares @ fit.left_out_scores for fit, shares in used], axis=0)
    return measure.function(coefficients), left_out


def _diagnose(
    curve: RiskCurve, dimensions: Array, mistakes: Array, deviation: float
) -> tuple[Diagnostic, ...]:
    """Warn if the user's largest D ends the grid while the members are still improving."""
    largest = int(dimensions[-1])
    halfway = mistakes[dimensions <= largest / 2].min(initial=np.inf)
    is_gaining = halfway - mistakes.min() > deviation
    remedies = more_dimensions(curve, largest)
    if not (is_gaining and remedies and largest < grid_end(curve.size)):
        return ()
    message = f"The vote is still improving at the largest D, {largest}."
    return (Diagnostic("at-largest-dim", message, remedies),)
