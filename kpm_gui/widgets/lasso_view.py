"""Let the user pick a plot's points, by a click or by drawing a loop around them."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPolygonF

from kpm_engine.plotting.marks import Stroke
from kpm_engine.plotting.palette import Ink
from kpm_engine.runtime.arrays import Array, Indices
from kpm_gui.theme import look_of
from kpm_gui.widgets.brushes import pen
from kpm_gui.widgets.plot_view import PlotView

REACH_PIXELS = 9
ADDING_KEYS = Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier


class LassoView(PlotView):
    picked = Signal(bool)  # True if it adds to the selection; `enclosed` then tells which points

    def __init__(self) -> None:
        self.can_pick = False
        self._loop: list[QPointF] = []
        super().__init__()

    def nearest(self, points: Array, x: float, y: float) -> Indices:
        """Find the point that lies under that place, if any."""
        place = self.to_pixels(x, y)
        distances = np.hypot(*(self._in_pixels(points) - (place.x(), place.y())).T)
        return np.flatnonzero(distances <= min(REACH_PIXELS, distances.min(initial=np.inf)))[-1:]

    def enclosed(self, points: Array) -> Indices:
        """Find the points inside the loop, or the one under the pointer after a mere click."""
        loop = QPolygonF(self._loop)
        if (box := loop.boundingRect()).width() + box.height() < REACH_PIXELS:
            return self.nearest(points, *self.values_at(self._loop[0]))
        # Looking each point up in a picture of the loop is quick however long the loop is.
        image = QImage(self.size(), QImage.Format.Format_Grayscale8)
        image.fill(0)
        with QPainter(image) as painter:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(Qt.GlobalColor.white)
            painter.drawPolygon(loop, Qt.FillRule.WindingFill)
        corner = (image.width() - 1, image.height() - 1)
        x, y = self._in_pixels(points).clip(0, corner).astype(np.intp).T
        return np.flatnonzero(pg.functions.ndarray_from_qimage(image)[y, x])

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        is_free = self.can_pick and self.plot is not None and not self._is_dragged
        if is_free and event.button() == Qt.MouseButton.LeftButton:
            self._loop, self._panned = [event.position()], None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._loop:
            is_held = event.buttons() & Qt.MouseButton.LeftButton
            self._loop = [*self._loop, event.position()] if is_held else []
            self.viewport().update()
        super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._loop and event.button() == Qt.MouseButton.LeftButton:
            self.picked.emit(bool(event.modifiers() & ADDING_KEYS))
            self._loop = []
            self.viewport().update()
        super().mouseReleaseEvent(event)

    def drawForeground(self, painter: QPainter, exposed: QRectF | QRect) -> None:
        super().drawForeground(painter, exposed)
        if len(self._loop) > 1:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(pen(Stroke(Ink.ACCENT, 1.4), look_of(self)))
            painter.drawPolygon(QPolygonF(self._loop))

    def _in_pixels(self, points: Array) -> Array:
        assert self.plot is not None
        frame = self.frame
        across = frame.left() + self.plot.x.shares(points[:, 0]) * frame.width()
        down = frame.bottom() - self.plot.y.shares(points[:, 1]) * frame.height()
        return np.column_stack([across, down])
