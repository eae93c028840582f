"""Turn mouse and key events on the boundary's plot into brush strokes."""

from collections.abc import Callable
from typing import cast

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QCursor,
    QFocusEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPixmap,
)

from kpm_engine.plotting.marks import Stroke
from kpm_engine.plotting.palette import Ink
from kpm_engine.runtime.arrays import Array
from kpm_gui.theme import look_of
from kpm_gui.widgets.brushes import pen
from kpm_gui.widgets.lasso_view import LassoView
from kpm_gui.widgets.plot_view import CLICK_PIXELS

KEY_STEP = 12
STEPS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}


class CanvasView(LassoView):
    stroke_began = Signal(bool)  # True for the right button, or Shift+Space
    stroke_reached = Signal(float, float)
    stroke_ended = Signal()
    point_taken = Signal(float, float)  # with no brush; a stroke follows

    def __init__(self) -> None:
        self._radius: int | None = None  # of the brush, in pixels, while there is one
        self._key_point: QPointF | None = None
        self._is_stroking = False
        self.find_point: Callable[[float, float], Array | None] = lambda *_: None
        self._taken: Array | None = None  # the point that a press was on, until it moves
        super().__init__()

    @property
    def brush_radii(self) -> Array:
        """Return the brush's radius along each axis, in the data's units."""
        assert self.plot is not None
        spans = np.array([axis.high - axis.low for axis in (self.plot.x, self.plot.y)])
        return (self._radius or 1) * spans / (self.frame.width(), self.frame.height())

    def set_brush(self, radius: int | None, is_wide: bool = True) -> None:
        self._end_stroke()
        self._radius, self._key_point = radius, None
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus if radius else Qt.FocusPolicy.ClickFocus)
        self.usual_cursor = QCursor(
            Qt.CursorShape.ArrowCursor if radius is None else Qt.CursorShape.CrossCursor
        )
        if radius is not None and is_wide:
            ratio, side = self.devicePixelRatioF(), 2 * radius + 4
            ring = QPixmap(round(side * ratio), round(side * ratio))
            ring.setDevicePixelRatio(ratio)
            ring.fill(Qt.GlobalColor.transparent)
            with QPainter(ring) as painter:
                self._draw_brush(painter, QPointF(side / 2, side / 2))
            self.usual_cursor = QCursor(ring)
        self.viewport().setCursor(self.usual_cursor)
        self.viewport().update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._radius is None:
            super().mousePressEvent(event)
            is_free = self.plot is not None and event.button() == Qt.MouseButton.LeftButton
            self._taken = self.find_point(*self.values_at(event.position())) if is_free else None
        elif self.frame.contains(event.position()):
            self._key_point = None
            self._begin_stroke(event.position(), event.button() == Qt.MouseButton.RightButton)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._taken is not None and event.buttons() & Qt.MouseButton.LeftButton:
            if (event.position() - self._pressed).manhattanLength() > CLICK_PIXELS:
                point, self._taken, self._panned, self._loop = self._taken, None, None, []
                self._is_stroking = True
                self.point_taken.emit(*point)
                self._extend_stroke(event.position())
        elif self._radius is None and not self._is_stroking:
            super().mouseMoveEvent(event)
        elif event.buttons() != Qt.MouseButton.NoButton:
            self._extend_stroke(event.position())
        elif self._key_point is None:
            self._end_stroke()  # a dialog may have taken the release

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._taken = None
        self._end_stroke()
        super().mouseReleaseEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        event.setAccepted(self._radius is not None)

    def event(self, event: QEvent) -> bool:
        is_offer = isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride
        if is_offer and self._radius is not None and cast(QKeyEvent, event).key() in STEPS:
            event.accept()  # the arrows move the brush, even in a lesson
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self._radius is None or event.key() not in (*STEPS, Qt.Key.Key_Space):
            event.ignore()
            return
        frame, point = self.frame, self._key_point or self.frame.center()
        point = point + QPointF(*STEPS.get(event.key(), (0, 0))) * KEY_STEP
        self._key_point = QPointF(
            min(max(point.x(), frame.left()), frame.right()),
            min(max(point.y(), frame.top()), frame.bottom()),
        )
        if event.key() == Qt.Key.Key_Space:
            self._begin_stroke(
                self._key_point, bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            )
        else:
            self._extend_stroke(self._key_point)
        self.viewport().update()

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and not event.isAutoRepeat():
            self._end_stroke()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._end_stroke()
        self._key_point = None
        super().focusOutEvent(event)

    def drawForeground(self, painter: QPainter, exposed: QRectF | QRect) -> None:
        super().drawForeground(painter, exposed)
        if self._key_point is not None:
            self._draw_brush(painter, self._key_point)

    def _draw_brush(self, painter: QPainter, centre: QPointF) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(pen(Stroke(Ink.ACCENT, 1.4), look_of(self)))
        for radius in (self._radius or 0, 1):
            painter.drawEllipse(centre, radius, radius)

    def _begin_stroke(self, point: QPointF, is_other: bool) -> None:
        if self.plot is not None and not self._is_stroking:
            self._is_stroking = True
            self.stroke_began.emit(is_other)
            self._extend_stroke(point)

    def _extend_stroke(self, point: QPointF) -> None:
        if self._is_stroking:
            self.stroke_reached.emit(*self.values_at(point))

    def _end_stroke(self) -> None:
        if self._is_stroking:
            self._is_stroking = False
            self.stroke_ended.emit()
