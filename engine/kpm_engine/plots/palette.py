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
    MUTED = ("#626d80", "#9ba6b8")
    FAINT = ("#b3bdcc", "#5b6577")
    ACCENT = ("#7a3dc4", "#bb94f5")
    ACCENT_SOFT = ("#cdb8ec", "#57467e")
    ACCENT_WASH = ("#f0ebfa", "#2d2a42")
    NEGATIVE = ("#246cb0", "#6ab0f2")
    NEGATIVE_WASH = ("#b9d5ee", "#223e5e")
    POSITIVE = ("#d96f0c", "#f5a34b")
    POSITIVE_WASH = ("#fbd8b2", "#583c20")
    GOOD = ("#1d8666", "#4cc79f")
    DOUBT = ("#c98a00", "#eebc45")
    BAD = ("#c62f3e", "#ff7d87")
    RIVAL = ("#b0246e", "#f583bd")
    TROUGH = ("#c51b7d", "#e765b2")
    CREST = ("#4d9221", "#86c94f")

    def hex(self, dark: bool) -> str:
        return self.value[dark]


Ramp = tuple[Ink, Ink, Ink]
CLASS_RAMP: Ramp = (Ink.NEGATIVE_WASH, Ink.PANEL, Ink.POSITIVE_WASH)
WAVE_RAMP: Ramp = (Ink.TROUGH, Ink.PANEL, Ink.CREST)
MIXING_RAMP: Ramp = (Ink.PANEL, Ink.ACCENT_SOFT, Ink.ACCENT)
VALLEY_RAMP: Ramp = (Ink.ACCENT, Ink.ACCENT_SOFT, Ink.WINDOW)


def lookup_table(ramp: Ramp, dark: bool) -> NDArray[np.uint8]:
    """256 RGBA colours that run through the ramp's three."""
    stops = np.array([list(bytes.fromhex(ink.hex(dark)[1:] + "ff")) for ink in ramp])
    channels = [np.interp(np.arange(256), [0, 127.5, 255], channel) for channel in stops.T]
    return np.column_stack(channels).round().astype(np.uint8)
