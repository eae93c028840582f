"""Estimate the error of a low-rank basis, from a sample of the residual kernel matrix."""

import math
from dataclasses import dataclass

import numpy as np

from kpm_engine.basis.kernels import Kernel
from kpm_engine.basis.low_rank import LowRank, draw
from kpm_engine.runtime.arrays import Array, row_blocks

SAMPLE_SIZE = 1_000


@dataclass(frozen=True, eq=False)
class Approximation:
    """The size of R = (kernel matrix − its approximation)/n. R makes every eigenvalue too low."""

    rank: int
    residual_trace: float  # of R, and so the sum of all the eigenvalues' errors
    residual_norm: float  # R's Frobenius norm, estimated; no one eigenvalue errs by more
    # For each D, an estimate of the largest share by which an eigenvalue up to it is too low.
    relative_errors: Array


def assess(
    kernel: Kernel, points: Array, found: LowRank, eigenvalues: Array, values: Array
) -> Approximation:
    """Estimate the errors. To first order, an eigenvalue with unit vector v is too low by vᵀRv."""
    n, rank, trace = len(points), len(found.pivots), float(found.residuals.mean())
    if not trace > 0:
        return Approximation(rank, 0.0, 0.0, np.zeros(len(eigenvalues)))
    # Sampling in proportion to R's diagonal turns the terms into correlations, which are bounded.
    drawn = draw(found.residuals, np.random.default_rng(1).random(SAMPLE_SIZE))
    sample, roots = points[drawn], np.sqrt(found.residuals[drawn])
    features = kernel.expand(sample, points[found.pivots], found.whitening)
    functions = values[drawn] / roots[:, None]
    squares, products = 0.0, np.zeros(len(eigenvalues))
    for rows in row_blocks(SAMPLE_SIZE, 2 * SAMPLE_SIZE * (1 + points.shape[1] // 100)):
        left_out = kernel(sample[rows], sample) - features[rows] @ features.T
        correlations = np.clip(left_out / roots / roots[rows, None], -1, 1)
        np.fill_diagonal(correlations[:, rows], 0)  # leave out the pairs of a draw with itself
        squares += float((correlations**2).sum())
        products += (functions[rows] * (correlations @ functions)).sum(axis=0)
    pairs = SAMPLE_SIZE * (SAMPLE_SIZE - 1)
    norm = trace * math.sqrt(squares / pairs + 1 / n)
    errors = np.clip(trace**2 * products / pairs, trace / n, norm)
    return Approximation(rank, trace, norm, np.maximum.accumulate(errors / (eigenvalues + errors)))
