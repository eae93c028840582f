"""Kernel PCA: the eigenfunctions of a kernel under a discrete measure.

With equal weights on a sample these are the empirical eigenfunctions. With the nodes and
weights of a quadrature rule they are the true ones.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kpm_engine.basis.derived_kernels import Centred
from kpm_engine.basis.eigensolvers import leading_eigenpairs, solver_bytes
from kpm_engine.basis.grid import Grid
from kpm_engine.basis.kernels import Kernel
from kpm_engine.basis.low_rank import (
    ACTIVITY,
    Approximation,
    approximate,
    assess,
    max_pivots,
    working_bytes,
)
from kpm_engine.runtime.arrays import Array, Mask, row_blocks
from kpm_engine.runtime.memory import require_memory
from kpm_engine.runtime.messages import InputError
from kpm_engine.runtime.task import part_of, report

# Below this share of the first eigenvalue, linear programmes on the basis fail undetected.
RANK_TOLERANCE = 1e-8
TIE_TOLERANCE = 1e-6
ROUNDING = 1e-12
MAX_EXACT_POINTS = 10_000
MAX_EXACT_IN_FIT = 2_000  # beyond this, a classifier gains nothing from an exact basis
ZERO_KERNEL = "The kernel is zero on all the points. Standardise the data."


@dataclass(frozen=True, eq=False)
class Basis:
    """The leading eigenfunctions Ψ_j, each of unit L2 norm under the measure."""

    kernel: Kernel
    points: Array  # (n, features)
    weights: Array  # (n,), summing to 1
    eigenvalues: Array  # (size,), falling
    values: Array  # (n, size): Ψ_j(points[i])
    offsets: Array | None = None  # what centring takes off each function; None if uncentred
    approximation: Approximation | None = None  # None if the basis is exact

    @property
    def anchors(self) -> Array:
        """Return the points on which `expansion` expresses the eigenfunctions."""
        return self.points

    @property
    def decompositions(self) -> "tuple[Basis, ...]":
        """Return the bases that were computed to make this one."""
        return (self,)

    @cached_property
    def trace(self) -> float:
        """Return the sum of all the eigenvalues, including those that were not computed."""
        is_centred = self.offsets is not None
        kernel = Centred(self.kernel, self.points, self.weights) if is_centred else self.kernel
        return float(self.weights @ kernel.diagonal(self.points))

    @property
    def size(self) -> int:
        return len(self.eigenvalues)

    def eigenvalue_error(self, dimension: int) -> float | None:
        """Estimate the largest relative error of the first eigenvalues; None if they are exact."""
        if self.approximation is None:
            return None
        return float(self.approximation.relative_errors[:dimension][-1])

    def expansion(self, columns: slice) -> Array:
        """Return the coefficients c in Ψ_j(x) = Σ_i c[i, j]·k(anchors[i], x) − offsets[j]."""
        return self.values[:, columns] * self.weights[:, None] / self.eigenvalues[columns]

    def evaluate(self, points: Array, count: int) -> Array:
        """Evaluate the first `count` eigenfunctions at new points, with shape (points, count)."""
        values = self.kernel.expand(points, self.anchors, self.expansion(slice(count)))
        return values if self.offsets is None else values - self.offsets[:count]

    def evaluate_on_grid(self, grid: Grid, columns: slice) -> Array:
        fields = self.kernel.on_grid(grid, self.anchors)(self.expansion(columns))
        return fields if self.offsets is None else fields - self.offsets[columns, None, None]

    def of_rows(self, kept: Mask) -> "Basis":
        """Compute the basis of the kept points alone."""
        return basis_for_fit(self.kernel, self.points[kept], self.size)

    def splits_eigenspace(self, dimension: int) -> bool:
        """Return whether the last function kept and the first one dropped share an eigenvalue."""
        if dimension >= self.size:
            return False
        kept, dropped = self.eigenvalues[dimension - 1 : dimension + 1]
        return bool(kept - dropped <= TIE_TOLERANCE * kept)


@dataclass(frozen=True, eq=False, kw_only=True)
class OutOfSampleBasis(Basis):
    """Another measure's eigenfunctions, evaluated at a sample's points."""

    owner: Basis

    @classmethod
    def at(cls, owner: Basis, points: Array) -> "OutOfSampleBasis":
        weights, values = np.full(len(points), 1 / len(points)), owner.evaluate(points, owner.size)
        signs = np.where(_signs(values, points) < 0, -1.0, 1.0)  # the usual sign convention
        owner = replace(owner, values=owner.values * signs)
        for rows in row_blocks(*values.shape):
            values[rows] *= signs
        return cls(owner.kernel, points, weights, owner.eigenvalues, values, owner=owner)

    @property
    def anchors(self) -> Array:
        return self.owner.anchors

    @property
    def decompositions(self) -> tuple[Basis, ...]:
        return (self.owner,)

    def expansion(self, columns: slice) -> Array:
        return self.owner.expansion(columns)

    def of_rows(self, kept: Mask) -> Basis:
        return OutOfSampleBasis.at(self.owner, self.points[kept])


@dataclass(frozen=True, eq=False, kw_only=True)
class NystromBasis(Basis):
    """The eigenfunctions of a low-rank approximation. Its pivots are the only anchors."""

    pivots: Array
    coefficients: Array  # (pivots, size)

    @classmethod
    def of(cls, kernel: Kernel, points: Array, count: int) -> "NystromBasis":
        n = len(points)
        require_memory(basis_bytes(n, count), "The spectrum", n, "lower the largest D")
        quick, prepared = kernel.prepared(points)
        with part_of(ACTIVITY, 0, 1.25):
            found = approximate(quick, prepared, count, RANK_TOLERANCE)
        eigenvalues = found.eigenvalues[:count]
        if not eigenvalues.max(initial=0) > 1e-250:
            raise InputError(ZERO_KERNEL)
        eigenvalues = eigenvalues[eigenvalues >= RANK_TOLERANCE * eigenvalues[0]]
        size, pivots = len(eigenvalues), prepared[found.pivots]
        coefficients = found.whitening @ (found.vectors[:, :size] / np.sqrt(eigenvalues))
        # By columns, so that the first D functions lie together in memory.
        values = np.empty((n, size), order="F")
        for columns in row_blocks(size, n):
            values[:, columns] = 0  # touch the pages in blocks, to stay cancellable
        for rows in row_blocks(n, max(pivots.shape)):
            report(ACTIVITY, 0.8 + 0.2 * rows.start / n)
            values[rows] = (coefficients.T @ quick(pivots, prepared[rows])).T
        signs = _signs(values, points)
        for columns in row_blocks(size, n):
            values[:, columns] *= signs[columns]
        return cls(
            kernel,
            points,
            np.full(n, 1 / n),
            eigenvalues,
            values,
            approximation=assess(quick, prepared, found, eigenvalues, values),
            pivots=points[found.pivots],
            coefficients=coefficients * signs,
        )

    @property
    def anchors(self) -> Array:
        return self.pivots

    def expansion(self, columns: slice) -> Array:
        return self.coefficients[:, columns]

    def of_rows(self, kept: Mask) -> Basis:
        return NystromBasis.of(self.kernel, self.points[kept], self.size)


def basis_bytes(n: int, count: int) -> float:
    """Return the most memory that `basis_for_fit` can take for a sample."""
    if n > MAX_EXACT_IN_FIT:
        return 8.0 * n * (count + 6) + working_bytes(min(max_pivots(count), n))
    return 8.0 * n * 4 * count + solver_bytes(n, count)


def basis_for_fit(kernel: Kernel, points: Array, count: int) -> Basis:
    """Compute the functions of a classifier: exactly, unless the points are many."""
    compute = NystromBasis.of if len(points) > MAX_EXACT_IN_FIT else compute_basis
    return compute(kernel, points, count)


def compute_basis(
    kernel: Kernel, points: Array, count: int, weights: Array | None = None, centred: bool = False
) -> Basis:
    """Compute the first `count` eigenfunctions, or as many as the numerical rank allows."""
    if weights is None:
        if len(points) > MAX_EXACT_POINTS and not centred:
            return NystromBasis.of(kernel, points, count)
        weights = np.full(len(points), 1 / len(points))
    centred_kernel = Centred(kernel, points, weights) if centred else None
    eigenvalues, vectors = leading_eigenpairs(centred_kernel or kernel, points, weights, count)
    # Centring leaves the mean's rounding error behind, so smaller eigenvalues are only noise.
    floor = ROUNDING * abs(weights @ centred_kernel.means) if centred_kernel else 0.0
    if not eigenvalues[0] > max(floor, 1e-250):
        if centred:
            raise InputError("The kernel hardly varies here. Lower σ, or standardise the data.")
        raise InputError(ZERO_KERNEL)
    size = int((eigenvalues >= max(RANK_TOLERANCE * eigenvalues[0], floor)).sum())
    vectors, eigenvalues = vectors[:, :size], eigenvalues[:size]
    values = vectors * _signs(vectors, points) / np.sqrt(weights)[:, None]
    if centred_kernel is None:
        return Basis(kernel, points, weights, eigenvalues, values)
    values -= weights @ values
    offsets = (weights * centred_kernel.means) @ values / eigenvalues
    return Basis(kernel, points, weights, eigenvalues, values, offsets)


def _signs(vectors: Array, points: Array) -> Array:
    """Return the sign that makes each vector's largest entry positive, whatever the rows' order.

    Symmetric data give ties, which go to the point that comes first in lexical order.
    """
    signs = np.empty(vectors.shape[1])
    for columns in row_blocks(len(signs), len(points)):
        block = vectors[:, columns]
        highest, lowest = block.max(axis=0), block.min(axis=0)
        signs[columns] = np.sign(highest + lowest)
        levels = (1 - TIE_TOLERANCE) * np.maximum(highest, -lowest)
        for column in np.flatnonzero(np.minimum(highest, -lowest) >= levels):
            tied = np.flatnonzero(np.abs(block[:, column]) >= levels[column])
            for feature in points.T:
                tied = tied[feature[tied] == feature[tied].min()]
            signs[columns.start + column] = np.sign(block[tied[0], column])
    return signs
