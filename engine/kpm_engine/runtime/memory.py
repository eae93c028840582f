"""Measure the available memory, and return freed memory to the system."""

import ctypes
import math
import re
import sys
from pathlib import Path

from kpm_engine.runtime.messages import InputError

MAX_UNCHECKED_BYTES = 100e6  # any machine has this much
CONTROL_GROUPS = Path("/sys/fs/cgroup")


def release_free_memory() -> None:
    """Return the freed arrays that glibc keeps, which reach tens of megabytes over many fits."""
    if sys.platform == "linux":
        trim = getattr(ctypes.CDLL(None), "malloc_trim", None)
        if trim is not None:
            trim(0)


def require_memory(needed: float, job: str, n: int, advice: str) -> None:
    """Refuse a job on n points that needs more bytes than are available."""
    if needed <= MAX_UNCHECKED_BYTES or needed <= (available := available_memory()):
        return
    fitting = max(1, int(0.8 * n * available / needed))
    fitting = round(fitting, 2 - len(str(fitting)))
    raise InputError(
        f"{job} on {n:,} points needs about {needed / 1e9:.1f} GB of memory, and "
        f"{available / 1e9:.1f} GB is available. Train on {fitting:,} points or fewer, or {advice}."
    )


def available_memory() -> float:
    """Return the bytes that can be used without swapping or passing a container's limit."""
    import psutil

    free = float(psutil.virtual_memory().available)
    # psutil sees only the host. A container's cached files can be dropped, so they do not count.
    for folder, limit, used in (
        (CONTROL_GROUPS, "memory.max", "anon"),
        (CONTROL_GROUPS / "memory", "memory.limit_in_bytes", "total_rss"),
    ):
        taken = _number_in(folder / "memory.stat", used)
        if taken < math.inf:
            free = min(free, max(_number_in(folder / limit) - taken, 0))
    return free


def _number_in(path: Path, label: str = "") -> float:
    """Read the number on the line that starts with the label, or infinity if there is none."""
    try:
        found = re.search(rf"^{label}\s*(\d+)", path.read_text(encoding="ascii"), re.MULTILINE)
    except OSError:
        return math.inf
    return float(found[1]) if found else math.inf
