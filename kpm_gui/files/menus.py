"""Build the File and Export menus, and the menu of each panel."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QWidget

from kpm_gui.files import places
from kpm_gui.files.exporter import Exporter
from kpm_gui.files.opener import Opener
from kpm_gui.files.scene_file import SceneFile
from kpm_gui.keys import keys_for
from kpm_gui.widgets.card import Card
from kpm_gui.widgets.inputs import new_action
from kpm_gui.widgets.workspace import Workspace


def add_action(menu: QMenu, text: str, act: Callable[[], object], keys: str = "") -> QAction:
    action = new_action((menu.parentWidget() if keys else None) or menu, text, act, keys)
    menu.addAction(action)
    return action


def file_menu(
    window: QWidget, opener: Opener, scene_file: SceneFile, open_curve: Callable[[bool], None]
) -> QMenu:
    menu = QMenu(window)
    add_action(menu, "New scene", scene_file.new, "Ctrl+N")
    add_action(menu, "Open a table or scene…", opener.ask, "Ctrl+O")
    recent = QMenu("Open recent", menu)
    menu.addMenu(recent)
    add_action(menu, "Paste a table", opener.paste, "Ctrl+V")
    menu.addMenu(curve := QMenu("The slope heuristic on any curve", menu))
    add_action(curve, "Open a table of models…", partial(open_curve, False))
    add_action(curve, "Try an example", partial(open_curve, True))
    menu.addSeparator()
    add_action(menu, "Save the scene", scene_file.save, "Ctrl+S")
    add_action(menu, "Save it as…", scene_file.save_as, "Ctrl+Shift+S")
    menu.addSeparator()
    quit_action = add_action(menu, "Quit", window.close, keys_for("quit"))
    quit_action.setMenuRole(QAction.MenuRole.QuitRole)

    def list_recent() -> None:
        recent.clear()
        for path in places.recent_files():
            text = f"{path.name}    in {path.parent.name}".replace("&", "&&").replace("\t", " ")
            add_action(recent, text, partial(opener.open, path))
        recent.setEnabled(not recent.isEmpty())

    menu.aboutToShow.connect(list_recent)
    return menu


def export_menu(
    window: QWidget,
    exporter: Exporter,
    workspace: Callable[[], Workspace],
) -> QMenu:
    menu = QMenu(window)
    add_action(menu, "The view as PDF, SVG or PNG…", exporter.save_figure, "Ctrl+E")
    add_action(menu, "Copy the view", exporter.copy_figure, "Ctrl+Shift+C")
    add_action(menu, "Its numbers as CSV…", exporter.save_numbers)
    panels = QMenu("One panel", menu)
    menu.addMenu(panels)
    add_action(menu, "Size, font and title…", exporter.ask_for_style)
    menu.addSeparator()
    report = add_action(menu, "A report as PDF…", exporter.save_report)
    data = add_action(menu, "The data as CSV…", exporter.save_data)
    of_the_fit = [
        add_action(menu, "Python that repeats the fit…", exporter.save_script),
        add_action(menu, "Predictions for new rows…", exporter.predict),
        add_action(menu, "The model alone, for sharing…", exporter.save_model),
    ]

    def refresh() -> None:
        for old in panels.findChildren(QMenu):
            old.deleteLater()
        panels.clear()
        for panel in workspace().drawn_panels:
            panels.addMenu(panel_menu(panels, exporter, panel))
        for action in of_the_fit:
            action.setEnabled(exporter.has_fit)
        of_the_fit[1].setEnabled(exporter.can_predict)
        data.setEnabled(exporter.data_on_show is not None)
        report.setEnabled(exporter.has_report)

    menu.aboutToShow.connect(refresh)
    return menu


def panel_menu(parent: QWidget, exporter: Exporter, panel: Card) -> QMenu:
    menu = QMenu(panel.title, parent)
    add_action(menu, "Save as PDF, SVG or PNG…", partial(exporter.save_figure, panel))
    add_action(menu, "Copy the figure", partial(exporter.copy_figure, panel))
    add_action(menu, "Save its numbers as CSV…", partial(exporter.save_numbers, panel))
    return menu
