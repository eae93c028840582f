"""Define and apply the flags that say where a command's sweeps run."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from kpm_engine.runtime.messages import require_whole
from kpm_engine.runtime.parallel.workers import using_workers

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
