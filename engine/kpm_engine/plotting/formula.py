"""Typeset formulas with matplotlib's own reader of TeX, which runs no program."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kpm_engine.runtime.messages import InputError

MAX_LENGTH = 400
MATH_FONT = "cm"
# As in Pandoc: no space inside either sign, and no digit after. So "$5 or $10" is no formula.
_INLINE = re.compile(r"(?<![\\\w])\$(?!\s)([^$]+)(?<![\s\\])\$(?!\d)")


@dataclass(frozen=True, eq=False)
class Typeset:
    opacities: NDArray[np.uint8]
    depth: float  # how many of the rows lie below the baseline


def split_formulas(text: str) -> list[tuple[str, bool]]:
    """Cut a text at its `$…$`. Return each piece, and whether it is a formula."""
    pieces = [(piece, bool(place % 2)) for place, piece in enumerate(_INLINE.split(text))]
    return [
        (one if is_math else one.replace(r"\$", "$"), is_math) for one, is_math in pieces if one
    ]


def plain_formula(formula: str) -> str:
    """Write a formula in plain letters, to stand in for it until it is typeset."""

    def letter(command: re.Match[str]) -> str:
        name = command[1].replace("ambda", "amda")  # as Unicode spells it
        with suppress(KeyError):
            return unicodedata.lookup(
                f"GREEK {'CAPITAL' if name[0].isupper() else 'SMALL'} LETTER {name}"
            )
        return ""

    return re.sub(r"[{}^_]", "", re.sub(r"\\([A-Za-z]+|.)", letter, formula))


def typeset(formula: str, pixels: float) -> Typeset:
    """Render a formula with letters of that height."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.mathtext import MathTextParser

    from kpm_engine.plotting.page import styled

    font = FontProperties(size=pixels, math_fontfamily=MATH_FONT)
    try:
        with styled():
            parsed = MathTextParser("agg").parse(f"${formula[:MAX_LENGTH]}$", 72, font)
    except (ValueError, RecursionError) as error:
        raise InputError(f"The formula cannot be typeset: {str(error).splitlines()[-1]}") from None
    return Typeset(np.array(parsed.image), parsed.depth)
