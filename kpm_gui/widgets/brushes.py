"""Make Qt's pens for strokes, and ready-made pictures of symbols."""

import math
from functools import cache

from pyqtgraph.graphicsItems.ScatterPlotItem import Symbols
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QTransform

from kpm_engine.plotting.marks import Stroke, Symbol
from kpm_engine.plotting.palette import Ink
from kpm_gui.theme import Look

SHAPES = {"circle": "o", "triangle": "t1", "square": "s", "diamond": "d", "wedge": "t"}
DASHES = {"dashed": [3.5, 2.5], "dotted": [1.0, 3.0]}
TRANSLUCENT = QImage.Format.Format_ARGB32_Premultiplied


@cache
def pen(stroke: Stroke, look: Look) -> QPen:
    result = QPen(QColor(stroke.ink.hex(look.dark)), stroke.width * look.scale)
    result.setCosmetic(True)  # its width is then in the device's own pixels
    result.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
    is_solid = stroke.dash == "solid"
    result.setCapStyle(Qt.PenCapStyle.RoundCap if is_solid else Qt.PenCapStyle.FlatCap)
    if not is_solid:
        result.setDashPattern(DASHES[stroke.dash])
    return result


def draw_symbol(
    painter: QPainter, symbol: Symbol, centre: QPointF, look: Look, scale: float = 1.0
) -> None:
    if symbol.is_hollow:
        painter.setPen(pen(Stroke(symbol.ink, 1.1), look))
        painter.setBrush(Qt.BrushStyle.NoBrush)
    else:
        painter.setPen(pen(Stroke(Ink.PANEL, 0.7), look) if symbol.has_halo else Qt.PenStyle.NoPen)
        painter.setBrush(QColor(symbol.ink.hex(look.dark)))
    size = symbol.size * scale * math.sqrt(look.zoom)  # or many points would hide the boundary
    path = QTransform.fromScale(size, size).map(Symbols[SHAPES[symbol.shape]])
    painter.drawPath(path.translated(centre))


@cache
def sprite(symbol: Symbol, look: Look) -> QImage:
    """Return a square picture of the symbol in device pixels. Its side is odd, to centre it."""
    side = 2 * math.ceil((symbol.size / 2 + 1) * look.scale) + 1
    image = QImage(side, side, TRANSLUCENT)
    image.fill(0)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        draw_symbol(painter, symbol, QPointF(side / 2, side / 2), look, look.pixel_ratio)
    return image
