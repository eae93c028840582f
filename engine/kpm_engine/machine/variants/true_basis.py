"""Build the classifier on the law's own eigenfunctions, as in Theorem 6.2.1."""

from dataclasses import dataclass

from kpm_engine.basis.eigenfunctions import Basis, OutOfSampleBasis
from kpm_engine.data.dataset import Dataset
from kpm_engine.machine.spec import OneKernel
from kpm_engine.runtime.cache import Memo
from kpm_engine.runtime.messages import InputError
from kpm_engine.theory.truth import MAX_FUNCTIONS, by_quadrature


@dataclass(frozen=True)
class TrueBasis(OneKernel):
    rank_cause = f"the true basis goes up to its numerical rank, n or {MAX_FUNCTIONS}"
    is_estimated = False

    def describe(self, sample: Dataset, taus: list[float]) -> list[str]:
        return ["Basis: the true eigenfunctions"]

    def build(self, sample: Dataset, size: int, memo: Memo) -> Basis:
        if sample.law is None or not sample.has_planar_law:
            raise InputError("The true eigenfunctions are known only for the 2-D generators.")
        truth = memo(by_quadrature, self.kernel, sample.law, min(size, MAX_FUNCTIONS))
        if truth.name != "true":
            raise InputError(
                "The true eigenfunctions cannot be computed accurately for this kernel. "
                "Use a wider or smoother one, or a smaller largest D."
            )
        return memo(OutOfSampleBasis.at, truth.basis, sample.x)
