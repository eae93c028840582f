"""Times and memory. A machine's speed drifts, so the contenders take turns."""

import json
import re
import sys
from pathlib import Path
from statistics import median
from time import perf_counter

import pytest

from tests.support import ROOT, SOURCES, run

needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")


def seconds(work, *arguments, **options):
    start = perf_counter()
    work(*arguments, **options)
    return perf_counter() - start


def by_turns(rounds, *works):
    """The median time of each piece of work."""
    times = [[seconds(work) for work in works] for _ in range(rounds)]
    return [median(column) for column in zip(*times, strict=True)]


def peak_megabytes():
    # Not getrusage, whose peak is inherited from the process that started this one.
    status = Path("/proc/self/status").read_text(encoding="ascii")
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e6


def in_a_fresh_process(setup, work):
    """Give the seconds that the statement `work` takes, and the whole process's peak megabytes."""
    script = f"""
from tests.benchmarks.timing import peak_megabytes, seconds
{setup}
print([seconds(lambda: {work}), peak_megabytes()])
"""
    finished = run(sys.executable, "-c", script, cwd=ROOT, PYTHONPATH=SOURCES)
    assert finished.returncode == 0, finished.stderr
    return json.loads(finished.stdout)
