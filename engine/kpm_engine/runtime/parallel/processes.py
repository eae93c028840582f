"""Run tasks in worker processes on this machine, with loky's executor from joblib.

joblib's `Parallel` would not do: it blocks its caller between results, and shares one pool among
all threads, so one view's Cancel would kill another's workers.
"""

import multiprocessing
import os
import pickle
import shutil
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import gettempdir
from time import monotonic, sleep
from typing import Any
from uuid import uuid4

import cloudpickle  # a generator's law holds closures, which pickle refuses
from joblib.externals.loky import ProcessPoolExecutor

from kpm_engine.runtime.parallel.blas import THREAD_VARIABLES

MAX_WORKERS_ON_WINDOWS = 60
MAX_SECONDS_BEFORE_SHUTDOWN = 0.1
# The safe path keeps a stray numpy.py in the user's folder from being imported.
ENVIRONMENT = dict.fromkeys((*THREAD_VARIABLES, "OMP_NUM_THREADS", "PYTHONSAFEPATH"), "1")


class Processes:
    """Start workers in the background, and submit tasks to them.

    Tasks and results travel in temporary files. The executor's pipes then carry only short
    messages: it would wait for ever if a worker died half-way through a long one.
    """

    def __init__(self, count: int) -> None:
        self._count = min(count, MAX_WORKERS_ON_WINDOWS) if sys.platform == "win32" else count
        self._folder = Path(gettempdir()) / f"kpm-sweep-{uuid4().hex}"
        self._pipe = multiprocessing.Pipe(duplex=False)
        try:
            self._executor = ProcessPoolExecutor(
                self._count,
                initializer=_start_worker,
                initargs=(self._pipe[0], self._folder),
                env=ENVIRONMENT,
            )
            with _ctrl_c_blocked():
                self._first: Future[Any] = self._executor.submit(os.getpid)
        except BaseException:
            self._release()
            raise
        self._latest = self._first

    def width(self) -> int:
        """Return how many tasks can run at once, which is 0 until a worker has started."""
        return self._count if self._first.done() else 0

    def submit(self, work: Callable[[], Any]) -> Future[Any]:
        path = self._folder / uuid4().hex
        try:
            # Only now is there a worker to remove the folder, should this process be killed.
            if self._latest is self._first:
                self._folder.mkdir(mode=0o700)
            path.write_bytes(cloudpickle.dumps(work))
            self._latest = self._executor.submit(_run_file, path)
        except (BrokenExecutor, OSError) as error:
            self._latest = Future()
            self._latest.set_exception(error)
        return self._latest

    def result(self, future: Future[Any]) -> Any:
        """Return a finished task's result. Raise `BrokenExecutor` if it should be run again."""
        try:
            path = future.result()
            result = pickle.loads(path.read_bytes())
            path.unlink()
        except (MemoryError, OSError) as error:  # the caller can run it without either cost
            raise BrokenExecutor from error
        return result

    def close(self) -> None:
        """Kill the workers, and abandon their tasks."""
        # The executor's thread crashes if it is shut down before it has seen the latest task.
        deadline = monotonic() + MAX_SECONDS_BEFORE_SHUTDOWN
        while not (self._latest.running() or self._latest.done()) and monotonic() < deadline:
            sleep(0.001)
        try:
            self._executor.shutdown(kill_workers=True)
        finally:
            self._release()

    def _release(self) -> None:
        for end in self._pipe:
            end.close()
        shutil.rmtree(self._folder, ignore_errors=True)


def _run_file(path: Path) -> Path:
    """Run the task that is pickled in the file, and replace it by its result."""
    work = pickle.loads(path.read_bytes())
    path.write_bytes(cloudpickle.dumps(work()))
    return path


def _start_worker(parent_pipe: Any, folder: Path) -> None:
    """Make this worker ignore Ctrl+C, and end when its parent does, even if that is killed."""

    def exit_with_parent() -> None:
        with suppress(EOFError, OSError):
            parent_pipe.recv_bytes()  # nothing is sent: this waits until the other end closes
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()


@contextmanager
def _ctrl_c_blocked() -> Iterator[None]:
    """Block Ctrl+C for the processes started inside, which would print a traceback on it."""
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
