"""The risks of real-valued scores against labels ±1."""

import numpy as np

from kpm_engine.core.arrays import Array


def hinge_risk(scores: Array, signs: Array, weights: Array) -> float:
    return float(weights @ np.maximum(1 - signs * scores, 0) / weights.sum())


def clipped_risk(scores: Array, signs: Array, weights: Array) -> float:
    """The hinge risk of the scores clipped to [−1, 1], so that no point costs more than 2."""
    return hinge_risk(np.clip(scores, -1, 1), signs, weights)


def predicted_signs(scores: Array) -> Array:
    return np.where(scores >= 0, 1.0, -1.0)
