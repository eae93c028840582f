"""The leading eigenpairs of the matrix √w_i · k(x_i, x_j) · √w_j.

Long dense work goes through `numpy.linalg`: `scipy.linalg` holds the GIL, freezing the window.
"""

import math
from collections.abc import Callable

import numpy as np

from kpm_engine.basis.kernels import Kernel
from kpm_engine.runtime.arrays import BLOCK_ENTRIES, Array, row_blocks
from kpm_engine.runtime.task import checkpoint

MIN_CHOLESKY_POINTS = 250
# Up to here, LAPACK's pivoted Cholesky holds the GIL for less than a thread's time slice.
MAX_LAPACK_POINTS = 500
BAND_ROWS = 50
# Up to here, the whole matrix and its dense decomposition take a fraction of a second.
MAX_DENSE_POINTS = 1_100
MAX_CHOLESKY_RANK = 900
# Stop at this relative residual trace: four orders below the least eigenvalue that a basis keeps.
CHOLESKY_TOLERANCE = 1e-12
# Or stop at this share of the trace beyond the wanted eigenpairs, if that is more.
TAIL_TOLERANCE = 1e-7
LANCZOS_RESTARTS = 100

Rows = Callable[[slice], Array]


def leading_eigenpairs(
    kernel: Kernel, points: Array, weights: Array, count: int
) -> tuple[Array, Array]:
    """Return at most `count` eigenvalues, largest first, and their unit eigenvectors as columns."""
    n, roots = len(points), np.sqrt(weights)
    kernel, points = kernel.prepared(points)

    def compute_rows(rows: slice) -> Array:
        block = kernel(points[rows], points)
        block *= roots[rows, None]
        block *= roots
        return block

    matrix = _assemble(compute_rows, n) if MAX_LAPACK_POINTS < n <= MAX_DENSE_POINTS else None
    if n >= MIN_CHOLESKY_POINTS:
        if n <= MAX_LAPACK_POINTS:
            factor = _lapack_cholesky(kernel, points, roots, count)
        elif matrix is None:
            factor = _pivoted_cholesky(compute_rows, kernel.diagonal(points) * weights, count)
        else:
            factor = _pivoted_cholesky(matrix.__getitem__, matrix.diagonal(), count)
        if factor is not None:
            values, vectors = _largest_first(*np.linalg.eigh(factor @ factor.T), count)
            vectors = factor.T @ vectors
            return values, vectors / np.linalg.norm(vectors, axis=0)
    pairs = _lanczos(kernel, points, roots, count) if _suits_lanczos(n, count) else None
    if pairs is None:
        pairs = np.linalg.eigh(_assemble(compute_rows, n) if matrix is None else matrix)
    return _largest_first(*pairs, count)


def solver_bytes(n: int, count: int) -> float:
    """Bound the memory needed: half the matrix for Lanczos, four matrices for a dense solver."""
    return 8.0 * n * n * (0.5 if _suits_lanczos(n, count) else 4)


def _suits_lanczos(n: int, count: int) -> bool:
    """Return whether so few eigenpairs are wanted that Lanczos beats a dense solver."""
    return n > max(MAX_DENSE_POINTS, 5 * count)


def _assemble(compute_rows: Rows, n: int) -> Array:
    if n * n <= BLOCK_ENTRIES:
        return compute_rows(slice(None))
    matrix = np.empty((n, n))
    for rows in row_blocks(n, n):
        matrix[rows] = compute_rows(rows)
    return matrix


def _largest_first(values: Array, vectors: Array, count: int) -> tuple[Array, Array]:
    order = np.argsort(values)[::-1][:count]
    return values[order], vectors[:, order]


def _lapack_cholesky(kernel: Kernel, points: Array, roots: Array, count: int) -> Array | None:
    """Compute the same factor as `_pivoted_cholesky`, in one call to LAPACK."""
    from scipy.linalg.lapack import dpstrf

    n = len(points)
    upper = np.zeros((n, n))
    for start in range(0, n, BAND_ROWS):
        rows = slice(start, start + BAND_ROWS)
        band = kernel(points[rows], points[start:])
        band *= roots[start:]
        np.multiply(band, roots[rows, None], upper[rows, start:])
    trace = upper.trace()
    tolerance = CHOLESKY_TOLERANCE * trace
    lower, order, rank, _ = dpstrf(upper.T, tol=tolerance / n, lower=True, overwrite_a=True)
    factor = np.triu(lower.T[:rank])
    residual_trace = np.cumsum(np.vecdot(factor, factor)[::-1])[::-1]  # before each row
    if rank > count:
        rank = np.count_nonzero(
            residual_trace > max(tolerance, TAIL_TOLERANCE * residual_trace[count])
        )
    return factor[:rank].take(order.argsort(), axis=1) if 0 < rank < 3 * n // 4 else None


def _pivoted_cholesky(read_rows: Rows, diagonal: Array, count: int) -> Array | None:
    """Return F with FᵀF equal to the matrix, or None if the rank is too high to save time."""
    residual, trace, n = diagonal.copy(), diagonal.sum(), len(diagonal)
    tolerance = CHOLESKY_TOLERANCE * trace
    factor = np.empty((min(3 * n // 4, MAX_CHOLESKY_RANK), n))
    for rank, row in enumerate(factor):
        pivot = int(residual.argmax())
        if rank % 8 == 0 or residual[pivot] <= tolerance / n:
            checkpoint()
            residual_trace = residual.sum()
            if count <= rank < count + 8:
                tolerance = max(tolerance, TAIL_TOLERANCE * residual_trace)
            if residual_trace <= tolerance:
                return factor[:rank] if rank else None
            if rank >= len(factor) // 3 and residual_trace > 1e-3 * trace:
                return None
        np.subtract(
            read_rows(slice(pivot, pivot + 1))[0], factor[:rank, pivot] @ factor[:rank], row
        )
        row /= math.sqrt(residual[pivot])
        residual -= row * row
        residual[pivot] = 0
    return None


def _lanczos(kernel: Kernel, points: Array, roots: Array, count: int) -> tuple[Array, Array] | None:
    """Find the leading eigenpairs by Lanczos iteration, or return None if it fails.

    Unlike a dense decomposition, this can be cancelled, and stores only half of the matrix.
    """
    from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh

    n = len(points)
    bands = [(rows, kernel(points[rows], points[: rows.stop])) for rows in row_blocks(n, n)]

    values, vectors = np.empty(0), np.empty((n, 0))

    def multiply(vector: Array) -> Array:
        """Multiply by the matrix, after deflating the eigenpairs found so far."""
        checkpoint()
        scaled, product = roots * vector, np.zeros(n)
        for rows, band in bands:
            product[rows] += band @ scaled[: rows.stop]
            product[: rows.start] += scaled[rows] @ band[:, : rows.start]
        return roots * product - vectors @ (values * (vector @ vectors))

    operator = LinearOperator((n, n), matvec=multiply, dtype=float)
    starts = np.random.default_rng(0)
    # One run can miss copies of a repeated eigenvalue, so look again until nothing is left.
    for wanted in (count, *[1] * count):
        start = starts.standard_normal(n)
        try:
            found = eigsh(
                operator,
                wanted,
                which="LA",
                v0=start,
                ncv=max(2 * wanted + 1, 40),
                maxiter=LANCZOS_RESTARTS,
                tol=1e-12,
            )
        except ArpackError:
            return None
        if len(values) and found[0][0] <= np.sort(values)[-count] * (1 + 1e-9):
            break
        values, vectors = np.append(values, found[0]), np.hstack([vectors, found[1]])
    return values, vectors
