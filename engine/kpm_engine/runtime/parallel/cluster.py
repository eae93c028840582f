"""Run tasks on a Dask cluster, whose workers need this package but none of the user's files."""

import logging
import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Future
from contextlib import ExitStack, contextmanager
from time import monotonic
from typing import Any
from uuid import uuid4

import cloudpickle

from kpm_engine.runtime.identity import engine_fingerprint
from kpm_engine.runtime.messages import InputError
from kpm_engine.runtime.parallel.blas import one_blas_thread

SECONDS_TO_CONNECT = 3
SECONDS_BETWEEN_COUNTS = 1.0
SAME_VERSION = "Install the same version of kpm-explorer on every worker of the cluster."


class Cluster:
    """Submit tasks to Dask's executor, and turn its failures into one-line messages."""

    def __init__(self, address: str) -> None:
        if not address.strip():
            raise InputError("--scheduler needs an address, such as tcp://HOST:8786.")
        try:
            import dask
            from distributed import Client
        except ImportError:
            raise InputError(
                "--scheduler needs Dask, which is not installed: pip install distributed"
            ) from None
        self._address, self._threads, self._next_count = address, 0, 0.0
        with ExitStack() as stack:
            stack.enter_context(_quiet_dask())
            # A task carries its data, so a large one is no mistake.
            stack.enter_context(
                dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"})
            )
            try:
                self._client = Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
            except Exception:  # of many kinds, by how the address is wrong
                raise InputError(
                    f"No Dask scheduler answers at {address!r}. "
                    "Give the address that `dask scheduler` prints, such as tcp://HOST:8786."
                ) from None
            stack.callback(self._client.close)
            self._executor = self._client.get_executor()
            self._opened = stack.pop_all()

    def width(self) -> int:
        """Return how many tasks the cluster can run at once."""
        if monotonic() >= self._next_count:
            with self._reporting_lost_scheduler():
                self._threads = sum(self._client.nthreads().values())
            self._next_count = monotonic() + SECONDS_BETWEEN_COUNTS
        return self._threads

    def submit(self, work: Callable[[], Any]) -> Future[Any]:
        call = pickle.dumps(_RunOnLoad(cloudpickle.dumps(work)))
        with self._reporting_lost_scheduler():
            return self._executor.submit(pickle.loads, call, key=f"kpm-{uuid4().hex}")

    def result(self, future: Future[Any]) -> Any:
        """Return a finished task's result. Raise `BrokenExecutor` if its worker died."""
        from distributed import KilledWorker

        try:
            with self._reporting_lost_scheduler():
                return future.result()
        except KilledWorker as error:
            raise BrokenExecutor from error
        except ImportError as error:
            raise InputError(f"A worker cannot import {error.name}. {SAME_VERSION}") from None

    def close(self) -> None:
        self._opened.close()

    @contextmanager
    def _reporting_lost_scheduler(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if isinstance(error, OSError | CancelledError) or self._client.status != "running":
                raise InputError(f"The Dask scheduler at {self._address!r} was lost.") from None
            raise


class _RunOnLoad:
    """Run a task when unpickled, so that the scheduler sees only bytes and needs no engine."""

    def __init__(self, pickled: bytes) -> None:
        self._pickled = pickled

    def __reduce__(self) -> tuple[Any, ...]:
        return _run_if_same_engine, (engine_fingerprint(), self._pickled)


def _run_if_same_engine(engine: str, pickled: bytes) -> Any:
    if engine != engine_fingerprint():
        raise InputError(f"A worker has other code, so its results could differ. {SAME_VERSION}")
    work = pickle.loads(pickled)  # first, because it may load another BLAS library
    with one_blas_thread():
        return work()


@contextmanager
def _quiet_dask() -> Iterator[None]:
    """Silence Dask's tracebacks for failures that it recovers from or that we report."""
    loggers = [logging.getLogger(name) for name in ("distributed", "distributed.client", "tornado")]
    levels = [logger.level for logger in loggers]
    for logger in loggers:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
