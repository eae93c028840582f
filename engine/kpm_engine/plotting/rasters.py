"""The pixels of the marks that are pictures: rows of RGBA, the first at the bottom."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from kpm_engine.plotting.marks import Cells, Density, Image
from kpm_engine.plotting.palette import Ramp, lookup_table

MIN_OPACITY = 0.5  # the opacity of a cell with one point


def pixels_of(mark: Image | Cells | Density, dark: bool) -> NDArray[np.uint8]:
    if isinstance(mark, Density):
        return _density(mark, dark)
    packed = _packed_colours(mark.ramp, dark).take(mark.shades)
    if isinstance(mark, Cells):
        packed[mark.shades < 0] = 0
    pixels = packed.view(np.uint8).reshape(*mark.shades.shape, 4)
    if isinstance(mark, Image) and mark.cover is not None:
        pixels[..., 3] = mark.cover
    return pixels


@cache
def _packed_colours(ramp: Ramp, dark: bool) -> NDArray[np.uint32]:
    return lookup_table(ramp, dark).view(np.uint32).ravel()


def _density(mark: Density, dark: bool) -> NDArray[np.uint8]:
    """Colour each cell by the mix of its classes, more opaque where it has more points."""
    inks = np.array([list(bytes.fromhex(ink.hex(dark)[1:])) for ink in mark.inks], dtype=np.float32)
    totals = mark.counts.sum(axis=0)
    filled = np.flatnonzero(totals)
    sizes = totals.ravel()[filled].astype(np.float32)
    pixels = np.zeros((totals.size, 4), dtype=np.uint8)
    pixels[filled, :3] = mark.counts.reshape(len(inks), -1)[:, filled].T @ inks / sizes[:, None]
    pixels[filled, 3] = 255 * (
        MIN_OPACITY + (1 - MIN_OPACITY) * np.log(sizes) / np.log(sizes.max(initial=3))
    )
    return pixels.reshape(*totals.shape, 4)
