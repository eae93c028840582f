"""Show a row of tabs that signals only the user's own choice, or switch cards with one."""

from collections.abc import Callable, Collection, Mapping

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QTabBar

from kpm_gui.widgets.card import Card
from kpm_gui.widgets.labels import plain_tooltip


class Tabs(QTabBar):
    chosen = Signal(str)

    def __init__(self, role: str, name: str, tabs: dict[str, tuple[str, str]]) -> None:
        """Build the row. `tabs` gives each key's text and tooltip."""
        super().__init__(drawBase=False, expanding=False, usesScrollButtons=False)
        self.keys = list(tabs)
        self.setObjectName(role)
        self.setAccessibleName(name)
        for text, tooltip in tabs.values():
            self.setTabToolTip(self.addTab(text), plain_tooltip(tooltip))
        self.currentChanged.connect(lambda index: self.chosen.emit(self.keys[index]))

    def show_only(self, keys: Collection[str]) -> None:
        for index, key in enumerate(self.keys):
            if self.isTabVisible(index) != (key in keys):
                with QSignalBlocker(self):
                    self.setTabVisible(index, key in keys)
                self.updateGeometry()

    def set_value(self, key: str) -> None:
        self.blockSignals(True)
        self.setCurrentIndex(self.keys.index(key))
        self.blockSignals(False)


class Switch:
    def __init__(
        self, name: str, cards: Mapping[str, Card], on_choice: Callable[[str], None]
    ) -> None:
        """Give each card the tabs. `cards` is keyed by the text of each one's tab."""
        self._on_choice, self._has_focus = on_choice, False
        titles = {card.name: (text, card.title) for text, card in cards.items()}
        self._tabs = {card: Tabs("titles", name, titles) for card in cards.values()}
        for card, tabs in self._tabs.items():
            card.add_to_title(tabs)
            tabs.chosen.connect(self._choose)

    def follow(self, offered: Collection[str]) -> None:
        """Show a tab for each of those cards, unless a zoom or a lesson leaves it out."""
        for card, tabs in self._tabs.items():
            if not card.is_wanted:
                continue
            others = {one.name for one in self._tabs if one.name in offered and not one.is_left_out}
            names = others | {card.name}
            tabs.show_only(names)
            tabs.set_value(card.name)
            tabs.setVisible(len(names) > 1)
            card.heading.setVisible(len(names) == 1)
            if self._has_focus and not tabs.hasFocus():
                tabs.setFocus()
                self._has_focus = False

    def _choose(self, name: str) -> None:
        self._has_focus = any(tabs.hasFocus() for tabs in self._tabs.values())
        self._on_choice(name)
