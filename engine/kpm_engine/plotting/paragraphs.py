"""Break text, with any formulas in it, into lines of a given width. Call it within `styled`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.font_manager import FontProperties

from kpm_engine.plotting.formula import MATH_FONT, MAX_LENGTH
from kpm_engine.runtime.task import checkpoint

MEASURING_DPI = 600  # fine enough that hinting does not change a width
MATH_GROWTH = 1.15  # TeX's letters are small for their size
LONGEST_WORD = 30  # a longer one, or text in a script with no spaces, can break anywhere


@dataclass
class Run:
    text: str  # a formula is between dollar signs
    font: FontProperties
    is_math: bool
    inches: float


@dataclass
class TextLine:
    runs: list[Run] = field(default_factory=list)

    @property
    def inches(self) -> float:
        return sum(run.inches for run in self.runs)

    def add(self, run: Run) -> None:
        if self.runs and not run.is_math and not (last := self.runs[-1]).is_math:
            last.text, last.inches = last.text + run.text, last.inches + run.inches
        else:
            self.runs.append(run)


def wrap(pieces: list[tuple[str, bool]], font: FontProperties, inches: float) -> list[TextLine]:
    """Fill lines with the pieces, each of which is a text and whether it is a formula."""
    lines = [TextLine()]
    for word in _words(pieces, font):
        checkpoint()
        if lines[-1].runs and lines[-1].inches + sum(run.inches for run in word) > inches:
            lines.append(TextLine())
        for run in word:
            lines[-1].add(run)
    return lines


def _words(pieces: list[tuple[str, bool]], font: FontProperties) -> Iterator[list[Run]]:
    """Yield what must stay on one line, such as a formula and the comma after it."""
    renderer: Any = RendererAgg(1, 1, MEASURING_DPI)  # type: ignore[no-untyped-call]
    math_font = font.copy()
    math_font.set_size(MATH_GROWTH * font.get_size_in_points())
    math_font.set_math_fontfamily(MATH_FONT)

    def width(text: str, is_math: bool = False) -> float:
        own = math_font if is_math else font
        return renderer.get_text_width_height_descent(text, own, is_math)[0] / MEASURING_DPI

    word: list[Run] = []
    bars = width("||")  # spaces have no ink, so they are measured between two marks
    for piece, is_math in pieces:
        text = f"${piece[:MAX_LENGTH]}$" if is_math else piece
        if is_math:
            try:
                word.append(Run(text, math_font, True, width(text, True)))
                continue
            except (ValueError, RecursionError):  # a faulty formula is shown as it was written
                pass
        for part in re.findall(rf"\S{{1,{LONGEST_WORD}}}\s*|\s+", text):
            word.append(Run(re.sub(r"\s", " ", part), font, False, 0.0))
            word[-1].inches = width(f"|{word[-1].text}|") - bars
            if part[-1].isspace() or len(part) >= LONGEST_WORD:
                yield word
                word = []
    yield word
