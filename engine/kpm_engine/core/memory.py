"""Give freed memory back to the system."""

import ctypes
import sys


def release_free_memory() -> None:
    """glibc keeps freed arrays for reuse, and over many fits they add up to tens of megabytes."""
    if sys.platform == "linux":
        trim = getattr(ctypes.CDLL(None), "malloc_trim", None)
        if trim is not None:
            trim(0)
