"""Draw each kind of mark with a pyqtgraph item."""

from dataclasses import fields
from functools import cache
from typing import Any

import numpy as np
import pyqtgraph as pg
from pyqtgraph.graphicsItems.ScatterPlotItem import Symbols
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainterPath, QPen, QTransform
from PySide6.QtWidgets import QGraphicsPathItem

from kpm_engine.plots.marks import (
    Area,
    Band,
    Bars,
    Cells,
    Image,
    Line,
    Mark,
    Plot,
    Points,
    Rule,
    Stroke,
    Symbol,
)
from kpm_engine.plots.palette import Ink, lookup_table
from kpm_gui.theme import Look

SHAPES = {"circle": "o", "triangle": "t1", "square": "s", "diamond": "d", "wedge": "t"}
DASHES = {"dashed": [3.5, 2.5], "dotted": [1.0, 3.0]}
# Qt strokes a long thick path slowly, and the same as separate segments quickly.
SEGMENTED_FROM = 100
CELL_PIXELS = 12

_lookup_table = cache(lookup_table)


@cache
def pen(stroke: Stroke, look: Look) -> QPen:
    result = QPen(QColor(stroke.ink.hex(look.dark)), stroke.width * look.pixel_ratio)
    result.setCosmetic(True)  # its width is then in the device's own pixels
    result.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
    result.setCapStyle(
        Qt.PenCapStyle.RoundCap if stroke.dash == "solid" else Qt.PenCapStyle.FlatCap
    )
    if stroke.dash != "solid":
        result.setDashPattern(DASHES[stroke.dash])
    return result


@cache
def symbol_tools(symbol: Symbol, look: Look) -> tuple[QPen, QBrush]:
    """Shared between points: pyqtgraph renders a symbol again for each distinct brush."""
    if symbol.is_hollow:
        return pen(Stroke(symbol.ink, 1.1), look), QBrush()
    rim = pen(Stroke(Ink.PANEL, 0.7), look) if symbol.has_halo else QPen(Qt.PenStyle.NoPen)
    return rim, QBrush(QColor(symbol.ink.hex(look.dark)))


@cache
def symbol_path(symbol: Symbol) -> QPainterPath:
    """Around the origin."""
    return QTransform.fromScale(symbol.size, symbol.size).map(Symbols[SHAPES[symbol.shape]])


def same_mark(first: Mark, second: Mark) -> bool:
    return type(first) is type(second) and all(
        _same_value(getattr(first, field.name), getattr(second, field.name))
        for field in fields(first)
    )


def _same_value(first: Any, second: Any) -> bool:
    if first is second:
        return True
    if isinstance(first, np.ndarray) and isinstance(second, np.ndarray):
        return np.array_equal(first, second, equal_nan=first.dtype.kind == "f")
    return type(first) is type(second) and first == second


def create_item(mark: Mark) -> Any:
    match mark:
        case Line():
            return pg.PlotCurveItem()
        case Points():
            return pg.ScatterPlotItem(antialias=True, tip=None)
        case Rule():
            return pg.InfiniteLine(angle=90)
        case Band():
            return pg.LinearRegionItem(movable=False, pen=pg.mkPen(None))
        case Area():
            return QGraphicsPathItem()
        case Bars():
            return pg.BarGraphItem(x=[0], height=[0], width=1, pen=pg.mkPen(None))
        case Image() | Cells():
            return pg.ImageItem(axisOrder="row-major")
    raise TypeError(f"No item draws {type(mark).__name__}")


def update_item(item: Any, mark: Mark, plot: Plot, look: Look) -> None:
    item.setOpacity(mark.opacity)
    match mark:
        case Line():
            x, y, stroke = plot.x.place(mark.x), plot.y.place(mark.y), mark.stroke
            is_slow = len(x) > SEGMENTED_FROM and stroke.width > 1 and stroke.dash == "solid"
            item.setSegmentedLineMode("on" if is_slow else "off")
            item.setData(x, y, pen=pen(stroke, look), connect="finite", antialias=True)
        case Points():
            x, y = plot.x.place(mark.x), plot.y.place(mark.y)
            item.setData(x=x, y=y, **_point_styles(mark, look))
        case Rule():
            item.setPen(pen(mark.stroke, look))
            item.setValue(float(plot.x.place(mark.x)))
        case Band():
            item.setBrush(QColor(mark.ink.hex(look.dark)))
            item.setRegion(tuple(plot.x.place([mark.low, mark.high])))
        case Area():
            x, low, high = plot.x.place(mark.x), plot.y.place(mark.low), plot.y.place(mark.high)
            item.setPen(QPen(Qt.PenStyle.NoPen))
            item.setBrush(QColor(mark.ink.hex(look.dark)))
            item.setPath(pg.arrayToQPath(np.append(x, x[::-1]), np.append(low, high[::-1])))
        case Bars():
            brush, heights = QColor(mark.ink.hex(look.dark)), np.asarray(mark.heights)
            item.setOpts(x=plot.x.place(mark.x), height=heights, width=mark.width, brush=brush)
        case Cells():
            colours = _lookup_table(mark.ramp, look.dark).take(mark.shades, axis=0)
            colours[mark.shades < 0] = 0
            # The view smooths images, which would blur one pixel for each cell.
            item.setImage(colours.repeat(CELL_PIXELS, 0).repeat(CELL_PIXELS, 1), autoLevels=False)
            (x0, x1), (y0, y1) = plot.x.place(mark.bounds[:2]), plot.y.place(mark.bounds[2:])
            item.setRect(QRectF(x0, y0, x1 - x0, y1 - y0))
        case Image():
            left, right, bottom, top = mark.edges
            item.setImage(
                _lookup_table(mark.ramp, look.dark).take(mark.shades, axis=0), autoLevels=False
            )
            item.setRect(QRectF(left, bottom, right - left, top - bottom))


def _point_styles(mark: Points, look: Look) -> dict[str, Any]:
    styles = [(SHAPES[s.shape], s.size, *symbol_tools(s, look)) for s in mark.symbols]
    names = ("symbol", "size", "pen", "brush")
    if mark.kinds is None or not len(mark.kinds):
        return dict(zip(names, styles[0], strict=True))
    per_point = zip(*(styles[kind] for kind in mark.kinds.tolist()), strict=True)
    return dict(zip(names, map(list, per_point), strict=True))
