"""Build the bar above the workspaces: their tabs, the background tasks, undo and the menus."""

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QFrame, QHBoxLayout, QMenu, QToolButton

from kpm_gui.files.task_bar import TaskBar
from kpm_gui.history import History
from kpm_gui.widgets.inputs import icon_button
from kpm_gui.widgets.labels import plain_tooltip
from kpm_gui.widgets.tabs import Tabs


class TopBar(QFrame):
    def __init__(self, tabs: Tabs, task_bar: TaskBar, history: History) -> None:
        super().__init__()
        self.setObjectName("topBar")
        self.setFixedHeight(40)
        self._undo_button = icon_button("undo", "Undo (Ctrl+Z)", history.undo)
        self._redo_button = icon_button("redo", "Redo (Ctrl+Shift+Z)", history.redo)
        for keys, act in (
            ("Ctrl+Z", history.undo),
            ("Ctrl+Shift+Z", history.redo),
            ("Ctrl+Y", history.redo),
        ):
            QShortcut(QKeySequence(keys), self, act)
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(14, 0, 14, 0)
        for widget in (tabs, task_bar, self._undo_button, self._redo_button):
            self._row.addWidget(widget, stretch=int(widget is task_bar))
        self._history = history
        history.changed.connect(self._follow_history)
        self._follow_history()

    def add_button(
        self, text: str, tooltip: str, menu: QMenu | None = None, keys: str = ""
    ) -> QToolButton:
        button = QToolButton()
        button.setObjectName("bar")
        button.setText(text if menu is None else f"{text} ▾")
        button.setAccessibleName(text)
        button.setToolTip(plain_tooltip(f"{tooltip} ({keys})" if keys else tooltip))
        if menu is not None:
            button.setMenu(menu)
            button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        if keys:
            QShortcut(QKeySequence(keys), self, button.click if menu is None else button.showMenu)
        self._row.addWidget(button)
        return button

    def _follow_history(self) -> None:
        self._undo_button.setEnabled(self._history.can_undo)
        self._redo_button.setEnabled(self._history.can_redo)
