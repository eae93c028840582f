"""Keep a copy of unsaved work, and find the copies that a crash has left."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from time import monotonic
from uuid import uuid4

from PySide6.QtCore import QLockFile, QObject, QTimer, Signal

from kpm_engine.runtime import folders
from kpm_engine.runtime.files import write_atomically
from kpm_engine.runtime.job import Job
from kpm_engine.runtime.messages import InputError, SettingError
from kpm_engine.workspaces.scenes.archive import ENDING, save_scene
from kpm_engine.workspaces.scenes.scene import Scene
from kpm_gui.files.background import Background
from kpm_gui.files.saved_file import SavedFile
from kpm_gui.history import History

DELAY_MS = 1_000
PAUSE_FACTOR = 10  # the pause after a copy, in units of the time that it took


@dataclass(frozen=True)
class Copy:
    """Hold a recovery file, and the lock that tells other windows that it is in use."""

    path: Path
    lock: QLockFile

    @classmethod
    def claim(cls, path: Path) -> "Copy | None":
        lock = QLockFile(str(path.with_suffix(".lock")))
        lock.setStaleLockTime(0)  # only the end of its process makes a lock stale
        return cls(path, lock) if lock.tryLock(0) else None

    @property
    def origin(self) -> SavedFile | None:
        """Return the file that the scene was opened from or saved to, if there is one."""
        with suppress(OSError):
            note = os.fsdecode(self.path.with_suffix(".origin").read_bytes())
            name, _, digest = note.partition("\0")
            return SavedFile(Path(name), digest) if name else None
        return None

    def write(self, scene: Scene, origin: SavedFile | None) -> None:
        note, is_new = self.path.with_suffix(".origin"), origin != self.origin
        if is_new:  # a crash between the writes must not give a scene the file of another
            write_atomically(note, b"")
        save_scene(scene, self.path)
        if is_new and origin is not None:
            write_atomically(note, os.fsencode(f"{origin.path}\0{origin.digest}"))

    def discard(self) -> None:
        for path in (self.path, self.path.with_suffix(".origin")):
            with suppress(OSError):
                path.unlink()
        self.lock.unlock()


class Recovery(QObject):
    failed = Signal(object)  # the first error in writing a copy

    def __init__(self, history: History, origin: Callable[[], SavedFile | None]) -> None:
        super().__init__()
        self._history, self._origin = history, origin
        self._copy: Copy | None = None
        self._kept: tuple[Scene, SavedFile | None] | None = None
        self._has_failed = False
        self._background = Background(self)
        self._timer = QTimer(self, singleShot=True, interval=DELAY_MS)
        self._timer.timeout.connect(self._keep)
        history.changed.connect(self._schedule)

    @staticmethod
    def find_orphan() -> Copy | None:
        """Return the newest copy whose window is no longer running, if there is one."""
        with suppress(OSError):
            paths = sorted(_folder().glob(f"*{ENDING}"), key=lambda path: -path.stat().st_mtime)
            return next(filter(None, map(Copy.claim, paths)), None)
        return None

    def adopt(self, orphan: Copy) -> None:
        """Make a recovered copy this window's own, in place of the one that it had."""
        self._forget()
        self._copy = orphan

    def finish(self, keeps_work: bool) -> None:
        self._timer.stop()
        self._history.changed.disconnect(self._schedule)
        self._background.cancel(30)
        if not (keeps_work and self._history.is_modified):
            self._forget()
        elif (copy := self._own_copy()) is not None:
            Job(partial(copy.write, self._history.scene, self._origin())).wait()
            copy.lock.unlock()

    def _schedule(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _keep(self) -> None:
        scene, started = self._history.scene, monotonic()
        origin = replace(file) if (file := self._origin()) else None  # a save changes the original
        if self._background.jobs:
            self._timer.start()
        elif not self._history.is_modified:
            self._forget()
        elif (scene, origin) != self._kept and (copy := self._own_copy()) is not None:

            def end(job: Job) -> None:
                self._timer.setInterval(
                    max(DELAY_MS, round(1_000 * PAUSE_FACTOR * (monotonic() - started)))
                )
                self._kept = None if job.error else (scene, origin)
                if job.error is not None and not isinstance(job.error, SettingError):
                    self._fail(job.error)

            self._background.run(partial(copy.write, scene, origin), end)

    def _own_copy(self) -> Copy | None:
        if self._copy is None:
            with suppress(OSError):
                _folder().mkdir(parents=True, exist_ok=True)
            self._copy = Copy.claim(_folder() / f"{uuid4().hex}{ENDING}")
            if self._copy is None:
                self._fail(InputError(f"{_folder()} cannot be written."))
        return self._copy

    def _fail(self, error: Exception) -> None:
        if not self._has_failed:
            self._has_failed = True
            self.failed.emit(error)

    def _forget(self) -> None:
        if self._copy is not None:
            self._copy.discard()
        self._copy = self._kept = None


def _folder() -> Path:
    return folders.state_folder() / "unsaved"
