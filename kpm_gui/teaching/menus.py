"""Build the Lessons and Play menus."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QApplication, QMenu, QWidget

from kpm_engine.workspaces.explore.play import SWEEPS
from kpm_engine.workspaces.scenes.lesson import (
    ENDING,
    LESSONS,
    PRESETS,
    as_step,
    load_lesson,
    shipped,
)
from kpm_gui.dialogs import ask_for_file
from kpm_gui.files.exporter import Exporter
from kpm_gui.files.menus import add_action
from kpm_gui.files.task_bar import TaskBar
from kpm_gui.history import History
from kpm_gui.teaching.lesson_controller import LessonController
from kpm_gui.teaching.player import Player


def lessons_menu(
    window: QWidget, lesson_controller: LessonController, history: History, task_bar: TaskBar
) -> QMenu:
    menu = QMenu(window)

    def ask() -> None:
        if (path := ask_for_file(window, "Open a lesson", f"Lessons (*{ENDING})")) is not None:
            lesson_controller.open(path)

    def copy() -> None:
        QApplication.clipboard().setText(as_step(history.scene))
        task_bar.remark("Copied. Paste it into your lesson's file.")

    def add_lessons(target: QMenu, folder: Path) -> None:
        for number, path in enumerate(shipped(folder).values(), 1):
            prefix = f"&{number}  " if folder == LESSONS else ""
            add_action(
                target, prefix + load_lesson(path).title, partial(lesson_controller.open, path)
            )

    def fill() -> None:
        if figures.isEmpty():
            add_lessons(figures, PRESETS)
            rest = menu.actions()
            add_lessons(menu, LESSONS)
            menu.addActions(rest)  # which moves them to the end

    # The lessons are read when first wanted. The rest is here at once: macOS hides an empty menu.
    menu.addSeparator()
    figures = QMenu("Figures of the thesis", menu)
    menu.addMenu(figures)
    add_action(menu, "Open a lesson of your own…", ask)
    add_action(menu, "Copy this view as a lesson's step", copy)
    menu.aboutToShow.connect(fill)
    return menu


def play_menu(
    window: QWidget, player: Player, exporter: Exporter, show_explore: Callable[[], object]
) -> QMenu:
    menu = QMenu(window)

    def play(sweep: str | None = None) -> None:
        show_explore()
        if sweep is None:
            player.toggle()
        else:
            player.play(sweep)

    def save(sweep: str) -> None:
        player.stop()
        exporter.save_animation(sweep)

    add_action(menu, "Play again, or stop", play, "Ctrl+P")
    actions = []
    for text, act in (("Sweep {}", play), ("Save the sweep of {} as a GIF…", save)):
        menu.addSeparator()
        actions += [
            (key, add_action(menu, text.format(name), partial(act, key)))
            for key, name in SWEEPS.items()
        ]

    def refresh() -> None:
        for sweep, action in actions:
            action.setEnabled(player.can_play(sweep))

    menu.aboutToShow.connect(refresh)
    return menu
