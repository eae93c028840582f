"""Ask for the size, the font size and the title of exported figures."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QFormLayout, QHBoxLayout, QLineEdit, QWidget

from kpm_engine.plotting.figure_style import FONT_POINTS, FigureStyle, inches_from
from kpm_engine.runtime.messages import InputError
from kpm_gui.widgets.inputs import push_button
from kpm_gui.widgets.labels import plain_label, plain_tooltip


class FigureDialog(QDialog):
    chosen = Signal(object)  # a `FigureStyle`

    def __init__(self, parent: QWidget, style: FigureStyle) -> None:
        super().__init__(parent.window())
        self.setWindowTitle("Exported figures")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(420)
        self._form = QFormLayout(self)
        size = "{:.4g}x{:.4g}".format(*style.inches) if style.inches else ""
        self._size = self._add_field("Size", size, "to suit the panels; or 6x4 inches, or 15x10cm")
        self._font = self._add_field("Font size", f"{style.font_points:g}", "in points")
        self._title = self._add_field("Title", style.title, "each panel's own")
        self._problem = plain_label("", "task")
        self._problem.setWordWrap(True)
        accept = push_button("OK", "Use these for every figure from now on", self._accept)
        accept.setDefault(True)
        buttons = QHBoxLayout()
        buttons.addStretch()
        buttons.addWidget(push_button("Cancel", "Leave the figures as they were", self.reject))
        buttons.addWidget(accept)
        self._form.addRow(self._problem)
        self._form.addRow(buttons)

    def _add_field(self, name: str, text: str, hint: str) -> QLineEdit:
        field = QLineEdit(text, placeholderText=hint)
        field.setAccessibleName(name)
        field.setToolTip(plain_tooltip(f"{name}: {hint}"))
        self._form.addRow(plain_label(name), field)
        return field

    def _accept(self) -> None:
        try:
            style = FigureStyle(inches_from(self._size.text()), self._points(), self._title.text())
        except InputError as error:
            self._problem.setText(str(error))
            return
        self.chosen.emit(style)
        self.accept()

    def _points(self) -> float:
        try:
            return float(self._font.text().strip().replace(",", ".") or FONT_POINTS)
        except ValueError:
            raise InputError("The font size must be a number.") from None
