"""Draw one `Plot` on matplotlib's axes. Sizes on screen are in pixels, and here in points."""

from dataclasses import replace
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.transforms import offset_copy

from kpm_engine.plotting.marks import (
    LANE_SHARE,
    Area,
    Band,
    Bars,
    Cells,
    ColourBar,
    Density,
    Image,
    Line,
    Listing,
    Mark,
    Plot,
    Points,
    Stroke,
    Symbol,
    Text,
    VerticalLine,
)
from kpm_engine.plotting.palette import Ink, lookup_table
from kpm_engine.plotting.rasters import pixels_of
from kpm_engine.plotting.scripts import in_order
from kpm_engine.plotting.ticks import names_across, names_up, ticks

POINTS_PER_PIXEL = 0.62
LETTER_WIDTH = 0.66  # of the font size, on average
NARROW_LETTERS = 45  # across a frame, within which text is then smaller
LANE = "lane"
MAX_TICKS = 9
MAX_LEGEND_LETTERS = 48
MIN_TEXT_SHARE = 0.5  # of the font size; text that must shrink further is left out
CORNERS: dict[tuple[bool, bool], Any] = {
    (False, False): "upper left",
    (False, True): "upper right",
    (True, False): "lower left",
    (True, True): "lower right",
}
MARKERS = {"circle": "o", "triangle": "^", "square": "s", "diamond": "D", "wedge": "v"}
DASHES = {"solid": "-", "dashed": (0, (3.5, 2.5)), "dotted": (0, (1, 3))}
MAX_VECTOR_POINTS = 20_000
MAX_VECTOR_CELLS = 5_000


def colour(ink: Ink) -> str:
    return ink.hex(dark=False)


def font_points() -> float:
    return float(matplotlib.rcParams["font.size"])


def letters_in(inches: float) -> float:
    return 72 * inches / (LETTER_WIDTH * font_points())


def lines_in(inches: float) -> float:
    return 72 * inches / (1.25 * font_points())


def draw_plot(axes: Axes, plot: Plot, inches: tuple[float, float], has_axes: bool = True) -> None:
    """Draw the plot. `inches` is the frame's rough size, which decides how many labels fit."""
    if plot.lane is not None:
        draw_plot(_split_off_lane(axes), plot.lane, (inches[0], LANE_SHARE * inches[1]))
        plot, inches = plot.above_lane(), (inches[0], (0.95 - LANE_SHARE) * inches[1])
    letters, lines = letters_in(inches[0]), lines_in(inches[1])
    plot = replace(plot, y=plot.y.scrolled(0, lines / 1.3))
    for order, mark in enumerate(one for name, one in plot.marks.items() if name != "hint"):
        if isinstance(mark, Text):
            _draw_text(axes, plot, mark, letters, lines)
        else:
            _draw_mark(axes, plot, mark, {"alpha": mark.opacity, "zorder": 1 + order / 1_000})
    has_ticks, x, y = has_axes and not plot.message, plot.x, plot.y
    if has_ticks:
        across = names_across(x, letters) if x.names else ticks(x, min(letters / 6.8, MAX_TICKS))
        up = names_up(y, lines, letters / 2) if y.names else ticks(y, min(lines / 2.2, MAX_TICKS))
        for drawn_axis, marks in ((axes.xaxis, across), (axes.yaxis, up)):
            drawn_axis.set_ticks(
                [place for place, _ in marks], [in_order(label) for _, label in marks]
            )
        axes.set(xlabel=x.title, ylabel=y.title)
    else:
        axes.set(xticks=[], yticks=[])
    axes.set_xlim(*plot.x.place([plot.x.low, plot.x.high]))
    axes.set_ylim(*plot.y.place([plot.y.low, plot.y.high]))
    for side, spine in axes.spines.items():
        spine.set_visible(not has_axes or (has_ticks and side in ("left", "bottom")))
        spine.set_edgecolor(colour(Ink.MUTED if has_axes else Ink.BORDER))
    if plot.is_square:
        axes.set_box_aspect(1)
    if plot.message:
        axes.text(0.5, 0.5, plot.message, transform=axes.transAxes, ha="center", wrap=True)
    if plot.headline is not None:
        _draw_headline(axes, plot, plot.headline, letters)
    _label_lines(axes, plot, inches[1])
    _draw_legend(axes, plot, letters)
    if plot.colour_bar is not None:
        _draw_colour_bar(axes, plot.colour_bar, inches[0])


