"""The workers of a Dask cluster. They need this package, and nothing else of the user's."""

import logging
import pickle
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from time import monotonic
from typing import Any
from uuid import uuid4

from kpm_engine.runtime.identity import engine_fingerprint
from kpm_engine.runtime.messages import InputError
from kpm_engine.runtime.parallel.pool import Work, WorkerLost, pack, run_packed

SECONDS_TO_CONNECT = 3
SECONDS_BETWEEN_COUNTS = 1.0
SAME_VERSION = "Install the same version of kpm-explorer on every worker of the cluster."


class Cluster:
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
            self._opened = stack.pop_all()

    def width(self) -> int:
        if monotonic() >= self._next_count:
            with self._connected():
                self._threads = sum(self._client.nthreads().values())
            self._next_count = monotonic() + SECONDS_BETWEEN_COUNTS
        return self._threads

    def submit(self, work: Work) -> Any:
        parcel = pickle.dumps(_Parcel(pack(work)))
        with self._connected():
            return self._client.submit(pickle.loads, parcel, key=f"kpm-{uuid4().hex}")

    def collect(self, ticket: Any) -> Any:
        from distributed import KilledWorker

        try:
            with self._connected():
                return ticket.result()
        except KilledWorker as error:
            raise WorkerLost from error
        except ImportError as error:
            raise InputError(f"A worker cannot import {error.name}. {SAME_VERSION}") from None

    def close(self) -> None:
        self._opened.close()

    @contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if isinstance(error, OSError | CancelledError) or self._client.status != "running":
                raise InputError(f"The Dask scheduler at {self._address!r} was lost.") from None
            raise


class _Parcel:
    """Runs its task on being unpickled. The scheduler thus sees only bytes, and needs no engine."""

    def __init__(self, packed: bytes) -> None:
        self._packed = packed

    def __reduce__(self) -> tuple[Any, ...]:
        return _run_if_same_engine, (engine_fingerprint(), self._packed)


def _run_if_same_engine(engine: str, packed: bytes) -> Any:
    if engine != engine_fingerprint():
        raise InputError(f"A worker has other code, so its results could differ. {SAME_VERSION}")
    return run_packed(packed)


@contextmanager
def _quiet_dask() -> Iterator[None]:
    """Dask logs tracebacks for troubles that it mends, or that we report in one line."""
    loggers = [logging.getLogger(name) for name in ("distributed", "distributed.client", "tornado")]
    levels = [logger.level for logger in loggers]
    for logger in loggers:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
