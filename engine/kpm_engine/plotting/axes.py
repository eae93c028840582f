"""Draw one `Plot` on matplotlib's axes. Sizes on screen are in pixels, and here in points."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from kpm_engine.plotting.marks import (
    Area,
    Band,
    Bars,
    Cells,
    Density,
    Image,
    Line,
    Mark,
    Plot,
    Points,
    Stroke,
    Symbol,
    Text,
    VerticalLine,
)
from kpm_engine.plotting.palette import Ink
from kpm_engine.plotting.rasters import pixels_of
from kpm_engine.plotting.ticks import ticks

POINTS_PER_PIXEL = 0.62
FONT_POINTS = 8.0
INCHES_PER_LETTER = 0.075
CORNERS: dict[tuple[bool, bool], Any] = {
    (False, False): "upper left",
    (False, True): "upper right",
    (True, False): "lower left",
    (True, True): "lower right",
}
MARKERS = {"circle": "o", "triangle": "^", "square": "s", "diamond": "D", "wedge": "v"}
DASHES = {"solid": "-", "dashed": (0, (3.5, 2.5)), "dotted": (0, (1, 3))}
MAX_VECTOR_POINTS = 20_000


def colour(ink: Ink) -> str:
    return ink.hex(dark=False)


def draw_plot(axes: Axes, plot: Plot, inches: tuple[float, float], has_axes: bool = True) -> None:
    """Draw the plot. `inches` is the frame's rough size, which decides how many labels fit."""
    for order, mark in enumerate(plot.marks.values()):
        _draw_mark(axes, plot, mark, {"alpha": mark.opacity, "zorder": 1 + order / 1_000})
    has_ticks = has_axes and not plot.message
    letters = inches[0] / INCHES_PER_LETTER
    for axis, drawn_axis, most, room in (
        (plot.x, axes.xaxis, inches[0] / 0.5, letters / max(len(plot.x.names), 1)),
        (plot.y, axes.yaxis, inches[1] / 0.3, letters / 2),
    ):
        marks = ticks(axis, min(most, 9), room) if has_ticks else []
        drawn_axis.set_ticks([place for place, _ in marks], [label for _, label in marks])
        drawn_axis.set_label_text(axis.title if has_ticks else "")
    axes.set_xlim(*plot.x.place([plot.x.low, plot.x.high]))
    axes.set_ylim(*plot.y.place([plot.y.low, plot.y.high]))
    for side, spine in axes.spines.items():
        spine.set_visible(not has_axes or (has_ticks and side in ("left", "bottom")))
        spine.set_edgecolor(colour(Ink.MUTED if has_axes else Ink.BORDER))
    if plot.message:
        axes.text(0.5, 0.5, plot.message, transform=axes.transAxes, ha="center", wrap=True)
    if plot.headline is not None:
        _draw_headline(axes, plot, plot.headline)
    _label_lines(axes, plot, inches[1])
    _draw_legend(axes, plot)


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
        case Bars():
            axes.bar(across(mark.x), mark.heights, mark.width, color=colour(mark.ink), **common)
        case Cells():
            colours = pixels_of(mark, dark=False)
            rows, columns = mark.shades.shape
            (left, right), (bottom, top) = across(mark.bounds[:2]), up(mark.bounds[2:])
            x, y = np.linspace(left, right, columns + 1), np.linspace(bottom, top, rows + 1)
            axes.pcolormesh(x, y, colours / 255, zorder=common["zorder"])
        case Image() | Density():
            axes.imshow(
                pixels_of(mark, dark=False),
                extent=mark.edges if isinstance(mark, Image) else mark.bounds,
                origin="lower",
                aspect="auto",
                interpolation="bilinear" if isinstance(mark, Image) else "none",
                **common,
            )
        case Text():
            _draw_text(axes, plot, mark)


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


def _draw_text(axes: Axes, plot: Plot, mark: Text) -> None:
    share = plot.x.share(mark.x)
    side = 0 if mark.is_centred else 1 if share < 0.6 else -1
    backdrop = {"facecolor": "white", "alpha": 0.78, "linewidth": 0, "pad": 1}
    axes.annotate(
        mark.text,
        (min(max(share, 0), 1), 0.88 if mark.y is None else plot.y.share(mark.y)),
        (6 * side, 0),
        xycoords="axes fraction",
        textcoords="offset points",
        ha=("center", "left", "right")[side],
        va="center",
        color=colour(mark.ink),
        bbox=None if mark.is_centred else backdrop,
    ).set_in_layout(False)


def _draw_headline(axes: Axes, plot: Plot, mark: Text) -> None:
    share = plot.x.share(mark.x)
    x, side = (0, "left") if share < 0.3 else (1, "right") if share > 0.7 else (share, "center")
    axes.annotate(
        mark.text,
        (x, 1),
        (0, 2),
        xycoords="axes fraction",
        textcoords="offset points",
        ha=side,
        va="bottom",
        color=colour(mark.ink),
    ).set_in_layout(False)


def _label_lines(axes: Axes, plot: Plot, inches: float) -> None:
    spacing = 1.25 * FONT_POINTS / 72 / inches
    for line, share in plot.label_heights(spacing):
        axes.annotate(
            line.label,
            (1, share),
            (4, 0),
            xycoords="axes fraction",
            textcoords="offset points",
            va="center",
            color=colour(line.stroke.ink),
        )


def _draw_legend(axes: Axes, plot: Plot) -> None:
    if not plot.legend:
        return
    handles = [
        Line2D([], [], **(_stroke(key) if isinstance(key, Stroke) else _symbol(key)))
        for key, _ in plot.legend
    ]
    is_outside = plot.legend_side == "margin"
    legend = axes.legend(
        handles,
        ["text"] * len(handles),  # matplotlib drops a label that begins with an underscore
        loc=CORNERS[plot.is_legend_low, plot.legend_side == "right"],
        bbox_to_anchor=(1, 1) if is_outside else None,
        framealpha=0.9,
        edgecolor="none",
        handlelength=1.5,
        labelspacing=0.3,
    )
    for label, (_, text) in zip(legend.get_texts(), plot.legend, strict=True):
        label.set_text(text if len(text) <= 48 else text[:47] + "…")
    legend.set_in_layout(is_outside)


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
