"""The eigenpairs of a kernel matrix too large to form, from a few hundred of its columns.

Randomly pivoted Cholesky picks each column with probability proportional to its residual. Here it
picks from a pool of points, sampled in that same proportion, and the factor's rows for all the
points are computed in blocks. So no array of size points × pivots is ever stored.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from kpm_engine.basis.kernels import Kernel
from kpm_engine.runtime.arrays import Array, Indices, row_blocks
from kpm_engine.runtime.task import checkpoint, part_of, report

ACTIVITY = "Computing the spectrum"
FIRST_PIVOTS = 64
MIN_ALLOWED_PIVOTS = 600
PIVOTS_PER_FUNCTION = 2
POOL_PER_PIVOT = 4
TOLERANCE = 1e-3  # on the residual trace, as a share of the last eigenvalue wanted
POOL_SAFETY_FACTOR = 100  # the pool's residual understates that of the other points
# Below this share of a point's own k(x, x), its residual is mostly rounding error.
MIN_RESIDUAL = 1e-11
PROGRESS = (0.0, 0.1, 0.7, 0.9, 1.0)  # before and after each round; two rounds usually do


SAMPLE_SIZE = 1_000


@dataclass(frozen=True, eq=False)
class LowRank:
    """k(x, x′) ≈ f(x)·f(x′), with the features f(x) = k(x, points[pivots]) @ whitening."""

    pivots: Indices
    whitening: Array  # upper triangular
    eigenvalues: Array  # of the features' second moments, falling
    vectors: Array
    residuals: Array  # k(x, x) − f(x)·f(x) at each point


def max_pivots(count: int) -> int:
    return max(MIN_ALLOWED_PIVOTS, math.ceil(PIVOTS_PER_FUNCTION * count))


def working_bytes(pivots: int) -> float:
    """Return the memory for two copies of the pool's factor and a few square matrices."""
    return 8.0 * (2 * POOL_PER_PIVOT + 8) * pivots**2


def approximate(kernel: Kernel, points: Array, count: int, rank_tolerance: float) -> LowRank:
    """Approximate the kernel well enough for its first `count` eigenpairs.

    Eigenvalues below `rank_tolerance` times the first need not be accurate.
    """

    def allowance(eigenvalues: Array) -> float:
        last = eigenvalues[count - 1] if len(eigenvalues) >= count else 0.0
        return TOLERANCE * float(max(last, rank_tolerance * eigenvalues.max(initial=0)))

    random, diagonal = np.random.default_rng(0), kernel.diagonal(points)
    max_rank = min(max_pivots(count), len(points))
    found = LowRank(np.empty(0, np.intp), np.empty((0, 0)), np.empty(0), np.empty((0, 0)), diagonal)
    for start, end in pairwise(PROGRESS):
        # A first, cheap round shows up the outlying points, which a uniform pool would miss.
        rank = max_rank if start else min(FIRST_PIVOTS, max_rank)
        residuals = np.where(found.residuals > MIN_RESIDUAL * diagonal, found.residuals, 0)
        if len(found.pivots) == rank or residuals.mean() <= allowance(found.eigenvalues):
            break
        pool = _Pool(kernel, points, found, residuals, rank, random)
        pool.add_pivots(allowance)
        if len(pool.pivots) == len(found.pivots):
            break
        with part_of(ACTIVITY, start / (end - start), 1 / (end - start)):
            found = _decompose(kernel, points, diagonal, *pool.result())
    return found


def draw(shares: Array, uniforms: Array) -> Indices:
    """Map numbers in [0, 1) to indices, each with probability proportional to its share."""
    totals = np.cumsum(shares)
    return totals.searchsorted(np.minimum(uniforms, 1 - 1e-12) * totals[-1], side="right")


class _Pool:
    """The earlier pivots and a weighted sample of the points, with their rows of the factor."""

    def __init__(
        self,
        kernel: Kernel,
        points: Array,
        found: LowRank,
        residuals: Array,
        rank: int,
        random: np.random.Generator,
    ) -> None:
        known, draws, total = len(found.pivots), POOL_PER_PIVOT * rank, residuals.sum()
        # Evenly spaced draws miss no point whose share is large.
        uniforms = (np.arange(draws) + random.random()) / draws
        drawn, copies = np.unique(draw(residuals, uniforms), return_counts=True)
        weights = copies * total / (draws * len(points) * residuals[drawn])

        self._kernel, self._random = kernel, random
        self._members = np.concatenate([found.pivots, drawn])
        self._points = points[self._members]
        self._weights = np.concatenate([np.zeros(known), weights])
        self._residuals = np.concatenate([np.zeros(known), residuals[drawn]])
        self._floors = MIN_RESIDUAL * kernel.diagonal(self._points)
        self._factor = np.empty((rank, len(self._members)))
        self._factor[:known] = kernel.expand(self._points, points[found.pivots], found.whitening).T
        self.pivots = list(range(known))

    def add_pivots(self, allowance: Callable[[Array], float]) -> None:
        """Add pivots until the factor is full, or the residual is far below the allowance."""
        factor, residuals, tolerance = self._factor, self._residuals, 0.0
        next_estimate = len(self.pivots) + FIRST_PIVOTS
        for rank in range(len(self.pivots), len(factor)):
            checkpoint()
            if rank == next_estimate:
                scaled = factor[:rank] * np.sqrt(self._weights)
                tolerance = (
                    allowance(np.linalg.eigvalsh(scaled @ scaled.T)[::-1]) / POOL_SAFETY_FACTOR
                )
                next_estimate *= 2
            residuals[residuals <= self._floors] = 0
            shares = np.cumsum(residuals * self._weights)
            if shares[-1] <= tolerance:
                return
            pivot = int(shares.searchsorted(self._random.random() * shares[-1], side="right"))
            row = self._kernel(self._points[pivot : pivot + 1], self._points)[0]
            row -= factor[:rank, pivot] @ factor[:rank]
            if not row[pivot] > self._floors[pivot] / 2:
                return  # the residuals are down to their rounding
            factor[rank] = row / math.sqrt(row[pivot])
            residuals -= factor[rank] ** 2
            residuals[pivot] = 0
            self.pivots.append(pivot)

    def result(self) -> tuple[Indices, Array]:
        """Return the pivots as indices into all the points, and their whitening matrix."""
        triangle = np.triu(self._factor[: len(self.pivots), self.pivots])
        return self._members[self.pivots], np.asarray(np.linalg.inv(triangle), dtype=float)


def _decompose(
    kernel: Kernel, points: Array, diagonal: Array, pivots: Indices, whitening: Array
) -> LowRank:
    """Compute the eigenpairs and the residuals for these pivots, in one pass over the points."""
    n, rank, anchors = len(points), len(pivots), points[pivots]
    moments, residuals = np.zeros((rank, rank)), np.empty(n)
    for rows in row_blocks(n, max(rank, points.shape[1])):
        report(ACTIVITY, rows.start / n)
        features = kernel(points[rows], anchors) @ whitening
        moments += features.T @ features
        residuals[rows] = diagonal[rows] - np.vecdot(features, features)
    checkpoint()
    eigenvalues, vectors = np.linalg.eigh(moments / n)
    return LowRank(pivots, whitening, eigenvalues[::-1], vectors[:, ::-1], np.maximum(residuals, 0))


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
