"""Cancellation and progress for long computations.

Slow code calls `checkpoint` and `report`. Both do nothing unless a caller is `watching`,
so the mathematics needs no extra arguments and runs unchanged in a plain script.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")


class Cancelled(BaseException):
    """The result is no longer wanted. Not an `Exception`, so no library swallows it."""


class Watcher:
    """Decides whether a computation goes on, and hears how far it has come."""

    def should_stop(self) -> bool:
        return False

    def progress(self, activity: str, fraction: float) -> None:
        pass


class _Part(Watcher):
    def __init__(self, whole: Watcher, activity: str, done: float, total: float) -> None:
        self._whole, self._activity, self._done, self._total = whole, activity, done, total
        self._furthest = 0.0

    def should_stop(self) -> bool:
        return self._whole.should_stop()

    def progress(self, activity: str, fraction: float) -> None:
        self._furthest = max(self._furthest, fraction)
        self._whole.progress(self._activity, (self._done + self._furthest) / self._total)


_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)
_before_slow_work: ContextVar[Callable[[], None] | None] = ContextVar("slow work", default=None)


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


@contextmanager
def part_of(activity: str, done: float, total: float) -> Iterator[None]:
    """Count all progress inside as the next of `total` equal parts of the activity."""
    report(activity, done / total)
    with watching(_Part(_watcher.get() or Watcher(), activity, done, total)):
        yield


@contextmanager
def before_slow_work(action: Callable[[], None]) -> Iterator[None]:
    """Run the action at each `announce_slow_work`. The window uses it to show what it has."""
    token = _before_slow_work.set(action)
    try:
        yield
    finally:
        _before_slow_work.reset(token)


def announce_slow_work() -> None:
    """Say that the user is about to wait. Call it where no result is half made."""
    if (action := _before_slow_work.get()) is not None:
        with before_slow_work(checkpoint):  # the action may do slow work of its own
            action()


def checkpoint() -> None:
    """Raise `Cancelled` if the work should stop. Call it only where stopping is safe."""
    watcher = _watcher.get()
    if watcher is not None and watcher.should_stop():
        raise Cancelled


def report(activity: str, fraction: float) -> None:
    checkpoint()
    watcher = _watcher.get()
    if watcher is not None:
        watcher.progress(activity, fraction)


class _SlowWorkError(Exception):
    """Abandons an attempt that was to be made only if it is quick."""


def if_quick(work: Callable[[], T]) -> T | None:
    """Do the work, or give it up and return None as soon as it announces that it is slow."""

    def give_up() -> None:
        raise _SlowWorkError

    try:
        with before_slow_work(give_up):
            return work()
    except _SlowWorkError:
        return None
