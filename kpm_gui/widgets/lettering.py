"""Paint a plot's labels and legend as plain text, and keep them inside its frame."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QLinearGradient, QPainter

from kpm_engine.plotting.marks import ColourBar, Grip, Plot, Stroke, Symbol, Text
from kpm_engine.plotting.palette import Ink
from kpm_gui.theme import Look, color
from kpm_gui.widgets.brushes import draw_symbol, pen

LEGEND_KEY_WIDTH = 24
MAX_LEGEND_ROWS = 4  # under a plot
MIN_FONT_PIXELS = 8
GRIP_RADIUS = 6
BAR_PIXELS = 42  # the margin for a colour bar
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter

ToPixels = Callable[[float, float], QPointF]


def grip_place(grip: Grip, frame: QRectF, to_pixels: ToPixels) -> QPointF:
    point = to_pixels(grip.x, grip.y)
    return (
        point if grip.end else QPointF(point.x(), min(max(point.y(), frame.top()), frame.bottom()))
    )


def legend_rows(
    plot: Plot, metrics: QFontMetricsF, width: float
) -> list[list[tuple[Stroke | Symbol, str, float]]]:
    """Break a legend that lies under the plot into rows, of keys, texts and their widths."""
    rows: list[list[tuple[Stroke | Symbol, str, float]]] = []
    used, key_width = width, 1.4 * metrics.height()
    for count, (key, whole) in enumerate(plot.legend if plot.legend_side == "below" else []):
        is_class = isinstance(key, Symbol) and not key.is_hollow
        longest = width * (0.25 if is_class and len(plot.legend) > 5 else 0.7)
        text = metrics.elidedText(" ".join(whole.split()), Qt.TextElideMode.ElideRight, longest)
        length = 1.4 * key_width + metrics.horizontalAdvance(text)
        if used + length > width:
            if len(rows) == MAX_LEGEND_ROWS:
                text = f"+{len(plot.legend) - count + 1}"
                rows[-1][-1] = (Symbol(Ink.PANEL, 1), text, rows[-1][-1][2])
                break
            rows.append([])
            used = 0
        rows[-1].append((key, text, length))
        used += length
    return rows


class Lettering:
    def __init__(
        self,
        painter: QPainter,
        look: Look,
        plot: Plot,
        frame: QRectF,
        to_pixels: ToPixels,
        font: QFont,
    ) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(font)
        self._painter = painter
        self._look = look
        self._plot = plot
        self._frame = frame
        self._to_pixels = to_pixels
        self._shrink(1)
        self._key_width = LEGEND_KEY_WIDTH * math.sqrt(look.zoom)

    def paint(self, whole: QRectF) -> None:
        self._whole, self._font = whole, QFont(self._painter.font())
        rows = legend_rows(self._plot, self._metrics, whole.width())
        self._legend_below(rows)
        bottom = whole.bottom() - len(rows) * self._line_height
        self._axis_titles(min(bottom, self._frame.bottom() + 2 * self._line_height + 4))
        self._line_labels()
        for mark in self._plot.marks.values():
            if isinstance(mark, Text):
                self._text(mark)
        if self._plot.headline is not None:
            self._headline(self._plot.headline)
        self._painter.setOpacity(1)
        self._painter.setPen(color(Ink.MUTED))
        flags = Qt.AlignmentFlag.AlignCenter.value | Qt.TextFlag.TextWordWrap.value
        self._painter.drawText(whole, flags, self._plot.message)
        if self._plot.colour_bar is not None:
            self._colour_bar(self._plot.colour_bar)
        for grip in self._plot.grips.values():
            if grip.end is None:
                self._grip(grip)
        self._shrink(math.sqrt(self._look.zoom))  # a legend lies on the data
        self._legend()

    def readout(self, x: float | None, text: str, pointer: QPointF, right: float) -> None:
        """Mark a place along x, and write its values where they do not cover the pointer."""
        frame, painter = self._frame, self._painter
        if x is not None:
            pointer = QPointF(self._to_pixels(x, 1).x(), pointer.y())
            painter.setPen(pen(Stroke(Ink.TEXT, 1, "dotted"), self._look))
            painter.drawLine(
                QPointF(pointer.x(), frame.top()), QPointF(pointer.x(), frame.bottom())
            )
        if not text:
            return
        flags = Qt.TextFlag.TextWordWrap
        box = self._metrics.boundingRect(QRectF(0, 0, right - 12, 0), flags, text).adjusted(
            0, 0, 11, 3
        )
        left = max(pointer.x() - box.width() / 2, frame.left())  # clear of the axis's numbers
        box.moveLeft(max(min(left, right - box.width() - 1), 1))
        is_covered = frame.top() < box.height() - 4 and pointer.y() < box.height() + 12
        box.moveTop(frame.bottom() - box.height() - 3 if is_covered else 0.5)
        if self._plot.headline is not None:  # whose place it takes
            painter.fillRect(QRectF(frame.left(), 0, right, frame.top() - 1), color(Ink.PANEL))
        painter.setPen(color(Ink.BORDER))
        painter.setBrush(color(Ink.PANEL))
        painter.drawRoundedRect(box, 3, 3)
        painter.setPen(color(Ink.TEXT))
        painter.drawText(box.adjusted(5, 1, -4, 0), flags, text)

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

    @contextmanager
    def _squeezed(self, text: str, width: float, height: float = math.inf) -> Iterator[bool]:
        """Shrink the font for a while, until the text fits. Say whether it does."""
        natural = self._metrics.horizontalAdvance(text) + 1
        factor = max(natural / max(width, 1), 0.8 * self._metrics.height() / max(height, 1), 1)
        pixels = math.floor(self._font.pixelSize() / factor)
        self._shrink(self._font.pixelSize() / max(pixels, MIN_FONT_PIXELS))
        yield pixels >= MIN_FONT_PIXELS
        self._painter.setFont(self._font)
        self._shrink(1)

    def _write_within(self, mark: Text, x: float, y: float, low: float, high: float) -> None:
        """Centre a caption on x as nearly as the limits allow, in smaller type if need be."""
        with self._squeezed(mark.text, high - low):
            text, width = self._fitted(mark.text, high - low)
            left = max(low, min(x - width / 2, high - width))
            self._write(left, y, text, mark.ink, mark.opacity)

    def _fitted(self, text: str, room: float) -> tuple[str, float]:
        text = self._metrics.elidedText(" ".join(text.split()), Qt.TextElideMode.ElideRight, room)
        return text, self._metrics.horizontalAdvance(text)

    def _backdrop(self, box: QRectF) -> None:
        self._painter.setOpacity(0.78)
        self._painter.setPen(Qt.PenStyle.NoPen)
        self._painter.setBrush(color(Ink.PANEL))
        self._painter.drawRoundedRect(box, 4, 4)

    def _axis_titles(self, bottom: float) -> None:
        if self._plot.message:
            return
        centre, half_line = self._frame.center(), self._line_height / 2
        across, up = (Text(0, axis.title, Ink.MUTED) for axis in (self._plot.x, self._plot.y))
        self._write_within(across, centre.x(), bottom - half_line, 0, self._whole.right())
        left = max(self._frame.left() - 3.2 * self._line_height, 0) if self._plot.is_square else 0
        self._painter.save()
        self._painter.rotate(-90)
        self._write_within(
            up,
            -centre.y(),
            left + half_line,
            -bottom if self._plot.x.has_numbers else -self._frame.bottom(),
            0,
        )
        self._painter.restore()

    def _line_labels(self) -> None:
        frame = self._frame
        spacing = (self._line_height - 2) / max(frame.height(), 1)  # a hidden card can be flat
        for line, share in self._plot.label_heights(spacing):
            height = frame.bottom() - share * frame.height()
            self._write(frame.right() + 5, height, line.label, line.stroke.ink, line.opacity)

    def _text(self, mark: Text) -> None:
        frame = self._frame
        text, width = self._fitted(mark.text, frame.width())
        x = self._to_pixels(mark.x, 1).x()
        if mark.room is not None and mark.y is not None:
            across, up = self._plot.room_shares(mark.room)
            with self._squeezed(text, across * frame.width(), up * frame.height()) as fits:
                left = x - self._metrics.horizontalAdvance(text) / 2
                y = self._to_pixels(0, mark.y).y()
                self._write(left, y, text if fits else "", mark.ink, mark.opacity)
            return
        if mark.row is not None and mark.y is not None:
            rows = sum(getattr(one, "row", None) is not None for one in self._plot.marks.values())
            step = self._line_height - 2
            top = min(self._to_pixels(mark.x, mark.y).y(), frame.bottom() - (rows + 0.4) * step)
            y = top + (mark.row + 0.9) * step
            left = max(x - width - 10, frame.left() + 4)
            self._backdrop(QRectF(left - 2, y - step / 2, width + 4, step))
            self._write(left, y, text, mark.ink, mark.opacity)
            return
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
        frame, x = self._frame, self._to_pixels(mark.x, 1).x()
        fits = self._metrics.horizontalAdvance(mark.text) < frame.width()
        limits = (frame.left(), frame.right()) if fits else (0, self._whole.right())
        self._write_within(mark, x, frame.top() - self._line_height / 2, *limits)

    def _grip(self, grip: Grip) -> None:
        painter, radius = self._painter, GRIP_RADIUS * self._look.zoom
        painter.setOpacity(1)
        painter.setPen(pen(Stroke(grip.ink, 2.4), self._look))
        painter.setBrush(color(Ink.PANEL))
        painter.drawEllipse(grip_place(grip, self._frame, self._to_pixels), radius, radius)

    def _colour_bar(self, bar: ColourBar) -> None:
        frame = self._frame
        height = max(self._frame.height() / 2, min(self._frame.height() - self._line_height, 70))
        box = QRectF(
            frame.right() + 10,
            frame.center().y() - height / 2 + self._line_height / 3,
            8 * self._look.zoom,
            height,
        )
        gradient = QLinearGradient(box.bottomLeft(), box.topLeft())
        gradient.setStops([(k / (len(bar.ramp) - 1), color(ink)) for k, ink in enumerate(bar.ramp)])
        self._painter.setPen(color(Ink.BORDER))
        self._painter.setBrush(gradient)
        self._painter.drawRect(box)
        self._write(box.left() - 2, box.top() - 0.8 * self._line_height, bar.title, Ink.MUTED)
        below = math.inf
        for share, label in bar.ticks:
            if (y := box.bottom() - share * height) < below - 0.7 * self._line_height:
                self._write(box.right() + 3, below := y, label, Ink.MUTED)

    def _legend_below(self, rows: list[list[tuple[Stroke | Symbol, str, float]]]) -> None:
        key_width = 1.4 * self._metrics.height()
        for number, row in enumerate(rows):
            middle = self._whole.bottom() - (len(rows) - number - 0.5) * self._line_height
            total = sum(length for *_, length in row)
            left = min(self._frame.center().x() - total / 2, self._whole.right() - total)
            for key, text, length in row:
                self._write(left + key_width, middle, text, Ink.TEXT)
                self._key(key, QPointF(left + key_width / 2, middle))
                left += length

    def _legend(self) -> None:
        if not self._plot.legend or self._plot.legend_side == "below":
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
