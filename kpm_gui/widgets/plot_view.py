"""Show a `Plot`, touching only the marks that changed."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QCursor,
    QFontMetrics,
    QFontMetricsF,
    QMouseEvent,
    QPainter,
    QPixmap,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QGraphicsRectItem

from kpm_engine.plotting.marks import Axis, Line, Plot, Text
from kpm_engine.plotting.palette import Ink
from kpm_engine.plotting.ticks import names_across, names_up, ticks
from kpm_gui.theme import Look, color, look_of
from kpm_gui.widgets.labels import plain_tooltip
from kpm_gui.widgets.layers import Layer, Screen
from kpm_gui.widgets.lettering import Lettering, grip_box, legend_rows

FONT_PIXELS = 12
TICK_PIXELS = 4
PIXELS_PER_X_TICK = 42
PIXELS_PER_Y_TICK = 30
PIXELS_PER_LETTER = 7.2
NAMES_SHARE = 0.56  # of the width, at most
MAX_TICKS = 9
DIMMING = 0.55
GRIP_REACH = 6


class PlotView(pg.GraphicsView):
    dragged_to = Signal(float, float)  # x and y, as the axes count them
    grip_dragged = Signal(str, float)
    clicked = Signal(float, float)
    hovered = Signal(float, float)
    dragging = Signal(bool)
    reshaped = Signal(float)  # the frame's width over its height

    def __init__(
        self,
        *,
        has_axes: bool = True,
        is_draggable: bool = False,
        is_clickable: bool = False,
        label_room: str = "",
    ) -> None:
        """Build the view. Its right margin, for the names of lines, is as wide as `label_room`."""
        self.plot: Plot | None = None
        self._is_ready = False
        super().__init__(background=None)
        self._layers: dict[tuple[str, type], Layer] = {}
        self._screen: Screen | None = None
        self._look: Look | None = None
        self._is_draggable = is_draggable
        self._is_clickable = is_clickable
        self._is_dragged = False
        self._held: tuple[str, Axis] | None = None  # a grip, and the axis when it was taken
        self._label_room = label_room
        self._first_lane = 0.0  # of an axis that scrolls
        self._font = self.font()

        self.box = pg.ViewBox(enableMouse=False, enableMenu=False, defaultPadding=0)
        self.box.disableAutoRange()
        self.box.hide()  # it only gives the rulers their range
        self._marks, self._lettering = QGraphicsRectItem(), Layer()
        self._marks.setPen(Qt.PenStyle.NoPen)
        self._marks.setFlag(self._marks.GraphicsItemFlag.ItemClipsChildrenToShape)
        self._lettering.setZValue(1)
        for item in (self.box, self._marks, self._lettering):
            self.addItem(item)
        self.scene().setItemIndexMethod(self.scene().ItemIndexMethod.NoIndex)
        self._rulers = [self._add_ruler(side) for side in ("bottom", "left") if has_axes]
        self.setViewportUpdateMode(self.ViewportUpdateMode.BoundingRectViewportUpdate)
        # A click takes the focus, which ends any typing in the sidebar.
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setMinimumSize(*((150, 100) if has_axes else (40, 40)))
        shapes = Qt.CursorShape
        usual = shapes.PointingHandCursor if is_clickable else shapes.ArrowCursor
        self.usual_cursor = QCursor(shapes.SizeHorCursor if is_draggable else usual)
        self.setAcceptDrops(False)  # the window takes them
        self._point_at(None)
        self._is_ready = True
        self._follow_look()

    @property
    def frame(self) -> QRectF:
        return self.box.geometry()

    def show_plot(self, plot: Plot, hold_axes: bool = False) -> None:
        old, self.plot = self.plot, plot
        if hold_axes and old is not None:
            plot.x, plot.y = plot.x.dragged_from(old.x), plot.y.dragged_from(old.y)
        if old is not None and old.y.names[:1] != plot.y.names[:1]:
            self._first_lane = 0
        is_new_look = self._follow_look()
        if old is None or is_new_look or _shape(old) != _shape(plot):
            self._arrange()
        self._draw_marks()
        if old is None or is_new_look or _words(old) != _words(plot):
            self._letter()

    def set_dimmed(self, is_dimmed: bool) -> None:
        """Dim the whole plot, to say that it is out of date."""
        self._marks.setOpacity(1 - DIMMING * is_dimmed)

    def to_pixels(self, x: float, y: float) -> QPointF:
        assert self.plot is not None
        frame = self.frame
        across, up = self.plot.x.share(x), self.plot.y.share(y)
        return QPointF(frame.left() + across * frame.width(), frame.bottom() - up * frame.height())

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if self._is_ready:
            self._redraw()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.plot is None or not self.plot.y.is_scrolled:
            event.ignore()
            return
        axis = self.plot.y
        last = len(axis.names) - (axis.low - axis.high)
        self._first_lane = min(max(self._first_lane - event.angleDelta().y() / 60, 0), last)
        self._redraw()

    def _redraw(self) -> None:
        self._follow_look()
        self._arrange()
        self._draw_marks()
        self._letter()

    def grip_boxes(self) -> dict[str, QRectF]:
        grips = self.plot.grips if self.plot else {}
        return {name: grip_box(grip, self.frame, self.to_pixels) for name, grip in grips.items()}

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.plot is None or event.button() != Qt.MouseButton.LeftButton:
            return
        grip = self._grip_at(event.position())
        self._held = None if grip is None else (grip, self.plot.x)
        if self._held or self._is_draggable:
            self._is_dragged = True
            self.dragging.emit(True)
            if self._held is None:
                self.mouseMoveEvent(event)
        elif self._is_clickable:
            self.clicked.emit(*self.values_at(event.position()))

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        event.ignore()  # the window has the panel's menu

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.plot is None:
            return
        if not event.buttons() & Qt.MouseButton.LeftButton:
            self._end_drag()  # a dialog may have taken the release
            self._point_at(self._grip_at(event.position()))
            if self.plot.y.is_scrolled:  # its names may be cut
                self.setToolTip(
                    plain_tooltip(self.plot.key_at(self.values_at(event.position())[1]))
                )
            self.hovered.emit(*self.values_at(event.position()))
        elif self._is_dragged and self._held is not None:
            # Use the axis from the start of the drag, unclipped: the grip may make the axis grow.
            name, axis = self._held
            share = (event.position().x() - self.frame.left()) / self.frame.width()
            self.grip_dragged.emit(name, axis.value_at(share))
        elif self._is_dragged:
            self.dragged_to.emit(*self.values_at(event.position()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._end_drag()

    def values_at(self, point: QPointF) -> tuple[float, float]:
        assert self.plot is not None
        frame = self.frame
        across = min(max((point.x() - frame.left()) / frame.width(), 0), 1)
        up = min(max((frame.bottom() - point.y()) / frame.height(), 0), 1)
        return self.plot.x.value_at(across), self.plot.y.value_at(up)

    def _grip_at(self, point: QPointF) -> str | None:
        reach, boxes = GRIP_REACH, self.grip_boxes()
        near = [
            n for n, b in boxes.items() if b.adjusted(-reach, -reach, reach, reach).contains(point)
        ]
        return min(near, key=lambda name: abs(boxes[name].center().x() - point.x()), default=None)

    def _point_at(self, grip: str | None) -> None:
        self.viewport().setCursor(Qt.CursorShape.OpenHandCursor if grip else self.usual_cursor)
        self.setToolTip(plain_tooltip(self.plot.grips[grip].tip) if grip and self.plot else "")

    def _end_drag(self) -> None:
        if self._is_dragged:
            self._is_dragged = False
            self.dragging.emit(False)

    def _draw_marks(self) -> None:
        plot, look, size = self.plot, look_of(self), self.frame.size() * self.devicePixelRatioF()
        if plot is None:
            return
        screen = Screen(
            plot.x, plot.y, max(round(size.width()), 1), max(round(size.height()), 1), look
        )
        if screen != self._screen:
            self._screen = screen
            self._marks.setRect(0, 0, screen.width, screen.height)
            self._marks.setScale(1 / look.pixel_ratio)
            self._marks.setPos(self.frame.topLeft())
        for order, (name, mark) in enumerate(plot.marks.items()):
            if not isinstance(mark, Text):
                if (key := (name, type(mark))) not in self._layers:
                    self._layers[key] = Layer()
                    self._layers[key].setParentItem(self._marks)
                self._layers[key].setZValue(order)
                self._layers[key].show_mark(mark, self._screen or screen)
        for (name, kind), layer in self._layers.items():
            layer.setVisible(type(plot.marks.get(name)) is kind)

    def _letter(self) -> None:
        """Paint the text on top of the marks, or only a border if the plot has no axes."""
        picture = QPixmap(self.size() * self.devicePixelRatioF())
        picture.setDevicePixelRatio(self.devicePixelRatioF())
        picture.fill(Qt.GlobalColor.transparent)
        with QPainter(picture) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(self._font)
            if not self._rulers:
                painter.setPen(color(Ink.BORDER))
                painter.drawRect(self.frame.adjusted(0.5, 0.5, -0.5, -0.5))
            elif self.plot is not None:
                lettering = Lettering(painter, look_of(self), self.plot, self.frame, self.to_pixels)
                lettering.paint(QRectF(self.rect()))
        self._lettering.setPixmap(picture)

    def _add_ruler(self, side: str) -> Any:
        ruler = pg.AxisItem(side, linkView=self.box, maxTickLength=TICK_PIXELS)
        ruler.setStyle(
            tickTextOffset=3,
            hideOverlappingLabels=False,
            autoExpandTextSpace=False,
        )
        ruler.setTicks([[]])
        ruler.setCacheMode(ruler.CacheMode.DeviceCoordinateCache)
        ruler.hide()
        self.addItem(ruler)
        return ruler

    def _follow_look(self) -> bool:
        if self._look == look_of(self):
            return False
        self._look = look_of(self)
        self._zoom = self._look.zoom
        self._font.setPixelSize(round(FONT_PIXELS * self._zoom))
        self._metrics = QFontMetrics(self._font)
        self._right_margin = max(self._metrics.horizontalAdvance(self._label_room) + 4, 10)
        self.setBackground(color(Ink.PANEL))
        for ruler in self._rulers:
            ruler.setStyle(tickFont=self._font)
            ruler.setPen(color(Ink.FAINT))
            ruler.setTextPen(color(Ink.MUTED))
        return True

    def _arrange(self) -> None:
        """Lay out the frame. Its margins ignore short tick labels, so that it keeps still."""
        plot, frame = self.plot, QRectF(self.rect())
        if self._rulers:
            line = self._metrics.height() + 2
            top = line if plot is not None and plot.headline else 7
            below = 2 * line if plot is None or plot.x.title else line
            if plot is not None:
                below += line * len(legend_rows(plot, QFontMetricsF(self._font), self.width()))
            frame.adjust(0, top, -self._right_margin, -below - TICK_PIXELS)
            y_ticks = []
            if plot is not None:
                plot.y = plot.y.scrolled(round(self._first_lane), frame.height() / (line - 2))
                y_ticks = self._ticks_up(plot.y, frame)
            widest = self._widest([*y_ticks, (0, "10⁻⁸")]) + 2 * TICK_PIXELS + 2
            frame.setLeft(widest + (line if plot is None or plot.y.title else 0))
        self.box.setGeometry(frame)
        self.reshaped.emit(frame.width() / max(frame.height(), 1))
        if plot is None:
            return
        x_range, y_range = (tuple(axis.place([axis.low, axis.high])) for axis in (plot.x, plot.y))
        if self._rulers:
            self.box.invertY(y_range[0] > y_range[1])
            self.box.setRange(xRange=x_range, yRange=y_range, padding=0)
            bottom, left = self._rulers
            bottom.setHeight(line + TICK_PIXELS)
            bottom.setGeometry(frame.left(), frame.bottom(), frame.width(), line + TICK_PIXELS)
            left.setWidth(widest)
            left.setGeometry(frame.left() - widest, frame.top(), widest, frame.height())
            x_ticks = [
                (place, label)
                for place, label in self._ticks_across(plot.x, frame)
                if self._has_room(label, (place - x_range[0]) / (x_range[1] - x_range[0]))
            ]
            for ruler, marks in ((bottom, x_ticks), (left, y_ticks)):
                ruler.setTicks([[] if plot.message else marks])
                ruler.show()

    def _has_room(self, label: str, share: float) -> bool:
        centre = self.frame.left() + share * self.frame.width()
        return centre + self._metrics.horizontalAdvance(label) / 2 <= self.width()

    def _widest(self, marks: list[tuple[float, str]]) -> int:
        return max((self._metrics.horizontalAdvance(label) for _, label in marks), default=0)

    def _ticks_across(self, axis: Axis, frame: QRectF) -> list[tuple[float, str]]:
        width = frame.width() / self._zoom
        if axis.names:
            return names_across(axis, width / PIXELS_PER_LETTER)
        room = max(PIXELS_PER_X_TICK, self._widest(ticks(axis, MAX_TICKS)) / self._zoom + 14)
        return ticks(axis, min(width / room, MAX_TICKS))

    def _ticks_up(self, axis: Axis, frame: QRectF) -> list[tuple[float, str]]:
        width, height = frame.width() / self._zoom, frame.height() / self._zoom
        if axis.names:
            return names_up(
                axis, height / (FONT_PIXELS - 1), NAMES_SHARE * width / PIXELS_PER_LETTER
            )
        return ticks(axis, min(height / PIXELS_PER_Y_TICK, MAX_TICKS))


def _shape(plot: Plot) -> tuple[object, ...]:
    legend = plot.legend if plot.legend_side == "below" else None
    return plot.x, plot.y, plot.headline is None, plot.message, legend


def _words(plot: Plot) -> list[object]:
    texts = [vars(mark) for mark in (*plot.marks.values(), plot.headline) if isinstance(mark, Text)]
    lines = [mark for mark in plot.marks.values() if isinstance(mark, Line) and mark.label]
    labels = [(line.label, line.opacity, np.asarray(line.y)[-1:].tolist()) for line in lines]
    return [
        _shape(plot),
        plot.legend,
        plot.legend_side,
        plot.is_legend_low,
        texts,
        labels,
        plot.grips,
    ]
