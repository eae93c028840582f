"""Show a formula, or text with `$…$` in it. Both are typeset in the background."""

from functools import partial
from html import escape

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QBuffer, QEvent, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPixmap
from PySide6.QtWidgets import QLabel

from kpm_engine.plotting.formula import Typeset, plain_formula, split_formulas, typeset
from kpm_engine.plotting.palette import Ink
from kpm_engine.runtime.job import Job
from kpm_engine.runtime.messages import InputError
from kpm_gui.files.background import Background
from kpm_gui.theme import Look, color, look_of
from kpm_gui.widgets.labels import plain_tooltip

FORMULA_PIXELS = 18
WIDEST_FORMULA = 0.36  # of its parent
OVERSIZE = 2  # formulas are set larger and scaled down, which is smoother than hinting
INLINE_GROWTH = 1.2  # TeX's letters are small for their size
SMOOTH = Qt.TransformationMode.SmoothTransformation


class FormulaLabel(QLabel):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("formula")
        self.setTextFormat(Qt.TextFormat.PlainText)
        self._background = Background(self)
        self._shown: tuple[str, Look] | None = None

    def set_formula(self, formula: str) -> None:
        look = look_of(self)
        if (formula, look) != self._shown:
            self._shown = formula, look
            self._background.cancel()
            self.clear()
            self.setVisible(bool(formula))
            self.setAccessibleName(formula)
            if formula:
                pixels = FORMULA_PIXELS * look.scale * OVERSIZE
                self._background.run(partial(typeset, formula, pixels), self._show)

    def _show(self, job: Job) -> None:
        if not isinstance(job.result, Typeset):
            self.setText("(faulty formula: point here)")
            self.setToolTip(plain_tooltip(str(job.error)))
            return
        image, ratio = _inked(job.result.opacities, color(Ink.TEXT)), self.devicePixelRatioF()
        room = WIDEST_FORMULA * (self.parentWidget() or self).width() * ratio
        picture = QPixmap.fromImage(
            image.scaledToWidth(round(min(image.width() / OVERSIZE, room)), SMOOTH)
        )
        picture.setDevicePixelRatio(ratio)
        self.setPixmap(picture)
        self.setToolTip("")


class ProseLabel(QLabel):
    """Wraps its text, and takes nothing in it for markup except the formulas."""

    clicked = Signal()

    def __init__(self, role: str) -> None:
        self._text = ""
        self._shown: tuple[object, ...] = ()
        super().__init__()
        self._background = Background(self)
        self.setObjectName(role)
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(True)
        self.hide()

    def set_text(self, text: str) -> None:
        self._text = text
        self.setAccessibleName(text)
        self.setVisible(bool(text))
        self._refresh()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if self._text and event.type() in (QEvent.Type.FontChange, QEvent.Type.PaletteChange):
            self._refresh()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.clicked.emit()

    def _refresh(self) -> None:
        ink, ratio = self.palette().color(self.foregroundRole()), self.devicePixelRatioF()
        wanted = (self._text, self.fontInfo().pixelSize(), ink.rgb(), ratio)
        if wanted == self._shown:
            return
        self._shown, pieces = wanted, split_formulas(self._text)
        self._background.cancel()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(
            "".join(plain_formula(piece) if is_math else piece for piece, is_math in pieces)
        )
        if any(is_math for _, is_math in pieces):
            pixels = self.fontInfo().pixelSize() * INLINE_GROWTH * ratio * OVERSIZE
            axis = self.fontMetrics().xHeight() / 2 * ratio * OVERSIZE
            work = partial(_markup, pieces, pixels, axis, ink, ratio)
            self._background.run(work, self._show)

    def _show(self, job: Job) -> None:
        self.setTextFormat(Qt.TextFormat.RichText)
        self.setText(str(job.result or escape(self._text)))


def _markup(
    pieces: list[tuple[str, bool]], pixels: float, axis: float, ink: QColor, ratio: float
) -> str:
    def picture(formula: str) -> str:
        try:
            found = typeset(formula, pixels)
        except InputError:
            return escape(f"${formula}$")
        # Qt can only centre a picture on the line, so pad it until that sets it on the baseline.
        surplus = round(len(found.opacities) - 2 * (found.depth + axis))
        padded = np.pad(found.opacities, ((max(-surplus, 0), max(surplus, 0)), (0, 0)))
        width, height = (max(round(side / OVERSIZE / ratio), 1) for side in padded.shape[::-1])
        image, file = _inked(padded, ink), QBuffer()
        image = image.scaled(round(width * ratio), round(height * ratio), mode=SMOOTH)
        image.save(file, "PNG")  # type: ignore[call-overload]
        source = f"data:image/png;base64,{bytes(file.data().toBase64().data()).decode()}"
        return f"<img src='{source}' width={width} height={height} style='vertical-align:middle'>"

    return "".join(picture(piece) if is_math else escape(piece) for piece, is_math in pieces)


def _inked(opacities: np.ndarray, ink: QColor) -> QImage:
    pixels = np.empty((*opacities.shape, 4), dtype=np.uint8)
    pixels[..., :3], pixels[..., 3] = (ink.red(), ink.green(), ink.blue()), opacities
    return pg.functions.ndarray_to_qimage(pixels, QImage.Format.Format_RGBA8888).copy()
