"""Where a command's slow work runs, and its progress bars on standard error."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from kpm_engine.runtime.messages import require_whole
from kpm_engine.runtime.parallel.workers import using_workers
from kpm_engine.runtime.task import Watcher, watching

SECONDS_BEFORE_BAR = 1.0


MAX_JOBS = 1_024


def add_worker_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("workers").add_argument
    add("--jobs", type=int, metavar="N", help="how many tasks run at once (one for each core)")
    add("--scheduler", metavar="ADDRESS", help="run them on the Dask cluster at this address")


@contextmanager
def workers_from(arguments: argparse.Namespace) -> Iterator[None]:
    """Run the sweeps inside the block on the workers that --jobs and --scheduler ask for."""
    if arguments.jobs is not None:
        require_whole("--jobs", arguments.jobs, 1, MAX_JOBS)
    with using_workers(arguments.jobs, arguments.scheduler) as workers:
        if workers.pool is not None and not workers.pool.width():
            print("The cluster has no workers yet. Waiting for one.", file=sys.stderr)
        yield


class _Bars(Watcher):
    def __init__(self) -> None:
        self._activity = ""
        self._bar: Any = None

    def progress(self, activity: str, fraction: float) -> None:
        from tqdm import tqdm

        if activity != self._activity:
            self.close()
            self._activity = activity
            layout = "{desc}: {percentage:3.0f}%|{bar}|"
            self._bar = tqdm(
                desc=activity,
                total=1,
                initial=fraction,
                bar_format=layout,
                delay=SECONDS_BEFORE_BAR,
                mininterval=0.5,
                miniters=0,
                leave=False,
            )
        self._bar.update(fraction - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


@contextmanager
def progress_bars() -> Iterator[None]:
    """Show a progress bar for each slow activity, if standard error is a terminal."""
    bars = _Bars()
    try:
        with watching(bars if sys.stderr.isatty() else Watcher()):
            yield
    finally:
        bars.close()
