"""Hold BLAS to one thread, so that tasks neither crowd the cores nor round differently."""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from typing import Any

THREAD_VARIABLES = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")

# The limit belongs to the whole process, so the last of its holders lifts it.
_lock = threading.Lock()
_limits = ExitStack()
_holders = 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    global _holders
    with _lock:
        for library in _loaded_libraries(len(sys.modules)):
            if (threads := library.num_threads) != 1:
                library.set_num_threads(1)
                _limits.callback(library.set_num_threads, threads)
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limits.close()


@lru_cache(maxsize=1)
def _loaded_libraries(module_count: int) -> list[Any]:
    """The search takes milliseconds, and only an import can change what it finds."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas").lib_controllers
