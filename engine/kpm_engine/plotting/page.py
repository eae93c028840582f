"""Lay panels out on a page, and render it with matplotlib. Import this only when it is needed."""

import io
import logging
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from textwrap import fill
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont

from kpm_engine.plotting.axes import LANE, colour, draw_listing, draw_plot, font_points, letters_in
from kpm_engine.plotting.figure_style import FONT_POINTS, FigureStyle
from kpm_engine.plotting.marks import Gallery, Listing, Plot
from kpm_engine.plotting.palette import Ink
from kpm_engine.plotting.panel import DrawnPanel
from kpm_engine.plotting.scripts import OWN_FONT, set_fonts
from kpm_engine.runtime.messages import InputError
from kpm_engine.runtime.task import report

DOTS_PER_INCH = 300
PAGE_INCHES = 11.0
PANEL_INCHES = (5.2, 3.5)
ROW_INCHES = 3.0
MIN_FRAME_LINES = 3.5  # the least side of a frame, as a multiple of the font size
LISTING_INCHES = 2.4
NARROW_INCHES = 4.2
SHORT_PLOT_INCHES = 2.2
METADATA: dict[str, dict[str, None]] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}

_drawing = threading.Lock()  # matplotlib's settings are global


@contextmanager
def styled(font_size: float = FONT_POINTS) -> Iterator[None]:
    settings = _settings() | {"font.size": font_size}
    with _drawing, matplotlib.rc_context(settings), warnings.catch_warnings(action="ignore"):
        yield


def render(parts: list[DrawnPanel], kind: str, style: FigureStyle) -> tuple[bytes, str]:
    """Return the bytes of a pdf, svg or png file, and any letters that no font has."""
    with styled(style.font_points):
        report("Drawing the figure", 0.0)
        figure = lay_out(parts, style)
        report("Drawing the figure", 0.4)
        with warnings.catch_warnings(record=True, action="always") as complaints:
            saved = saved_as(figure, kind)
    has_collapsed = any("constrained_layout" in str(one.message) for one in complaints)
    if style != replace(FigureStyle(), title=style.title) and (
        has_collapsed or _is_cramped(figure, style)
    ):
        width, height = figure.get_size_inches()
        raise InputError(
            f"The panels do not fit in {width:.3g}x{height:.3g} inches with type of "
            f"{style.font_points:g} points. Choose a larger size, a smaller font, or one panel."
        )
    return saved


def saved_as(figure: Figure, kind: str) -> tuple[bytes, str]:
    """Write a figure, and list the letters that no font has. Call it within `styled`."""
    families, missing = set_fonts(figure)
    matplotlib.rcParams["font.family"] = [OWN_FONT, *families]
    if not all(findfont(FontProperties([one])).lower().endswith(".ttf") for one in families):
        matplotlib.rcParams["pdf.fonttype"] = 3  # the other type can hold only TrueType outlines
    figure.savefig(
        file := io.BytesIO(), format=kind, dpi=DOTS_PER_INCH, metadata=METADATA.get(kind)
    )
    return file.getvalue(), missing


def _is_cramped(figure: Figure, style: FigureStyle) -> bool:
    """Say whether the text has left some frame with too little room to be read."""
    frames = (axes for axes in figure.axes if axes.get_visible() and axes.get_gid() != LANE)
    return bool(
        72 * min(min(axes.bbox.size) for axes in frames) / figure.dpi
        < MIN_FRAME_LINES * style.font_points
    )


@cache
def _settings() -> Any:
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)  # a fallback has no bold
    logging.getLogger("fontTools").setLevel(logging.ERROR)  # the dates in TeX's fonts are odd
    return {
        **{
            k: v for k, v in matplotlib.rcParamsDefault.items() if k != "backend"
        },  # ignore the user's matplotlibrc
        "font.family": [OWN_FONT],
        "text.parse_math": False,
        "text.color": colour(Ink.TEXT),
        "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
        "svg.fonttype": "none",
        "svg.hashsalt": "kpm",
        "axes.linewidth": 0.6,
        "axes.labelcolor": colour(Ink.TEXT),
        "lines.solid_capstyle": "round",
        **{f"{axis}tick.color": colour(Ink.MUTED) for axis in "xy"},
        **{f"{axis}tick.labelcolor": colour(Ink.TEXT) for axis in "xy"},
        **{f"{axis}tick.major.width": 0.6 for axis in "xy"},
    }


def lay_out(parts: list[DrawnPanel], style: FigureStyle) -> Figure:
    """Arrange the plots in rows, and then each wide panel at full width."""
    if style.title and len(parts) == 1:
        parts = [replace(parts[0], title=style.title)]
    plots = [part for part in parts if isinstance(part.content, Plot) and not part.is_wide]
    # A picture that keeps its shape is a main one, and shares its row with one other plot.
    first = 2 if len(plots) == 4 or (plots and plots[0].aspect and not plots[-1].aspect) else 3
    rows = (
        [plots[:first], *(plots[i : i + 3] for i in range(first, len(plots), 3))] if plots else []
    )
    rows += [[part] for part in parts if part not in plots]
    width = PANEL_INCHES[0] if len(parts) == len(plots) == 1 else PAGE_INCHES
    heights = [_height(row, width) for row in rows]
    if style.inches is not None:
        width, heights = style.inches[0], [h * style.inches[1] / sum(heights) for h in heights]
        # The frames then fill the size that was asked for, whatever their own shapes.
        for row in rows:
            row[:] = [replace(part, aspect=None) for part in row]
    figure = Figure((width, sum(heights)), layout="constrained")
    if style.title and len(parts) > 1:
        title = fill(style.title, int(letters_in(width) / 1.5))
        figure.suptitle(title, fontsize=font_points() * 1.4, fontweight="bold")
    bands = figure.subfigures(len(rows), 1, height_ratios=heights, squeeze=False)[:, 0]
    for band, row, height in zip(bands, rows, heights, strict=True):
        if isinstance(row[0].content, Gallery):
            draw_gallery(band, row[0].title, row[0].content, width, height)
        else:
            draw_row(band, row, width, height)
    return figure


