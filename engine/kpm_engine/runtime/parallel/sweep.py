"""Run independent tasks, with whatever workers are available.

The caller works through the tasks itself, and hands others out at its checkpoints. So it never
waits for a process to start, and a task that a worker drops is simply run again.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterable
from contextvars import copy_context
from dataclasses import dataclass
from time import monotonic, sleep
from typing import Any

from kpm_engine.runtime.messages import InputError
from kpm_engine.runtime.parallel.blas import one_blas_thread
from kpm_engine.runtime.parallel.pool import Ticket, Work, WorkerLost
from kpm_engine.runtime.parallel.workers import Workers, available_workers, offering
from kpm_engine.runtime.task import Cancelled, Watcher, checkpoint, part_of, report, watching

SECONDS_BETWEEN_ROUNDS = 0.004
MAX_LOSSES_ON_A_CLUSTER = 3


@dataclass(frozen=True, eq=False)
class Task:
    activity: str
    work: Work  # can be pickled, holds all its data, and may be run twice
    keep: Callable[[Any], None]  # hears the result once, on the caller's thread, in any order
    stays_here: bool = False  # it works on the caller's own objects; such a task comes first


def sweep(tasks: Iterable[Task], count: int, done_before: int = 0) -> None:
    """Run `count` tasks, drawing each from `tasks` only when its turn comes."""
    workers = available_workers()
    if workers is not None:
        _Sweep(workers, tasks, count, done_before).run()
        return
    for done, task in enumerate(tasks, done_before):
        with part_of(task.activity, done, done_before + count):
            result = task.work()
        task.keep(result)


class _Sweep(Watcher):
    """Also watches the caller's own task, to attend to the workers meanwhile."""

    def __init__(self, workers: Workers, tasks: Iterable[Task], count: int, before: int) -> None:
        self._workers, self._tasks, self._count, self._before = workers, iter(tasks), count, before
        self._undrawn, self._finished = count, 0
        self._unplaced: deque[Task] = deque()  # drawn, but with nobody
        self._away: dict[Task, Ticket] = {}
        self._own: Task | None = None
        self._failure: BaseException | None = None
        self._losses = 0
        self._activity, self._furthest = "", 0.0
        self._outside, self._thread = copy_context(), threading.get_ident()
        self._started = self._next_round = monotonic()

    def run(self) -> None:
        if self._count:
            first = self._draw()
            if first.stays_here or not self._workers.is_remote:
                self._run_here(first)
            else:
                self._unplaced.append(first)
        while self._finished < self._count:
            if self._workers.is_remote:
                self._attend()
                sleep(SECONDS_BETWEEN_ROUNDS)
            else:
                checkpoint()
                # With nothing left to begin, race the worker that is likely to finish last.
                self._run_here(self._draw() if self._waiting else next(reversed(self._away)))
        self._workers.seconds_swept += monotonic() - self._started

    def should_stop(self) -> bool:
        if self._failure is None:
            try:
                self._outside.copy().run(self._attend)
            except (Cancelled, Exception) as failure:  # not for the own task to catch
                self._failure = failure
        return self._failure is not None or self._own is None

    def progress(self, activity: str, fraction: float) -> None:
        self._outside.copy().run(self._report, fraction)

    @property
    def _waiting(self) -> int:
        return self._undrawn + len(self._unplaced)

    def _draw(self) -> Task:
        if self._unplaced:
            return self._unplaced.popleft()
        self._undrawn -= 1
        return next(self._tasks)

    def _run_here(self, task: Task) -> None:
        self._own, self._activity = task, task.activity
        # Pools never nest: only a lone task may pass the workers on to a sweep of its own.
        passed_on = self._workers if self._count == 1 else None
        try:
            with offering(passed_on), watching(self), one_blas_thread():
                report(task.activity, 0.0)
                result = task.work()
        except Cancelled:
            if self._failure is None and self._own is not None:
                raise
        if self._failure is not None:
            raise self._failure
        if self._own is not None:
            self._finish(task, result)

    def _finish(self, task: Task, result: Any) -> None:
        self._away.pop(task, None)
        self._finished += 1
        if task is self._own:
            self._own = None
        task.keep(result)

    def _report(self, own_fraction: float) -> None:
        done = min(self._finished + own_fraction, self._count)
        self._furthest = max(self._furthest, (self._before + done) / (self._before + self._count))
        report(self._activity, self._furthest)

    def _attend(self) -> None:
        checkpoint()
        if monotonic() < self._next_round or threading.get_ident() != self._thread:
            return
        self._collect()
        spent = monotonic() - self._started
        ahead = spent / (self._finished + 1) * self._waiting
        self._workers.start_if_worthwhile(spent, ahead, self._waiting)
        self._hand_out()
        self._next_round = monotonic() + SECONDS_BETWEEN_ROUNDS

    def _collect(self) -> None:
        pool, lost = self._workers.pool, []
        for task, ticket in list(self._away.items()):
            if pool is not None and ticket.done():
                try:
                    result = pool.collect(ticket)
                except WorkerLost:
                    lost.append(task)
                else:
                    self._finish(task, result)
                    if self._workers.is_remote:
                        self._activity = task.activity
                        self._report(0.0)
        if lost:
            self._take_back(lost)

    def _take_back(self, lost: list[Task]) -> None:
        self._losses += 1
        if not self._workers.is_remote:
            self._workers.dismiss()
            lost = list(self._away)
        elif self._losses >= MAX_LOSSES_ON_A_CLUSTER:
            raise InputError("The cluster's workers keep dying. They may need more memory.")
        for task in lost:
            del self._away[task]
            if task is not self._own:
                self._unplaced.append(task)

    def _hand_out(self) -> None:
        pool = self._workers.pool
        if pool is None or not self._waiting:
            return
        width = pool.width()
        while self._waiting and len(self._away) < self._room(width):
            task = self._draw()
            self._away[task] = pool.submit(task.work)

    def _room(self, width: int) -> int:
        if self._workers.is_remote:
            return self._workers.jobs or 2 * max(width, 1)
        # A spare task each keeps workers busy between rounds; near the end it would idle others.
        return 2 * width if self._waiting > 2 * (width + 1) else width
