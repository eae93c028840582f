"""A finished function on the eigenfunctions, and the risks of its scores."""

from dataclasses import dataclass

import numpy as np

from kpm_engine.runtime.arrays import Array

ROUNDING = 1e-9


def hinge_risks(scores: Array, signs: Array, weights: Array) -> tuple[float, float]:
    """Return the hinge risk, and that of the scores clipped to [−1, 1], where no loss exceeds 2.

    The weights have mean 1.
    """
    return hinge_risks_of_margins(signs * scores, weights)


def hinge_risks_of_margins(margins: Array, weights: Array) -> tuple[float, float]:
    losses, n = np.maximum(1 - margins, 0), len(margins)
    return float(weights @ losses) / n, float(weights @ np.minimum(losses, 2)) / n


def error_rates(scores: Array, signs: Array) -> Array:
    """Return the share of mistakes in each column of scores."""
    return ((scores >= 0) != (signs[:, None] > 0)).mean(axis=0)


def clipped_risks(scores: Array, signs: Array) -> Array:
    """Return the unweighted clipped hinge risk of each column of scores."""
    return 1 - signs @ np.clip(scores, -1, 1) / len(signs)


def predicted_signs(scores: Array) -> Array:
    return np.where(scores >= 0, 1.0, -1.0)


@dataclass(frozen=True, eq=False)
class Classifier:
    """The function f = b + γ_1 Ψ_1 + ... + γ_D Ψ_D."""

    coefficients: Array  # (b, γ_1, ..., γ_D)

    @property
    def dimension(self) -> int:
        """Return the number of eigenfunctions that it uses."""
        return len(self.coefficients) - 1

    def scores(self, functions: Array) -> Array:
        """Score points, given at least the first `dimension` eigenfunctions at each."""
        return member_scores(functions, self.coefficients[:, None])[:, 0]


def linear_scores(functions: Array, coefficients: Array) -> Array:
    """Evaluate f(x) for each column of coefficients, with shape (points, columns)."""
    return coefficients[0] + (coefficients[1:].T @ functions[:, : len(coefficients) - 1].T).T


def member_scores(functions: Array, coefficients: Array) -> Array:
    """Evaluate classifiers as `linear_scores` does."""
    scores = linear_scores(functions, coefficients)
    # A true zero must stay zero, or rounding would decide the class.
    scores[np.abs(scores) < ROUNDING] = 0
    return scores
