"""The leading eigenpairs of the matrix √w_i · k(x_i, x_j) · √w_j.

Long dense work goes through `numpy.linalg`: `scipy.linalg` holds the GIL, freezing the window.
"""

import math
from collections.abc import Callable

import numpy as np

from kpm_engine.basis.kernels import Kernel
from kpm_engine.runtime.arrays import BLOCK_ENTRIES, Array, row_blocks
from kpm_engine.runtime.task import checkpoint

CHOLESKY_FROM = 250
# Up to here, LAPACK's pivoted Cholesky holds the GIL for less than a thread's usual turn.
BRIEF = 500
BAND = 50
# Up to here, the whole matrix and its dense decomposition take a fraction of a second.
SMALL = 1_100
LARGEST_CHOLESKY_RANK = 900
# The sum of all that is left out: four orders below the smallest eigenvalue that a basis keeps.
CHOLESKY_TOLERANCE = 1e-12
# Or this share of what lies beyond the pairs that are wanted, if that is more.
TAIL_TOLERANCE = 1e-7
LANCZOS_RESTARTS = 100

Rows = Callable[[slice], Array]


def leading_eigenpairs(
    kernel: Kernel, points: Array, weights: Array, count: int
) -> tuple[Array, Array]:
    """At most `count` eigenvalues, largest first, and their unit eigenvectors as columns."""
    n, roots = len(points), np.sqrt(weights)

    def compute_rows(rows: slice) -> Array:
        block = kernel(points[rows], points)
        block *= roots[rows, None]
        block *= roots
        return block

    matrix = _assemble(compute_rows, n) if BRIEF < n <= SMALL else None
    if n >= CHOLESKY_FROM:
        if n <= BRIEF:
            factor = _brief_cholesky(kernel, points, roots, count)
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
    """At most: half of the matrix for Lanczos, or four times the whole for a dense solver."""
    return 8.0 * n * n * (0.5 if _suits_lanczos(n, count) else 4)


def _suits_lanczos(n: int, count: int) -> bool:
    """It pays only where few of the pairs are wanted."""
    return n > max(SMALL, 5 * count)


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


def _brief_cholesky(kernel: Kernel, points: Array, roots: Array, count: int) -> Array | None:
    """As `_pivoted_cholesky`, in one call."""
    from scipy.linalg.lapack import dpstrf

    n = len(points)
    upper = np.zeros((n, n))
    for start in range(0, n, BAND):
        rows = slice(start, start + BAND)
        band = kernel(points[rows], points[start:])
        band *= roots[start:]
        np.multiply(band, roots[rows, None], upper[rows, start:])
    trace = upper.trace()
    enough = CHOLESKY_TOLERANCE * trace
    lower, order, rank, _ = dpstrf(upper.T, tol=enough / n, lower=True, overwrite_a=True)
    factor = np.triu(lower.T[:rank])
    left = np.cumsum(np.vecdot(factor, factor)[::-1])[::-1]  # before each row
    if rank > count:
        rank = np.count_nonzero(left > max(enough, TAIL_TOLERANCE * left[count]))
    return factor[:rank].take(order.argsort(), axis=1) if 0 < rank < 3 * n // 4 else None


def _pivoted_cholesky(read_rows: Rows, diagonal: Array, count: int) -> Array | None:
    """F with FᵀF equal to the matrix, or None if its numerical rank is too high to pay."""
    residual, trace, n = diagonal.copy(), diagonal.sum(), len(diagonal)
    enough = CHOLESKY_TOLERANCE * trace
    factor = np.empty((min(3 * n // 4, LARGEST_CHOLESKY_RANK), n))
    for rank, row in enumerate(factor):
        pivot = int(residual.argmax())
        if rank % 8 == 0 or residual[pivot] <= enough / n:
            checkpoint()
            left = residual.sum()
            if count <= rank < count + 8:
                enough = max(enough, TAIL_TOLERANCE * left)
            if left <= enough:
                return factor[:rank] if rank else None
            if rank >= len(factor) // 3 and left > 1e-3 * trace:
                return None
        np.subtract(
            read_rows(slice(pivot, pivot + 1))[0], factor[:rank, pivot] @ factor[:rank], row
        )
        row /= math.sqrt(residual[pivot])
        residual -= row * row
        residual[pivot] = 0
    return None


def _lanczos(kernel: Kernel, points: Array, roots: Array, count: int) -> tuple[Array, Array] | None:
    """Unlike a dense decomposition, this can be cancelled, and stores only half of the matrix."""
    from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh

    n = len(points)
    bands = [(rows, kernel(points[rows], points[: rows.stop])) for rows in row_blocks(n, n)]

    values, vectors = np.empty(0), np.empty((n, 0))

    def multiply(vector: Array) -> Array:
        """By the matrix, less the pairs found so far."""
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
