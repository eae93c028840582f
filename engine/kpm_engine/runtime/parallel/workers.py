"""Decide which workers a computation's sweeps may use. By default they use none."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

from kpm_engine.runtime.messages import InputError

if TYPE_CHECKING:  # slow to import, and short work needs neither
    from kpm_engine.runtime.parallel.cluster import Cluster
    from kpm_engine.runtime.parallel.processes import Processes

# A process takes about a second to start and import, which short work would not win back.
SECONDS_ALONE = 0.4
SECONDS_WORTH_SHARING = 2.0
MAX_LOSSES = 3


class Workers:
    """Start and stop the pool. `jobs` includes the caller; None means every core or worker."""

    def __init__(self, jobs: int | None, scheduler: str | None) -> None:
        self.jobs, self.is_remote = jobs, scheduler is not None
        self.pool: Processes | Cluster | None = None
        self.seconds_swept = 0.0  # many short sweeps are worth sharing too
        self._may_start, self._losses = jobs != 1, 0
        if scheduler is not None:
            from kpm_engine.runtime.parallel import cluster

            self.pool = cluster.Cluster(scheduler)

    def start_if_worthwhile(self, spent: float, remaining: float, unstarted: int) -> None:
        """Start processes for the unstarted tasks, if the seconds spent and remaining are many."""
        is_long = (
            self.seconds_swept + spent >= SECONDS_ALONE
            and self.seconds_swept + remaining >= SECONDS_WORTH_SHARING
        )
        if self.pool is not None or not (is_long and unstarted and self._may_start):
            return
        from joblib import cpu_count

        from kpm_engine.runtime.parallel import processes

        count = min((self.jobs or cpu_count()) - 1, unstarted)
        try:
            self.pool = processes.Processes(count) if count else None
        except (OSError, NotImplementedError):  # a system that allows no more processes or locks
            self.pool = None
        self._may_start = self.pool is not None

    def capacity(self, unstarted: int) -> int:
        """Return how many tasks should be with the workers at once."""
        width = self.pool.width() if self.pool is not None else 0
        if self.is_remote:
            return self.jobs or 2 * max(width, 1)
        # A spare task each keeps workers busy between polls; near the end it would idle others.
        return 2 * width if unstarted > 2 * (width + 1) else width

    def record_loss(self) -> None:
        """Count a worker's death. After too many, work alone, or give up on a cluster."""
        self._losses += 1
        if not self.is_remote:
            self._may_start = self._losses < MAX_LOSSES
            self.close()
        elif self._losses >= MAX_LOSSES:
            raise InputError("The cluster's workers keep dying. They may need more memory.")

    def close(self) -> None:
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
        with sharing_workers(workers):
            yield workers
    finally:
        workers.close()


@contextmanager
def sharing_workers(workers: Workers | None) -> Iterator[None]:
    """Make these workers, or none, available to the sweeps inside the block."""
    token = _workers.set(workers)
    try:
        yield
    finally:
        _workers.reset(token)
