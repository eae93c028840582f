"""Animate Explore over a range of D, σ or n, slowly enough for a class to follow."""

from msgspec.structs import replace
from PySide6.QtCore import QObject, QTimer, Signal

from kpm_engine.workspaces.explore.play import FRAME_MS, frames_of, obstacle
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.explore.snapshot import DECISION
from kpm_gui.explorer.session import ExploreSession


class Player(QObject):
    """Play a sweep, then restore the settings. Stopping early keeps them, as one undo step."""

    changed = Signal()

    def __init__(self, session: ExploreSession) -> None:
        super().__init__()
        self._sweep = "dim"
        self._session, self._document = session, session.document
        self._frames: list[Settings] = []
        self._is_stepping = False
        self._timer = QTimer(self, interval=FRAME_MS)
        self._timer.timeout.connect(self._advance)
        self._document.edited.connect(self._stop_unless_stepping)
        self._document.dragging_changed.connect(self._stop_unless_stepping)
        session.failed.connect(self.stop)

    @property
    def is_playing(self) -> bool:
        return self._timer.isActive()

    def can_play(self, sweep: str) -> bool:
        snapshot = self._session.snapshot
        return snapshot is not None and not obstacle(snapshot, sweep)

    def toggle(self) -> None:
        if self.is_playing:
            self.stop()
        else:
            self.play(self._sweep if self.can_play(self._sweep) else "dim")

    def play(self, sweep: str) -> None:
        self.stop()
        snapshot, settings = self._session.snapshot, self._document.settings
        if (
            snapshot is None
            or obstacle(snapshot, sweep)
            or snapshot.settings.source != settings.source
        ):
            return
        self._sweep, self._frames = sweep, [*frames_of(settings, snapshot, sweep), settings]
        self._document.set_dragging(True)
        self._timer.start()
        self._step()
        self.changed.emit()

    def stop(self) -> None:
        if self.is_playing:
            self._timer.stop()
            self._document.set_dragging(False)
            self.changed.emit()

    def _advance(self) -> None:
        snapshot = self._session.snapshot
        if snapshot and self._session.shows_current_fit and DECISION not in snapshot.pending:
            self._step()

    def _step(self) -> None:
        self._is_stepping = True
        frame, now = self._frames.pop(0), self._document.settings
        self._document.apply(replace(now, source=frame.source, model=frame.model))
        self._is_stepping = False
        if not self._frames:
            self.stop()

    def _stop_unless_stepping(self) -> None:
        if not self._is_stepping:
            self.stop()
