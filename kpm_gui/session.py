"""The bridge between a document and a worker thread."""

from collections import deque
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from kpm_engine.runtime.events import Failure, Progress
from kpm_engine.runtime.worker import Explorer, Worker
from kpm_engine.workspaces.scenes.scene import Scene
from kpm_gui.document import Document


class Session(QObject):
    """Keeps `result`, the last good one, in step with the document."""

    updated = Signal()  # the settings or the result
    status_changed = Signal()
    settled = Signal()
    failed = Signal(object)
    _event_waiting = Signal()

    def __init__(self, document: Document, explorer: Explorer) -> None:
        super().__init__()
        self.document = document
        self.result: Any = None  # with `settings` and `is_finished`
        self.failure: Failure | None = None  # stays until the user's next edit
        self.progress: Progress | None = None
        self._requested: Any = None
        self._events: deque[object] = deque()
        self._worker = Worker(self._deliver, explorer)
        self._event_waiting.connect(self._receive, Qt.ConnectionType.QueuedConnection)
        document.changed.connect(self._follow_document)
        document.edited.connect(self._forget_failure)
        document.dragging_changed.connect(self._follow_drag)

    @property
    def is_up_to_date(self) -> bool:
        result = self.result
        if result is None or not result.is_finished:
            return False
        return self._is_same_work(result.settings, self.document.settings)

    def start(self) -> None:
        self._request(self.document.settings)

    def close(self, seconds: float = 0.0) -> bool:
        """Stop the worker. Returns whether it ended within that time."""
        return self._worker.close(seconds)

    def _is_same_work(self, first: Any, second: Any) -> bool:
        return bool(first == second)

    def _take(self, result: Any) -> None:
        self.result = result
        self.progress = None if result.is_finished else self.progress

    def _last_good_settings(self) -> Any:
        """Those of the picture on show, or the opening ones."""
        return self.result.settings if self.result else getattr(Scene(), self.document.part)

    def _request(self, settings: Any, benchmarks_copy: Path | None = None) -> None:
        self._requested, self.progress = settings, None
        self._worker.request(settings, benchmarks_copy)

    def _follow_document(self) -> None:
        settings = self.document.settings
        if self._requested is not None and not self._is_same_work(self._requested, settings):
            self._request(settings)
        self.updated.emit()
        self.status_changed.emit()

    def _forget_failure(self) -> None:
        if self.failure is not None:
            self.failure = None
            self.status_changed.emit()

    def _follow_drag(self, is_dragging: bool) -> None:
        if not is_dragging:
            if self.failure is not None:
                self.document.restore(self._last_good_settings())
            self.updated.emit()

    def _deliver(self, event: object) -> None:
        """Runs on the worker's thread."""
        self._events.append(event)
        self._event_waiting.emit()

    def _receive(self) -> None:
        """Take all that has arrived, and draw only the newest result."""
        if not self._events:
            return
        drawn, failure = self.result, None
        while self._events:
            event = self._events.popleft()
            if isinstance(event, Progress):
                self.progress = event
            elif not isinstance(event, Failure):
                self._take(event)
                failure = None
            elif event.settings == self._requested:
                failure = event
        if self.result is not drawn:
            self.updated.emit()
        if failure is not None:
            self.failure, self.progress = failure, None
            self.failed.emit(failure)
            if not self.document.is_dragging:
                self.document.restore(self._last_good_settings())
        self.status_changed.emit()
        if self.is_up_to_date:
            self.settled.emit()
