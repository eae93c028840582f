"""The leading eigenpairs of the matrix √w_i · k(x_i, x_j) · √w_j, to rounding error.

Dense work goes through `numpy.linalg`: `scipy.linalg` holds the GIL and would freeze the window.
"""

import numpy as np

from kpm_engine.core.arrays import Array, row_blocks
from kpm_engine.core.task import checkpoint
from kpm_engine.spectrum.kernels import Kernel

ALWAYS_DENSE_UP_TO = 500
ITERATIVE_FROM = 1_100
LARGEST_CHOLESKY_RANK = 900
# Six orders below the smallest eigenvalue that a basis keeps.
CHOLESKY_TOLERANCE = 1e-14
LANCZOS_RESTARTS = 60


def leading_eigenpairs(
    kernel: Kernel, points: Array, weights: Array, count: int
) -> tuple[Array, Array]:
    """At most `count` eigenvalues, largest first, and their unit eigenvectors as columns."""
    roots = np.sqrt(weights)
    if len(points) > ALWAYS_DENSE_UP_TO:
        factor = _pivoted_cholesky(kernel, points, roots)
        if factor is not None:
            values, vectors = _largest_first(*np.linalg.eigh(factor @ factor.T), count)
            vectors = factor.T @ vectors
            return values, vectors / np.linalg.norm(vectors, axis=0)
    matrix = np.empty((len(points), len(points)))
    for rows in row_blocks(*matrix.shape):
        matrix[rows] = kernel(points[rows], points) * roots[rows, None] * roots
    if len(points) >= max(ITERATIVE_FROM, 8 * count):
        pairs = _lanczos(matrix, count)
        if pairs is not None:
            return _largest_first(*pairs, count)
    return _largest_first(*np.linalg.eigh(matrix), count)


def _largest_first(values: Array, vectors: Array, count: int) -> tuple[Array, Array]:
    order = np.argsort(values)[::-1][:count]
    return values[order], vectors[:, order]


def _pivoted_cholesky(kernel: Kernel, points: Array, roots: Array) -> Array | None:
    """F with FᵀF equal to the matrix, or None if its numerical rank is too high to pay."""
    residual = kernel.diagonal(points) * roots**2
    trace = residual.sum()
    factor = np.empty((min(len(points) // 2, LARGEST_CHOLESKY_RANK), len(points)))
    for rank in range(len(factor)):
        checkpoint()
        left = residual.sum()
        if left <= CHOLESKY_TOLERANCE * trace:
            return factor[:rank] if rank else None
        if rank == len(factor) // 3 and left > 1e-3 * trace:
            return None
        pivot = int(residual.argmax())
        column = kernel(points[pivot : pivot + 1], points)[0] * roots * roots[pivot]
        factor[rank] = (column - factor[:rank, pivot] @ factor[:rank]) / np.sqrt(residual[pivot])
        residual = np.maximum(residual - factor[rank] ** 2, 0)
        residual[pivot] = 0
    return None


def _lanczos(matrix: Array, count: int) -> tuple[Array, Array] | None:
    from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh

    def multiply(vector: Array) -> Array:
        checkpoint()
        return matrix @ vector

    operator = LinearOperator(matrix.shape, matvec=multiply, dtype=float)
    start = np.random.default_rng(0).standard_normal(len(matrix))
    try:
        return eigsh(operator, count, which="LA", v0=start, maxiter=LANCZOS_RESTARTS)
    except ArpackError:
        return None
