"""The vocabulary of plots. Positions are data values, also on a log axis; all text is plain."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kpm_engine.plotting.palette import Ink, Ramp
from kpm_engine.runtime.arrays import Array, Bounds, Indices

Dash = Literal["solid", "dashed", "dotted"]
Shape = Literal["circle", "triangle", "square", "diamond", "wedge"]
LANE_SHARE = 0.23  # of the height of both frames
STALE = 0.3  # the opacity of a result that is being replaced


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    title: str = ""
    is_log: bool = False
    is_whole: bool = False  # ticks at whole numbers only
    in_drag: Literal["follows", "holds", "grows"] = "follows"  # its range during a drag
    names: tuple[str, ...] = ()  # of lanes at 0, 1, 2, ..., in place of numbers
    is_scrolled: bool = False  # only as many lanes are shown as there is room for
    ticks: tuple[tuple[float, str], ...] = ()  # positions and labels, in place of round numbers
    reading: Callable[[float], float] | None = None  # the number that a position stands for
    is_percent: bool = False  # its values are shares
    has_numbers: bool = True  # not where a lane below has them

    @classmethod
    def lanes(cls, names: list[str], is_scrolled: bool = False) -> "Axis":
        """Make an axis with one lane for each name, the first on top."""
        return cls(len(names) - 0.5, -0.5, names=tuple(names), is_scrolled=is_scrolled)

    def scrolled(self, first: int, room: float) -> "Axis":
        """Show the lanes from the `first` on, as far as there is room for them."""
        if not self.is_scrolled:
            return self
        count = min(max(int(room), 1), len(self.names))
        first = min(max(first, 0), len(self.names) - count)
        return replace(self, low=first + count - 0.5, high=first - 0.5)

    @classmethod
    def around(cls, values: ArrayLike, title: str = "") -> "Axis":
        numbers = np.asarray(values, dtype=float)
        low, high = float(numbers.min()), float(numbers.max())
        margin = 0.06 * (high - low) or 0.1 * abs(high) or 1.0
        return cls(low - margin, high + margin, title)

    def value_at(self, share: float) -> float:
        low, high = self.place([self.low, self.high])
        place = float(low + share * (high - low))
        return 10**place if self.is_log else place

    def share(self, value: float) -> float:
        return float(self.shares(value))

    def shares(self, values: ArrayLike) -> Array:
        """Map values to positions from 0 at the low end to 1 at the high end."""
        low, high = self.place([self.low, self.high]) if self.is_log else (self.low, self.high)
        return (self.place(values) - low) / (high - low)

    def dragged_from(self, old: "Axis") -> "Axis":
        is_held = self.in_drag == "holds" or (self.in_drag == "grows" and self.high <= old.high)
        return old if is_held else self

    def place(self, values: ArrayLike) -> Array:
        """Map values to linear positions along the axis: their logarithms on a log axis."""
        numbers = np.asarray(values, dtype=float)
        return np.log10(np.maximum(numbers, 1e-300)) if self.is_log else numbers


@dataclass(frozen=True)
class Stroke:
    ink: Ink
    width: float = 1.0
    dash: Dash = "solid"


@dataclass(frozen=True)
class Symbol:
    ink: Ink
    size: float
    shape: Shape = "circle"
    is_hollow: bool = False
    has_halo: bool = False  # a rim in the background's colour


@dataclass(frozen=True, eq=False)
class Line:
    """NaN breaks the line. `label` is written beside its right end."""

    x: ArrayLike
    y: ArrayLike
    stroke: Stroke
    label: str = ""
    opacity: float = 1.0
    values: Array | None = None  # what each point stands for


@dataclass(frozen=True, eq=False)
class Points:
    x: ArrayLike
    y: ArrayLike
    symbols: tuple[Symbol, ...]
    kinds: Indices | None = None  # each point's index into `symbols`; None for the first
    opacity: float = 1.0
    names: tuple[str, ...] = ()  # of the kinds


@dataclass(frozen=True, eq=False)
class VerticalLine:
    """A vertical line over the whole height."""

    x: float
    stroke: Stroke
    opacity: float = 1.0


@dataclass(frozen=True, eq=False)
class Band:
    """A shaded range of x."""

    low: float
    high: float
    ink: Ink
    opacity: float = 1.0


@dataclass(frozen=True, eq=False)
class Image:
    shades: NDArray[np.uint8]  # the first row is at the bottom
    bounds: Bounds
    ramp: Ramp
    opacity: float = 1.0
    cover: NDArray[np.uint8] | None = None  # each pixel's own opacity, up to 255

    @property
    def edges(self) -> Bounds:
        """Return the image's outer edges. The outer pixels are centred on the bounds."""
        (left, right, bottom, top), (rows, columns) = self.bounds, self.shades.shape
        half_x, half_y = (right - left) / (columns - 1) / 2, (top - bottom) / (rows - 1) / 2
        return left - half_x, right + half_x, bottom - half_y, top + half_y


@dataclass(frozen=True, eq=False)
class Text:
    """Text beside x: at the height y, or else near the top of the frame."""

    x: float
    text: str
    ink: Ink
    opacity: float = 1.0
    y: float | None = None
    is_centred: bool = False  # on x, with no backdrop
    room: tuple[float, float] | None = None  # the width and the height that it must shrink into
    value: float | None = None  # what it states, for a figure's numbers
    row: int | None = None  # set for a caption that ends at x, so many lines below y


