"""Set sections of text and panels on A4 pages, as a PDF. Import this only when it is needed."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D

from kpm_engine.plotting.axes import colour
from kpm_engine.plotting.blocks import Block, Panels, Paragraph, Role, Section
from kpm_engine.plotting.formula import split_formulas
from kpm_engine.plotting.marks import Gallery, Listing, Plot
from kpm_engine.plotting.page import draw_gallery, draw_row, styled
from kpm_engine.plotting.palette import Ink
from kpm_engine.plotting.panel import DrawnPanel
from kpm_engine.plotting.paragraphs import TextLine, wrap
from kpm_engine.runtime.task import report

PAGE, MARGIN = (8.27, 11.69), 0.75  # in inches, as are all lengths here
WIDTH, HEIGHT = (side - 2 * MARGIN for side in PAGE)
PANEL_POINTS = 6.5
DOTS_PER_INCH = 200
PLOTS_IN_A_ROW = 2
PLOT_HEIGHT, LISTING_HEIGHT, RULE_HEIGHT = 2.75, 2.0, 0.3


@dataclass(frozen=True)
class Style:
    points: float
    ink: Ink = Ink.TEXT
    is_bold: bool = False
    above: float = 0.05
    indent: float = 0.0
    leading: float = 1.45


STYLES: dict[Role, Style] = {
    "title": Style(17, is_bold=True, above=0.3, leading=1.3),
    "heading": Style(11.5, is_bold=True, above=0.2),
    "text": Style(9.5),
    "formula": Style(10, indent=0.4, leading=3.0, above=0.0),
    "task": Style(9.5, Ink.ACCENT),
    "answer": Style(9.5, Ink.NEGATIVE, indent=0.25),
    "caption": Style(7.5, Ink.MUTED, above=0.02),
}


@dataclass(frozen=True)
class Strip:
    """A part of a page that cannot be divided: a line, a row of panels, a rule, or a gap."""

    height: float
    line: TextLine | None = None
    style: Style = STYLES["text"]
    parts: tuple[DrawnPanel, ...] = ()
    is_rule: bool = False


def render_document(title: str, sections: list[Section]) -> bytes:
    file = io.BytesIO()
    with (
        styled(PANEL_POINTS),
        PdfPages(file, metadata={"Title": title, "CreationDate": None}) as pdf,
    ):
        pages = _paginate(sections)
        for done, strips in enumerate(pages):
            report("Drawing the pages", done / len(pages))
            pdf.savefig(_draw_page(strips, f"{done + 1} of {len(pages)}"), dpi=DOTS_PER_INCH)
    return file.getvalue()


def _paginate(sections: list[Section]) -> list[list[Strip]]:
    pages, used = [list[Strip]()], 0.0
    for section in sections:
        strips = [strip for block in section for strip in _strips(block)]
        height = sum(strip.height for strip in strips)
        if height <= HEIGHT < used + height:
            used = HEIGHT
        for strip in strips:
            if used + strip.height > HEIGHT:
                pages, used = [*pages, []], 0.0
            if pages[-1] or strip != Strip(strip.height):  # no gap at the top of a page
                pages[-1].append(strip)
                used += strip.height
    return [page for page in pages if page]


def _strips(block: Block) -> Iterator[Strip]:
    if isinstance(block, Paragraph):
        style = STYLES[block.role]
        font = FontProperties(size=style.points, weight="bold" if style.is_bold else "normal")
        yield Strip(style.above)
        for text in block.text.splitlines():
            pieces = split_formulas(text) if block.has_formulas else [(text, False)]
            pieces = [(text, True)] if block.role == "formula" else pieces
            for line in wrap(pieces, font, WIDTH - style.indent):
                yield Strip(style.leading * style.points / 72, line, style)
    elif isinstance(block, Panels):
        yield Strip(0.06)
        plots = [one for one in block.parts if isinstance(one.content, Plot) and not one.is_wide]
        for first in range(0, len(plots), PLOTS_IN_A_ROW):
            yield Strip(PLOT_HEIGHT, parts=tuple(plots[first : first + PLOTS_IN_A_ROW]))
        yield from (Strip(_height(one), parts=(one,)) for one in block.parts if one not in plots)
    else:
        yield from [Strip(RULE_HEIGHT, is_rule=True)] * block.count + [Strip(0.08)]


def _height(part: DrawnPanel) -> float:
    if isinstance(gallery := part.content, Gallery):
        rows = -(-len(gallery.plots) // gallery.columns)
        row = 1.5 if gallery.has_axes else min(WIDTH / gallery.columns, 1.2) + 0.2
        return min(0.45 + rows * row, HEIGHT)
    return LISTING_HEIGHT if isinstance(part.content, Listing) else 0.7 * PLOT_HEIGHT


def _draw_page(strips: list[Strip], footer: str) -> Figure:
    figure, top = Figure(PAGE, layout="constrained"), MARGIN
    figure.get_layout_engine().set(hspace=0, wspace=0)  # type: ignore[union-attr,call-arg]
    edges, rows, inches = [0.0], [], figure.dpi_scale_trans
    for strip in strips:
        bottom = PAGE[1] - top - strip.height
        if strip.parts:
            edges += [top, top + strip.height]
            rows.append(strip)
        elif strip.is_rule:
            ends = [MARGIN, MARGIN + WIDTH], [bottom, bottom]
            figure.add_artist(Line2D(*ends, transform=inches, color=colour(Ink.FAINT), lw=0.5))
        left, baseline = (
            MARGIN + strip.style.indent,
            bottom + strip.height / 2 - strip.style.points / 200,
        )
        for run in strip.line.runs if strip.line else ():
            look: dict[str, Any] = {"color": colour(strip.style.ink), "fontproperties": run.font}
            figure.text(left, baseline, run.text, transform=inches, parse_math=run.is_math, **look)
            left += run.inches
        top += strip.height
    figure.text(0.5, 0.035, footer, ha="center", size=8, color=colour(Ink.MUTED))
    # Each row of panels is a cell of one grid, whose other cells leave room for the text.
    heights = [max(low - high, 1e-3) for high, low in pairwise([*edges, PAGE[1]])]
    widths = (MARGIN, WIDTH, MARGIN)
    grid = figure.add_gridspec(len(heights), 3, height_ratios=heights, width_ratios=widths)
    for index, strip in enumerate(rows):
        cell, first = figure.add_subfigure(grid[2 * index + 1, 1], facecolor="none"), strip.parts[0]
        if isinstance(first.content, Gallery):
            draw_gallery(cell, first.title, first.content, WIDTH, strip.height)
        else:
            draw_row(cell, list(strip.parts), WIDTH, strip.height)
    return figure
