"""What a sweep needs from the workers that it hands tasks to."""

import pickle
from collections.abc import Callable
from typing import Any, Protocol

from kpm_engine.runtime.parallel.blas import one_blas_thread

Work = Callable[[], Any]


class WorkerLost(Exception):
    """The task was not at fault, as far as is known, and can be run again."""


class Ticket(Protocol):
    def done(self) -> bool: ...


class Pool(Protocol):
    def width(self) -> int:
        """How many tasks it can run at once just now."""

    def submit(self, work: Work) -> Ticket: ...

    def collect(self, ticket: Any) -> Any:
        """The result of a ticket that is done. Raises the task's own error, or `WorkerLost`."""

    def close(self) -> None:
        """Abandon whatever is still running."""


def pack(work: Work) -> bytes:
    """A copy as of now: the sender may go on to change the original."""
    import cloudpickle  # a generator's law holds closures

    return cloudpickle.dumps(work)


def run_packed(packed: bytes) -> Any:
    work = pickle.loads(packed)
    with one_blas_thread():
        return work()
