"""Draw one frame of a `Plot`, touching only the marks that changed."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QFontMetrics,
    QFontMetricsF,
    QPainter,
    QPixmap,
    QResizeEvent,
)
from PySide6.QtWidgets import QGraphicsRectItem

from kpm_engine.plotting.marks import LANE_SHARE, Axis, Line, Plot, Text
from kpm_engine.plotting.palette import Ink
from kpm_engine.plotting.ticks import names_across, names_up, ticks
from kpm_gui.theme import Look, color, look_of
from kpm_gui.widgets.layers import Layer, Screen
from kpm_gui.widgets.lettering import BAR_PIXELS, Lettering, legend_rows

FONT_PIXELS = 12
TICK_PIXELS = 4
PIXELS_PER_X_TICK = 42
PIXELS_PER_Y_TICK = 30
PIXELS_PER_LETTER = 7.2
NAMES_SHARE = 0.56  # of the width, at most
MAX_TICKS = 9
DIMMING = 0.55
USUAL_TICKS = ((0, "10⁻⁸"), (0, "0.00"))  # there is always room for these, so a frame keeps still


class PlotFrame(pg.GraphicsView):
    reshaped = Signal(float)  # the frame's width over its height

    def __init__(self, has_axes: bool = True, label_room: str = "") -> None:
        """Build the view. Its right margin, for the names of lines, is as wide as `label_room`."""
        self.plot: Plot | None = None
        self._is_ready = False
        super().__init__(background=None)
        self.lane: PlotFrame | None = None
        self._layers: dict[tuple[str, type], Layer] = {}
        self._screen: Screen | None = None
        self._look: Look | None = None
        self._label_room, self._left_margin = label_room, 0.0  # a lane takes that of its plot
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
        self.setAcceptDrops(False)  # the window takes them
        self._is_ready = True
        self._follow_look()

    @property
    def frame(self) -> QRectF:
        return self.box.geometry()

    def draw(self, plot: Plot) -> None:
        old, self.plot = self.plot, plot
        if old is not None and old.y.names[:1] != plot.y.names[:1]:
            self._first_lane = 0
        is_new_look = self._follow_look()
        if old is None or is_new_look or _shape(old) != _shape(plot):
            self._arrange()
        self._draw_marks()
        if old is None or is_new_look or _words(old) != _words(plot):
            self._letter()
        if self.lane is not None and plot.lane is not None:
            self.lane.draw(plot.lane)

    def scroll_lanes(self, steps: float) -> None:
        assert self.plot is not None
        axis = self.plot.y
        self._first_lane = min(
            max(self._first_lane + steps, 0), len(axis.names) - (axis.low - axis.high)
        )
        self._redraw()

    def set_dimmed(self, is_dimmed: bool) -> None:
        """Dim the whole plot, to say that it is out of date."""
        self._marks.setOpacity(1 - DIMMING if is_dimmed else 1)
        if self.lane is not None:
            self.lane.set_dimmed(is_dimmed)

    def to_pixels(self, x: float, y: float) -> QPointF:
        assert self.plot is not None
        frame = self.frame
        across, up = self.plot.x.share(x), self.plot.y.share(y)
        return QPointF(frame.left() + across * frame.width(), frame.bottom() - up * frame.height())

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if self._is_ready:
            self._redraw()

    def _redraw(self) -> None:
        self._follow_look()
        self._arrange()
        self._draw_marks()
        self._letter()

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
            if not self._rulers:
                painter.setPen(color(Ink.BORDER))
                painter.drawRect(self.frame.adjusted(0.5, 0.5, -0.5, -0.5))
            elif self.plot is not None:
                plot = self.plot.above_lane() if self.plot.lane else self.plot
                lettering = Lettering(
                    painter, look_of(self), plot, self.frame, self.to_pixels, self._font
                )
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
        has_lane = plot is not None and plot.lane is not None
        if self._rulers:
            line = self._metrics.height() + 2
            top = line if plot is not None and plot.headline else 7
            below = 2 * line if plot is None or plot.x.title else line
            if plot is not None:
                below += line * len(legend_rows(plot, QFontMetricsF(self._font), self.width()))
            bar = BAR_PIXELS * self._zoom if plot is not None and plot.colour_bar else 0
            frame.adjust(0, top, -self._right_margin - bar, -below - TICK_PIXELS)
            frame.setHeight(frame.height() * (1 - LANE_SHARE) - 11 if has_lane else frame.height())
            y_ticks = []
            if plot is not None:
                plot.y = plot.y.scrolled(round(self._first_lane), frame.height() / (line - 2))
                y_ticks = self._ticks_up(plot.y, frame)
            widest = self._widest([*y_ticks, *USUAL_TICKS]) + 2 * TICK_PIXELS + 2
            left = widest + (line if plot is None or plot.y.title else 0)
            if plot is not None and plot.lane is not None:
                left = max(left, self._widest(ticks(plot.lane.y, 4)) + 2 * TICK_PIXELS + 2 + line)
            frame.setLeft(self._left_margin or left)
            if plot is not None and plot.is_square:
                spare = (frame.width() - frame.height()) / 2
                frame.adjust(*((spare, 0, -spare, 0) if spare > 0 else (0, -spare, 0, spare)))
        self.box.setGeometry(frame)
        self._place_lane(has_lane)
        if plot is not None and self._rulers:
            self._place_rulers(plot.above_lane() if has_lane else plot, y_ticks, widest)
        # Last of all, since whoever listens may show another plot.
        self.reshaped.emit(frame.width() / max(frame.height(), 1))

    def _place_rulers(self, plot: Plot, y_ticks: list[tuple[float, str]], width: int) -> None:
        frame, height = self.frame, self._metrics.height() + 2 * TICK_PIXELS + 2
        x_range, y_range = (tuple(axis.place([axis.low, axis.high])) for axis in (plot.x, plot.y))
        self.box.invertY(y_range[0] > y_range[1])
        self.box.setRange(xRange=x_range, yRange=y_range, padding=0)
        bottom, side = self._rulers
        bottom.setHeight(height)
        bottom.setGeometry(frame.left(), frame.bottom(), frame.width(), height)
        side.setWidth(width)
        side.setGeometry(frame.left() - width, frame.top(), width, frame.height())
        x_ticks = [
            (place, label)
            for place, label in self._ticks_across(plot.x, frame)
            if self._has_room(label, (place - x_range[0]) / (x_range[1] - x_range[0]))
        ]
        for ruler, marks in ((bottom, x_ticks), (side, y_ticks)):
            ruler.setTicks([[] if plot.message else marks])
            ruler.show()

    def _place_lane(self, is_shown: bool) -> None:
        if is_shown and self.lane is None:
            self.lane = PlotFrame(label_room=self._label_room)
            self.lane.setParent(self)
            self.lane.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
            self.lane.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        if self.lane is not None:
            top = round(self.frame.bottom() + self._metrics.capHeight() / 2) + 1  # below a number
            self.lane._left_margin = self.frame.left()
            self.lane.setGeometry(0, top, self.width(), self.height() - top)
            self.lane.setVisible(is_shown)
            self.lane._redraw()

    def _has_room(self, label: str, share: float) -> bool:
        centre = self.frame.left() + share * self.frame.width()
        return centre + self._metrics.horizontalAdvance(label) / 2 <= self.width()

    def _widest(self, marks: list[tuple[float, str]]) -> int:
        return max((self._metrics.horizontalAdvance(label) for _, label in marks), default=0)

    def _ticks_across(self, axis: Axis, frame: QRectF) -> list[tuple[float, str]]:
        width = frame.width() / self._zoom
        if axis.names:
            return names_across(axis, width / PIXELS_PER_LETTER)
        room = max(
            PIXELS_PER_X_TICK,
            self._widest(ticks(replace(axis, has_numbers=True), MAX_TICKS)) / self._zoom + 14,
        )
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
    parts = (
        plot.headline is None,
        plot.lane and plot.lane.y,
        plot.colour_bar is None,
        plot.is_square,
    )
    return plot.x, plot.y, parts, plot.message, legend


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
        plot.colour_bar,
    ]
