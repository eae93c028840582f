"""Build the bar above the workspaces: their tabs, the background tasks, undo and the menus."""

from collections.abc import Callable

from PySide6.QtCore import SignalInstance
from PySide6.QtGui import QAction, QShortcut
from PySide6.QtWidgets import QFrame, QHBoxLayout, QMenu, QToolButton

from kpm_gui.files.task_bar import TaskBar
from kpm_gui.history import History
from kpm_gui.keys import keys_for, sequences, with_keys
from kpm_gui.widgets.inputs import icon_button, new_action, push_button
from kpm_gui.widgets.labels import plain_tooltip
from kpm_gui.widgets.tabs import Tabs


class TopBar(QFrame):
    """Show the commands as buttons, and keep them as actions too, for a system's own menu bar."""

    def __init__(self, tabs: Tabs, task_bar: TaskBar, history: History) -> None:
        super().__init__()
        self.setObjectName("topBar")
        self.setFixedHeight(40)
        self.menus: dict[str, QMenu] = {}
        self.commands: dict[str, QAction] = {}
        self._history = history
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(14, 0, 14, 0)
        self._row.setSpacing(2)  # so that a task's Cancel fits beside every tab at 1024 pixels
        self._row.addWidget(tabs)
        self._row.addWidget(task_bar, stretch=1)
        for name, keys, act in (
            ("Undo", "Ctrl+Z", history.undo),
            ("Redo", keys_for("redo"), history.redo),
        ):
            self.commands[name] = action = new_action(self, name, act, keys)
            button = icon_button(name.lower(), with_keys(name, keys), act)
            action.enabledChanged.connect(button.setEnabled)
            self._row.addWidget(button)
        history.changed.connect(self._follow_history)
        self._follow_history()

    def add_command(
        self, text: str, tooltip: str, act: Callable[[], object], keys: str
    ) -> QToolButton:
        button = self._add_button(text, with_keys(tooltip, keys))
        button.clicked.connect(lambda: act())
        self.commands[text] = new_action(self, text, button.click, keys)
        return button

    def add_menu(self, text: str, tooltip: str, menu: QMenu) -> QToolButton:
        button = self._add_button(text, with_keys(tooltip, keys_for(text)))
        button.setText(f"{text} ▾")
        button.setMenu(menu)
        button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        for sequence in sequences(keys_for(text)):
            QShortcut(sequence, self, button.showMenu)
        menu.setTitle(text)
        self.menus[text] = menu
        return button

    def invite(self, text: str, act: Callable[[], None], *ends: SignalInstance) -> None:
        """Offer something beside the tabs, until one of the `ends` is emitted."""
        button = push_button(text, "It takes five minutes. The Lessons menu has them all", act)
        button.setObjectName("invitation")
        button.setMinimumWidth(1)  # it gives way in a narrow window
        self._row.insertWidget(1, button)
        for end in ends:
            end.connect(button.hide)

    def _add_button(self, text: str, tooltip: str) -> QToolButton:
        button = QToolButton()
        button.setObjectName("bar")
        button.setText(text)
        button.setAccessibleName(text)
        button.setToolTip(plain_tooltip(tooltip))
        self._row.addWidget(button)
        return button

    def _follow_history(self) -> None:
        self.commands["Undo"].setEnabled(self._history.can_undo)
        self.commands["Redo"].setEnabled(self._history.can_redo)