def _draw_mark(axes: Axes, plot: Plot, mark: Mark, common: dict[str, Any]) -> None:
    across, up = plot.x.place, plot.y.place
    match mark:
        case Line():
            axes.plot(across(mark.x), up(mark.y), **_stroke(mark.stroke), **common)
        case Points():
            _draw_points(axes, across(mark.x), up(mark.y), mark, common)
        case VerticalLine():
            axes.axvline(float(across(mark.x)), **_stroke(mark.stroke), **common)
        case Band():
            axes.axvspan(*across([mark.low, mark.high]), color=colour(mark.ink), lw=0, **common)
        case Area():
            ends = up(mark.low), up(mark.high)
            axes.fill_between(across(mark.x), *ends, color=colour(mark.ink), lw=0, **common)
        case Bars(is_horizontal=True):
            axes.barh(up(mark.x), mark.heights, mark.width, color=colour(mark.ink), **common)
        case Bars():
            axes.bar(across(mark.x), mark.heights, mark.width, color=colour(mark.ink), **common)
        case Cells():
            colours = pixels_of(mark, dark=False)
            rows, columns = mark.shades.shape
            (left, right), (bottom, top) = across(mark.bounds[:2]), up(mark.bounds[2:])
            x, y = np.linspace(left, right, columns + 1), np.linspace(bottom, top, rows + 1)
            is_large = rows * columns > MAX_VECTOR_CELLS
            axes.pcolormesh(x, y, colours / 255, zorder=common["zorder"], rasterized=is_large)
        case Image() | Density():
            axes.imshow(
                pixels_of(mark, dark=False),
                extent=mark.edges if isinstance(mark, Image) else mark.bounds,
                origin="lower",
                aspect="auto",
                interpolation="bilinear" if isinstance(mark, Image) else "none",
                **common,
            )


def _split_off_lane(axes: Axes) -> Axes:
    figure, box = axes.figure, axes.get_position()
    edges = {"left": box.x0, "right": box.x1, "bottom": box.y0, "top": box.y1}
    whole = axes.get_subplotspec() or figure.add_gridspec(**edges)[0]
    grid = whole.subgridspec(2, 1, height_ratios=(1 - LANE_SHARE, LANE_SHARE), hspace=0.04)
    axes.set_subplotspec(grid[0])
    return figure.add_subplot(grid[1], gid=LANE)


def _draw_points(axes: Axes, x: Any, y: Any, mark: Points, common: dict[str, Any]) -> None:
    kinds = np.zeros(len(x), int) if mark.kinds is None else mark.kinds
    # Alternate between the classes, so that no class lies wholly over another.
    for rows in np.array_split(np.arange(len(x)), 8 if len(mark.symbols) > 1 else 1):
        for kind in np.unique(kinds[rows]):
            chosen = rows[kinds[rows] == kind]
            style = _symbol(mark.symbols[kind])
            axes.plot(
                x[chosen], y[chosen], rasterized=len(x) > MAX_VECTOR_POINTS, **style, **common
            )


def _draw_text(axes: Axes, plot: Plot, mark: Text, letters: float, lines: float) -> None:
    size = 0.8 if letters < NARROW_LETTERS else 1.0
    if mark.room is not None:
        across, up = plot.room_shares(mark.room)
        size = min(1, across * letters / max(len(mark.text), 1), up * lines)
        if size < MIN_TEXT_SHARE:
            return
    share = plot.x.share(mark.x)
    side = 0 if mark.is_centred else 1 if share < 0.6 else -1
    if mark.row is not None:
        side, share = -1, max(share, (1.1 * size * len(mark.text) + 2) / letters)
    backdrop = {"facecolor": "white", "alpha": 0.78, "linewidth": 0, "pad": 1}
    axes.annotate(
        mark.text,
        (min(max(share, 0), 1), 0.88 if mark.y is None else plot.y.share(mark.y)),
        (6 * side, 0 if mark.row is None else -1.25 * size * font_points() * (mark.row + 0.6)),
        xycoords="axes fraction",
        textcoords="offset points",
        ha=("center", "left", "right")[side],
        va="center",
        color=colour(mark.ink),
        fontsize=size * font_points(),
        bbox=None if mark.is_centred else backdrop,
    ).set_in_layout(False)


def _draw_headline(axes: Axes, plot: Plot, mark: Text, letters: float) -> None:
    share, size = plot.x.share(mark.x), min(1, 1.2 * letters / max(len(mark.text), 1))
    x, side = (0, "left") if share < 0.3 else (1, "right") if share > 0.7 else (share, "center")
    axes.annotate(
        mark.text,
        (x, 1),
        (0, 2),
        xycoords="axes fraction",
        textcoords="offset points",
        ha=side,
        va="bottom",
        fontsize=size * font_points(),
        color=colour(mark.ink),
    ).set_in_layout(False)