@dataclass(frozen=True, eq=False)
class Bars:
    """Bars that rise from zero. The width is in the units of `Axis.place`."""

    x: ArrayLike
    heights: ArrayLike
    width: float
    ink: Ink
    opacity: float = 1.0
    is_horizontal: bool = False  # `x` is then along the y axis, and the bars run to the right


@dataclass(frozen=True, eq=False)
class Area:
    """The filled region between two curves."""

    x: ArrayLike
    low: ArrayLike
    high: ArrayLike
    ink: Ink
    opacity: float = 1.0


@dataclass(frozen=True, eq=False)
class Cells:
    """A table of colours that fills the bounds. A shade of −1 leaves its cell empty."""

    shades: Indices  # from 0 to 255; the first row is at the bottom
    bounds: Bounds
    ramp: Ramp
    opacity: float = 1.0
    values: Array | Indices | None = None  # what the shades stand for
    places: tuple[Array | Indices, Array] | None = None  # their x and y, if not the cells' centres


@dataclass(frozen=True, eq=False)
class Density:
    """Points of several classes, counted in cells that fill the bounds."""

    counts: NDArray[np.uint32]  # [class, row, column]; the first row is at the bottom
    bounds: Bounds
    inks: tuple[Ink, ...]
    names: tuple[str, ...]
    opacity: float = 1.0


@dataclass(frozen=True)
class Grip:
    """A handle that is dragged along x. It belongs to the screen, not to the figure."""

    x: float
    y: float
    tip: str
    end: tuple[float, float] | None = None  # set where a whole line is the handle
    ink: Ink = Ink.ACCENT


@dataclass(frozen=True)
class ColourBar:
    ramp: Ramp
    title: str
    ticks: tuple[tuple[float, str], ...]  # each at a share of the ramp


OFF_SCALE = 0.03  # of the frame, beyond its edge
Mark = Line | Points | VerticalLine | Band | Area | Bars | Cells | Image | Density | Text


@dataclass(eq=False)
class Plot:
    """Axes and marks. Marks are drawn in order, and keep their names between results."""

    x: Axis
    y: Axis
    marks: dict[str, Mark] = field(default_factory=dict)
    note: str = ""  # for the heading
    hint: str = ""  # what the mouse can do, which follows the note on screen
    legend: list[tuple[Stroke | Symbol, str]] = field(default_factory=list)
    legend_side: Literal["left", "right", "margin", "below"] = "left"
    is_legend_low: bool = False
    headline: Text | None = None  # above the frame, where nothing crosses it; centred on x
    grips: dict[str, Grip] = field(default_factory=dict)
    message: str = ""  # in the middle, where there is nothing to draw
    title: str = ""  # in place of the panel's own
    keys: tuple[str, ...] = ()  # what the mouse picks: the whole name of each lane
    colour_bar: ColourBar | None = None
    is_square: bool = False  # the frame
    lane: "Plot | None" = None  # another quantity along the same x axis, drawn below

    def room_shares(self, room: tuple[float, float]) -> tuple[float, float]:
        """Turn a width and a height into shares of the frame."""
        return abs(room[0] / (self.x.high - self.x.low)), abs(room[1] / (self.y.high - self.y.low))

    def key_at(self, lane: float) -> str:
        return self.keys[min(max(round(lane), 0), len(self.keys) - 1)]

    def above_lane(self) -> "Plot":
        """Return the upper frame alone. The lane has the x axis's numbers and title."""
        return replace(self, x=replace(self.x, title="", has_numbers=False), lane=None)

    def named_lines(self) -> list[Line]:
        return [m for m in self.marks.values() if isinstance(m, Line) and m.label and np.size(m.y)]

    def label_heights(self, spacing: float) -> list[tuple[Line, float]]:
        """Place each line's label near its end without overlaps, as a share of the frame."""
        lines = self.named_lines()
        ends = {line: self.y.share(np.asarray(line.y)[-1]) for line in lines}
        placed, ceiling = [], 1 - spacing / 2
        for rank, line in enumerate(sorted(lines, key=lambda line: -ends[line])):
            ceiling = min(ceiling, ends[line])
            if not -OFF_SCALE < ends[line] < 1 + OFF_SCALE:  # say which way it has gone
                line = replace(line, label=line.label + ("↑" if ends[line] > 1 else "↓"))
            placed.append((line, max(ceiling, spacing * (len(lines) - rank - 2 / 3))))
            ceiling -= spacing
        return placed


@dataclass(frozen=True, eq=False)
class Gallery:
    """Small plots in rows, for a figure."""

    plots: list[Plot]
    names: list[str]
    captions: list[str]
    columns: int
    key: str  # how to read them
    has_axes: bool = False


@dataclass(frozen=True, eq=False)
class Listing:
    """A table, whose rows are made only when they are needed."""

    header: list[str]
    records: Callable[[], Iterator[Sequence[str | float | None]]]
    texts: Callable[[int], list[Sequence[str]]]  # that many of the first rows, as they are shown
    results: int  # how many of the first columns are the program's own
    note: str


Content = Plot | Gallery | Listing


def stale_opacity(part: str, pending: frozenset[str]) -> float:
    return STALE if part in pending else 1.0
