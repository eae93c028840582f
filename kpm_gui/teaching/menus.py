"""Build the Lessons and Play menus."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMenu, QWidget

from kpm_engine.workspaces.explore.play import SWEEPS
from kpm_engine.workspaces.scenes.course import ENDING, lectures, presets, title_of
from kpm_gui.dialogs import ask_for_file, tell
from kpm_gui.files.exporter import Exporter
from kpm_gui.files.menus import add_action
from kpm_gui.files.task_bar import TaskBar
from kpm_gui.history import History
from kpm_gui.live_workspace import LiveWorkspace
from kpm_gui.teaching.lesson_controller import LessonController
from kpm_gui.teaching.player import Player
from kpm_gui.teaching.step_dialog import StepDialog
from kpm_gui.widgets.workspace import Workspace


def lessons_menu(
    window: QWidget,
    lesson_controller: LessonController,
    history: History,
    task_bar: TaskBar,
    workspace: Callable[[], Workspace],
) -> QMenu:
    menu, written = QMenu(window), list[Path]()

    def ask() -> None:
        beside = written[-1] if written else None
        if path := ask_for_file(window, "Open a lesson", f"Lessons (*{ENDING})", beside):
            lesson_controller.open(path)

    def save_step() -> None:
        scene, panels = history.scene, workspace().drawn_panels
        if not isinstance(workspace(), LiveWorkspace):
            tell(window, "A lesson cannot show Benchmarks. Open another workspace.")
            return
        dialog = StepDialog(task_bar, scene, panels, written[-1] if written else None)
        dialog.saved.connect(written.append)
        dialog.open()

    def add_lessons(title: str, paths: Iterable[Path]) -> None:
        def fill() -> None:  # the files are read when first wanted, so the window opens sooner
            lessons.clear()
            for number, path in enumerate(paths, 1):
                progress = history.scene.worksheet.progress(title_of(path))
                text = f"&{number}  {title_of(path)}\t{progress}"
                add_action(lessons, text, partial(lesson_controller.open, path))

        menu.addMenu(lessons := QMenu(title, menu))
        menu.aboutToShow.connect(fill)

    for number, lecture in enumerate(lectures().values(), 1):
        add_lessons(f"Lecture &{number}: {lecture.title}", lecture.paths)
    menu.addSeparator()
    add_lessons("Figures of the thesis", presets().values())
    add_action(menu, "Open a lesson of your own…", ask)
    add_action(menu, "Save this view as a lesson's step…", save_step)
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
