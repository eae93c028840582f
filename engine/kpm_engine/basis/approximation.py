"""How far a low-rank basis is from the exact one, judged on a sample of what it leaves out."""

import math
from dataclasses import dataclass

import numpy as np

from kpm_engine.basis.kernels import Kernel
from kpm_engine.basis.low_rank import LowRank, draw
from kpm_engine.runtime.arrays import Array, row_blocks

SAMPLE = 1_000


@dataclass(frozen=True, eq=False)
class Approximation:
    """R is what is left out of the kernel matrix over n. It makes every eigenvalue too low."""

    rank: int
    residual_trace: float  # of R, and so the sum of all the eigenvalues' errors
    residual_norm: float  # R's Frobenius norm, estimated; no one eigenvalue errs by more
    # For each D, an estimate of the largest share by which an eigenvalue up to it is too low.
    relative_errors: Array


def assess(
    kernel: Kernel, points: Array, found: LowRank, eigenvalues: Array, values: Array
) -> Approximation:
    """To first order, an eigenvalue lacks vᵀRv, where v is its unit vector."""
    n, rank, trace = len(points), len(found.pivots), float(found.residuals.mean())
    if not trace > 0:
        return Approximation(rank, 0.0, 0.0, np.zeros(len(eigenvalues)))
    # Drawn in proportion to R's diagonal, the sample's terms are correlations, which are bounded.
    drawn = draw(found.residuals, np.random.default_rng(1).random(SAMPLE))
    sample, roots = points[drawn], np.sqrt(found.residuals[drawn])
    features = kernel.expand(sample, points[found.pivots], found.whitening)
    functions = values[drawn] / roots[:, None]
    squares, products = 0.0, np.zeros(len(eigenvalues))
    for rows in row_blocks(SAMPLE, 2 * SAMPLE * (1 + points.shape[1] // 100)):
        left_out = kernel(sample[rows], sample) - features[rows] @ features.T
        correlations = np.clip(left_out / roots / roots[rows, None], -1, 1)
        np.fill_diagonal(correlations[:, rows], 0)  # a draw with itself is no random pair
        squares += float((correlations**2).sum())
        products += (functions[rows] * (correlations @ functions)).sum(axis=0)
    pairs = SAMPLE * (SAMPLE - 1)
    norm = trace * math.sqrt(squares / pairs + 1 / n)
    errors = np.clip(trace**2 * products / pairs, trace / n, norm)
    return Approximation(rank, trace, norm, np.maximum.accumulate(errors / (eigenvalues + errors)))
