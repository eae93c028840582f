"""Semi-supervision: hiding labels, a basis from unlabelled points, and its guarantee."""

import math
from dataclasses import dataclass, replace

import numpy as np

from kpm_engine.basis.eigenfunctions import Basis, OutOfSampleBasis, basis_bytes, basis_for_fit
from kpm_engine.basis.expansion import Expansion
from kpm_engine.data.dataset import MIN_POINTS, Dataset
from kpm_engine.machine.spec import BASIS_SIZES, OneKernel
from kpm_engine.runtime.arrays import Array, Mask
from kpm_engine.runtime.cache import Memo
from kpm_engine.runtime.messages import Diagnostic, InputError

LEVEL = 0.95
DIFFUSION_STEPS = 3  # more gain little on clusters, and cost accuracy where there are none
MIN_STRATIFIED = 10  # known numbers; fewer are simply drawn at random
HOW_TO_GET_SOME = "Keep fewer labels, or add points that have none."


@dataclass(frozen=True, eq=False, kw_only=True)
class SemiSupervised(OutOfSampleBasis):
    """The eigenfunctions of a larger sample, at the labelled points."""

    def of_rows(self, kept: Mask) -> Basis:
        """Keep the same functions: a fold hides only labels, and the functions use none."""
        n = np.count_nonzero(kept)
        return replace(
            self, points=self.points[kept], weights=np.full(n, 1 / n), values=self.values[kept]
        )


@dataclass(frozen=True)
class FromUnlabelled(OneKernel):
    """Kernel PCA of the unlabelled points: alone, or pooled with the labelled ones."""

    is_pooled: bool

    def build(self, sample: Dataset, size: int, memo: Memo) -> Basis:
        points = memo(self.points, sample)
        owner = memo(basis_for_fit, self.kernel, points, min(size, len(points)))
        return memo(self._at_labelled_points, owner, sample.x)

    def features(self, sample: Dataset, memo: Memo) -> list[Expansion]:
        if not len(sample.x_unlabelled):
            return super().features(sample, memo)
        return [memo(_diffused, self.build(sample, BASIS_SIZES[-1], memo))]

    def points(self, sample: Dataset) -> Array:
        if self.is_pooled:
            return np.concatenate([sample.x, sample.x_unlabelled])
        if len(sample.x_unlabelled) < MIN_POINTS:
            raise InputError(
                f"A basis from unlabelled points alone needs {MIN_POINTS} of them, and there are "
                f"{len(sample.x_unlabelled)}. {HOW_TO_GET_SOME}"
            )
        return sample.x_unlabelled

    def unlabelled_points(self, sample: Dataset) -> Array:
        return sample.x_unlabelled

    def tau_bound(self, basis: Basis, dimension: int) -> float:
        """Bound τ_D by Theorem 5.7.1, with probability `LEVEL`, or else return infinity."""
        # The functions must be independent of the labelled points, which a metric has seen.
        if self.is_pooled or self.kernel.has_metric or not self.kernel.is_radial:
            return math.inf
        values, count = basis.values[:, :dimension], len(basis.points)
        ceiling = 1 / basis.eigenvalues[dimension - 1]  # B², as Σ λ_j Ψ_j(x)² ≤ k(x, x) = 1
        least = np.linalg.eigvalsh(values.T @ values / count)[0]
        deviation = 2 * ceiling * (1 + math.sqrt(-math.log(1 - LEVEL) / 2)) / math.sqrt(count)
        return math.sqrt(ceiling / (least - deviation)) if least > deviation else math.inf

    def describe(self, sample: Dataset, taus: list[float]) -> list[str]:
        line = f"Unlabelled points: {len(sample.x_unlabelled):,}"
        if math.isfinite(max(taus)):
            line += f"; τ_D ≤ {max(taus):.3g} with probability {LEVEL:.0%}"
        return [line]

    def nbytes(self, sample: Dataset, size: int) -> float:
        return basis_bytes(len(sample.x) + len(sample.x_unlabelled), size)

    def diagnose(self, sample: Dataset) -> tuple[Diagnostic, ...]:
        message = f"Every point has a label, so the fit is the supervised one. {HOW_TO_GET_SOME}"
        return () if len(sample.x_unlabelled) else (Diagnostic("no-unlabelled", message),)

    def _at_labelled_points(self, owner: Basis, x: Array) -> Basis:
        return SemiSupervised(
            self.kernel,
            x,
            np.full(len(x), 1 / len(x)),
            owner.eigenvalues,
            owner.evaluate(x, owner.size),
            approximation=owner.approximation,
            owner=owner,
        )


def _diffused(basis: Basis) -> Expansion:
    """Give the features of a kernel that passes through the unlabelled points, and so follows their
    clusters. With the plain kernel, a ridge would gain nothing from those points."""
    scales = (basis.eigenvalues / basis.eigenvalues[0]) ** (DIFFUSION_STEPS / 2)
    return Expansion.of(basis, basis.size).combined(np.diag(scales))


def with_known_labels(data: Dataset, count: int | None) -> Dataset:
    """Hide all the training labels but that many. Each class keeps its share, and at least one;
    a larger count keeps the labels of a smaller one."""
    if count is None or count >= len(data.x):
        return data
    is_stratified = data.class_names or count >= MIN_STRATIFIED
    strata = data.strata if is_stratified else np.zeros_like(data.strata)
    codes = np.unique(strata)
    if count < len(codes):
        raise InputError(
            f"{count} labels leave a class with no labelled point: there are {len(codes)} classes."
        )
    random, turns = np.random.default_rng(data.seed or 0), np.empty(len(data.x))
    for code in codes:
        rows = np.flatnonzero(strata == code)
        turns[random.permutation(rows)] = np.arange(len(rows)) / len(rows)
    is_known = np.zeros(len(data.x), dtype=bool)
    is_known[np.argsort(turns, kind="stable")[:count]] = True
    unlabelled = np.concatenate([data.x[~is_known], data.x_unlabelled])
    return replace(data.of_rows(is_known), x_unlabelled=unlabelled)
