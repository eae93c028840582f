"""Build the View menu."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from kpm_gui.files.menus import add_action
from kpm_gui.keys import keys_for
from kpm_gui.shortcuts import show_shortcuts
from kpm_gui.theme import is_dark
from kpm_gui.widgets.card import Card
from kpm_gui.widgets.workspace import Workspace


def view_menu(
    window: QWidget,
    workspace: Callable[[], Workspace],
    play: QMenu,
    switch_theme: Callable[[], None],
) -> QMenu:
    menu = QMenu(window)
    play.setTitle("Play")
    enlarge, explain = QMenu("Fill the window with", menu), QMenu("Explain", menu)
    for part in (play, enlarge, explain):
        menu.addMenu(part)
    menu.addSeparator()
    theme = add_action(menu, "Dark colours", switch_theme, "Ctrl+T")
    add_action(menu, "Keys…", partial(show_shortcuts, window), keys_for("keys"))

    def refresh() -> None:
        theme.setText("Light colours" if is_dark() else "Dark colours")
        for part, act in ((enlarge, Card.toggle_zoom), (explain, Card.explain)):
            part.clear()
            for card in workspace().drawn_panels:
                add_action(part, card.title.replace("&", "&&"), partial(act, card))

    menu.aboutToShow.connect(refresh)
    return menu
