"""The risks of real-valued scores against labels ±1."""

import numpy as np

from kpm_engine.runtime.arrays import Array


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
