"""Uncentred kernel PCA: the eigenfunctions of a kernel under a discrete measure.

With equal weights on a sample these are the empirical eigenfunctions. With the nodes and
weights of a quadrature rule they are the true ones.
"""

from dataclasses import dataclass

import numpy as np

from kpm_engine.core.arrays import Array
from kpm_engine.core.messages import InputError
from kpm_engine.spectrum.eigensolvers import leading_eigenpairs
from kpm_engine.spectrum.grid import Grid
from kpm_engine.spectrum.kernels import Kernel

# Below this share of the first eigenvalue, linear programmes on the basis go quietly wrong.
RANK_TOLERANCE = 1e-8
TIE_TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False)
class Basis:
    """The leading eigenfunctions Ψ_j, each of unit L2 norm under the measure."""

    kernel: Kernel
    points: Array  # (n, features)
    weights: Array  # (n,), summing to 1
    eigenvalues: Array  # (size,), falling
    values: Array  # (n, size): Ψ_j(points[i])

    @property
    def size(self) -> int:
        return len(self.eigenvalues)

    def expansion(self, columns: slice) -> Array:
        """The c of Ψ_j(x) = Σ_i c[i, j]·k(points[i], x)."""
        return self.values[:, columns] * self.weights[:, None] / self.eigenvalues[columns]

    def evaluate(self, points: Array, count: int) -> Array:
        """The first `count` functions at new points: shape (points, count)."""
        return self.kernel.expand(points, self.points, self.expansion(slice(count)))

    def evaluate_on_grid(self, grid: Grid, columns: slice) -> Array:
        return self.kernel.on_grid(grid, self.points)(self.expansion(columns))

    def splits_eigenspace(self, dimension: int) -> bool:
        """Whether the last function kept and the first one dropped share an eigenvalue."""
        if dimension >= self.size:
            return False
        kept, dropped = self.eigenvalues[dimension - 1 : dimension + 1]
        return bool(kept - dropped <= TIE_TOLERANCE * kept)


def compute_basis(kernel: Kernel, points: Array, count: int, weights: Array | None = None) -> Basis:
    """The first `count` eigenfunctions, or as many as the numerical rank allows."""
    if weights is None:
        weights = np.full(len(points), 1 / len(points))
    eigenvalues, vectors = leading_eigenpairs(kernel, points, weights, count)
    if not eigenvalues[0] > 1e-250:
        raise InputError("The kernel is zero on all the points. Standardise the data.")
    size = int((eigenvalues >= RANK_TOLERANCE * eigenvalues[0]).sum())
    vectors = vectors[:, :size]
    values = vectors * _signs(vectors, points) / np.sqrt(weights)[:, None]
    return Basis(kernel, points, weights, eigenvalues[:size], values)


def _signs(vectors: Array, points: Array) -> Array:
    """Make each vector's largest entry positive, in a way that ignores the order of the rows.

    Symmetric data give ties, which go to the point that comes first in lexical order.
    """
    ordered = vectors[np.lexsort(points.T[::-1])]
    sizes = np.abs(ordered)
    first_largest = (sizes >= (1 - TIE_TOLERANCE) * sizes.max(axis=0)).argmax(axis=0)
    return np.sign(ordered[first_largest, np.arange(ordered.shape[1])])
