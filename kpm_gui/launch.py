"""The `kpm-explorer` command: a sub-command if one is named, else the window."""

import os
import sys

BLAS_THREAD_VARIABLES = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def main(argv: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if argv is None else argv
    _spare_a_core()
    from kpm_engine.cli.commands import COMMANDS, run_command, with_clean_errors

    if arguments and arguments[0] in COMMANDS:
        return with_clean_errors(lambda: run_command(arguments[0], arguments[1:]))
    from kpm_gui.startup import open_window

    return with_clean_errors(lambda: open_window(arguments))


def _spare_a_core() -> None:
    """BLAS threads spin while they wait. On every core, they starve the window and each other.

    This must run before numpy is imported.
    """
    threads = max(1, min((os.cpu_count() or 1) // 2, 4))
    for variable in BLAS_THREAD_VARIABLES:
        os.environ.setdefault(variable, os.environ.get("OMP_NUM_THREADS", str(threads)))
