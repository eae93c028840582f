"""Group a workspace's cards into pages, and show one page at a time under a row of tabs."""

from collections.abc import Collection, Mapping, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QVBoxLayout

from kpm_gui.widgets.card import Card, Shelf, splitter
from kpm_gui.widgets.tabs import Tabs


class Pages:
    """Makes a tab for each page that a card names.

    `titles` gives each tab's text and tooltip. A card that `layouts` leaves out is added at the
    end of its page, so a new panel needs no change to the window.
    """

    def __init__(
        self,
        cards: Sequence[Card],
        titles: Mapping[str, tuple[str, str]],
        layouts: Mapping[str, QSplitter],
    ) -> None:
        self._cards, self._layouts = cards, dict(layouts)
        for card in cards:
            assert card.page is not None
            if card.page not in self._layouts:
                self._layouts[card.page] = splitter(Qt.Orientation.Horizontal)
            if card.parent() is None:
                self._layouts[card.page].addWidget(card)
        self.tabs = Tabs("studies", "Page", {page: titles[page] for page in self._layouts})
        shelf = Shelf()
        column = QVBoxLayout(shelf)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(3)
        column.addWidget(self.tabs)
        for layout in self._layouts.values():
            column.addWidget(layout, stretch=1)
        self.content = splitter(Qt.Orientation.Horizontal, (shelf, 1))

    def turn_to(self, page: str, hidden: Collection[str] = ()) -> None:
        """Show a page, except for the cards that `hidden` names."""
        self.tabs.set_value(page)
        for card in self._cards:
            card.set_wanted(card.page == page and card.name not in hidden)
        for key, layout in self._layouts.items():
            layout.setVisible(key == page)
