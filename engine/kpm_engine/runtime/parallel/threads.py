"""Run independent pieces of linear algebra on the cores' threads, since numpy releases the GIL."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import copy_context
from typing import TypeVar

from kpm_engine.runtime.parallel.blas import one_blas_thread
from kpm_engine.runtime.parallel.workers import available_workers, sharing_workers
from kpm_engine.runtime.task import (
    Watcher,
    announce_slow_work,
    before_slow_work,
    checkpoint,
    if_quick,
    part_of,
    report,
    watching,
)

T = TypeVar("T")
POLL_SECONDS = 0.01
MAX_THREADS = 5  # each holds a fit's memory


class _Stop(Watcher):
    is_set = False

    def should_stop(self) -> bool:
        return self.is_set


def on_threads(
    activity: str, works: Sequence[Callable[[], T]], is_worthwhile: bool = True
) -> list[T]:
    """Return each work's result. Threads are used only where workers are, and for slow work."""
    workers = available_workers()
    count = min(workers.jobs or os.cpu_count() or 1, len(works), MAX_THREADS) if workers else 1
    if count > 1 and is_worthwhile:
        return if_quick(lambda: [work() for work in works]) or _at_once(activity, works, count)
    results = []
    for done, work in enumerate(works):
        with part_of(activity, done, len(works)):
            results.append(work())
    return results


def _at_once(activity: str, works: Sequence[Callable[[], T]], count: int) -> list[T]:
    announce_slow_work()
    stop = _Stop()

    def alone(work: Callable[[], T]) -> T:
        with watching(stop), before_slow_work(checkpoint), sharing_workers(None):
            return work()

    with one_blas_thread(), ThreadPoolExecutor(count) as pool:
        futures = [pool.submit(copy_context().run, alone, work) for work in works]
        try:
            while unfinished := wait(futures, POLL_SECONDS).not_done:
                report(activity, 1 - len(unfinished) / len(futures))
        finally:
            stop.is_set = True
    return [future.result() for future in futures]
