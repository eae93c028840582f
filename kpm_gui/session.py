"""The one bridge between the document and the worker thread."""

from collections import deque
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtCore import QObject, Qt, Signal

from kpm_engine.pipeline.explorer import Explorer
from kpm_engine.pipeline.settings import Settings, View
from kpm_engine.pipeline.snapshot import Event, Failure, Progress, Snapshot
from kpm_engine.pipeline.worker import Worker
from kpm_gui.document import Document


class Session(QObject):
    """Keeps `snapshot`, the last good result, in step with the document."""

    updated = Signal()  # the settings or the snapshot
    status_changed = Signal()
    settled = Signal()
    failed = Signal(object)
    _event_waiting = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.document = document
        self.snapshot: Snapshot | None = None
        self.failure: Failure | None = None  # stays until the user's next edit
        self.progress: Progress | None = None
        self._requested: Settings | None = None
        self._last_rule = (document.settings.source, Settings().model.select)  # that answered
        self._events: deque[Event] = deque()
        self._worker = Worker(self._deliver, Explorer())
        self._event_waiting.connect(self._receive, Qt.ConnectionType.QueuedConnection)
        document.changed.connect(self._follow_document)
        document.edited.connect(self._forget_failure)
        document.dragging_changed.connect(self._follow_drag)

    @property
    def is_up_to_date(self) -> bool:
        snapshot = self.snapshot
        if snapshot is None or not snapshot.is_finished:
            return False
        return _same_work(snapshot.settings, self.document.settings)

    @property
    def shows_current_fit(self) -> bool:
        """Whether the snapshot, finished or not, is of the data and model that are asked for."""
        if self.snapshot is None:
            return False
        shown, asked = self.snapshot.settings, self.document.settings
        return (shown.source, shown.model) == (asked.source, asked.model)

    def start(self) -> None:
        self._request(self.document.settings)

    def retry_with_benchmarks(self, settings: Settings, copy: Path) -> None:
        # One request only: a second, without the copy, could fail first and undo the settings.
        self._request(settings, copy)
        self.document.apply(settings)

    @property
    def can_cancel(self) -> bool:
        return self._without_slow_work() != self.document.settings

    def cancel(self) -> None:
        """Withdraw the slow request that is being worked on. What it has solved stays cached."""
        self.document.apply(self._without_slow_work())

    def _without_slow_work(self) -> Settings:
        settings, snapshot = self.document.settings, self.snapshot
        model, view = settings.model, settings.view
        if model.seeks_sigma and not self.shows_current_fit:
            before = (
                snapshot.sigma if snapshot and snapshot.settings.source == settings.source else None
            )
            return replace(settings, model=replace(model, sigma=before))
        if snapshot is None or not self.shows_current_fit:
            return settings
        if model.rule.is_slow and "decision" in (*snapshot.pending, snapshot.filling):
            is_known = self._last_rule[0] == settings.source and self._last_rule[1] != model.select
            select = self._last_rule[1] if is_known else Settings().model.select
            return replace(settings, model=replace(model, select=select))
        if snapshot.filling == "rival" and view.study != "svm":
            return replace(settings, view=replace(view, svm=False))
        if snapshot.filling in ("rival", "finding"):
            is_shown = view.svm and view.study != "svm"
            return replace(settings, view=replace(view, study=View().study, svm=is_shown))
        return settings

    def close(self, seconds: float = 0.0) -> bool:
        """Stop the worker. Returns whether it ended within that time."""
        return self._worker.close(seconds)

    def _request(self, settings: Settings, benchmarks_copy: Path | None = None) -> None:
        self._requested, self.progress = settings, None
        self._worker.request(settings, benchmarks_copy)

    def _follow_document(self) -> None:
        if self._requested and not _same_work(self._requested, self.document.settings):
            self._request(self.document.settings)
        self.updated.emit()
        self.status_changed.emit()

    def _forget_failure(self) -> None:
        if self.failure is not None:
            self.failure = None
            self.status_changed.emit()

    def _follow_drag(self, is_dragging: bool) -> None:
        if is_dragging:
            self.document.adjust_view(bounds=self.snapshot and self.snapshot.boundary.bounds)
            return
        self.document.adjust_view(bounds=None)
        self.updated.emit()

    def _deliver(self, event: Event) -> None:
        """Runs on the worker's thread."""
        self._events.append(event)
        self._event_waiting.emit()

    def _receive(self) -> None:
        """Take all that has arrived, and draw only the newest snapshot."""
        if not self._events:
            return
        drawn, failure = self.snapshot, None
        while self._events:
            event = self._events.popleft()
            if isinstance(event, Snapshot):
                self.snapshot, failure = event, None
                if "decision" not in (*event.pending, event.filling):
                    self._last_rule = (event.settings.source, event.settings.model.select)
                # Slow work goes on behind an unfinished picture, and its figure should not blink.
                is_slow = event.filling or "decision" not in event.pending
                self.progress = self.progress if is_slow and not event.is_finished else None
            elif isinstance(event, Progress):
                self.progress = event
            elif event.settings == self._requested:
                failure = event
        if self.snapshot is not drawn:
            self.updated.emit()
        if failure is not None:
            self._fail(failure)
        self.status_changed.emit()
        if self.is_up_to_date:
            self.settled.emit()

    def _fail(self, failure: Failure) -> None:
        """Put the controls back to the picture on show, or to the opening one."""
        self.failure, self.progress = failure, None
        self.failed.emit(failure)
        if self.document.is_dragging:
            return
        now = self.document.settings
        good = self.snapshot.settings if self.snapshot else Settings()
        view = replace(good.view, aspect=now.view.aspect, bounds=None)
        self.document.restore(replace(good, view=view, show=now.show))


def _same_work(first: Settings, second: Settings) -> bool:
    return (first.source, first.model, first.view) == (second.source, second.model, second.view)
