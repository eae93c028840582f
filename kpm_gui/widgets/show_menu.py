"""A button in a card's header, with a menu of what the card can draw."""

from collections.abc import Callable

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QToolButton

from kpm_gui.widgets.labels import plain_tooltip


class ShowMenu(QToolButton):
    def __init__(self, subject: str, refresh: Callable[[], None]) -> None:
        """Build the button. `refresh` sets the items' states just before the menu opens."""
        super().__init__()
        self.items: dict[str, QAction] = {}
        self.setObjectName("bar")
        self.setText("Show ▾")
        self.setAccessibleName(f"Show in {subject}")
        self.setToolTip(plain_tooltip(f"What is drawn in {subject}"))
        self.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.setMenu(menu := QMenu(self, toolTipsVisible=True))
        menu.aboutToShow.connect(refresh)

    def add(self, name: str, text: str, tooltip: str, act: Callable[[bool], None]) -> None:
        self.items[name] = action = self.menu().addAction(text)
        action.setCheckable(True)
        action.setToolTip(plain_tooltip(tooltip))
        action.triggered.connect(lambda: act(action.isChecked()))

    def set_state(self, name: str, is_checked: bool, applies: bool = True) -> None:
        self.items[name].setChecked(is_checked)
        self.items[name].setVisible(applies)