def _height(row: list[DrawnPanel], width: float) -> float:
    content = row[0].content
    if isinstance(content, Listing) or row[0].is_wide:
        return LISTING_INCHES if isinstance(content, Listing) else SHORT_PLOT_INCHES
    if isinstance(content, Gallery):
        rows = -(-len(content.plots) // content.columns)
        return 0.35 + rows * (2.2 if content.has_axes else min(width / content.columns, 1.9) + 0.15)
    if (aspect := max(part.aspect or 0 for part in row)) > 0:
        return 0.9 + (min(width / len(row), 6) - 0.7) / aspect
    return (
        ROW_INCHES * (1.25 if len(row) == 2 else 0.9) if width == PAGE_INCHES else PANEL_INCHES[1]
    )


def draw_row(subfigure: Any, parts: list[DrawnPanel], width: float, height: float) -> None:
    size, width = font_points(), width / len(parts)
    has_headline = any(isinstance(p.content, Plot) and p.content.headline for p in parts)
    pad, margin = size * (1.9 if has_headline else 0.75), size / FONT_POINTS
    # A subfigure each, since the layout ignores a row's margins once a plot splits off its lane.
    for cell, part in zip(
        subfigure.subfigures(1, len(parts), squeeze=False)[0], parts, strict=True
    ):
        axes, content = cell.subplots(), part.content
        if (
            isinstance(content, Plot)
            and content.legend_side in ("left", "right")
            and width < NARROW_INCHES * margin
        ):
            content = replace(content, legend_side="below")  # or it would cover the points
        assert not isinstance(content, Gallery)
        # A frame of fixed shape is narrowed by whatever takes from its height.
        has_legend_below = isinstance(content, Plot) and content.legend_side == "below"
        taken = (0.6 + 0.2 * has_headline + 0.5 * has_legend_below) * margin
        narrowed = (height - taken) * part.aspect if part.aspect else width
        if isinstance(content, Listing):
            draw_listing(axes, content, (width - 0.2, max(height - 0.4 * margin, 0.3)))
        else:
            across = min(width - 0.8 * margin, narrowed)
            draw_plot(axes, content, (max(across, 0.3), max(height - 0.9 * margin, 0.3)))
        if part.aspect is not None:
            axes.set_box_aspect(1 / part.aspect)
            axes.set_anchor("N")
        letters = max(letters_in(min(width - 0.5 * margin, narrowed)), 8)
        is_long = len(part.title) > letters / 1.1
        title = "\n".join(
            fill(one, int(letters / 1.1))
            for one in (part.title.split(": ") if is_long else [part.title])
        )
        note_fits = 1.15 * len(part.title) + 0.85 * len(content.note) < letters
        if not note_fits and content.note:
            # It goes under the title instead.
            notes = fill(content.note, int(1.15 * letters))
            axes.annotate(
                notes,
                (0, 1),
                (0, pad),
                xycoords="axes fraction",
                textcoords="offset points",
                color=colour(Ink.MUTED),
            )
        rise = 0 if note_fits or not content.note else 1.3 * size * (notes.count("\n") + 1)
        note = content.note if note_fits else ""
        axes.set_title(note, loc="right", fontsize=size, color=colour(Ink.MUTED))
        axes.set_title(title, loc="left", fontsize=1.125 * size, fontweight="bold", pad=pad + rise)


def draw_gallery(subfigure: Any, title: str, gallery: Gallery, width: float, height: float) -> None:
    rows = -(-len(gallery.plots) // gallery.columns)
    subfigure.suptitle(title, x=0.005, ha="left", fontsize=1.125 * font_points(), fontweight="bold")
    grid = subfigure.subplots(rows, gallery.columns, squeeze=False).ravel()
    for axes, plot, caption in zip(grid, gallery.plots, gallery.captions, strict=False):
        draw_plot(
            axes, plot, (width / gallery.columns - 0.6, height / rows - 0.6), gallery.has_axes
        )
        room = letters_in(width / gallery.columns) / max(1, *map(len, caption.split("\n")))
        axes.set_title(caption, fontsize=min(1.1 * room, 1) * font_points(), pad=3)
        if not gallery.has_axes:
            axes.set_box_aspect(1)
    for axes in grid[len(gallery.plots) :]:
        axes.set_visible(False)
    subfigure.supxlabel(
        fill(gallery.key, int(1.15 * letters_in(width))),
        x=0.005,
        ha="left",
        fontsize=font_points(),
        color=colour(Ink.MUTED),
    )
