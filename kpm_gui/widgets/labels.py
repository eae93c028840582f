"""Show users' text in labels as plain text, never as markup."""

import re
from html import escape

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget


def plain_label(text: str, role: str = "") -> QLabel:
    """Return a label of plain text. `role` is a name that the style sheet knows."""
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setObjectName(role)
    return label


def plain_tooltip(text: str) -> str:
    """Return the text as escaped markup, so that Qt shows it literally and wraps its lines."""
    return f"<qt>{escape(text)}</qt>" if text else ""


def tooltip_of_lines(lines: list[str]) -> str:
    """Return markup that shows each line literally, and unbroken."""
    return f"<p style='white-space:pre'>{'<br>'.join(map(escape, lines))}</p>"


def restyle(widget: QWidget, name: str, value: object) -> None:
    """Set a property that the style sheet reads."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


class ElidedLabel(QLabel):
    """Shortens its text to fit, so the layout never moves. Its tooltip has the whole text."""

    def __init__(self, role: str, lines: int = 1, right_aligned: bool = False) -> None:
        super().__init__()
        self.full_text = self._shown = ""
        self._lines = lines
        self.setObjectName(role)
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(lines > 1)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        if right_aligned:
            self.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)

    def set_text(self, text: str) -> None:
        if text != self.full_text:
            self.full_text = text
            self.setAccessibleName(text)
            self._fit()

    def sizeHint(self) -> QSize:
        return QSize(0, self._lines * self.fontMetrics().height())

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self._fit()

    def text(self) -> str:
        return self._shown

    def paintEvent(self, event: QPaintEvent) -> None:
        # QLabel.setText would lay the whole window out again, at each frame of a drag.
        with QPainter(self) as painter:
            self._paint(painter)

    def _paint(self, painter: QPainter) -> None:
        flags = self.alignment().value | Qt.TextFlag.TextWordWrap.value * self.wordWrap()
        painter.setPen(self.palette().color(self.foregroundRole()))
        painter.drawText(self.contentsRect(), flags, self._shown)

    def _fit(self) -> None:
        wrapping_loss = 90 * (self._lines - 1)
        room = self._lines * self.width() - wrapping_loss
        self._shown = shown = self._shortened(room)
        if shown != self.full_text or self.toolTip():
            self.setToolTip("" if shown == self.full_text else plain_tooltip(self.full_text))
        self.update()

    def _shortened(self, room: int) -> str:
        return self.fontMetrics().elidedText(self.full_text, Qt.TextElideMode.ElideRight, room)


class TitleLabel(ElidedLabel):
    """Takes the width of its text, and gives way only where there is no room."""

    def __init__(self, role: str) -> None:
        super().__init__(role)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)

    def set_text(self, text: str) -> None:
        if len(text) != len(self.full_text):
            self.updateGeometry()
        super().set_text(text)

    def sizeHint(self) -> QSize:
        return QSize(
            self.fontMetrics().horizontalAdvance(self.full_text) + 6,
            self.fontMetrics().height() + 3,
        )

    def minimumSizeHint(self) -> QSize:
        return QSize(40, self.sizeHint().height())

    def _shortened(self, room: int) -> str:
        """Of a title such as "Decision boundary: the average", keep the part that changes."""
        metrics, rest = self.fontMetrics(), self.full_text.partition(": ")[2]
        text = (
            self.full_text
            if metrics.horizontalAdvance(self.full_text) <= room or not rest
            else rest[0].upper() + rest[1:]
        )
        return metrics.elidedText(text, Qt.TextElideMode.ElideRight, room)


class SentenceLabel(ElidedLabel):
    """Wraps its sentences in smaller type if it must, and after that leaves whole ones out."""

    SMALLEST_PIXELS = 13

    def __init__(self, role: str) -> None:
        self._font = QFont()
        super().__init__(role, lines=2)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setFont(self._font)
            self._paint(painter)

    def _shortened(self, room: int) -> str:
        self._font, frame = self.font(), self.contentsRect()

        def fits(text: str) -> bool:
            needed = QFontMetrics(self._font).boundingRect(frame, Qt.TextFlag.TextWordWrap, text)
            return needed.height() <= frame.height() and needed.width() <= frame.width()

        while not fits(self.full_text) and self._font.pixelSize() > self.SMALLEST_PIXELS:
            self._font.setPixelSize(self._font.pixelSize() - 1)
        if fits(self.full_text):
            return self.full_text
        ends = reversed(list(re.finditer(r"(?<=[.?]) ", self.full_text)))
        shorter = (f"{self.full_text[: end.start()]} (Point here for more.)" for end in ends)
        return next(filter(fits, shorter), super()._shortened(room))


class PhraseLabel(ElidedLabel):
    """Shortens its text by leaving out whole phrases, so that no word is cut."""

    def _shortened(self, room: int) -> str:
        phrases = re.split(r" {4}|; ", self.full_text)
        shorter = [", ".join(phrases[:count]) for count in range(len(phrases), 0, -1)]
        width = self.fontMetrics().horizontalAdvance
        return next((text for text in (self.full_text, *shorter) if width(text) <= room), "")
