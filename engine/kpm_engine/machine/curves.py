"""The projection machine's spectrum and risk curves, as they are reported beside any model."""

from dataclasses import dataclass

from kpm_engine.basis.eigenfunctions import Basis
from kpm_engine.data.dataset import Dataset
from kpm_engine.machine.kpm import ProjectionFit, build_basis, problems_of
from kpm_engine.machine.model import Fit
from kpm_engine.machine.selection.problem import Problem
from kpm_engine.machine.selection.selector import DEFAULT_MAX_DIM
from kpm_engine.machine.spec import Spec
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.cache import Cache

MIN_LENGTH = 20
# Points times dimensions, for curves that no choice has read: as a rule, and at most.
USUAL_ENTRIES, MAX_ENTRIES = 16_000, 200_000


@dataclass(frozen=True, eq=False)
class Curves:
    eigenvalues: Array
    risks: list[Array]  # J(D) of each class, from D = 1

    @classmethod
    def of(cls, result: Fit) -> "Curves | None":
        """Take the curves from a fit, if they are solved already."""
        if not isinstance(result, ProjectionFit):
            return None
        return cls._along(result.basis, result.problems, result.curve_lengths())

    @classmethod
    def solved(cls, sample: Dataset, spec: Spec, dimension: int) -> "Curves":
        """Solve the curves of a tuned Spec: as far as that dimension, if that is affordable."""
        n, selector, memo = len(sample.x), spec.selector, Cache()
        length = selector.max_dim
        if selector.is_open_ended:
            affordable = min(dimension, MAX_ENTRIES // (n * max(len(sample.class_names) - 1, 1)))
            length = max(min(length, USUAL_ENTRIES // n), MIN_LENGTH, affordable)
        basis = build_basis(sample, spec.with_selector(selector.with_max_dim(length), n), memo)
        problems = problems_of(sample, basis, spec.loss, memo)
        return cls._along(basis, problems, [one.stable_length(length) for one in problems])

    @classmethod
    def _along(cls, basis: Basis, problems: list[Problem], lengths: list[int]) -> "Curves":
        risks = [problem.risk(length) for problem, length in zip(problems, lengths, strict=True)]
        return cls(basis.eigenvalues[: max(*lengths, DEFAULT_MAX_DIM)].copy(), risks)


def curves_of(result: Fit) -> Curves:
    return Curves.of(result) or Curves.solved(result.sample, result.spec, max(result.dimensions))
