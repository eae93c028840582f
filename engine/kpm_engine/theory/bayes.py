"""Compute the Bayes classifier, the best possible one, of a known law."""

import numpy as np

from kpm_engine.data.sources.law import Law
from kpm_engine.runtime.arrays import Array, row_blocks

FINEST_BLUR = 1e-3  # a law with no noise has no density, so the nearest piece decides


def log_odds(law: Law, points: Array) -> Array:
    """Return the log odds of class 1 at each point. The Bayes classifier is their sign."""
    from scipy.spatial.distance import cdist

    raw, logs = law.unstandardized(points), np.full((2, len(points)), -1e300)
    for piece, (centres, weights, blur) in zip(law.pieces, law.skeleton(900), strict=True):
        blur = max(blur, FINEST_BLUR)
        log_weights = np.log(np.maximum(weights, 1e-300)) - law.n_features * np.log(blur)
        for rows in row_blocks(len(points), len(centres)):
            terms = log_weights - cdist(raw[rows], centres, "sqeuclidean") / (2 * blur**2)
            peak = terms.max(axis=1)
            total = peak + np.log(np.exp(np.maximum(terms - peak[:, None], -50)).sum(axis=1))
            logs[piece.label, rows] = np.logaddexp(logs[piece.label, rows], total)
    return logs[1] - logs[0]
