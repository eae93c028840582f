"""A stored model as a Spec, so that `fit` rebuilds it and every panel can draw it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kpm_engine.basis.eigenfunctions import Basis
from kpm_engine.basis.kernels import Kernel
from kpm_engine.data.dataset import Dataset
from kpm_engine.machine.selection.problem import Problem, RiskCurve
from kpm_engine.machine.selection.selector import Choice, Selector
from kpm_engine.machine.spec import BasisSpec, Spec
from kpm_engine.results.stored.model import StoredModel
from kpm_engine.runtime.arrays import Array, Mask
from kpm_engine.runtime.cache import Memo


def spec_of(model: StoredModel, usual: Spec) -> Spec:
    """Put the stored functions and classifiers in the place of those that `usual` would find."""
    basis, size = StoredFunctions(model), len(model.eigenvalues)
    sigma = basis.kernels[0].width or usual.sigma
    return Spec(basis, size, usual.loss.unconstrained(), StoredChoice(model, size), sigma)


@dataclass(frozen=True, eq=False, kw_only=True)
class _StoredBasis(Basis):
    model: StoredModel

    @property
    def anchors(self) -> Array:
        return self.model.anchors.array

    @property
    def decompositions(self) -> tuple[Basis, ...]:
        return ()

    def expansion(self, columns: slice) -> Array:
        return self.model.expansion.array[:, columns]

    def of_rows(self, kept: Mask) -> Basis:
        weights = self.weights[kept] / self.weights[kept].sum()
        return replace(self, points=self.points[kept], weights=weights, values=self.values[kept])


@dataclass(frozen=True)
class StoredFunctions(BasisSpec):
    model: StoredModel

    rank_cause = "the stored model has no more functions"
    is_estimated = False

    @property
    def kernels(self) -> tuple[Kernel, ...]:
        return tuple(one.kernel() for one in self.model.kernels)

    def map_kernels(self, change: Callable[[Kernel], Kernel]) -> Self:
        return self

    def build(self, sample: Dataset, size: int, memo: Memo) -> Basis:
        return memo(_basis_at, self.model, sample.x)


def _basis_at(model: StoredModel, x: Array) -> Basis:
    kernel, weights = model.predictor().kernel, np.full(len(x), 1 / len(x))
    values = kernel.expand(x, model.anchors.array, model.expansion.array)
    return _StoredBasis(kernel, x, weights, model.eigenvalues.array, values, model=model)


@dataclass(frozen=True)
class StoredChoice(Selector):
    model: StoredModel
    max_dim: int
    is_open_ended: bool = False

    def select(self, curve: RiskCurve) -> Choice:
        return _choice(self.model, 0)

    def select_all(self, problems: Sequence[Problem], memo: Memo) -> list[Choice]:
        return [memo(_choice, self.model, index) for index in range(len(problems))]

    def curve_length(self, curve: RiskCurve) -> int:
        return min(max(self.model.dimensions), curve.rank)


def _choice(model: StoredModel, index: int) -> Choice:
    summary, classifier = "This is the stored model.", model.predictor().classifiers[index]
    return Choice(model.dimensions[index], None, np.empty(0), summary, classifier=classifier)
