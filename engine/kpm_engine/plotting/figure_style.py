"""What the user can set about an exported figure."""

import re
from dataclasses import dataclass

from kpm_engine.runtime.messages import InputError, require_number

FONT_POINTS = 8.0
FONT_RANGE = (4.0, 36.0)
INCHES_RANGE = (1.5, 30.0)
MAX_TITLE_LETTERS = 200
PER_INCH = {"in": 1.0, "cm": 2.54, "mm": 25.4}
_NUMBER = r"(\d+(?:[.,]\d*)?)"
_SIZE = re.compile(rf"{_NUMBER}\s*(in|cm|mm)?\s*[x×]\s*{_NUMBER}\s*(in|cm|mm)?", re.IGNORECASE)


@dataclass(frozen=True)
class FigureStyle:
    inches: tuple[float, float] | None = None  # width and height; None to suit the panels
    font_points: float = FONT_POINTS
    title: str = ""  # of a single panel, or else over them all

    def __post_init__(self) -> None:
        for side in self.inches or ():
            require_number("Each side of a figure, in inches,", side, *INCHES_RANGE)
        require_number("The font size", self.font_points, *FONT_RANGE)
        if len(self.title) > MAX_TITLE_LETTERS:
            raise InputError(f"A title has at most {MAX_TITLE_LETTERS} characters.")


def inches_from(text: str) -> tuple[float, float] | None:
    """Read a size such as 6x4, in inches, or 15x10cm. An empty text gives None."""
    if not text.strip():
        return None
    if (match := _SIZE.fullmatch(text.strip())) is None:
        raise InputError(f"Give the size as 6x4, in inches, or as 15x10cm, not as {text!r}.")
    width, first_unit, height, unit = match.groups()
    units = ((first_unit or unit or "in").lower(), (unit or first_unit or "in").lower())
    return (
        float(width.replace(",", ".")) / PER_INCH[units[0]],
        float(height.replace(",", ".")) / PER_INCH[units[1]],
    )
