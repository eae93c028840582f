"""Semi-supervision: hiding labels, a basis from unlabelled points, and its guarantee."""

import math
from dataclasses import dataclass, replace

import numpy as np

from kpm_engine.basis.eigenfunctions import Basis, OutOfSampleBasis, compute_basis
from kpm_engine.basis.kernels import Kernel
from kpm_engine.datasets.dataset import MIN_POINTS, Dataset
from kpm_engine.runtime.arrays import Array, Mask
from kpm_engine.runtime.messages import Diagnostic, InputError
from kpm_engine.settings import ModelSettings

LEVEL = 0.95
HOW_TO_GET_SOME = "Keep fewer labels, or add points that have none."


@dataclass(frozen=True, eq=False, kw_only=True)
class SemiSupervised(OutOfSampleBasis):
    """The eigenfunctions of a larger sample, at the labelled points."""

    is_independent: bool  # of the labelled points

    @classmethod
    def of(cls, kernel: Kernel, data: Dataset, size: int, mode: str) -> "SemiSupervised":
        points = basis_points(data, mode)
        owner, n = compute_basis(kernel, points, min(size, len(points))), len(data.x)
        values = owner.evaluate(data.x, owner.size)
        return cls(
            kernel,
            data.x,
            np.full(n, 1 / n),
            owner.eigenvalues,
            values,
            approximation=owner.approximation,
            owner=owner,
            is_independent=mode == "alone",
        )

    def of_rows(self, kept: Mask) -> Basis:
        """A fold hides labels, and the functions use none."""
        n = np.count_nonzero(kept)
        return replace(
            self, points=self.points[kept], weights=np.full(n, 1 / n), values=self.values[kept]
        )


def basis_points(data: Dataset, mode: str | None) -> Array:
    if mode is None:
        return data.x
    if mode == "pooled":
        return np.concatenate([data.x, data.x_unlabelled])
    if len(data.x_unlabelled) < MIN_POINTS:
        raise InputError(
            f"A basis from unlabelled points alone needs {MIN_POINTS} of them, and there are "
            f"{len(data.x_unlabelled)}. {HOW_TO_GET_SOME}"
        )
    return data.x_unlabelled


def with_known_labels(data: Dataset, count: int | None) -> Dataset:
    """Hide all the training labels but that many. Each class keeps its share, and at least one;
    a larger count keeps the labels of a smaller one."""
    if count is None or count >= len(data.x):
        return data
    codes = np.unique(data.labels)
    if count < len(codes):
        raise InputError(
            f"{count} labels leave a class with no labelled point: there are {len(codes)} classes."
        )
    random, turns = np.random.default_rng(data.seed or 0), np.empty(len(data.x))
    for code in codes:
        rows = np.flatnonzero(data.labels == code)
        turns[random.permutation(rows)] = np.arange(len(rows)) / len(rows)
    is_known = np.zeros(len(data.x), dtype=bool)
    is_known[np.argsort(turns, kind="stable")[:count]] = True
    return replace(
        data,
        x=data.x[is_known],
        labels=data.labels[is_known],
        x_unlabelled=np.concatenate([data.x[~is_known], data.x_unlabelled]),
    )


def unlabelled_diagnostics(data: Dataset, settings: ModelSettings) -> tuple[Diagnostic, ...]:
    if settings.semi_supervised is None or len(data.x_unlabelled):
        return ()
    message = f"Every point has a label, so the fit is the supervised one. {HOW_TO_GET_SOME}"
    return (Diagnostic("no-unlabelled", message),)


def has_tau_bound(basis: Basis) -> bool:
    return isinstance(basis, SemiSupervised) and basis.is_independent and basis.kernel.is_radial


def tau_bound(basis: Basis, dimension: int) -> float:
    """Theorem 5.7.1's bound on τ_D, the largest ratio of sup norm to L2 norm in the span of the
    first functions. It holds with probability `LEVEL`, and is infinite where it says nothing."""
    if not has_tau_bound(basis):
        return math.inf
    values, count = basis.values[:, :dimension], len(basis.points)
    ceiling = 1 / basis.eigenvalues[dimension - 1]  # B², as Σ λ_j Ψ_j(x)² ≤ k(x, x) = 1
    least = np.linalg.eigvalsh(values.T @ values / count)[0]
    bracket = least - 2 * ceiling * (1 + math.sqrt(-math.log(1 - LEVEL) / 2)) / math.sqrt(count)
    return math.sqrt(ceiling / bracket) if bracket > 0 else math.inf
