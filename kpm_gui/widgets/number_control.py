"""Let the user drag a number, step it with the keys, or type it."""

import math
from dataclasses import dataclass

from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QKeySequence, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QSlider, QStyle, QVBoxLayout, QWidget

from kpm_gui.widgets.inputs import icon_button
from kpm_gui.widgets.labels import plain_label, plain_tooltip

HANDLE_PIXELS = 18
FIELD_PADDING = 9
FIELDS_OWN_KEYS = (QKeySequence.StandardKey.Copy, QKeySequence.StandardKey.Paste)


@dataclass(frozen=True)
class Scale:
    """Maps a slider's whole positions to values. Typed values may lie outside it."""

    low: float
    high: float
    steps: int
    is_log: bool = False
    is_whole: bool = False

    @classmethod
    def whole(cls, low: int, high: int) -> "Scale":
        return cls(low, high, high - low, is_whole=True)

    def value(self, position: int) -> float:
        share = position / max(self.steps, 1)
        if self.is_log:
            value = self.low * (self.high / self.low) ** share
        else:
            value = self.low + share * (self.high - self.low)
        return round(value) if self.is_whole else float(f"{value:.3g}")

    def position(self, value: float) -> int:
        value = min(max(value, self.low), self.high)
        if self.is_log:
            return round(self.steps * math.log(value / self.low, self.high / self.low))
        return round(self.steps * (value - self.low) / ((self.high - self.low) or 1))


