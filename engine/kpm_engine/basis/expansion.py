"""Functions that are sums of a kernel over some points, and the features of a kernel as such."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kpm_engine.basis.eigenfunctions import ZERO_KERNEL, Basis
from kpm_engine.basis.joined import Stacked
from kpm_engine.basis.kernels import Kernel, Linear
from kpm_engine.runtime.arrays import Array, row_blocks
from kpm_engine.runtime.messages import InputError
from kpm_engine.runtime.task import announce_slow_work, checkpoint

# A landmark adds nothing if the others explain all but this share of its k(x, x).
REDUNDANT = 1e-9
QUICK_POINTS = 500
PANEL = 192  # functions that are evaluated together


@dataclass(frozen=True, eq=False)
class Expansion:
    """The functions x ↦ Σ_i coefficients[i, j]·k(anchors[i], x), one for each j."""

    kernel: Kernel
    anchors: Array  # (anchors, features)
    coefficients: Array  # (anchors, functions)

    @classmethod
    def of(cls, basis: Basis, count: int) -> "Expansion":
        """Take the first `count` eigenfunctions, or as many as there are."""
        return cls(basis.kernel, basis.anchors, basis.expansion(slice(count)))

    @classmethod
    def side_by_side(cls, parts: Sequence["Expansion"]) -> "Expansion":
        """Add the parts' functions up, each j to its like."""
        if len(parts) == 1:
            return parts[0]
        kernel = Stacked(tuple(p.kernel for p in parts), tuple(len(p.anchors) for p in parts))
        anchors = np.vstack([part.anchors for part in parts])
        return cls(kernel, anchors, np.vstack([part.coefficients for part in parts]))

    @property
    def size(self) -> int:
        return self.coefficients.shape[1]

    @property
    def nbytes(self) -> int:
        return self.coefficients.nbytes  # the anchors are the data's own

    def __call__(self, points: Array) -> Array:
        return self.kernel.expand(points, self.anchors, self.coefficients)

    def parts(self) -> "list[Expansion]":
        """Take a sum over several kernels apart."""
        if not isinstance(self.kernel, Stacked):
            return [self]
        pairs = zip(self.kernel.kernels, self.kernel.anchor_slices, strict=True)
        return [Expansion(one, self.anchors[rows], self.coefficients[rows]) for one, rows in pairs]

    def combined(self, weights: Array) -> "Expansion":
        """Make one function of each column of weights. Linear functions then need no points."""
        coefficients = self.coefficients[:, : len(weights)] @ weights
        if isinstance(self.kernel, Linear):
            return Expansion(self.kernel, coefficients.T @ self.anchors, np.eye(weights.shape[1]))
        return Expansion(self.kernel, self.anchors, coefficients)


class _Triangular(Expansion):
    """Function j uses only the anchors up to j, which nearly halves the work."""

    def __call__(self, points: Array) -> Array:
        kernel, anchors = self.kernel.prepared(self.anchors)
        values = np.empty((len(points), self.size))
        for rows in row_blocks(len(points), self.size + points.shape[1]):
            values[rows] = kernel(self.kernel.prepared(points[rows])[1], anchors)
        for start in reversed(range(0, self.size, PANEL)):
            end = start + PANEL
            for rows in row_blocks(len(points), PANEL // 2):
                values[rows, start:end] = values[rows, :end] @ self.coefficients[:end, start:end]
        return values


def landmark_features(kernel: Kernel, points: Array, count: int) -> Expansion:
    """Find features whose inner products are the kernel: exactly, if there are `count` points or
    fewer, and otherwise on that many drawn at random (Nyström's method)."""
    from scipy.linalg.lapack import dpstrf, dtrtri

    if isinstance(kernel, Linear) and points.shape[1] <= min(len(points), count):
        return Expansion(kernel, np.eye(points.shape[1]), np.eye(points.shape[1]))
    if len(points) > QUICK_POINTS:
        announce_slow_work()
    landmarks = points[np.random.default_rng(0).permutation(len(points))[:count]]
    quick, prepared = kernel.prepared(landmarks)
    blocks = row_blocks(len(prepared), len(prepared))
    gram = np.vstack([quick(prepared[rows], prepared) for rows in blocks])
    if not (largest := gram.diagonal().max()) > 1e-250:
        raise InputError(ZERO_KERNEL)
    factor, order, rank, _ = dpstrf(gram.T, tol=REDUNDANT * largest, overwrite_a=True)
    checkpoint()
    whitening = np.triu(dtrtri(factor[:rank, :rank])[0])
    return _Triangular(kernel, landmarks[order[:rank] - 1], whitening)
