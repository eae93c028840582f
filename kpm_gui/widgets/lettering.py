"""Paint a plot's labels and legend as plain text, and keep them inside its frame."""

import math
from collections.abc import Callable

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QPainter

from kpm_engine.plotting.marks import Grip, Plot, Stroke, Symbol, Text
from kpm_engine.plotting.palette import Ink
from kpm_gui.theme import Look, color
from kpm_gui.widgets.brushes import draw_symbol, pen

LEGEND_KEY_WIDTH = 24
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter

ToPixels = Callable[[float, float], QPointF]


def grip_box(grip: Grip, frame: QRectF, to_pixels: ToPixels) -> QRectF:
    x = min(to_pixels(grip.x, 1).x(), frame.right())
    middle = min(frame.bottom() - grip.height * frame.height(), frame.bottom() - 9)
    return QRectF(x - 4.5, middle - 8, 9, 16)


class Lettering:
    def __init__(
        self, painter: QPainter, look: Look, plot: Plot, frame: QRectF, to_pixels: ToPixels
    ) -> None:
        self._painter = painter
        self._look = look
        self._plot = plot
        self._frame = frame
        self._to_pixels = to_pixels
        self._shrink(1)
        self._key_width = LEGEND_KEY_WIDTH * math.sqrt(look.zoom)

    def paint(self, whole: QRectF) -> None:
        self._axis_titles(whole)
        self._line_labels()
        for mark in self._plot.marks.values():
            if isinstance(mark, Text):
                self._text(mark)
        if self._plot.headline is not None:
            self._headline(self._plot.headline)
        text, width = self._fitted(self._plot.message, self._frame.width())
        self._write(self._frame.center().x() - width / 2, self._frame.center().y(), text, Ink.MUTED)
        for grip in self._plot.grips.values():
            self._grip(grip_box(grip, self._frame, self._to_pixels))
        self._shrink(math.sqrt(self._look.zoom))  # a legend lies on the data
        self._legend()

    def _shrink(self, factor: float) -> None:
        font = self._painter.font()
        font.setPixelSize(round(font.pixelSize() / factor))
        self._painter.setFont(font)
        self._metrics = QFontMetricsF(font)
        self._line_height = self._metrics.height() + 2

    def _write(self, x: float, middle: float, text: str, ink: Ink, opacity: float = 1.0) -> None:
        self._painter.setOpacity(opacity)
        self._painter.setPen(color(ink))
        self._painter.drawText(QRectF(x, middle - 20, 4_000, 40), _LEFT, text)

    def _fitted(self, text: str, room: float) -> tuple[str, float]:
        text = self._metrics.elidedText(" ".join(text.split()), Qt.TextElideMode.ElideRight, room)
        return text, self._metrics.horizontalAdvance(text)

    def _backdrop(self, box: QRectF) -> None:
        self._painter.setOpacity(0.78)
        self._painter.setPen(Qt.PenStyle.NoPen)
        self._painter.setBrush(color(Ink.PANEL))
        self._painter.drawRoundedRect(box, 4, 4)

    def _axis_titles(self, whole: QRectF) -> None:
        centre, half_line = self._frame.center(), self._line_height / 2
        text, width = self._fitted(self._plot.x.title, self._frame.width())
        self._write(centre.x() - width / 2, whole.bottom() - half_line, text, Ink.MUTED)
        text, width = self._fitted(self._plot.y.title, self._frame.height())
        self._painter.save()
        self._painter.rotate(-90)
        self._write(-centre.y() - width / 2, half_line, text, Ink.MUTED)
        self._painter.restore()

    def _line_labels(self) -> None:
        frame = self._frame
        for line, share in self._plot.label_heights((self._line_height - 2) / frame.height()):
            height = frame.bottom() - share * frame.height()
            self._write(frame.right() + 5, height, line.label, line.stroke.ink, line.opacity)

    def _text(self, mark: Text) -> None:
        frame = self._frame
        text, width = self._fitted(mark.text, frame.width())
        x = self._to_pixels(mark.x, 1).x()
        if mark.is_centred and mark.y is not None:
            self._write(
                x - width / 2, self._to_pixels(mark.x, mark.y).y(), text, mark.ink, mark.opacity
            )
            return
        left = (
            x + 6 if x + 6 + width <= frame.right() + 8 else max(x - 10 - width, frame.left() + 2)
        )
        if mark.y is None:
            box = QRectF(
                left - 2, frame.top() + 1.2 * self._line_height, width + 4, self._line_height
            )
        else:
            left += 3 if left > x else 0  # clear of a symbol at that point
            half = 6 * self._look.zoom
            box = QRectF(left - 2, self._to_pixels(mark.x, mark.y).y() - half, width + 4, 2 * half)
        self._backdrop(box)
        self._write(left, box.center().y(), text, mark.ink, mark.opacity)

    def _headline(self, mark: Text) -> None:
        frame = self._frame
        text, width = self._fitted(mark.text, frame.width())
        left = self._to_pixels(mark.x, 1).x() - width / 2
        left = max(frame.left(), min(left, frame.right() - width))
        self._write(left, frame.top() - self._line_height / 2, text, mark.ink, mark.opacity)

    def _grip(self, box: QRectF) -> None:
        painter = self._painter
        painter.setOpacity(1)
        painter.setPen(pen(Stroke(Ink.ACCENT, 1.2), self._look))
        painter.setBrush(color(Ink.PANEL))
        painter.drawRoundedRect(box, 3, 3)
        for shift in (-1.3, 1.3):
            centre = box.center() + QPointF(shift, 0)
            painter.drawLine(centre - QPointF(0, 3), centre + QPointF(0, 3))

    def _legend(self) -> None:
        if not self._plot.legend:
            return
        frame, height = self._frame, self._line_height
        entries = [
            (key, *self._fitted(text, 0.6 * frame.width())) for key, text in self._plot.legend
        ]
        width = self._key_width + max(entry[2] for entry in entries) + 6
        lefts = {"left": frame.left() + 6, "right": frame.right() - width, "margin": frame.right()}
        left = lefts[self._plot.legend_side]
        box = QRectF(left, frame.top() + 5, width, height * len(entries) + 4)
        if self._plot.is_legend_low:
            box.moveBottom(frame.bottom() - 5)
        for row, (key, text, length) in enumerate(entries):
            middle = box.top() + 2 + (row + 0.5) * height
            # Each row hides no more of the plot than its own words need.
            self._backdrop(QRectF(left, middle - height / 2, self._key_width + length + 6, height))
            self._write(left + self._key_width, middle, text, Ink.TEXT)
            self._key(key, QPointF(left + self._key_width / 2, middle))

    def _key(self, key: Stroke | Symbol, centre: QPointF) -> None:
        painter = self._painter
        if isinstance(key, Stroke):
            painter.setPen(pen(key, self._look))
            half = QPointF(self._key_width / 3, 0)
            painter.drawLine(centre - half, centre + half)
            return
        draw_symbol(painter, key, centre, self._look)
