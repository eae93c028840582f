"""Run work on another thread, and call back on the window's thread when it ends."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer, Signal

from kpm_engine.runtime.job import Job

POLL_MS = 25


class Background(QObject):
    ticked = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._jobs: dict[Job, Callable[[Job], None]] = {}
        self._poll = QTimer(self, interval=POLL_MS)
        self._poll.timeout.connect(self._collect)

    @property
    def jobs(self) -> list[Job]:
        """List the jobs that are not cancelled, oldest first."""
        return [job for job in self._jobs if not job.is_cancelled]

    def run(self, work: Callable[[], object], on_end: Callable[[Job], None]) -> Job:
        """Start a job, and return it. `on_end` is called when it ends, unless it is cancelled."""
        job = Job(work)
        self._jobs[job] = on_end
        self._poll.start()
        return job

    def cancel(self, seconds: float = 0.0) -> bool:
        """Cancel every job, and return whether all ended within that time."""
        return sum(not job.cancel(seconds) for job in self._jobs) == 0

    def _collect(self) -> None:
        for job in [job for job in self._jobs if not job.is_running]:
            on_end = self._jobs.pop(job, None)  # an earlier callback's dialog may have run it
            if on_end is not None and not job.is_cancelled:
                on_end(job)
        if not self._jobs:
            self._poll.stop()
        self.ticked.emit()
