"""Colours that must be told apart, as people with each kind of colour blindness see them."""

import numpy as np
import pytest

from kpm_engine.plotting.palette import Ink

# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
SIGHTS = {
    "usual": np.eye(3),
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
PLAINLY_DIFFERENT = 15  # in CIELAB, where about 2 can just be seen
# Colour alone, or little else, parts each pair.
PAIRS = [
    (Ink.NEGATIVE, Ink.POSITIVE),
    (Ink.NEGATIVE_WASH, Ink.POSITIVE_WASH),
    (Ink.TROUGH, Ink.CREST),
    (Ink.ACCENT, Ink.TEXT),
    (Ink.ACCENT, Ink.GOOD),
    (Ink.GOOD, Ink.DOUBT),
    (Ink.DOUBT, Ink.BAD),
]


def linear(ink, dark):
    rgb = np.array(list(bytes.fromhex(ink.hex(dark)[1:]))) / 255
    return np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)


def lab(ink, dark, sight):
    xyz = TO_XYZ @ np.clip(SIGHTS[sight] @ linear(ink, dark), 0, 1) / TO_XYZ.sum(axis=1)
    x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116)
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize("sight", SIGHTS)
@pytest.mark.parametrize("dark", [False, True])
def test_paired_colours_stay_apart(sight, dark):
    distances = {
        (first.name, second.name): np.linalg.norm(
            lab(first, dark, sight) - lab(second, dark, sight)
        )
        for first, second in PAIRS
    }
    assert {pair: d for pair, d in distances.items() if d < PLAINLY_DIFFERENT} == {}


@pytest.mark.parametrize("dark", [False, True])
@pytest.mark.parametrize("text", [Ink.TEXT, Ink.MUTED, Ink.ACCENT])
@pytest.mark.parametrize("ground", [Ink.PANEL, Ink.WINDOW, Ink.ACCENT_WASH])
def test_text_has_the_contrast_that_wcag_asks_for(text, ground, dark):
    darker, lighter = sorted(TO_XYZ[1] @ linear(ink, dark) + 0.05 for ink in (text, ground))
    assert lighter / darker >= 4.5
