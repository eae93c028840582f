"""Compute the quantities of a law and of a sample that appear in the bounds, at one dimension d."""

from dataclasses import dataclass

import numpy as np

from kpm_engine.basis.alignment import EQUAL
from kpm_engine.basis.derived_kernels import Squared
from kpm_engine.basis.eigenfunctions import Basis, compute_basis
from kpm_engine.basis.kernels import Kernel
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.messages import InputError
from kpm_engine.theory.comparison import Comparison, tails
from kpm_engine.theory.populations import Population, Reference, Uniform
from kpm_engine.theory.truth import truth_of

SQUARED_COUNT = 60
# A quadrature is too coarse if its diagonal terms make up more than this share of E k², raised
# to the number of features.
MAX_DIAGONAL_SHARE = 0.45


@dataclass(frozen=True)
class SampleQuantities:
    """Holds what the bounds need to know about one sample."""

    n: int
    top: float  # Ŝ, the sum of the first d eigenvalues
    tail: float  # T̂, the sum of the rest
    reconstruction_error: float  # R
    centred_top: float
    centred_tail: float
    centred_reconstruction_error: float
    mean_square_diagonal: float
    operator_distance: float  # ‖Cₙ − C‖
    eigenspace_distance: float | None  # None if the sample's numerical rank is below d


class LawQuantities:
    """Computes what the bounds need to know about a kernel and a law."""

    def __init__(self, kernel: Kernel, population: Population, d: int) -> None:
        self.d = d
        self._kernel = kernel
        self._true = true = truth_of(kernel, population, d + 1).basis
        if true.size < d:
            raise InputError(f"d = {d} is beyond the true spectrum's numerical rank, {true.size}.")
        self.trace = true.trace
        self.top = float(true.eigenvalues[:d].sum())
        self.tail = float(tails(true)[d - 1])
        # If d is the rank, the next eigenvalue is unknown. The tail is an upper bound on it.
        last, following = np.append(true.eigenvalues, self.tail)[d - 1 : d + 1]
        self.half_gap = float(last - following) / 2 if last - following > EQUAL * last else 0.0

        nodes, weights, square = true.points, true.weights, Squared(kernel)
        self.is_bounded = kernel.is_radial or population.is_bounded
        ends = np.array([[0.0], [1.0]]) if isinstance(population, Uniform) else nodes
        self.peak = float(kernel.diagonal(ends).max())
        self.mean_square_diagonal = float(weights @ square.diagonal(nodes))
        self._mean_square = _mean(square, true, true)
        diagonal_share = weights**2 @ square.diagonal(nodes) / self._mean_square
        is_integral = kernel.is_radial and not isinstance(population, Reference)
        if is_integral and diagonal_share > MAX_DIAGONAL_SHARE**population.n_features:
            raise InputError("σ is too small for the bounds' integrals to be accurate.")
        self.mean_fourth_power = _mean(Squared(square), true, true)
        squared_basis = compute_basis(square, nodes, SQUARED_COUNT, weights)
        self._squared_tails = np.append(self.mean_square_diagonal, tails(squared_basis))
        self._centred = truth_of(kernel, population, d, centred=True).basis
        self.centred_trace = self._centred.trace
        self.centred_top = float(self._centred.eigenvalues.sum())

    @property
    def nbytes(self) -> int:
        return self._true.values.nbytes + self._centred.values.nbytes

    def local_complexity(self, a: float, b: float, n: int) -> float:
        """Return I(A, B). The minimum is over the first values of h, so it can only be larger."""
        kept = np.arange(len(self._squared_tails))
        return float((a * kept / n + b * np.sqrt(self.d * self._squared_tails / n)).min())

    def typical_sample(self, n: int) -> SampleQuantities:
        """Return the law's own values, with ‖Cₙ − C‖ at its root mean square for n points."""
        centred_tail = self.centred_trace - self.centred_top
        variance = max(self.mean_square_diagonal - self._mean_square, 0)
        return SampleQuantities(
            n, self.top, self.tail, self.tail, self.centred_top, centred_tail, centred_tail,
            self.mean_square_diagonal, float(np.sqrt(variance / n)), None,
        )  # fmt: skip

    def measure(self, points: Array) -> SampleQuantities:
        """Return a sample's quantities. If its rank is below d, use all the functions it has."""
        kernel, n, square = self._kernel, len(points), Squared(self._kernel)
        plain = Comparison(compute_basis(kernel, points, self.d), self._true)
        centred = Comparison(compute_basis(kernel, points, self.d, centred=True), self._centred)
        sample, unbiased = plain.empirical, n / (n - 1)
        distance = _mean(square, sample, sample) - 2 * _mean(square, sample, self._true)
        return SampleQuantities(
            n,
            float(sample.eigenvalues.sum()),
            float(tails(sample)[-1]),
            float(plain.reconstruction_errors[-1]),
            unbiased * float(centred.empirical.eigenvalues.sum()),
            unbiased * float(tails(centred.empirical)[-1]),
            float(centred.reconstruction_errors[-1]),
            float(square.diagonal(points).mean()),
            float(np.sqrt(max(distance + self._mean_square, 0))),
            plain.eigenspace_distance(self.d) if plain.size == self.d else None,
        )


def _mean(kernel: Kernel, first: Basis, second: Basis) -> float:
    """Return the mean of k(x, x′), with x and x′ from the weighted points of the two bases."""
    return float(
        first.weights @ kernel.expand(first.points, second.points, second.weights[:, None])[:, 0]
    )
