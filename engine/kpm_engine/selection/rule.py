"""What a selection rule is, and what it answers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.messages import Diagnostic
from kpm_engine.selection.problem import Problem
from kpm_engine.selection.staircase import Stretch
from kpm_engine.solvers.classifier import Classifier

DEFAULT_MAX_DIM = 50


@dataclass(frozen=True, eq=False)
class Vote:
    """An average of classifiers at several dimensions."""

    classifier: Classifier
    dimensions: Array
    weights: Array  # of each dimension, summing to 1
    errors: Array  # the left-out error of each dimension's best member


@dataclass(frozen=True, eq=False)
class Choice:
    dimension: int
    penalty: float | None  # None if the rule has none
    summary: str  # a sentence that says what was chosen
    evidence: str = ""  # a sentence that says why, shown when there is no diagnostic
    diagnostics: tuple[Diagnostic, ...] = ()
    stretch: Stretch | None = None  # where a slope was measured
    # What was minimised, from D = 1, and its name; None if that is J(D) + λD, or there is a vote.
    criterion: tuple[Array, str] | None = None
    vote: Vote | None = None

    @property
    def linear_penalty(self) -> float | None:
        """The λ under which J(D) + λD is least at this choice, if it was made that way."""
        return self.penalty if self.criterion is None and self.vote is None else None


class Rule(ABC):
    title: ClassVar[str]
    description: ClassVar[str]
    needs_max_dim: ClassVar[bool] = True
    is_slow: ClassVar[bool] = False  # it fits more than the path
    votes: ClassVar[bool] = False  # among classifiers of its own, not the path's
    resamples: ClassVar[bool] = False
    bases_kept: ClassVar[int] = 0  # besides the sample's own

    def ceiling(self, n: int) -> int:
        """The largest D that the rule considers on n points, if the user sets none."""
        return DEFAULT_MAX_DIM

    @abstractmethod
    def choose(self, problem: Problem, largest: int, seed: int | None) -> Choice:
        """Choose among the dimensions up to `largest`, which is within the rank."""
