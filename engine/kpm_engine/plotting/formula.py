"""Typeset a formula with matplotlib's own reader of TeX, which runs no program."""

import numpy as np
from numpy.typing import NDArray

from kpm_engine.runtime.messages import InputError

MAX_LENGTH = 400


def typeset(formula: str, pixels: float) -> NDArray[np.uint8]:
    """Render a formula with letters of that height, and return each pixel's opacity."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.mathtext import MathTextParser

    from kpm_engine.plotting.page import styled

    font = FontProperties(size=pixels, math_fontfamily="cm")
    try:
        with styled():
            return np.array(
                MathTextParser("agg").parse(f"${formula[:MAX_LENGTH]}$", 72, font).image
            )
    except (ValueError, RecursionError) as error:
        raise InputError(f"The formula cannot be typeset: {str(error).splitlines()[-1]}") from None
