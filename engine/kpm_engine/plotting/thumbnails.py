"""Pictures of eigenfunctions over a plane: shades for the estimate, lines for the truth.

Every function has a mean square of 1, so one scale of colour and one set of levels serve them all.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kpm_engine.basis.eigenfunctions import Basis
from kpm_engine.basis.grid import Grid
from kpm_engine.plotting.field import Contours, Shades, contour_line, shades
from kpm_engine.plotting.marks import Axis, ColourBar, Image, Mark, Plot, Stroke
from kpm_engine.plotting.palette import WAVE_RAMP, Ink
from kpm_engine.plotting.plane import Slice, nearness
from kpm_engine.runtime.arrays import Array, Bounds

STRIP_LENGTH = 8
RESOLUTION = 56
LEVELS = (1.0, 2.0)
FULL_COLOUR = 2.5
MAGNIFIED = 4  # a difference between two functions
COVER_RADIUS = 0.05  # around each point that stays unfaded, as a share of the picture's side
TRACED_COVER = 0.6  # lines stop where the picture has faded to this
WAVE_BAR = ColourBar(
    WAVE_RAMP,
    "value",
    tuple((0.5 + v / FULL_COLOUR / 2, f"{v}".replace("-", "−")) for v in (-2, 0, 2)),
)


@dataclass(frozen=True, eq=False)
class Canvas:
    """The pictures' grid. They fade away from the data, where values mean nothing."""

    bounds: Bounds
    grid: Grid
    cover: Array  # [v, u]: 1 among the points, 0 far from them

    def pictures(self, basis: Basis, mixture: Array) -> list["Picture"]:
        """Draw the sums of the basis's first functions that the columns of the mixture give."""
        expansion = basis.expansion(slice(len(mixture))) @ mixture
        return [
            Picture(self, field)
            for field in basis.kernel.on_grid(self.grid, basis.anchors)(expansion)
        ]


@dataclass(frozen=True, eq=False)
class Picture:
    canvas: Canvas
    field: Array

    @cached_property
    def shades(self) -> Shades:
        return shades(self.field * self.canvas.cover / FULL_COLOUR)

    @cached_property
    def lines(self) -> tuple[Array, Array]:
        """Trace the positive levels, and the negative ones."""
        grid, cover = self.canvas.grid, self.canvas.cover
        contours, ends = Contours(grid, self.field), np.reshape(grid.bounds, (2, 2)).T

        def within_cover(points: Array) -> Array:
            u, v = (
                np.rint(np.nan_to_num((points - ends[0]) / (ends[1] - ends[0])) * (len(cover) - 1))
                .astype(int)
                .T
            )
            return np.where(cover[v, u, None] >= TRACED_COVER, points, np.nan)

        return within_cover(contours.at(*LEVELS)), within_cover(contours.at(*np.negative(LEVELS)))

    def facing(self, other: "Picture") -> "Picture":
        """Take the sign under which it agrees with another picture on the same canvas."""
        is_opposed = (
            other.canvas is self.canvas and np.vdot(self.field * self.canvas.cover, other.field) < 0
        )
        return Picture(self.canvas, -self.field) if is_opposed else self

    def plot(self, aspect: float, opacity: float = 1.0) -> Plot:
        """Centre the square picture in a frame of that width over height."""
        left, right, bottom, top = bounds = self.canvas.bounds
        wider = (right - left) * max(aspect - 1, 0) / 2
        taller = (top - bottom) * max(1 / aspect - 1, 0) / 2
        marks: dict[str, Mark] = {"field": Image(self.shades, bounds, WAVE_RAMP, opacity)}
        return Plot(Axis(left - wider, right + wider), Axis(bottom - taller, top + taller), marks)

    def outline(self, plot: Plot, opacity: float = 1.0) -> None:
        above, below = self.lines
        plot.marks["above"] = contour_line(above, Stroke(Ink.TEXT), opacity)
        plot.marks["below"] = contour_line(below, Stroke(Ink.TEXT, 1, "dashed"), opacity)


def match_text(match: float, decimals: int = 1) -> str:
    """Word the one measure of agreement between an estimate and its truth."""
    return f"match {match:.{decimals}%}"


def strip_range(first: int | None, total: int) -> range:
    """Return the functions on show, from 0."""
    start = max(0, min((first or 1) - 1, total - STRIP_LENGTH))
    return range(start, min(start + STRIP_LENGTH, total))


def canvas_of(plane: Slice, resolution: int = RESOLUTION) -> Canvas:
    """Make a square canvas that covers all the plane's points."""
    grid = plane.grid(plane.bounds(aspect=1.0), resolution)
    points = np.concatenate(
        [one.coordinates for one in (plane.training, plane.test, plane.unlabelled)]
    )
    return Canvas(
        grid.bounds, grid, nearness(grid, points, COVER_RADIUS * np.ptp([grid.u, grid.v], axis=1))
    )
