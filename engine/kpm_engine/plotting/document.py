"""Have Typst set sections of text and panels on pages. Import this only when it is needed."""

import io
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import matplotlib
import msgspec
import typst
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.mathtext import math_to_image

from kpm_engine.plotting.axes import colour
from kpm_engine.plotting.blocks import (
    Block,
    Panels,
    Paragraph,
    Ruled,
    Section,
    SideBySide,
    Tabulated,
)
from kpm_engine.plotting.formula import MATH_FONT, MAX_LENGTH, split_formulas
from kpm_engine.plotting.marks import Gallery, Listing, Plot
from kpm_engine.plotting.page import draw_gallery, draw_row, saved_as, styled
from kpm_engine.plotting.palette import Ink
from kpm_engine.plotting.panel import DrawnPanel
from kpm_engine.plotting.scripts import fonts_for, in_order, in_own_direction
from kpm_engine.runtime.folders import ASSETS
from kpm_engine.runtime.task import report

WIDTH = 6.77  # of the text, in inches
PANEL_POINTS, FORMULA_POINTS = 6.5, 11.0
PLOTS_IN_A_ROW = 2
LISTING_HEIGHT, MOST_HEIGHT = 2.0, 8.5
TEMPLATE = ASSETS / "report.typ"


def render_document(sections: list[Section]) -> tuple[bytes, str]:
    """Return the bytes of a PDF, and any letters that no font has. It begins with its title."""
    title, contents = sections[0][0], _Contents()
    assert isinstance(title, Paragraph)
    with styled(PANEL_POINTS):
        plain = []
        for done, section in enumerate(sections):
            report("Drawing the pages", done / len(sections))
            plain.append(contents.of(section, WIDTH))
    inks = {ink.name.lower(): colour(ink) for ink in Ink}
    text = msgspec.json.encode({"title": title.text, "inks": inks, "sections": plain})
    files = {TEMPLATE.name: TEMPLATE.read_bytes(), "report.json": text, **contents.files}
    fonts = [Path(matplotlib.get_data_path(), "fonts", "ttf")]
    with TemporaryDirectory() as folder:
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        pages = typst.compile(Path(folder, TEMPLATE.name), font_paths=fonts)
    return pages, contents.missing + fonts_for(text.decode())[1]


class _Contents:
    """Turns blocks into what the template reads, and gathers the files of their pictures."""

    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self.missing = ""

    def of(self, blocks: list[Block], width: float) -> list[dict[str, Any]]:
        return [part for block in blocks for part in self._parts(block, width)]

    def _parts(self, block: Block, width: float) -> Iterator[dict[str, Any]]:
        match block:
            case Paragraph(text=text) if text:
                yield {"kind": "paragraph", "role": block.role, "pieces": self._pieces(block)}
            case Tabulated(rows=rows):
                cells = [
                    [self._pieces(Paragraph(one) if isinstance(one, str) else one) for one in row]
                    for row in rows
                ]
                widths = block.widths or [1] + [0] * (len(rows[0]) - 1)
                yield {
                    "kind": "table",
                    "rows": cells,
                    "widths": widths,
                    "text_columns": block.text_columns,
                }
            case Panels(parts=parts):
                plots = [one for one in parts if isinstance(one.content, Plot) and not one.is_wide]
                lines = [
                    plots[k : k + PLOTS_IN_A_ROW] for k in range(0, len(plots), PLOTS_IN_A_ROW)
                ]
                lines += [[one] for one in parts if one not in plots]
                for row in lines:  # the last stays with its caption
                    yield {
                        "kind": "picture",
                        "file": self._picture(row, width, block.height),
                        "is_sticky": row is lines[-1],
                    }
            case Ruled():
                yield {"kind": "ruled", "count": block.count}
            case SideBySide(columns=columns):
                yield {
                    "kind": "columns",
                    "columns": [self.of(one, width / len(columns) - 0.15) for one in columns],
                }

    def _pieces(self, paragraph: Paragraph) -> list[object]:
        text = paragraph.text.encode(errors="replace").decode()
        if paragraph.role == "answer" and not paragraph.has_formulas:
            return [in_own_direction(text)]
        pieces = (
            split_formulas(text)
            if paragraph.has_formulas
            else [(text, paragraph.role == "formula")]
        )
        return [self._formula(piece) if is_math else in_order(piece) for piece, is_math in pieces]

    def _formula(self, formula: str) -> object:
        font, file = FontProperties(size=FORMULA_POINTS, math_fontfamily=MATH_FONT), io.BytesIO()
        try:
            with matplotlib.rc_context({"text.parse_math": True}):
                depth = math_to_image(f"${formula[:MAX_LENGTH]}$", file, font, format="pdf")
        except (ValueError, RecursionError):  # a faulty formula is shown as it was written
            return f"${formula}$"
        return {"file": self._keep(file.getvalue()), "depth": float(depth)}

    def _picture(self, row: list[DrawnPanel], width: float, height: float) -> str:
        first = row[0]
        if isinstance(gallery := first.content, Gallery):
            each = 1.5 if gallery.has_axes else min(width / gallery.columns, 1.2) + 0.2
            height = min(0.45 + each * -(-len(gallery.plots) // gallery.columns), MOST_HEIGHT)
        elif first.is_wide or isinstance(first.content, Listing):
            height = LISTING_HEIGHT
        figure = Figure((width, height), layout="constrained")
        if isinstance(gallery, Gallery):
            draw_gallery(figure, first.title, gallery, width, height)
        else:
            draw_row(figure, row, width, height)
        picture, missing = saved_as(figure, "pdf")
        self.missing += missing
        return self._keep(picture)

    def _keep(self, picture: bytes) -> str:
        self.files[name := f"{len(self.files)}.pdf"] = picture
        return name
