"""One sample's spectrum beside the true one."""

import math
from functools import cached_property

import numpy as np

from kpm_engine.basis.alignment import procrustes
from kpm_engine.basis.eigenfunctions import Basis
from kpm_engine.runtime.arrays import Array

ROUNDING = 1e-9


class Comparison:
    """Integrals use the true basis's own nodes. The true functions stay as they are, and the
    empirical ones are turned to meet them."""

    def __init__(self, empirical: Basis, true: Basis) -> None:
        self.empirical, self.true = empirical, true
        self.size = min(empirical.size, true.size)
        self._on_nodes = empirical.evaluate(true.points, self.size)

    @property
    def nbytes(self) -> int:
        return self._on_nodes.nbytes + self.empirical.values.nbytes

    @cached_property
    def products(self) -> Array:
        """⟨Ψ_j, Ψ̂_k⟩ in L2 of the law, at [j, k], before any alignment."""
        return (self.true.values[:, : self.size].T * self.true.weights) @ self._on_nodes

    @property
    def cosines(self) -> Array:
        return self.products / np.maximum(np.sqrt(self.true.weights @ self._on_nodes**2), 1e-300)

    @cached_property
    def _rotation(self) -> Array:
        return procrustes(self.products, self.true.eigenvalues[: self.size])

    def mixture(self, in_rkhs: bool) -> Array:
        """Empirical functions @ mixture = the partners of the true ones, with that unit norm."""
        return self._norms(self.empirical, in_rkhs)[:, None] * self._rotation.T

    def true_scales(self, in_rkhs: bool) -> Array:
        return self._norms(self.true, in_rkhs)

    def errors(self, in_rkhs: bool = False) -> Array:
        """The L2 distance of each function from its true partner."""
        true = self.true.values[:, : self.size] * self.true_scales(in_rkhs)
        return np.sqrt(self.true.weights @ (self._on_nodes @ self.mixture(in_rkhs) - true) ** 2)

    @cached_property
    def reconstruction_errors(self) -> Array:
        """R(d): what the first d empirical functions miss of a new point, from d = 1."""
        values = self._on_nodes
        if self.true.offsets is not None:
            values = values - self.true.weights @ values
        kept = self.empirical.eigenvalues[: self.size] * (self.true.weights @ values**2)
        return np.maximum(self.true.trace - np.cumsum(kept), 0)

    def eigenspace_distance(self, d: int) -> float:
        """‖P_d − P̂_d‖ in Hilbert-Schmidt norm, for uncentred bases."""
        empirical, true = self.empirical, self.true
        # By the reproducing property, the RKHS product needs no integral.
        products = true.evaluate(empirical.points, d).T @ empirical.expansion(slice(d))
        overlap = true.eigenvalues[:d] @ products**2 @ empirical.eigenvalues[:d]
        square = 2 * (d - float(overlap))
        return math.sqrt(square) if square > ROUNDING else 0.0

    def _norms(self, basis: Basis, in_rkhs: bool) -> Array:
        return np.sqrt(basis.eigenvalues[: self.size]) if in_rkhs else np.ones(self.size)


def tails(basis: Basis) -> Array:
    """T(d), the sum of the eigenvalues beyond the first d, from d = 1."""
    return np.maximum(basis.trace - np.cumsum(basis.eigenvalues), 0)
