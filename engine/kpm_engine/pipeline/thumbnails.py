"""Small pictures of the eigenfunctions: shades for the empirical, lines for the true."""

from dataclasses import dataclass

import numpy as np

from kpm_engine.core.arrays import Array
from kpm_engine.pipeline.field import Contours, Shades, shades
from kpm_engine.pipeline.plane import Plane
from kpm_engine.pipeline.settings import Bounds
from kpm_engine.spectrum.alignment import Alignment
from kpm_engine.spectrum.basis import Basis

STRIP_LENGTH = 8
PAGE_STEP = 4
BATCH = 8  # pictures are made and cached this many at a time, as they share their kernel values
RESOLUTION = 56
LEVELS = (0.3, 0.7)
# A function that hardly reaches the slice is shown as faint, not magnified into noise.
FAINTEST = 0.05


@dataclass(frozen=True, eq=False)
class Outline:
    above: Array  # contours of the true function at positive levels
    below: Array
    match: float


@dataclass(frozen=True, eq=False)
class Thumbnail:
    index: int  # from 1
    bounds: Bounds
    shades: Shades
    peak: float  # the value drawn in full colour


def strip_range(first: int | None, dimension: int, total: int) -> range:
    """The functions on show, from 0. Following D, the strip moves a few at a time."""
    start = PAGE_STEP * ((dimension - 3) // PAGE_STEP) if first is None else first - 1
    start = max(0, min(start, total - STRIP_LENGTH))
    return range(start, min(start + STRIP_LENGTH, total))


def draw_thumbnails(basis: Basis, plane: Plane, batch: int) -> list[Thumbnail]:
    """One batch of the functions, counted from 0."""
    shown = range(BATCH * batch, min(BATCH * (batch + 1), basis.size))
    bounds = plane.bounds(aspect=1.0)
    fields = basis.evaluate_on_grid(plane.grid(bounds, RESOLUTION), slice(shown.start, shown.stop))
    thumbnails = []
    for column, field in zip(shown, fields, strict=True):
        on_sample = np.abs(basis.values[:, column]).max()
        peak = float(np.clip(np.abs(field).max(), FAINTEST * on_sample, on_sample))
        thumbnails.append(Thumbnail(column + 1, bounds, shades(field / peak), peak))
    return thumbnails


def draw_outlines(
    truth: Basis, alignment: Alignment, plane: Plane, thumbnails: list[Thumbnail]
) -> dict[int, Outline]:
    """By index, for each thumbnail that has a true partner."""
    paired = [thumbnail for thumbnail in thumbnails if thumbnail.index <= len(alignment.matches)]
    if not paired:
        return {}
    grid = plane.grid(paired[0].bounds, RESOLUTION)
    expansion = truth.expansion(slice(None)) @ alignment.rotation[:, [t.index - 1 for t in paired]]
    fields = truth.kernel.on_grid(grid, truth.points)(expansion)
    outlines = {}
    for thumbnail, field in zip(paired, fields, strict=True):
        contours = Contours(grid, field / thumbnail.peak)
        above, below = contours.at(*LEVELS), contours.at(*(-level for level in LEVELS))
        match = float(alignment.matches[thumbnail.index - 1])
        outlines[thumbnail.index] = Outline(above, below, match)
    return outlines
