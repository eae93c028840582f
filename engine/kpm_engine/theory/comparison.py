"""Compare one sample's spectrum with the true one."""

import math
from functools import cached_property

import numpy as np

from kpm_engine.basis.alignment import procrustes
from kpm_engine.basis.eigenfunctions import Basis
from kpm_engine.runtime.arrays import Array

ROUNDING = 1e-9


class Comparison:
    """Matches each empirical eigenfunction to a true one, and measures their differences.

    Only the empirical functions are flipped or rotated. Integrals use the quadrature rule of the
    true basis.
    """

    def __init__(self, empirical: Basis, true: Basis) -> None:
        self.empirical, self.true = empirical, true
        self.size = min(empirical.size, true.size)
        self._on_nodes = empirical.evaluate(true.points, self.size)

    @property
    def nbytes(self) -> int:
        return self._on_nodes.nbytes + self.empirical.values.nbytes

    @cached_property
    def products(self) -> Array:
        """Return the L2 inner products ⟨Ψ_j, Ψ̂_k⟩ at [j, k], before any alignment."""
        return (self.true.values[:, : self.size].T * self.true.weights) @ self._on_nodes

    @property
    def cosines(self) -> Array:
        """Return `products` with each empirical function scaled to unit L2 norm."""
        return self.products / np.maximum(np.sqrt(self.true.weights @ self._on_nodes**2), 1e-300)

    @cached_property
    def _rotation(self) -> Array:
        return procrustes(self.products, self.true.eigenvalues[: self.size])

    def mixture(self, in_rkhs: bool) -> Array:
        """Return the matrix whose column j combines the empirical functions to match Ψ_j.

        The functions are scaled to unit RKHS norm if `in_rkhs`, and otherwise to unit L2 norm.
        """
        return self._norms(self.empirical, in_rkhs)[:, None] * self._rotation.T

    def true_scales(self, in_rkhs: bool) -> Array:
        """Return the factors that give the true functions the same kind of unit norm."""
        return self._norms(self.true, in_rkhs)

    def errors(self, in_rkhs: bool = False) -> Array:
        """Return the L2 distance of each true function from its empirical match."""
        true = self.true.values[:, : self.size] * self.true_scales(in_rkhs)
        return np.sqrt(self.true.weights @ (self._on_nodes @ self.mixture(in_rkhs) - true) ** 2)

    @cached_property
    def matches(self) -> Array:
        """Return the cosine, in L2 of the law, between each true function and its match."""
        estimates, weights = self._on_nodes @ self._rotation.T, self.true.weights
        products = weights @ (estimates * self.true.values[:, : self.size])
        return np.clip(products / np.maximum(np.sqrt(weights @ estimates**2), 1e-300), 0, 1)

    @cached_property
    def reconstruction_errors(self) -> Array:
        """Return R(d) for d = 1, 2, …

        R(d) is the mean squared error of projecting a new point's feature vector on the first d
        empirical functions.
        """
        values = self._on_nodes
        if self.true.offsets is not None:
            values = values - self.true.weights @ values
        kept = self.empirical.eigenvalues[: self.size] * (self.true.weights @ values**2)
        return np.maximum(self.true.trace - np.cumsum(kept), 0)

    def eigenspace_distance(self, d: int) -> float:
        """Return ‖P_d − P̂_d‖ in Hilbert-Schmidt norm. Both bases must be uncentred."""
        empirical, true = self.empirical, self.true
        # By the reproducing property, the RKHS product needs no integral.
        products = true.evaluate(empirical.points, d).T @ empirical.expansion(slice(d))
        overlap = true.eigenvalues[:d] @ products**2 @ empirical.eigenvalues[:d]
        square = 2 * (d - float(overlap))
        return math.sqrt(square) if square > ROUNDING else 0.0

    def _norms(self, basis: Basis, in_rkhs: bool) -> Array:
        return np.sqrt(basis.eigenvalues[: self.size]) if in_rkhs else np.ones(self.size)


def tails(basis: Basis) -> Array:
    """Return T(d), the sum of the eigenvalues beyond the first d, for d = 1, 2, …"""
    return np.maximum(basis.trace - np.cumsum(basis.eigenvalues), 0)
