"""Make small controls, each of which has a tooltip and signals only the user's own changes."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QAction, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QPushButton,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionComboBox,
    QStylePainter,
    QToolButton,
    QWidget,
)

from kpm_gui.keys import sequences
from kpm_gui.theme import icon
from kpm_gui.widgets.labels import plain_tooltip

Option = tuple[str, Any]  # the text and its value; a value of None makes a heading
# Set through this role, because PySide can keep a QStandardItem's wrapper after Qt has freed it.
FLAGS_ROLE = Qt.ItemDataRole.UserRole - 1


class Chooser(QComboBox):
    chosen = Signal(object)

    def __init__(self, name: str, tooltip: str, options: Sequence[Option] = ()) -> None:
        super().__init__()
        self.options: list[Option] = []
        self.setAccessibleName(name)
        self.setToolTip(plain_tooltip(tooltip))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(self.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(4)
        self.setMaxVisibleItems(24)
        self.view().setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        self.setItemDelegate(QStyledItemDelegate(self))
        self.set_options(options)
        self.activated.connect(self._announce)

    def set_options(self, options: Sequence[Option]) -> None:
        if list(options) == self.options:
            return
        self.options = list(options)
        self.clear()
        self.addItems([text for text, _ in options])
        heading_font = self.font()
        heading_font.setBold(True)
        for row, (_, value) in enumerate(options):
            if value is None:
                self.setItemData(row, 0, FLAGS_ROLE)
                self.setItemData(row, heading_font, Qt.ItemDataRole.FontRole)

    def set_value(self, value: Any) -> None:
        values = [option[1] for option in self.options]
        if not self.view().isVisible():  # a result arriving must not move the user's highlight
            self.setCurrentIndex(values.index(value) if value in values else -1)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # the wheel scrolls the sidebar

    def paintEvent(self, _event: QPaintEvent) -> None:
        """Paint as Qt does, but end a long text with an ellipsis instead of cutting it off."""
        option, box = QStyleOptionComboBox(), QStyle.ComplexControl.CC_ComboBox
        self.initStyleOption(option)
        field = self.style().subControlRect(
            box, option, QStyle.SubControl.SC_ComboBoxEditField, self
        )
        option.currentText = self.fontMetrics().elidedText(
            option.currentText, Qt.TextElideMode.ElideRight, field.width()
        )
        with (painter := QStylePainter(self)):
            painter.drawComplexControl(box, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)

    def _announce(self, row: int) -> None:
        self.chosen.emit(self.options[row][1])


def new_action(owner: QWidget, text: str, act: Callable[[], object], keys: str = "") -> QAction:
    """Make an action whose keys work anywhere in its owner's window, while the owner is shown."""
    action = QAction(text, owner)
    action.triggered.connect(lambda: act())
    # Left to itself, macOS moves an item out of its menu if it begins with a word such as About.
    action.setMenuRole(QAction.MenuRole.NoRole)
    if keys:
        action.setShortcuts(sequences(keys))
        owner.addAction(action)
    return action


def check_box(text: str, tooltip: str, on_click: Callable[[bool], None]) -> QCheckBox:
    box = QCheckBox(text)
    box.setToolTip(plain_tooltip(tooltip))
    box.clicked.connect(lambda: on_click(box.isChecked()))
    return box


def push_button(text: str, tooltip: str, on_click: Callable[[], None]) -> QPushButton:
    button = QPushButton(text)
    button.setToolTip(plain_tooltip(tooltip))
    button.clicked.connect(lambda: on_click())
    return button


def icon_button(name: str, tooltip: str, on_click: Callable[[], None]) -> QToolButton:
    button = QToolButton()
    button.setIcon(icon(name))
    button.setIconSize(QSize(14, 14))
    button.setFixedSize(20, 20)
    button.setToolTip(plain_tooltip(tooltip))
    button.setAccessibleName(tooltip)
    button.clicked.connect(lambda: on_click())
    return button
