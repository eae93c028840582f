"""Send a document's settings to a worker thread, and receive its results."""

from collections import deque
from functools import partial
from pathlib import Path
from typing import Generic, cast

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from kpm_engine.data.sources import benchmark_file
from kpm_engine.runtime.events import Failure, Progress, ResultT, SettingsT
from kpm_engine.runtime.worker import Computation, Worker
from kpm_gui.document import Document

FILLING_MS = 120


class Session(QObject, Generic[SettingsT, ResultT]):
    """Recompute whenever the document changes, and keep the last good result in `result`."""

    updated = Signal()  # the settings or the result changed
    status_changed = Signal()
    settled = Signal()
    failed = Signal(object)
    _event_waiting = Signal()

    def __init__(
        self, document: Document[SettingsT], computation: Computation[SettingsT, ResultT]
    ) -> None:
        super().__init__()
        self.document = document
        self.result: ResultT | None = None
        self.failure: Failure[SettingsT] | None = None  # stays until the user's next edit
        self.progress: Progress | None = None
        self._requested: SettingsT | None = None
        self._events: deque[ResultT | Progress | Failure[SettingsT]] = deque()
        self._later = QTimer(self, singleShot=True, interval=FILLING_MS)
        self._later.timeout.connect(self.updated)
        self._worker = Worker(self._deliver, computation)
        self._event_waiting.connect(self._receive, Qt.ConnectionType.QueuedConnection)
        document.changed.connect(self._follow_document)
        document.edited.connect(self._forget_failure)
        document.dragging_changed.connect(self._follow_drag)

    @property
    def is_up_to_date(self) -> bool:
        result = self.result
        if result is None or not result.is_finished:
            return False
        return self._is_same_work(self._settings_of(result), self.document.settings)

    def start(self) -> None:
        self._request(self.document.settings)

    def retry_with_benchmarks(self, settings: SettingsT, copy: Path) -> None:
        # One request only: a second, without the copy, could fail first and undo the settings.
        self._request(settings, copy)
        self.document.apply(settings)

    def close(self, seconds: float = 0.0) -> bool:
        """Stop the worker, and return whether it ended within that time."""
        return self._worker.close(seconds)

    def _is_same_work(self, first: SettingsT, second: SettingsT) -> bool:
        """Return whether the two settings give the same result."""
        return first == second

    def _take(self, result: ResultT) -> None:
        self.result = result
        self.progress = None if result.is_finished else self.progress

    def _settings_of(self, result: ResultT) -> SettingsT:
        # Python's types cannot say that a result holds settings of this session's own type.
        return cast(SettingsT, result.settings)

    def _last_good_settings(self) -> SettingsT:
        """Return the settings of the result on show, or the defaults if there is none."""
        return self._settings_of(self.result) if self.result else self.document.default_settings

    def _request(self, settings: SettingsT, benchmarks_copy: Path | None = None) -> None:
        self._requested, self.progress = settings, None
        adopt = None if benchmarks_copy is None else partial(benchmark_file.adopt, benchmarks_copy)
        self._worker.request(settings, adopt)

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

    def _deliver(self, event: ResultT | Progress | Failure[SettingsT]) -> None:
        """Queue an event for the window's thread. This runs on the worker's thread."""
        self._events.append(event)
        self._event_waiting.emit()

    def _is_more_of(self, drawn: ResultT) -> bool:
        result = self.result
        return result is not None and result.settings is drawn.settings and not result.is_finished

    def _draw(self, is_more: bool) -> None:
        """Drawing holds up the worker, so a result that only adds to the last waits a little."""
        if not is_more:
            self._later.stop()
            self.updated.emit()
        elif not self._later.isActive():
            self._later.start()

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
            self._draw(is_more=drawn is not None and self._is_more_of(drawn))
        if failure is not None:
            self.failure, self.progress = failure, None
            self.failed.emit(failure)
            if not self.document.is_dragging:
                self.document.restore(self._last_good_settings())
        self.status_changed.emit()
        if self.is_up_to_date:
            self.settled.emit()
