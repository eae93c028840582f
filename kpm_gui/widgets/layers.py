"""Draw each mark of a plot into its own picture, and redraw it only when the mark changes.

pyqtgraph's own items run Python at every paint, changed or not, which took most of a frame.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike, NDArray
from PySide6.QtCore import QPoint, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPixmap, QPolygonF, QTransform
from PySide6.QtWidgets import QGraphicsPixmapItem

from kpm_engine.plotting.marks import (
    Area,
    Axis,
    Band,
    Bars,
    Cells,
    Density,
    Image,
    Line,
    Mark,
    Points,
    Stroke,
    VerticalLine,
)
from kpm_engine.plotting.rasters import pixels_of
from kpm_engine.runtime.arrays import Array, Bounds, Mask
from kpm_gui.theme import Look
from kpm_gui.widgets.brushes import TRANSLUCENT, pen, sprite

FAR = 30_000.0  # pixels; Qt's rasteriser cannot follow a line much beyond
DETAILED_FROM = 100  # points on a line
SHORTEST_SEGMENT = 4.0  # pixels


@dataclass(frozen=True)
class Screen:
    """Converts a plot's values to device pixels within its frame."""

    x: Axis
    y: Axis
    width: int
    height: int
    look: Look

    def across(self, values: ArrayLike) -> Array:
        return _clipped(self.x.shares(values) * self.width)

    def down(self, values: ArrayLike) -> Array:
        return _clipped((1 - self.y.shares(values)) * self.height)

    def box(self, bounds: Bounds) -> QRectF:
        """Return the bounds in pixels, from the bottom left. The height is usually negative."""
        (left, right), (bottom, top) = self.across(bounds[:2]), self.down(bounds[2:])
        return QRectF(left, bottom, right - left, top - bottom)

    def around(self, x: Array, y: Array, margin: float) -> QRect:
        left, top = (float(np.fmin.reduce(v, initial=FAR)) - margin - 1 for v in (x, y))
        right, bottom = (float(np.fmax.reduce(v, initial=-FAR)) + margin + 1 for v in (x, y))
        if left > right or top > bottom:
            return QRect()
        box = QRect(QPoint(int(left), int(top)), QPoint(int(right), int(bottom)))
        return box & QRect(0, 0, self.width, self.height)


class Layer(QGraphicsPixmapItem):
    def __init__(self) -> None:
        super().__init__()
        self.setShapeMode(self.ShapeMode.BoundingRectShape)
        self.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        self._drawn: tuple[Mark, Screen] | None = None

    def show_mark(self, mark: Mark, screen: Screen) -> None:
        """Draw the mark if it has changed. The parent's coordinates are the frame's pixels."""
        self.setOpacity(mark.opacity)
        drawn, self._drawn = self._drawn, (mark, screen)
        if drawn is not None and drawn[1] is screen and _looks_the_same(drawn[0], mark):
            return
        if isinstance(mark, Image | Cells | Density):
            pixels = pixels_of(mark, screen.look.dark)
            is_opaque = isinstance(mark, Image) and mark.cover is None
            kind = QImage.Format.Format_RGBX8888 if is_opaque else QImage.Format.Format_RGBA8888
            image = pg.functions.ndarray_to_qimage(pixels, kind)
            box = screen.box(mark.edges if isinstance(mark, Image) else mark.bounds)
            scales = box.width() / image.width(), box.height() / image.height()
            self.setTransform(QTransform(scales[0], 0, 0, scales[1], box.x(), box.y()))
            modes = Qt.TransformationMode
            self.setTransformationMode(
                modes.FastTransformation if isinstance(mark, Cells) else modes.SmoothTransformation
            )
            image = image.convertToFormat(QImage.Format.Format_RGB32 if is_opaque else TRANSLUCENT)
        else:
            image, corner = _rasterised(mark, screen)
            self.setOffset(corner)
        self.setPixmap(QPixmap.fromImage(image, Qt.ImageConversionFlag.NoOpaqueDetection))


def _looks_the_same(first: Mark, second: Mark) -> bool:
    def same(old: Any, new: Any) -> bool:
        if isinstance(old, np.ndarray) and isinstance(new, np.ndarray):
            return old is new or (
                old.shape == new.shape and old.size < 20_000 and old.tobytes() == new.tobytes()
            )
        return type(old) is type(new) and old == new

    return all(
        (other := getattr(second, name)) is value or same(value, other)
        for name, value in vars(first).items()
        if name not in ("opacity", "places")
    )


def _rasterised(mark: Mark, screen: Screen) -> tuple[QImage, QPoint]:
    x, y, margin = _outline(mark, screen)
    box = screen.around(x, y, margin * screen.look.scale)
    image = QImage(box.size(), TRANSLUCENT)
    if not box.isEmpty():
        image.fill(0)
        with QPainter(image) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            _draw(painter, mark, x - box.x(), y - box.y(), screen.look)
    return image, box.topLeft()


