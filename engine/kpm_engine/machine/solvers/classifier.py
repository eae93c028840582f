"""A finished function on the eigenfunctions: a classifier for two classes, or a regressor."""

from dataclasses import dataclass

import numpy as np

from kpm_engine.machine.solvers.hinge_lp import Solution
from kpm_engine.runtime.arrays import Array

ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Classifier:
    """The function f = b + γ_1 Ψ_1 + ... + γ_D Ψ_D."""

    coefficients: Array  # (b, γ_1, ..., γ_D)

    @classmethod
    def of(cls, solution: Solution) -> "Classifier":
        return cls(solution.coefficients)

    @property
    def dimension(self) -> int:
        """Return the number of eigenfunctions that it uses."""
        return len(self.coefficients) - 1

    def scores(self, functions: Array) -> Array:
        """Score points, given at least the first `dimension` eigenfunctions at each."""
        return member_scores(functions, self.coefficients[:, None])[:, 0]


class Regressor(Classifier):
    """The same function, as a prediction of a number. However small, that is never rounded."""

    def scores(self, functions: Array) -> Array:
        return linear_scores(functions, self.coefficients[:, None])[:, 0]


def linear_scores(functions: Array, coefficients: Array) -> Array:
    """Evaluate f(x) for each column of coefficients, with shape (points, columns)."""
    return coefficients[0] + (coefficients[1:].T @ functions[:, : len(coefficients) - 1].T).T


def member_scores(functions: Array, coefficients: Array) -> Array:
    """Evaluate classifiers as `linear_scores` does."""
    scores = linear_scores(functions, coefficients)
    # A true zero must stay zero, or rounding would decide the class.
    scores[np.abs(scores) < ROUNDING] = 0
    return scores