class _Slider(QSlider):
    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Move the handle to a press on the groove, and start a drag there."""
        span, x = self.width() - HANDLE_PIXELS, round(event.position().x()) - HANDLE_PIXELS // 2
        handle = QStyle.sliderPositionFromValue(0, self.maximum(), self.value(), span)
        if event.button() == Qt.MouseButton.LeftButton and abs(x - handle) > HANDLE_PIXELS // 2:
            self.sliderPressed.emit()  # so that the jump is part of the drag
            self.setValue(QStyle.sliderValueFromPosition(0, self.maximum(), x, span))
        super().mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        self.sliderReleased.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # the wheel scrolls the sidebar


class _Field(QLineEdit):
    """Selects its number at the first click, and abandons what was typed on Esc."""

    def __init__(self) -> None:
        super().__init__(alignment=Qt.AlignmentFlag.AlignRight)
        self._standing, self._digits = "", 0

    def set_digits(self, digits: int) -> None:
        """Fix the width to that many digits, in whatever size of type."""
        self._digits = digits
        self.setFixedWidth(self.fontMetrics().horizontalAdvance("8" * digits) + FIELD_PADDING)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange and self._digits:
            self.set_digits(self._digits)

    def show_text(self, text: str) -> None:
        self._standing = text
        if not self.isModified() and self.text() != text:
            self.revert()

    def revert(self) -> None:
        self.setText(self._standing)
        if self.hasFocus():
            self.selectAll()

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        if event.reason() == Qt.FocusReason.MouseFocusReason:
            QTimer.singleShot(0, self, self.selectAll)  # after the press has placed the cursor

    def event(self, event: QEvent) -> bool:
        is_escape = isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape
        if is_escape and self.isModified():
            if event.type() == QEvent.Type.KeyPress:
                self.revert()
            event.accept()  # also keeps the key from the window's own shortcut
            return True
        if event.type() == QEvent.Type.ShortcutOverride and not self.isModified():
            assert isinstance(event, QKeyEvent)
            if not any(map(event.matches, FIELDS_OWN_KEYS)):
                event.ignore()  # with nothing typed, the window's shortcuts come first
                return False
        return super().event(event)


class NumberControl(QWidget):
    changed = Signal(object)  # the new value, or None to return to the default
    dragging = Signal(bool)
    shown = Signal(object, object, bool)  # as `show_value` takes them

    def __init__(
        self,
        name: str,
        tooltip: str,
        scale: Scale,
        *,
        has_slider: bool = True,
        suffix: str = "",
        in_one_row: bool = False,
    ) -> None:
        super().__init__()
        self._scale, self._tooltip = scale, tooltip
        self._last_shown: tuple[float | None, Scale | None, bool] = (None, None, False)
        self._is_in_place = False  # whether the slider's position matches `_last_shown`
        self.setToolTip(plain_tooltip(tooltip))
        self.name = name
        self._reset_button = icon_button("reset", f"Reset: {name}", lambda: self.changed.emit(None))
        self.field = _Field()
        self.field.setObjectName("number")
        self.field.setAccessibleName(name)
        self.field.setMinimumWidth(36)
        self.field.editingFinished.connect(self._read_field)
        self.suffix = plain_label(suffix, "note")
        self.slider = _Slider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName(name)
        self.slider.setRange(0, scale.steps)
        self.slider.valueChanged.connect(self._read_slider)
        self.slider.sliderPressed.connect(lambda: self.dragging.emit(True))
        self.slider.sliderReleased.connect(lambda: self.dragging.emit(False))

        row = QHBoxLayout()
        row.setSpacing(2)
        self.label = plain_label(name)
        for widget in (self.label, self._reset_button, self.field, self.suffix):
            row.addWidget(widget)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addLayout(row)
        if in_one_row:
            row.insertWidget(1, self.slider, stretch=1)
            row.insertSpacing(1, 6)
            self.field.set_digits(5)
            policy = self._reset_button.sizePolicy()
            policy.setRetainSizeWhenHidden(True)  # or the slider would shrink under the hand
            self._reset_button.setSizePolicy(policy)
        else:
            layout.addWidget(self.slider)
        self._reset_button.hide()
        self.suffix.setVisible(bool(suffix))
        self.slider.setVisible(has_slider)

    def show_value(
        self, value: float | None, scale: Scale | None = None, can_reset: bool = False
    ) -> None:
        """Show a value, but leave alone a slider being dragged or a field being edited."""
        shown = (value, scale or self._scale, can_reset)
        if shown == self._last_shown and self._is_in_place:
            return
        self._last_shown, self._is_in_place = shown, not self.slider.isSliderDown()
        self.shown.emit(*shown)
        self._reset_button.setVisible(can_reset)
        style = "" if self._scale.is_whole else ".4g"
        self.field.show_text("" if value is None else format(value, style))
        if self.slider.isSliderDown():
            return
        self._scale = scale or self._scale
        self.slider.blockSignals(True)
        self.slider.setMaximum(self._scale.steps)
        if value is not None and self._scale.value(self.slider.value()) != value:
            self.slider.setValue(self._scale.position(value))
        self.slider.blockSignals(False)

    def twin(self, name: str) -> "NumberControl":
        """Return a second control, laid out in one row, that stays in step with this one."""
        twin = NumberControl(
            name, self._tooltip, self._scale, has_slider=not self.slider.isHidden(), in_one_row=True
        )
        twin.slider.setObjectName(self.slider.objectName())
        twin.show_value(*self._last_shown)
        self.shown.connect(twin.show_value)
        twin.changed.connect(self._announce)
        twin.dragging.connect(self.dragging)
        return twin

    def step(self, by: int) -> None:
        """Move the slider by so many of its steps."""
        if self.isVisibleTo(self.parentWidget() or self):
            self.slider.setValue(self.slider.value() + by)

    def _read_slider(self, position: int) -> None:
        self._announce(self._scale.value(position))

    def _announce(self, value: float | None) -> None:
        self._is_in_place = False
        self.changed.emit(value)

    def _read_field(self) -> None:
        if not self.field.isModified():
            return
        typed = self.field.text().strip().replace("−", "-")
        self.field.revert()
        try:
            # In a count, a comma groups thousands; elsewhere it is a decimal comma.
            value = float(typed.replace(",", "" if self._scale.is_whole else "."))
        except ValueError:
            return
        if math.isfinite(value):
            self.changed.emit(round(value) if self._scale.is_whole else value)
