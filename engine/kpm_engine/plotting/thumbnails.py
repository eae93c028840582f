"""Small pictures of the eigenfunctions: shades for the empirical, lines for the true."""

import math
from dataclasses import dataclass, field
from weakref import ref

import numpy as np

from kpm_engine.basis.alignment import Alignment
from kpm_engine.basis.eigenfunctions import Basis
from kpm_engine.basis.grid import Grid
from kpm_engine.basis.grid_expansion import GridExpansion
from kpm_engine.basis.kernels import Kernel
from kpm_engine.plotting.field import Contours, Shades, shades
from kpm_engine.plotting.plane import Slice
from kpm_engine.runtime.arrays import Array, Bounds

STRIP_LENGTH = 8
PAGE_STEP = 4
RESOLUTION = 56
LEVELS = (0.35, 0.75)
# A function that hardly reaches the slice is shown as faint, not magnified into noise.
MIN_PEAK_SHARE = 0.05
COVER_RADIUS = 0.05  # around each point that stays unfaded, as a share of the picture's side
MAX_COVERING_POINTS = 10_000


@dataclass(frozen=True, eq=False)
class Canvas:
    """The thumbnails' grid. Pictures fade away from the data, where values mean nothing."""

    bounds: Bounds
    grid: Grid
    cover: Array  # [v, u]: 1 among the training points, 0 far from them
    _prepared: dict[str, tuple[ref[Basis], GridExpansion]] = field(default_factory=dict)

    def fields(self, role: str, basis: Basis, expansion: Array) -> Array:
        """Evaluate expansions on the grid. Cache the costly kernel factors of each role's basis."""
        if role not in self._prepared or self._prepared[role][0]() is not basis:
            self._prepared[role] = ref(basis), basis.kernel.on_grid(self.grid, basis.anchors)
        return self._prepared[role][1](expansion) * self.cover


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


def strip_range(first: int | None, total: int) -> range:
    """Return the functions on show, from 0."""
    start = max(0, min((first or 1) - 1, total - STRIP_LENGTH))
    return range(start, min(start + STRIP_LENGTH, total))


def batch_of(column: int, kernel: Kernel) -> range:
    """Return the pictures to compute with this one: many, if the kernel's values are costly."""
    size = PAGE_STEP if kernel.factors_on_grid else 8 * PAGE_STEP
    start = column - column % size
    return range(start, start + size)


def make_canvas(plane: Slice) -> Canvas:
    left, right, bottom, top = plane.bounds(aspect=1.0)
    side, end = COVER_RADIUS * (right - left), COVER_RADIUS * (top - bottom)
    bounds = (left - side, right + side, bottom - end, top + end)
    grid = plane.grid(bounds, RESOLUTION)
    coordinates = np.concatenate([plane.training.coordinates, plane.unlabelled.coordinates])
    sample = coordinates[:: math.ceil(len(coordinates) / MAX_COVERING_POINTS)]
    across, up = (
        np.exp(-np.minimum(((axis[:, None] - along) / (COVER_RADIUS * np.ptp(axis))) ** 2 / 2, 50))
        for axis, along in zip((grid.u, grid.v), sample.T, strict=True)
    )
    neighbours = up @ across.T
    return Canvas(bounds, grid, 1 - np.exp(-neighbours * max(len(coordinates), 200) / len(sample)))


def draw_thumbnails(basis: Basis, canvas: Canvas, batch: range) -> list[Thumbnail]:
    columns = slice(batch.start, batch.stop)
    fields = canvas.fields("empirical", basis, basis.expansion(columns))
    on_sample = np.abs(basis.values[:, columns]).max(axis=0)
    peaks = np.clip(np.abs(fields).max(axis=(1, 2)), MIN_PEAK_SHARE * on_sample, on_sample)
    return [
        Thumbnail(column + 1, canvas.bounds, shades(values / peak), float(peak))
        for column, values, peak in zip(batch, fields, peaks, strict=False)
    ]


def draw_outlines(
    truth: Basis, alignment: Alignment, canvas: Canvas, thumbnails: list[Thumbnail]
) -> dict[int, Outline]:
    """Trace the true eigenfunction of each thumbnail that has one, keyed by its index."""
    paired = [thumbnail for thumbnail in thumbnails if thumbnail.index <= len(alignment.matches)]
    if not paired:
        return {}
    expansion = truth.expansion(slice(None)) @ alignment.rotation[:, [t.index - 1 for t in paired]]
    fields = canvas.fields("true", truth, expansion)
    outlines = {}
    for thumbnail, values in zip(paired, fields, strict=True):
        contours = Contours(canvas.grid, values / thumbnail.peak)
        above, below = contours.at(*LEVELS), contours.at(*(-level for level in LEVELS))
        match = float(alignment.matches[thumbnail.index - 1])
        outlines[thumbnail.index] = Outline(above, below, match)
    return outlines
