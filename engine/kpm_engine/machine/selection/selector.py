"""What chooses D, what it chooses from, and what it answers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

from kpm_engine.machine.selection.problem import Problem, RiskCurve
from kpm_engine.machine.selection.staircase import Stretch
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.cache import Memo
from kpm_engine.runtime.messages import Diagnostic
from kpm_engine.runtime.task import part_of

DEFAULT_MAX_DIM = 50


@dataclass(frozen=True, eq=False)
class Choice:
    dimension: int
    penalty: float | None  # None if the selector has none
    risk: Array  # the clipped risk that it was read from, from D = 1
    summary: str  # a sentence that says what was chosen
    evidence: str = ""  # a sentence that says why, shown when there is no diagnostic
    diagnostics: tuple[Diagnostic, ...] = ()
    stretch: Stretch | None = None  # where a slope was measured
    # What was minimised, from D = 1, and its name; None if that is J(D) + λD.
    criterion: tuple[Array, str] | None = None

    @property
    def linear_penalty(self) -> float | None:
        """The λ under which J(D) + λD is least at this choice, if it was made that way."""
        return self.penalty if self.criterion is None else None


class Selector(ABC):
    """A frozen value that chooses D: a rule, or a choice made by hand."""

    max_dim: int  # the largest D that it considers
    is_open_ended: bool  # no largest D was set or published, so the program may raise it

    @abstractmethod
    def select(self, curve: RiskCurve) -> Choice: ...

    def select_all(self, problems: Sequence[Problem], memo: Memo) -> list[Choice]:
        """Choose a D on each class's path."""
        if len(problems) == 1:  # the progress then has the selector's own words
            return [memo(self.select, problems[0])]
        choices = []
        for done, problem in enumerate(problems):
            with part_of("Fitting", done, len(problems)):
                choices.append(memo(self.select, problem))
        return choices

    def curve_length(self, curve: RiskCurve) -> int:
        """Say how much of the risk curve goes with the choice."""
        return min(self.max_dim, curve.rank)

    def curves_read(self, curves: "Sequence[RiskCurve]") -> "Sequence[RiskCurve]":
        """Pick, from those of all the classes, the curves whose length matters."""
        return curves

    def needs_longer_curve(self, curve: RiskCurve) -> bool:
        """Say whether the choice would be better with a larger `max_dim`."""
        return False

    def with_max_dim(self, max_dim: int) -> "Selector":
        raise NotImplementedError

    def bases_kept(self, n: int) -> int:
        """Count the bases of folds that it may hold at once, to estimate the memory."""
        return 0


@dataclass(frozen=True)
class Rule(Selector):
    """A way to choose D from the training data. To add one, subclass this and list it in RULES."""

    max_dim: int = DEFAULT_MAX_DIM
    is_open_ended: bool = False
    seed: int | None = None  # of any folds; None takes them in the order of the rows

    title: ClassVar[str]
    description: ClassVar[str]

    @classmethod
    def of(cls, max_dim: int | None, published: int | None, seed: int | None) -> Self:
        """Make the rule, given the user's largest D and the data's published one."""
        limit = max_dim or published
        return cls(limit or DEFAULT_MAX_DIM, limit is None, seed)

    def curve_length(self, curve: RiskCurve) -> int:
        length = super().curve_length(curve)
        return curve.stable_length(length) if self.is_open_ended else length

    def with_max_dim(self, max_dim: int) -> Self:
        return replace(self, max_dim=max_dim)
