"""How much memory there is to be had, and giving freed memory back to the system."""

import ctypes
import math
import os
import re
import sys
from pathlib import Path

from kpm_engine.runtime.messages import InputError

ALWAYS_THERE = 100e6  # bytes; not worth asking the system about
CONTROL_GROUPS = Path("/sys/fs/cgroup")


def release_free_memory() -> None:
    """glibc keeps freed arrays for reuse, and over many fits they add up to tens of megabytes."""
    if sys.platform == "linux":
        trim = getattr(ctypes.CDLL(None), "malloc_trim", None)
        if trim is not None:
            trim(0)


def require_memory(needed: float, job: str, n: int, advice: str) -> None:
    """Refuse a job on n points that needs more bytes than are available."""
    if needed <= ALWAYS_THERE or needed <= (available := available_memory()):
        return
    fitting = max(1, int(0.8 * n * available / needed))
    fitting = round(fitting, 2 - len(str(fitting)))
    raise InputError(
        f"{job} on {n:,} points needs about {needed / 1e9:.1f} GB of memory, and "
        f"{available / 1e9:.1f} GB is available. Train on {fitting:,} points or fewer, or {advice}."
    )


def available_memory() -> float:
    """In bytes, without swapping; infinite if the system does not say."""
    if sys.platform == "win32":
        status = (ctypes.c_uint64 * 8)(64)  # a MEMORYSTATUSEX, which begins with its own size
        is_known = ctypes.windll.kernel32.GlobalMemoryStatusEx(status)
        return float(status[2]) if is_known else math.inf
    free = 1024 * _number_in(Path("/proc/meminfo"), "MemAvailable:")
    if free == math.inf:  # macOS frees or compresses memory on demand, so take all there is
        return float(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    # A container has a limit of its own. Its cached files can be dropped, so they do not count.
    for folder, limit, used in (
        (CONTROL_GROUPS, "memory.max", "anon"),
        (CONTROL_GROUPS / "memory", "memory.limit_in_bytes", "total_rss"),
    ):
        taken = _number_in(folder / "memory.stat", used)
        if taken < math.inf:
            free = min(free, max(_number_in(folder / limit) - taken, 0))
    return free


def _number_in(path: Path, label: str = "") -> float:
    """The number on the line that starts with the label; infinite if there is none."""
    try:
        found = re.search(rf"^{label}\s*(\d+)", path.read_text(encoding="ascii"), re.MULTILINE)
    except OSError:
        return math.inf
    return float(found[1]) if found else math.inf
