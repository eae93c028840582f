"""Limit BLAS to one thread, so that tasks do not compete for cores or round differently."""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from typing import Any

THREAD_VARIABLES = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")

# The limit belongs to the whole process, so it is lifted when the last block ends.
_lock = threading.Lock()
_limits = ExitStack()
_open_blocks = 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Limit every loaded BLAS library to one thread inside the block.

    Apple's Accelerate cannot be limited once it is loaded. It obeys only its variable among
    `THREAD_VARIABLES`, which the launcher and every worker process set before numpy is imported.
    """
    global _open_blocks
    with _lock:
        for library in _loaded_libraries(len(sys.modules)):
            if (threads := library.num_threads) != 1:
                library.set_num_threads(1)
                _limits.callback(library.set_num_threads, threads)
        _open_blocks += 1
    try:
        yield
    finally:
        with _lock:
            _open_blocks -= 1
            if not _open_blocks:
                _limits.close()


@lru_cache(maxsize=1)
def _loaded_libraries(module_count: int) -> list[Any]:
    """Find the loaded BLAS libraries. This is slow, so it is repeated only after an import."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas").lib_controllers
