"""Show a `Plot`, and turn what the pointer does in it into signals: drag, point and zoom."""

from PySide6.QtCore import QEvent, QLineF, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QCursor,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QWheelEvent,
)

from kpm_engine.plotting.marks import Plot
from kpm_engine.plotting.readout import readout
from kpm_engine.plotting.zoom import Zoom, moved, zoomed
from kpm_engine.runtime.arrays import Bounds
from kpm_gui.theme import look_of
from kpm_gui.widgets.labels import plain_tooltip
from kpm_gui.widgets.lettering import Lettering, grip_place
from kpm_gui.widgets.plot_frame import PlotFrame

GRIP_REACH = 11  # pixels
LINE_REACH = 6
CLICK_PIXELS = 3  # a press that moves no further is a click
ZOOM_PER_NOTCH = 1.25
LEFT, MIDDLE = Qt.MouseButton.LeftButton, Qt.MouseButton.MiddleButton


class PlotView(PlotFrame):
    dragged_to = Signal(float, float)  # x and y, as the axes count them
    grip_dragged = Signal(str, float)
    clicked = Signal(float, float)
    hovered = Signal(float, float)
    left = Signal()  # the pointer has stopped pointing
    dragging = Signal(bool)
    zoomed = Signal(object)  # by the user, with the `Zoom` or None

    def __init__(
        self,
        *,
        has_axes: bool = True,
        is_draggable: bool = False,
        is_clickable: bool = False,
        label_room: str = "",
    ) -> None:
        super().__init__(has_axes, label_room)
        self.zoom: Zoom | None = None
        self.reads_out = self._can_zoom = has_axes
        self._whole: Plot | None = None  # as it is without the zoom
        self._is_draggable, self._is_clickable = is_draggable, is_clickable
        self._is_dragged = False
        self._pressed = QPointF()
        self._held: tuple[str, Plot] | None = None  # a grip, and the plot when it was taken
        self._has_moved = False
        self._panned: Plot | None = None  # the plot on show when a pan began
        self._pointer: QPointF | None = None
        # A click takes the focus, which ends any typing in the sidebar.
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setMinimumSize(*((120, 100) if has_axes else (40, 40)))
        shapes = Qt.CursorShape
        usual = shapes.PointingHandCursor if is_clickable else shapes.ArrowCursor
        self.usual_cursor = QCursor(shapes.SizeHorCursor if is_draggable else usual)
        self._point_at(None)

    def show_plot(self, plot: Plot, hold_axes: bool = False) -> None:
        if hold_axes and (old := self._whole) is not None:
            plot.x, plot.y = plot.x.dragged_from(old.x), plot.y.dragged_from(old.y)
        self._whole = plot
        self.draw(zoomed(plot, self.zoom))

    def set_zoom(self, zoom: Zoom | None) -> None:
        if zoom != self.zoom:
            self.zoom = zoom
            if self._whole is not None:
                self.show_plot(self._whole)

    def reset_zoom(self) -> None:
        self._take_zoom(None)

    def values_at(self, point: QPointF) -> tuple[float, float]:
        assert self.plot is not None
        across, up = (min(max(share, 0), 1) for share in self._shares_at(point))
        return self.plot.x.value_at(across), self.plot.y.value_at(up)

    def wheelEvent(self, event: QWheelEvent) -> None:
        notches = event.angleDelta().y() / 120
        if self.plot is not None and self.plot.y.is_scrolled:
            self.scroll_lanes(-2 * notches)
        else:
            self._zoom_at(event.position(), ZOOM_PER_NOTCH**notches)

    def viewportEvent(self, event: QEvent) -> bool:
        if (
            isinstance(event, QNativeGestureEvent)
            and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture
        ):
            self._zoom_at(event.position(), 1 + event.value())
            return True
        return super().viewportEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        event.ignore()  # the window has the panel's menu

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.plot is None or event.button() not in (LEFT, MIDDLE):
            return
        self._stop_pointing()
        self._pressed, self._has_moved = event.position(), False
        grip = self._grip_at(event.position())
        self._held = None if grip is None else (grip, self.plot)
        if event.button() == MIDDLE or not (self._held or self._is_draggable or self._is_clickable):
            self._panned = self.plot
        elif self._held or self._is_draggable:
            self._is_dragged = True
            self.dragging.emit(True)
            if self._held is None:
                self.mouseMoveEvent(event)
        else:
            self.clicked.emit(*self.values_at(event.position()))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.zoom is None:
            self.mousePressEvent(event)
        else:
            self.reset_zoom()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.plot is None:
            return
        point = event.position()
        self._has_moved |= (point - self._pressed).manhattanLength() > CLICK_PIXELS
        (x, y), (old_x, old_y) = self._shares_at(point), self._shares_at(self._pressed)
        if not event.buttons() & (LEFT | MIDDLE):
            self._end_drag()  # a dialog may have taken the release
            self._hover(point)
        elif self._panned is not None and self._has_moved:
            self._move_view(self._panned, (old_x - x, old_x - x + 1, old_y - y, old_y - y + 1))
        elif self._is_dragged and self._held is None:
            self.dragged_to.emit(*self.values_at(point))
        elif self._is_dragged and self._held is not None and self._has_moved:
            name, plot = self._held  # the grip keeps its distance from the pointer
            self.grip_dragged.emit(
                name, plot.x.value_at(plot.x.share(plot.grips[name].x) + x - old_x)
            )

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        held = self._held if self._is_dragged and self._is_draggable else None
        if held is not None and held[1].grips[held[0]].end and not self._has_moved:
            self.dragged_to.emit(*self.values_at(event.position()))  # a click passes through a line
        if event.button() in (LEFT, MIDDLE):
            self._end_drag()

    def leaveEvent(self, event: QEvent) -> None:
        self._stop_pointing()

    def drawForeground(self, painter: QPainter, exposed: QRectF | QRect) -> None:
        if self._pointer is not None and self.plot is not None and self.reads_out:
            lettering = Lettering(
                painter, look_of(self), self.plot, self.frame, self.to_pixels, self._font
            )
            lettering.readout(
                *readout(self.plot, *self.values_at(self._pointer)), self._pointer, self.width()
            )

    def _hover(self, point: QPointF) -> None:
        assert self.plot is not None
        self._point_at(self._grip_at(point))
        x, y = self.values_at(point)
        if self.plot.y.is_scrolled:  # its names may be cut
            self.setToolTip(plain_tooltip(self.plot.key_at(y)))
        frame = self.frame.adjusted(
            0, 0, 0, self.lane.frame.bottom() + 4 if self.plot.lane and self.lane else 0
        )
        self._pointer = point if frame.contains(point) else None
        if self.reads_out:
            self.viewport().update()
        self.hovered.emit(x, y)

    def _stop_pointing(self) -> None:
        self._pointer = None
        self.viewport().update()
        self.left.emit()

    def _shares_at(self, point: QPointF) -> tuple[float, float]:
        frame = self.frame
        return (point.x() - frame.left()) / frame.width(), (
            frame.bottom() - point.y()
        ) / frame.height()

    def _zoom_at(self, point: QPointF, factor: float) -> None:
        if self.plot is not None and not self._is_dragged:
            (x, y), kept = self._shares_at(point), 1 / max(factor, 0.1)
            self._move_view(
                self.plot, (x - x * kept, x + (1 - x) * kept, y - y * kept, y + (1 - y) * kept)
            )

    def _move_view(self, shown: Plot, shares: Bounds) -> None:
        if self._whole is not None and self._can_zoom and not shown.message:
            self._take_zoom(moved(self._whole, shown, shares))

    def _take_zoom(self, zoom: Zoom | None) -> None:
        if zoom != self.zoom:
            self.set_zoom(zoom)
            self.zoomed.emit(zoom)

    def _grip_at(self, point: QPointF) -> str | None:
        """Find the nearest handle within reach. An end comes before its line."""
        near = []
        for name, grip in (self.plot.grips if self.plot else {}).items():
            start = grip_place(grip, self.frame, self.to_pixels)
            if grip.end is not None:
                way = self.to_pixels(*grip.end) - start
                along = QPointF.dotProduct(point - start, way) / (QPointF.dotProduct(way, way) or 1)
                start += way * min(max(along, 0), 1)
            if (distance := QLineF(start, point).length()) <= (
                LINE_REACH if grip.end else GRIP_REACH
            ):
                near.append((grip.end is not None, distance, name))
        return min(near)[2] if near else None

    def _point_at(self, grip: str | None) -> None:
        self.viewport().setCursor(Qt.CursorShape.OpenHandCursor if grip else self.usual_cursor)
        self.setToolTip(plain_tooltip(self.plot.grips[grip].tip) if grip and self.plot else "")

    def _end_drag(self) -> None:
        self._panned = None
        if self._is_dragged:
            self._is_dragged = False
            self.dragging.emit(False)