def _outline(mark: Mark, screen: Screen) -> tuple[Array, Array, float]:
    """Return the x and y of a mark's points in pixels, and how far it extends beyond them."""
    across, down, whole_height = screen.across, screen.down, np.array([0.0, screen.height])
    match mark:
        case Line():
            return across(mark.x), down(mark.y), mark.stroke.width
        case Points():
            return across(mark.x), down(mark.y), max(symbol.size for symbol in mark.symbols) / 2 + 2
        case VerticalLine():
            return across([mark.x] * 2), whole_height, mark.stroke.width
        case Band():
            return across([mark.low, mark.high, mark.high, mark.low]), whole_height.repeat(2), 0
        case Area():
            x = across(mark.x)
            return np.append(x, x[::-1]), np.append(down(mark.low), down(mark.high)[::-1]), 0
        case Bars(is_horizontal=True):
            y = np.add.outer(np.asarray(mark.x), mark.width / 2 * np.array([-1, -1, 1, 1]))
            return (
                across(np.outer(np.asarray(mark.heights), [0, 1, 1, 0])).ravel(),
                down(y).ravel(),
                0,
            )
        case Bars():
            low, high = screen.x.place([screen.x.low, screen.x.high])
            half = mark.width / (high - low) * screen.width / 2
            x = across(mark.x)[:, None] + half * np.array([-1, -1, 1, 1])
            return x.ravel(), down(np.outer(np.asarray(mark.heights), [0, 1, 1, 0])).ravel(), 0
    raise TypeError(f"No layer draws {type(mark).__name__}")


def _draw(painter: QPainter, mark: Mark, x: Array, y: Array, look: Look) -> None:
    match mark:
        case Line() | VerticalLine():
            _draw_line(painter, x, y, mark.stroke, look)
        case Points():
            sprites = [sprite(symbol, look) for symbol in mark.symbols]
            kinds = np.zeros(len(x), np.intp) if mark.kinds is None else mark.kinds
            halves = np.array([image.width() // 2 for image in sprites])[kinds]
            spots = np.column_stack([np.floor(x) - halves, np.floor(y) - halves, kinds])
            for left, top, kind in spots[~np.isnan(x + y)].astype(int).tolist():
                painter.drawImage(left, top, sprites[kind])
        case Band() | Area() | Bars():
            painter.fillPath(pg.arrayToQPath(x, y), QColor(mark.ink.hex(look.dark)))


def _draw_line(painter: QPainter, x: Array, y: Array, stroke: Stroke, look: Look) -> None:
    width, is_detailed = stroke.width * look.scale, len(x) > DETAILED_FROM
    if is_detailed:
        x, y = _thinned(x, y, SHORTEST_SEGMENT * look.pixel_ratio)
    is_finite = np.isfinite(x + y)
    joins = np.append(is_finite[:-1] & is_finite[1:], False)[is_finite]
    x, y = x[is_finite], y[is_finite]
    if is_detailed and width > 1 and stroke.dash == "solid":
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(pen(stroke, look).brush())
        painter.drawPolygon(_ribbon(x + 1j * y, joins, width), Qt.FillRule.WindingFill)
    else:
        painter.setPen(pen(stroke, look))
        painter.drawPath(pg.arrayToQPath(x, y, joins, finiteCheck=False))


def _ribbon(points: NDArray[np.complex128], joins: Mask, width: float) -> QPolygonF:
    """Return a thick line's outline, which Qt fills several times faster than it strokes a line.

    The outline runs out along one side and back along the other, and has no width across a break.
    """
    starts, steps = points[:-1], np.diff(points)
    sides = 0.5j * width * joins[:-1] * steps / np.maximum(np.abs(steps), 1e-9)
    ends = np.column_stack([starts, starts + steps]).ravel()
    outline = np.append(ends + sides.repeat(2), (ends - sides.repeat(2))[::-1])
    return pg.functions.arrayToQPolygonF(outline.real, outline.imag)


def _thinned(x: Array, y: Array, spacing: float) -> tuple[Array, Array]:
    """Drop the points that are too close together to be seen, but keep breaks and corners."""
    steps = np.hypot(np.diff(x), np.diff(y))
    is_long = ~(steps < spacing)
    laps = np.cumsum(np.where(is_long, 0, steps)) // spacing
    is_kept = np.ones(len(x), dtype=bool)
    is_kept[1:-1] = is_long[1:] | is_long[:-1] | (laps[1:] != laps[:-1])
    return x[is_kept], y[is_kept]


def _clipped(pixels: Array) -> Array:
    return np.minimum(np.maximum(pixels, -FAR), FAR)
