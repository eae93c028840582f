"""The parts that a printed document is made of."""

from dataclasses import dataclass
from typing import Literal

from kpm_engine.plotting.panel import DrawnPanel

Role = Literal["title", "heading", "text", "formula", "task", "answer", "caption"]


@dataclass(frozen=True)
class Paragraph:
    text: str
    role: Role = "text"
    has_formulas: bool = False  # only a lesson's own words have; other text is never parsed


@dataclass(frozen=True)
class Panels:
    parts: list[DrawnPanel]


@dataclass(frozen=True)
class Ruled:
    """Empty lines to write on."""

    count: int


Block = Paragraph | Panels | Ruled
Section = list[Block]  # kept on one page, if it fits on one
