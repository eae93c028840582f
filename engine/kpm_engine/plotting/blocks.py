"""The parts that a printed document is made of."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from kpm_engine.plotting.panel import DrawnPanel

Role = Literal["title", "heading", "finding", "text", "formula", "task", "answer", "caption"]


@dataclass(frozen=True)
class Paragraph:
    text: str
    role: Role = "text"
    has_formulas: bool = False  # only a lesson's own words have; other text is never parsed


@dataclass(frozen=True)
class Panels:
    parts: list[DrawnPanel]
    height: float = 2.9  # of a row of plots, in inches


@dataclass(frozen=True)
class Tabulated:
    """A table. Its first row is the header."""

    rows: Sequence[Sequence[str | Paragraph]]
    text_columns: int = 1  # on the left; the others hold numbers
    widths: tuple[float, ...] = ()  # as shares of what is left; 0 for a column's own width


@dataclass(frozen=True)
class Ruled:
    """Empty lines to write on."""

    count: int


@dataclass(frozen=True)
class SideBySide:
    columns: "list[list[Block]]"


Block = Paragraph | Panels | Tabulated | Ruled | SideBySide
Section = list[Block]  # kept on one page if it is short; an empty one begins a new page
