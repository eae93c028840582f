"""The quantities of a law and of a sample that the bounds speak of, at one dimension d."""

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
COARSEST = 0.45  # the share of E k² that the nodes may owe to themselves, for each feature


@dataclass(frozen=True)
class SampleQuantities:
    n: int
    top: float
    tail: float
    reconstruction_error: float  # R
    centred_top: float
    centred_tail: float
    centred_reconstruction_error: float
    mean_square_diagonal: float
    operator_distance: float
    eigenspace_distance: float | None  # None if the sample's numerical rank is below d


class LawQuantities:
    def __init__(self, kernel: Kernel, population: Population, d: int) -> None:
        self.d = d
        self._kernel = kernel
        self._true = true = truth_of(kernel, population, d + 1).basis
        if true.size < d:
            raise InputError(f"d = {d} is beyond the true spectrum's numerical rank, {true.size}.")
        self.trace = true.trace
        self.top = float(true.eigenvalues[:d].sum())
        self.tail = float(tails(true)[d - 1])
        # At the rank, the tail stands in for the next eigenvalue, which it cannot be below.
        last, following = np.append(true.eigenvalues, self.tail)[d - 1 : d + 1]
        self.half_gap = float(last - following) / 2 if last - following > EQUAL * last else 0.0

        nodes, weights, square = true.points, true.weights, Squared(kernel)
        self.is_bounded = kernel.is_radial or population.is_bounded
        ends = np.array([[0.0], [1.0]]) if isinstance(population, Uniform) else nodes
        self.peak = float(kernel.diagonal(ends).max())
        self.mean_square_diagonal = float(weights @ square.diagonal(nodes))
        self._mean_square = _mean(square, true, true)
        own_share = weights**2 @ square.diagonal(nodes) / self._mean_square
        is_integral = kernel.is_radial and not isinstance(population, Reference)
        if is_integral and own_share > COARSEST**population.n_features:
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
        """I(A, B). Trying only the first h keeps it an upper bound."""
        kept = np.arange(len(self._squared_tails))
        return float((a * kept / n + b * np.sqrt(self.d * self._squared_tails / n)).min())

    def measure(self, points: Array) -> SampleQuantities:
        """A sample whose rank is below d has the subspace that it has."""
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
    """Of the kernel between the measures of two bases."""
    return float(
        first.weights @ kernel.expand(first.points, second.points, second.weights[:, None])[:, 0]
    )
