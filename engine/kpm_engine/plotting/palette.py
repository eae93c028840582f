"""The colours, by role, for a light and a dark background."""

from enum import Enum

import numpy as np
from numpy.typing import NDArray


class Ink(Enum):
    """Each value is (light, dark)."""

    WINDOW = ("#f2f4f7", "#14171d")
    PANEL = ("#ffffff", "#1e222b")
    BORDER = ("#dce1e8", "#343b48")
    TEXT = ("#1b2130", "#e8ebf1")
    MUTED = ("#5f6a7d", "#9ba6b8")
    FAINT = ("#b3bdcc", "#5b6577")
    ACCENT = ("#7a3dc4", "#bb94f5")
    ACCENT_SOFT = ("#cdb8ec", "#57467e")
    ACCENT_WASH = ("#f0ebfa", "#2d2a42")
    NEGATIVE = ("#246cb0", "#6ab0f2")
    NEGATIVE_WASH = ("#b9d5ee", "#223e5e")
    POSITIVE = ("#d96f0c", "#f5a34b")
    POSITIVE_WASH = ("#fbd8b2", "#583c20")
    THIRD = ("#0f8a6a", "#45cfa4")
    THIRD_WASH = ("#bde6d8", "#1d4a3f")
    FOURTH = ("#c2458f", "#f08cc6")
    FOURTH_WASH = ("#f4cbe3", "#582c48")
    FIFTH = ("#5b4a42", "#d3c1b6")
    FIFTH_WASH = ("#ddd4ce", "#463f3c")
    SIXTH = ("#2fa8d8", "#8fdcf7")
    SIXTH_WASH = ("#d3f0fa", "#22505e")
    SEVENTH = ("#9c9400", "#ded650")
    SEVENTH_WASH = ("#f1eeb4", "#4b4a1e")
    EIGHTH = ("#b8292f", "#f77f7f")
    EIGHTH_WASH = ("#f6c6c3", "#5c2a2c")
    NINTH = ("#4a3aa8", "#a99cf7")
    NINTH_WASH = ("#d3cef3", "#39346a")
    TENTH = ("#5c9a1b", "#9ad65c")
    TENTH_WASH = ("#d9edc0", "#354a22")
    LOWEST = ("#17477f", "#9fd0ff")
    LOWER = ("#3d82c4", "#5a9fe0")
    LOW = ("#8ab4da", "#4f77a0")
    MIDDLE = ("#a7a9b0", "#7c7f88")
    HIGH = ("#e8ae70", "#a87844")
    HIGHER = ("#dc7719", "#e8943a")
    HIGHEST = ("#9c4405", "#ffc98a")
    GOOD = ("#1d8666", "#4cc79f")
    DOUBT = ("#c98a00", "#eebc45")
    SLOPE = ("#b87a00", "#eebc45")
    BAD = ("#c62f3e", "#ff7d87")
    SVM = ("#b0246e", "#f583bd")
    TROUGH = ("#c51b7d", "#e765b2")
    CREST = ("#4d9221", "#86c94f")

    def hex(self, dark: bool) -> str:
        return self.value[dark]


# A class's points, and its region.
CLASS_INKS = [
    (Ink[name.removesuffix("_WASH")], ink)
    for name, ink in Ink.__members__.items()
    if name.endswith("_WASH") and ink is not Ink.ACCENT_WASH
]

Ramp = tuple[Ink, ...]
VALUE_INKS: Ramp = (Ink.LOWEST, Ink.LOWER, Ink.LOW, Ink.MIDDLE, Ink.HIGH, Ink.HIGHER, Ink.HIGHEST)
WAVE_RAMP: Ramp = (Ink.TROUGH, Ink.PANEL, Ink.CREST)
MIXING_RAMP: Ramp = (Ink.PANEL, Ink.ACCENT_SOFT, Ink.ACCENT)
VALLEY_RAMP: Ramp = (Ink.ACCENT, Ink.ACCENT_SOFT, Ink.WINDOW)


def lookup_table(ramp: Ramp, dark: bool) -> NDArray[np.uint8]:
    """Return 256 RGBA colours that run evenly through the ramp's."""
    stops = np.array([list(bytes.fromhex(ink.hex(dark)[1:] + "ff")) for ink in ramp])
    channels = [
        np.interp(np.arange(256), np.linspace(0, 255, len(ramp)).round(1), channel)
        for channel in stops.T
    ]
    return np.column_stack(channels).round().astype(np.uint8)
