"""Run independent tasks in the calling process and on the available workers.

The caller runs tasks itself, and submits others to the workers at its checkpoints. So it never
waits for a process to start, and it can finish alone if the workers die.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextvars import copy_context
from dataclasses import dataclass
from time import monotonic
from typing import Any

from kpm_engine.runtime.parallel.blas import one_blas_thread
from kpm_engine.runtime.parallel.workers import Workers, available_workers, sharing_workers
from kpm_engine.runtime.task import Cancelled, Watcher, checkpoint, part_of, report, watching

POLL_SECONDS = 0.004


@dataclass(frozen=True, eq=False)
class WorkItem:
    activity: str
    work: Callable[[], Any]  # can be pickled, holds all its data, and may be run twice
    keep: Callable[[Any], None]  # receives the result once, on the caller's thread, in any order
    is_local: bool = False  # it works on the caller's own objects; such a task comes first


def sweep(tasks: Iterable[WorkItem], count: int, done_before: int = 0) -> None:
    """Run `count` tasks, taking each from `tasks` only when it is about to start."""
    workers = available_workers()
    if workers is not None and count:
        _Sweep(workers, tasks, count, done_before).run()
        return
    for done, task in enumerate(tasks, done_before):
        with part_of(task.activity, done, done_before + count):
            result = task.work()
        task.keep(result)


class _Sweep(Watcher):
    """Run one sweep. As the watcher of the caller's own task, poll the workers during it."""

    def __init__(
        self, workers: Workers, tasks: Iterable[WorkItem], count: int, before: int
    ) -> None:
        self._workers, self._tasks, self._count, self._before = workers, iter(tasks), count, before
        self._queue = deque([next(self._tasks)])  # the first task, and later those to run again
        self._unstarted, self._finished = count, 0
        self._futures: dict[Future[Any], WorkItem] = {}
        self._failure: BaseException | None = None
        self._activity, self._fraction = self._queue[0].activity, 0.0
        self._caller, self._thread = copy_context(), threading.get_ident()
        self._started = self._next_poll = monotonic()

    def run(self) -> None:
        if self._queue[0].is_local:
            self._run_here(self._next_task())
        while self._finished < self._count:
            if self._unstarted and not self._workers.is_remote:
                self._run_here(self._next_task())
            else:
                wait(self._futures, POLL_SECONDS, FIRST_COMPLETED)
                self._poll()
                self._report(0.0)
        self._workers.seconds_swept += monotonic() - self._started

    def should_stop(self) -> bool:
        if self._failure is None:
            try:
                self._caller.copy().run(checkpoint)
                if monotonic() >= self._next_poll and threading.get_ident() == self._thread:
                    self._caller.copy().run(self._poll)
            except (Cancelled, Exception) as failure:  # the caller's own task must not catch it
                self._failure = failure
        return self._failure is not None

    def progress(self, activity: str, fraction: float) -> None:
        self._caller.copy().run(self._report, fraction)

    def _next_task(self) -> WorkItem:
        self._unstarted -= 1
        return self._queue.popleft() if self._queue else next(self._tasks)

    def _run_here(self, task: WorkItem) -> None:
        self._activity = task.activity
        # Pools never nest: only a lone task may use the workers for a sweep of its own.
        inner_workers = self._workers if self._count == 1 else None
        try:
            with sharing_workers(inner_workers), watching(self), one_blas_thread():
                report(task.activity, 0.0)
                result = task.work()
        except Cancelled:
            if self._failure is None:
                raise
        if self._failure is not None:
            raise self._failure
        self._finished += 1
        task.keep(result)

    def _report(self, own_fraction: float) -> None:
        done = self._before + min(self._finished + own_fraction, self._count)
        self._fraction = max(self._fraction, done / (self._before + self._count))
        report(self._activity, self._fraction)

    def _poll(self) -> None:
        """Keep the results that are ready, and submit tasks until the workers are busy."""
        self._collect()
        workers, spent = self._workers, monotonic() - self._started
        remaining = spent / (self._finished + 1) * self._unstarted
        workers.start_if_worthwhile(spent, remaining, self._unstarted)
        pool, capacity = workers.pool, workers.capacity(self._unstarted)
        while pool is not None and self._unstarted and len(self._futures) < capacity:
            task = self._next_task()
            self._futures[pool.submit(task.work)] = task
        self._next_poll = monotonic() + POLL_SECONDS

    def _collect(self) -> None:
        pool, lost = self._workers.pool, []
        for future in [future for future in self._futures if future.done()]:
            assert pool is not None
            try:
                result = pool.result(future)
            except BrokenExecutor:
                lost.append(future)
            else:
                task = self._futures.pop(future)
                self._finished += 1
                task.keep(result)
                if self._workers.is_remote:
                    self._activity = task.activity
        if lost:
            self._workers.record_loss()
            # A local pool is closed after a loss, which ends its other tasks too.
            for future in lost if self._workers.is_remote else list(self._futures):
                self._queue.append(self._futures.pop(future))
                self._unstarted += 1
