"""Cancellation and progress for long computations.

Slow code calls `checkpoint` and `report`. Both do nothing unless a caller is `watching`,
so the mathematics needs no extra arguments and runs unchanged in a plain script.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class Cancelled(BaseException):
    """The result is no longer wanted. Not an `Exception`, so no library swallows it."""


class Watcher:
    """Decides whether a computation goes on, and hears how far it has come."""

    def should_stop(self) -> bool:
        return False

    def progress(self, activity: str, fraction: float) -> None:
        pass


_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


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
