"""Repeat the top bar's menus and commands in the menu bar that macOS keeps above the screen."""

from collections.abc import Sequence

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QMenuBar

from kpm_gui.top_bar import TopBar


def fill_menu_bar(menu_bar: QMenuBar, bar: TopBar, workspaces: Sequence[QAction]) -> None:
    def menu_of(title: str, *groups: Sequence[QAction]) -> QMenu:
        menu = QMenu(title, menu_bar)
        for group in groups:
            menu.addSeparator()
            menu.addActions(group)
        return menu

    menus, commands = bar.menus, bar.commands
    for menu in (
        menus["File"],
        menu_of("Edit", [commands["Undo"], commands["Redo"]]),
        menus["View"],
        menus["Export"],
        menus["Lessons"],
        menu_of("Go", workspaces, [commands["Present"]]),
    ):
        menu_bar.addMenu(menu)
