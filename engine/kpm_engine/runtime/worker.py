"""Compute on a background thread, where a new request replaces any that has not yet begun."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass
from time import monotonic
from typing import Generic, Protocol, TypeVar

from kpm_engine.runtime.events import Failure, Progress, ResultT, SettingsT
from kpm_engine.runtime.memory import release_free_memory
from kpm_engine.runtime.messages import InputError
from kpm_engine.runtime.parallel.workers import using_workers
from kpm_engine.runtime.task import Cancelled, Watcher, watching

# Cancelling every job at the next request would draw nothing during a drag, so a job may
# reach its first picture, unless that takes longer than this.
PREVIEW_GRACE_SECONDS = 1.0
# Now and then a job may run this long even after its first picture, so that the slower curves
# also move during a drag.
THOROUGH_SECONDS = 0.09
SECONDS_BETWEEN_THOROUGH_JOBS = 0.3
SECONDS_BETWEEN_REPORTS = 0.15
LONG_JOB_SECONDS = 0.25


_Asked = TypeVar("_Asked", contravariant=True)
_Published = TypeVar("_Published", covariant=True)


class Computation(Protocol[_Asked, _Published]):
    """Turns a workspace's settings into its results."""

    def run(self, settings: _Asked, publish: Callable[[_Published], None]) -> None:
        """Publish ever more complete results, of which the last is finished."""


@dataclass(frozen=True)
class _Request(Generic[SettingsT]):
    settings: SettingsT
    prepare: Callable[[], object] | None


class Worker(Watcher, Generic[SettingsT, ResultT]):
    """Runs a computation on its own thread, and calls `deliver` there with each event."""

    def __init__(
        self,
        deliver: Callable[[ResultT | Progress | Failure[SettingsT]], None],
        computation: Computation[SettingsT, ResultT],
    ) -> None:
        self._deliver = deliver
        self._computation = computation
        self._changed = threading.Condition()
        self._pending: _Request[SettingsT] | None = None
        self._running: _Request[SettingsT] | None = None
        self._is_closing = False
        self._protected_until = 0.0
        self._next_report = self._thorough_until = self._grace_end = 0.0
        self._thread = threading.Thread(target=self._serve, name="kpm-worker", daemon=True)
        self._thread.start()

    def request(self, settings: SettingsT, prepare: Callable[[], object] | None = None) -> None:
        """Ask for the results of these settings.

        `prepare` runs first, on the worker's thread. If this request is replaced before it begins,
        the next one inherits `prepare`.
        """
        with self._changed:
            if self._running and self._running.settings.subject != settings.subject:
                self._protected_until = 0.0  # a change of data is not a drag, so stop at once
            if prepare is None and self._pending:
                prepare = self._pending.prepare
            self._pending = _Request(settings, prepare)
            self._changed.notify_all()

    def wait_until_idle(self, timeout: float | None = None) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: not (self._pending or self._running), timeout)

    def close(self, timeout: float | None = None) -> bool:
        """Stop at the next checkpoint, and return whether the thread has ended."""
        with self._changed:
            self._is_closing = True
            self._pending = None
            self._changed.notify_all()
        self._thread.join(timeout)
        return not self._thread.is_alive()

    def should_stop(self) -> bool:
        is_superseded = self._pending is not None and monotonic() >= self._protected_until
        return self._is_closing or is_superseded

    def progress(self, activity: str, fraction: float) -> None:
        if monotonic() >= self._next_report:
            self._next_report = monotonic() + SECONDS_BETWEEN_REPORTS
            self._send(Progress(activity, fraction))

    def _serve(self) -> None:
        while True:
            with self._changed:
                self._running = None
                self._changed.notify_all()
                self._changed.wait_for(lambda: self._pending or self._is_closing)
                if self._pending is None or self._is_closing:
                    return
                request, self._running, self._pending = self._pending, self._pending, None
                self._protected_until = monotonic() + PREVIEW_GRACE_SECONDS
            self._next_report = monotonic() + SECONDS_BETWEEN_REPORTS
            started = monotonic()
            if started >= self._thorough_until + SECONDS_BETWEEN_THOROUGH_JOBS:
                self._thorough_until = started + THOROUGH_SECONDS
                self._grace_end = self._thorough_until
            else:
                self._grace_end = 0.0
            self._run(request)
            if monotonic() - started > LONG_JOB_SECONDS:
                release_free_memory()

    def _run(self, request: _Request[SettingsT]) -> None:
        try:
            with watching(self), using_workers():
                if request.prepare is not None:
                    request.prepare()
                self._computation.run(request.settings, self._publish)
        except Cancelled:
            pass
        except Exception as error:
            if not isinstance(error, InputError):
                logging.getLogger(__name__).exception("The computation failed")
            self._send(Failure(request.settings, error.with_traceback(None)))

    def _publish(self, result: ResultT) -> None:
        self._protected_until = min(self._protected_until, self._grace_end)
        self._send(result)

    def _send(self, event: ResultT | Progress | Failure[SettingsT]) -> None:
        if not self._is_closing:
            self._deliver(event)
