"""Run the window inside somebody else's program, and leave that program as it was."""

import gc
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from PySide6.QtCore import QEvent, QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

import kpm_engine
from kpm_engine.data.columns.label_guess import LabelError
from kpm_engine.data.formats.frames import table_of_rows
from kpm_engine.data.sources.data_file import DataFile
from kpm_engine.runtime.messages import InputError
from kpm_engine.workspaces.explore.saved import model_of
from kpm_engine.workspaces.explore.settings import opening_settings
from kpm_engine.workspaces.scenes.scene import Scene
from kpm_gui.application import PREFERRED_SIZE, SECONDS_TO_FINISH, create_application
from kpm_gui.preferences import Preferences
from kpm_gui.window import MainWindow

POLL_MS = 200


def explore_rows(X: Any, y: Any) -> "kpm_engine.Model | None":
    source = DataFile(name="your data", table=table_of_rows(X, y))
    try:
        source.load()  # so that bad rows raise an error, and open no window
    except LabelError as error:
        raise LabelError(str(error).replace("--label", "y")) from None
    start = opening_settings(source)
    window = _run(Scene(explore=start))
    scene, shown = window.history.scene, window.session.snapshot
    window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    try:
        return None if scene.shows_no_label else kpm_engine.Model(model_of(scene.explore, shown))
    except InputError:
        return None


@contextmanager
def _closing_on_interrupt(window: MainWindow) -> Iterator[None]:
    """Let Ctrl+C close the window, since Qt would swallow the KeyboardInterrupt."""
    usual = signal.signal(signal.SIGINT, lambda *_: window.close_unasked())
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual or signal.SIG_DFL)


def _run(scene: Scene) -> MainWindow:
    """Show a window until it is closed."""
    collects, interval = gc.isenabled(), sys.getswitchinterval()
    preferences = Preferences.load()
    try:
        _, collector = create_application(preferences.theme)
        window, loop = MainWindow(scene, preferences, asks_on_closing=False), QEventLoop()
        window.resize(PREFERRED_SIZE.boundedTo(window.screen().availableSize() * 0.95))
        watcher = QTimer(loop, interval=POLL_MS)
        watcher.timeout.connect(lambda: None if window.isVisible() else loop.quit())
        watcher.start()
        window.show()
        with _closing_on_interrupt(window):
            loop.exec()
        for timer in (watcher, collector):
            timer.stop()
        window.close_unasked()
        window.finish(SECONDS_TO_FINISH)
        return window
    finally:
        sys.setswitchinterval(interval)
        if collects:
            gc.enable()
