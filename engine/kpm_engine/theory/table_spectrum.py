"""The spectrum of a table, which has no true one, and how far it moves when its rows are resampled.

Theorem 4.3.1 bounds the movement of the first d functions' span by the sampling error over the gap
after eigenvalue d. That bound is far too loose to use, so the bootstrap measures the movement.
"""

from dataclasses import dataclass

import numpy as np

from kpm_engine.basis.alignment import feature_signs
from kpm_engine.basis.eigenfunctions import MAX_EXACT_IN_FIT, Basis, NystromBasis, compute_basis
from kpm_engine.basis.expansion import Expansion
from kpm_engine.basis.kernels import Kernel
from kpm_engine.runtime.arrays import Array, Mask, column_moments, row_blocks
from kpm_engine.runtime.task import checkpoint
from kpm_engine.theory.settings import SHOWN

COMPUTED = 80  # components, within which those that are shown can turn
RESAMPLES = 100
MAX_GROUPS = 300  # more rows than this are resampled in random groups, to the same effect
LEVEL = 0.9
MAX_TRUSTED_DEGREES = 20.0
MAX_ORIENTING_ROWS = 5_000


@dataclass(frozen=True, eq=False)
class TableSpectrum:
    """Each array starts at j = 1, or at d = 1."""

    eigenvalues: Array
    trace: float
    coordinates: Array  # (rows, components)
    intervals: Array  # (components, 2): where `LEVEL` of the resamples put each eigenvalue
    angles: Array  # in degrees: the span of the first d turns by less in `LEVEL` of the resamples
    is_approximate: bool
    rank: int  # as far as it was computed
    functions: Expansion  # less the offsets, they give any point's coordinates
    offsets: Array

    def project(self, x: Array) -> Array:
        return self.functions(x) - self.offsets

    @property
    def tails(self) -> Array:
        """The mean squared distance of the rows from the span of the first d components."""
        return np.maximum(self.trace - np.cumsum(self.eigenvalues), 0)

    @property
    def is_trusted(self) -> Mask:
        """Mark each d whose span keeps still. No gap follows the last component."""
        return (self.angles <= MAX_TRUSTED_DEGREES) & (np.arange(len(self.angles)) + 1 < self.rank)

    @property
    def trusted(self) -> list[int]:
        """List each d after which the gap is wide enough for the span to keep still."""
        return (np.flatnonzero(self.is_trusted) + 1).tolist()


def spectrum_of(kernel: Kernel, x: Array, centred: bool, seed: int) -> TableSpectrum:
    components, trace, functions = _components(kernel, x, centred)
    eigenvalues = np.einsum("ij,ij->j", components, components) / len(x)
    size = min(len(eigenvalues), SHOWN)
    draws, angles = _resample(components, size, centred, seed)
    # Repeated rows make a resample's eigenvalues too large, so only their spread is kept.
    draws = (draws - np.median(draws, axis=0) + eigenvalues[:size]).clip(eigenvalues[:size] / 100)
    shown, step = components[:, :size], len(x) // MAX_ORIENTING_ROWS + 1
    signs = feature_signs(shown[::step], x[::step])
    functions = functions.combined(np.eye(functions.size, size) * signs)
    return TableSpectrum(
        eigenvalues[:size],
        max(trace, float(eigenvalues.sum())),
        shown * signs,
        np.quantile(draws, [(1 - LEVEL) / 2, (1 + LEVEL) / 2], axis=0).T,
        np.quantile(angles, LEVEL, axis=0),
        len(x) > MAX_EXACT_IN_FIT,
        len(eigenvalues),
        functions,
        functions(x[:1])[0] - shown[0] * signs,
    )


def _components(kernel: Kernel, x: Array, centred: bool) -> tuple[Array, float, Expansion]:
    """Return the rows' kernel principal components, the sum of all the eigenvalues, and the
    functions that give the components but for a constant."""
    if len(x) <= MAX_EXACT_IN_FIT:
        basis = compute_basis(kernel, x, COMPUTED, centred=centred)
        return basis.values * np.sqrt(basis.eigenvalues), basis.trace, _scaled(basis)
    approximate = NystromBasis.of(kernel, x, COMPUTED)
    points, trace = approximate.values, approximate.trace
    points *= np.sqrt(approximate.eigenvalues)
    if not centred:
        return points, trace, _scaled(approximate)
    # The mean lies almost wholly in the span of these components, so they can be centred instead.
    means = column_moments(points)[0]
    points -= means
    variances, turns = np.linalg.eigh(points.T @ points)
    turns = turns[:, variances > 1e-8 * variances[-1]][:, ::-1]
    for rows in row_blocks(*points.shape):
        points[rows, : turns.shape[1]] = points[rows] @ turns
    return (
        points[:, : turns.shape[1]],
        trace - float(means @ means),
        _scaled(approximate).combined(turns),
    )


def _scaled(basis: Basis) -> Expansion:
    return Expansion(
        basis.kernel, basis.anchors, basis.expansion(slice(None)) * np.sqrt(basis.eigenvalues)
    )


def _resample(components: Array, size: int, centred: bool, seed: int) -> tuple[Array, Array]:
    """Return each resample's first eigenvalues, and the largest angle by which each span turns.

    A resample only weighs the rows anew, so its covariance operator is a small matrix here.
    """
    random, (n, count) = np.random.default_rng(seed), components.shape
    groups = np.array_split(random.permutation(n), min(n, MAX_GROUPS))
    sizes, sums = np.array([len(rows) for rows in groups]), np.empty((len(groups), count))
    squares = np.empty((len(groups), count, count))
    for group, rows in enumerate(groups):
        checkpoint()
        block = components[rows]
        sums[group], squares[group] = block.sum(axis=0), block.T @ block
    picks = random.multinomial(len(groups), np.full(len(groups), 1 / len(groups)), RESAMPLES)
    weights = picks / (picks @ sizes)[:, None]
    operators, means = np.tensordot(weights, squares, 1), weights @ sums * centred
    values, vectors = np.linalg.eigh(operators - means[:, :, None] * means[:, None, :])
    leading = vectors[:, :, ::-1]
    # The table's own components are the coordinate axes, so a block of `leading` has the cosines.
    cosines = [
        np.linalg.svd(leading[:, :d, :d], compute_uv=False)[:, -1] for d in range(1, size + 1)
    ]
    angles = np.degrees(np.arccos(np.clip(cosines, 0, 1))).T
    return values[:, ::-1][:, :size].clip(0), angles
