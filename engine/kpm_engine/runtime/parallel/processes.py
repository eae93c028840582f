"""Worker processes on this machine, from joblib.

This uses joblib's executor rather than `Parallel`, which blocks its caller between results and
shares one pool among all threads: one view's Cancel would kill another's workers.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager, suppress
from time import monotonic, sleep
from typing import Any

from joblib.externals.loky import ProcessPoolExecutor

from kpm_engine.runtime.parallel.blas import THREAD_VARIABLES
from kpm_engine.runtime.parallel.pool import Work, WorkerLost, pack, run_packed

MAX_ON_WINDOWS = 60
SECONDS_TO_CLOSE = 1.0
# The safe path keeps a stray numpy.py in the user's folder from being imported.
ENVIRONMENT = dict.fromkeys((*THREAD_VARIABLES, "OMP_NUM_THREADS", "PYTHONSAFEPATH"), "1")


class Processes:
    """They start in the background. If one dies, all their tickets are lost."""

    def __init__(self, count: int) -> None:
        self._count = min(count, MAX_ON_WINDOWS) if sys.platform == "win32" else count
        lifeline, held_end = multiprocessing.Pipe(duplex=False)
        self._executor = ProcessPoolExecutor(
            self._count, initializer=_settle_in, initargs=(lifeline,), env=ENVIRONMENT
        )
        self._pipe_ends = [lifeline, held_end]
        # If a worker dies half-way through a message, the executor waits until these are closed.
        with suppress(AttributeError):
            self._pipe_ends.append(self._executor._call_queue._reader)
            self._pipe_ends.append(self._executor._result_queue._writer)
        with _interrupts_held():
            self._greeting: Future[Any] = self._executor.submit(os.getpid)
        self._latest = self._greeting

    def width(self) -> int:
        return self._count if self._greeting.done() else 0

    def submit(self, work: Work) -> Future[Any]:
        try:
            self._latest = self._executor.submit(run_packed, pack(work))
        except BrokenExecutor as error:
            self._latest = Future()
            self._latest.set_exception(error)
        return self._latest

    def collect(self, ticket: Future[Any]) -> Any:
        try:
            return ticket.result()
        except (BrokenExecutor, MemoryError) as error:
            raise WorkerLost from error

    def close(self) -> None:
        # The executor's thread crashes if it is shut down before it has seen the latest task.
        deadline = monotonic() + SECONDS_TO_CLOSE / 10
        while not (self._latest.running() or self._latest.done()) and monotonic() < deadline:
            sleep(0.001)
        rescue = threading.Timer(SECONDS_TO_CLOSE, self._close_pipes)
        rescue.start()
        try:
            self._executor.shutdown(kill_workers=True)
        finally:
            rescue.cancel()
            rescue.join()
            self._close_pipes()

    def _close_pipes(self) -> None:
        for end in self._pipe_ends:
            end.close()


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Children inherit the mask, so Ctrl+C draws no traceback from one that is still starting."""
    if sys.platform == "win32":
        yield
        return
    from multiprocessing import resource_tracker

    resource_tracker.ensure_running()  # starting it later would lift the mask
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _settle_in(lifeline: Any) -> None:
    """Leave Ctrl+C to the parent, and end when it does, even if it is killed."""

    def follow_parent() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow_parent, daemon=True).start()
