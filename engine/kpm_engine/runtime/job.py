"""Run one piece of work on a thread of its own, so that it does not delay the live plots."""

import logging
import threading
from collections.abc import Callable

from kpm_engine.runtime.events import Progress
from kpm_engine.runtime.messages import InputError
from kpm_engine.runtime.task import Cancelled, Watcher, checkpoint, watching


class Job(Watcher):
    """Starts its work at once. Poll `is_running`, and read `latest`, `result` or `error`."""

    def __init__(self, work: Callable[[], object]) -> None:
        self.latest: Progress | None = None
        self.error: Exception | None = None
        self.result: object = None
        self.is_cancelled = False
        self._thread = threading.Thread(target=self._run, args=(work,), name="kpm-job", daemon=True)
        self._thread.start()

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    def cancel(self, timeout: float = 0.0) -> bool:
        """Stop at the next checkpoint, and return whether the thread has ended."""
        self.is_cancelled = True
        self._thread.join(timeout)
        return not self.is_running

    def wait(self) -> None:
        """Block until this job ends. A job that calls this can still be cancelled meanwhile."""
        while self.is_running:
            checkpoint()
            self._thread.join(0.05)

    def should_stop(self) -> bool:
        return self.is_cancelled

    def progress(self, activity: str, fraction: float) -> None:
        self.latest = Progress(activity, fraction)

    def _run(self, work: Callable[[], object]) -> None:
        try:
            with watching(self):
                self.result = work()
        except Cancelled:
            pass
        except Exception as error:
            if not isinstance(error, InputError):
                logging.getLogger(__name__).exception("The computation failed")
            self.error = error.with_traceback(None)
