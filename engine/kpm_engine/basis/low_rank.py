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
