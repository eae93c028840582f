"""A finished two-class classifier on the eigenfunctions."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

import numpy as np

from kpm_engine.runtime.arrays import Array, row_blocks
from kpm_engine.solvers.hinge_lp import Solution

ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Classifier:
    """One function, or the weighted mean of several, each clipped to [−1, 1]."""

    coefficients: Array  # (dimension + 1, members), the intercepts in row 0
    weights: Array | None  # (members,), or None for a single function

    @classmethod
    def of(cls, solution: Solution) -> "Classifier":
        return cls(solution.coefficients[:, None], None)

    @property
    def dimension(self) -> int:
        """Return the number of eigenfunctions that it uses."""
        return len(self.coefficients) - 1

    @property
    def mean_coefficients(self) -> Array:
        return self.coefficients @ (np.ones(1) if self.weights is None else self.weights)

    def unclipped(self) -> "Classifier":
        """Return the single function that averages the members without clipping them."""
        return self if self.weights is None else Classifier(self.mean_coefficients[:, None], None)

    def scores(self, functions: Array) -> Array:
        """Score points, given at least the first `dimension` eigenfunctions at each."""
        scores = np.empty(len(functions))
        for rows in row_blocks(len(functions), max(self.coefficients.shape)):
            members = member_scores(functions[rows], self.coefficients)
            scores[rows] = self.combine(members.T.__getitem__)
        return scores

    def combine(self, member: Callable[[int], Array]) -> Array:
        """Compute the score, given a way to evaluate each member."""
        if self.weights is None:
            return member(0)
        votes = (
            weight * np.clip(member(index), -1, 1) for index, weight in enumerate(self.weights)
        )
        return reduce(np.add, votes)


def member_scores(functions: Array, coefficients: Array) -> Array:
    """Evaluate f(x) for each column of coefficients, with shape (points, columns)."""
    scores = coefficients[0] + (coefficients[1:].T @ functions[:, : len(coefficients) - 1].T).T
    # A true zero must stay zero, or rounding would decide the class.
    scores[np.abs(scores) < ROUNDING] = 0
    return scores
