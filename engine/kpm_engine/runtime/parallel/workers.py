"""Who may help with the sweeps of a computation. Unless a caller says so, nobody does."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from kpm_engine.runtime.parallel.pool import Pool

# A process takes about a second to start and import, which short work would not win back.
SECONDS_ALONE = 0.4
SECONDS_WORTH_SHARING = 2.0
MAX_STARTS = 3


class Workers:
    """`jobs` counts the calling process; None means one for each core, or the whole cluster."""

    def __init__(self, jobs: int | None, scheduler: str | None) -> None:
        self.jobs, self.is_remote = jobs, scheduler is not None
        self.pool: Pool | None = None
        self.seconds_swept = 0.0  # many short sweeps are worth sharing too
        self._starts_left = 0 if jobs == 1 else MAX_STARTS
        if scheduler is not None:
            from kpm_engine.runtime.parallel.cluster import Cluster

            self.pool = Cluster(scheduler)

    def start_if_worthwhile(self, spent: float, ahead: float, tasks: int) -> None:
        """Given the seconds that a sweep has taken and still needs, and its tasks not begun."""
        is_long = (
            self.seconds_swept + spent >= SECONDS_ALONE
            and self.seconds_swept + ahead >= SECONDS_WORTH_SHARING
        )
        if self.pool is not None or not (is_long and tasks and self._starts_left):
            return
        from joblib import cpu_count

        from kpm_engine.runtime.parallel.processes import Processes

        self._starts_left -= 1
        count = min((self.jobs or cpu_count()) - 1, tasks)
        try:
            self.pool = Processes(count) if count else None
        except (OSError, NotImplementedError):  # a system that allows no more processes or locks
            self._starts_left = 0

    def dismiss(self) -> None:
        pool, self.pool = self.pool, None
        if pool is not None:
            pool.close()


_workers: ContextVar[Workers | None] = ContextVar("workers", default=None)


def available_workers() -> Workers | None:
    return _workers.get()


@contextmanager
def using_workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[Workers]:
    """Let the sweeps inside use that many cores, or a cluster. No process outlives the block."""
    workers = Workers(jobs, scheduler)
    try:
        with offering(workers):
            yield workers
    finally:
        workers.dismiss()


@contextmanager
def offering(workers: Workers | None) -> Iterator[None]:
    token = _workers.set(workers)
    try:
        yield
    finally:
        _workers.reset(token)
