"""What a selection rule is, and what it answers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from kpm_engine.core.arrays import Array
from kpm_engine.core.messages import Notice
from kpm_engine.selection.staircase import Jump

DEFAULT_MAX_DIM = 50


@dataclass(frozen=True, eq=False)
class Choice:
    dimension: int
    penalty: float
    summary: str  # a sentence that says what was chosen
    evidence: str = ""  # a sentence that says why, shown when there is no notice
    notices: tuple[Notice, ...] = ()
    jump: Jump | None = None  # where a slope was measured
    weights: Array | None = None  # along D from 1, if the rule averages
    bulk: tuple[int, int] | None = None  # the range of D with nine tenths of that weight


class Rule(ABC):
    title: ClassVar[str]
    description: ClassVar[str]
    needs_max_dim: ClassVar[bool] = True

    def ceiling(self, n: int) -> int:
        """The largest D that the rule can ask for on n points, if the user sets none."""
        return DEFAULT_MAX_DIM

    def enough_at(self, risk: Array, n: int) -> int | None:
        """The D at which the curve may stop short of the ceiling, once that is known."""
        return None

    @abstractmethod
    def choose(self, risk: Array, n: int) -> Choice:
        """Choose from the clipped risk of n points, given from D = 1."""
