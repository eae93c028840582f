"""Run the window, from the QApplication's creation to a clean exit."""

import gc
import json
import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QBuffer, QEvent, QSize, Qt, QTimer, qInstallMessageHandler
from PySide6.QtWidgets import QApplication

from kpm_engine.cli.options import PROGRAM
from kpm_engine.runtime.files import write_atomically
from kpm_engine.runtime.messages import InputError
from kpm_engine.workspaces.explore.measures.errors import report_on
from kpm_engine.workspaces.explore.picture.boundary import picture_agreement
from kpm_engine.workspaces.scenes.scene import Scene
from kpm_engine.workspaces.scenes.worksheet import Lesson
from kpm_gui.display import explaining_failure
from kpm_gui.preferences import Preferences
from kpm_gui.systems import NAME, name_the_process
from kpm_gui.theme import apply_theme, icon
from kpm_gui.window import MainWindow

PREFERRED_SIZE = QSize(1440, 900)
SECONDS_TO_FINISH = 2.0
COLLECT_EVERY_MS = 2_000
POLL_MS = 50


def create_application(theme: str | None) -> tuple[QApplication, QTimer]:
    """Return the application, which may exist already, and the timer that collects garbage."""
    application = QApplication.instance()
    if not isinstance(application, QApplication):
        name_the_process()
        with explaining_failure():
            application = QApplication([PROGRAM])  # the name by which X11 groups its windows
    application.setApplicationName(NAME)
    application.setWindowIcon(icon("app"))
    prefers_dark = application.styleHints().colorScheme() == Qt.ColorScheme.Dark
    apply_theme(prefers_dark if theme is None else theme == "dark")

    # The window waits this long for the GIL each time the worker holds it; the default is 5 ms.
    sys.setswitchinterval(0.001)
    # A collection that starts on the worker's thread would destroy Qt objects there, and crash.
    gc.disable()
    collector = QTimer(application, interval=COLLECT_EVERY_MS)
    collector.timeout.connect(_collect_garbage)
    collector.start()
    return application, collector


def run(
    scene: Scene,
    opening: tuple[Path, Callable[[], Scene]] | None,
    lesson: tuple[Lesson[Scene], int] | None,
    theme: str | None,
    size: tuple[int, int] | None,
    screenshot: Path | None,
    prints_json: bool = False,
) -> int:
    """Open the window, and return the exit status once it closes.

    `opening` is a file and the function that reads it in the background. `lesson` is a lesson and
    the index of the step to begin at.
    """
    preferences = Preferences.load() if screenshot is None else Preferences()
    application = create_application(theme or preferences.theme)[0]
    window = MainWindow(scene, preferences)
    if screenshot is None:
        window.scene_file.start_recovery()
    if opening is not None:
        window.open_at_launch(*opening)
    if size is not None:
        window.resize(*size)
    elif screenshot is not None:
        window.resize(PREFERRED_SIZE)
    elif not window.restoreGeometry(preferences.geometry):
        window.resize(PREFERRED_SIZE.boundedTo(window.screen().availableSize() * 0.95))
    if lesson is not None:
        window.lesson_controller.begin(*lesson)

    errors: list[BaseException] = []
    if screenshot is not None:
        qInstallMessageHandler(lambda *_: None)  # off screen, Qt lists what it cannot do there

        def finish(error: BaseException | None) -> None:
            if error is not None:
                errors.append(error)
            _lay_out()
            if errors or window.is_at_rest:
                application.exit()
            else:  # a lesson's formulas are still being set, or have just moved the plots
                QTimer.singleShot(POLL_MS, lambda: finish(None))

        window.ready.connect(finish)
        sys.excepthook = lambda _kind, error, _trace: finish(error)  # or it would wait for ever

    for kind in (signal.SIGINT, signal.SIGTERM):
        signal.signal(kind, lambda *_: application.exit())
    gc.freeze()
    window.show()
    application.exec()
    try:
        if errors:
            raise errors[0]
        if screenshot is not None:
            report = _report(window) if prints_json else None
            _save(window, screenshot)
            if report is not None:
                print(report, flush=True)
    finally:
        window.close_unasked()
        if screenshot is None:
            preferences.save()
        has_finished = window.finish(SECONDS_TO_FINISH)
    if not has_finished:
        # One long library call is still running. It holds nothing that needs saving, and an
        # ordinary exit would unload the library under it.
        os._exit(0)
    return 0


def _collect_garbage() -> None:
    # A full collection takes tens of milliseconds, so none runs while a button is held.
    is_dragging = QApplication.mouseButtons() != Qt.MouseButton.NoButton
    gc.collect(0 if is_dragging or gc.get_count()[1] < 15 else 2)


def _report(window: MainWindow) -> str:
    """Describe the fit that Explore shows, as `fit --json` would."""
    snapshot = window.session.snapshot
    if snapshot is None or window.workspace is not window.explore:
        raise InputError("--json needs a fit on show in Explore.")
    return json.dumps({**report_on(snapshot), "picture_agreement": picture_agreement(snapshot)})


def _lay_out() -> None:
    for _ in range(6):  # each level of the layout passes its request on to the next
        QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)


def _save(window: MainWindow, path: Path) -> None:
    _lay_out()
    picture = QBuffer()
    window.grab().save(picture, "PNG")
    write_atomically(path, bytes(picture.data().data()))