def _label_lines(axes: Axes, plot: Plot, inches: float) -> None:
    for line, share in plot.label_heights(1 / lines_in(inches)):
        axes.annotate(
            line.label,
            (1, share),
            (4, 0),
            xycoords="axes fraction",
            textcoords="offset points",
            va="center",
            color=colour(line.stroke.ink),
        )


def _draw_legend(axes: Axes, plot: Plot, letters: float) -> None:
    if not plot.legend:
        return
    handles = [
        Line2D([], [], **(_stroke(key) if isinstance(key, Stroke) else _symbol(key)))
        for key, _ in plot.legend
    ]
    texts = [_shortened(text) for _, text in plot.legend]
    place: dict[str, Any] = {"loc": CORNERS[plot.is_legend_low, plot.legend_side == "right"]}
    if plot.legend_side == "margin":
        place["bbox_to_anchor"] = (1, 1)
    elif plot.legend_side == "below":
        under = offset_copy(
            axes.transAxes, axes.get_figure(root=True), 0, -3.2 * font_points(), "points"
        )
        columns = max(int(letters / (np.mean([len(text) for text in texts]) + 3.5)), 1)
        # matplotlib fills a legend by columns, and it is read by rows.
        order = sorted(range(len(texts)), key=lambda index: index % columns)
        handles, texts = [handles[k] for k in order], [texts[k] for k in order]
        place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": under}
        place |= {"ncols": columns, "columnspacing": 0.6, "handletextpad": 0.2}
    legend = axes.legend(
        handles,
        ["text"] * len(handles),  # matplotlib drops a label that begins with an underscore
        framealpha=0.9,
        edgecolor="none",
        handlelength=1.5,
        labelspacing=0.3,
        **place,
    )
    for label, text in zip(legend.get_texts(), texts, strict=True):
        label.set_text(text)
    legend.set_in_layout("bbox_to_anchor" in place)


def _draw_colour_bar(axes: Axes, bar: ColourBar, inches: float) -> None:
    own = axes.inset_axes((1 + 0.12 / inches, 0.25, 0.09 / inches, 0.5))
    own.imshow(
        lookup_table(bar.ramp, dark=False)[:, None],
        extent=(0, 1, 0, 1),
        origin="lower",
        aspect="auto",
    )
    own.set_xticks([])
    own.set_yticks([share for share, _ in bar.ticks], [label for _, label in bar.ticks])
    own.yaxis.tick_right()
    own.set_title(bar.title, fontsize=font_points(), loc="left", color=colour(Ink.MUTED))
    own.spines[:].set_edgecolor(colour(Ink.BORDER))


def _shortened(text: str) -> str:
    return text if len(text) <= MAX_LEGEND_LETTERS else text[: MAX_LEGEND_LETTERS - 1] + "…"


def draw_listing(axes: Axes, listing: Listing, inches: tuple[float, float]) -> None:
    """Write as many of a table's first rows and columns as there is room for."""
    count = max(int(lines_in(inches[1]) / 1.15), 2)
    lines, left, letters = [listing.header, *listing.texts(count - 1)], 0.0, letters_in(inches[0])
    for cells in zip(*lines, strict=True):
        width = max(map(len, cells)) + 1.5
        if left and left + width > letters:
            break
        for row, cell in enumerate(cells):
            ink = colour(Ink.TEXT if row else Ink.MUTED)
            axes.text(
                left + width / 2, row, cell, color=ink, ha="center", va="center", clip_on=True
            )
        left += width
    axes.axhline(0.5, color=colour(Ink.BORDER), linewidth=0.6)
    axes.set(xlim=(0, letters), ylim=(count - 0.5, -0.5))
    axes.set_axis_off()


def _stroke(stroke: Stroke) -> dict[str, Any]:
    return {
        "color": colour(stroke.ink),
        "linewidth": stroke.width * POINTS_PER_PIXEL,
        "linestyle": DASHES[stroke.dash],
    }


def _symbol(symbol: Symbol) -> dict[str, Any]:
    rim = 1.1 if symbol.is_hollow else 0.7 * symbol.has_halo
    return {
        "linestyle": "none",
        "marker": MARKERS[symbol.shape],
        "markersize": symbol.size * POINTS_PER_PIXEL * (0.72 if symbol.shape == "diamond" else 1),
        "markerfacecolor": "none" if symbol.is_hollow else colour(symbol.ink),
        "markeredgecolor": colour(symbol.ink if symbol.is_hollow else Ink.PANEL),
        "markeredgewidth": rim * POINTS_PER_PIXEL,
    }
