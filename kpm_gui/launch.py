"""Run the `kpm-explorer` command: a sub-command if one is named, else the window."""

import gc
import io
import os
import sys
import traceback
from contextlib import redirect_stderr, redirect_stdout

from kpm_engine.runtime.parallel.blas import THREAD_VARIABLES
from kpm_engine.runtime.part_files import remove_abandoned
from kpm_gui.systems import show_error

MAX_LETTERS = 2_000  # that a message box has room for


def main(argv: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if argv is None else argv
    _limit_blas(is_all_tasks=arguments[:1] == ["benchmark"])
    remove_abandoned()
    gc.disable()  # imports make no garbage, and searching for it slows them by a tenth
    from kpm_engine.cli.commands import COMMANDS, run_command, with_clean_errors

    if arguments and arguments[0] in COMMANDS:
        gc.enable()
        return with_clean_errors(lambda: run_command(arguments[0], arguments[1:]))
    from kpm_gui.startup import open_window

    try:
        return with_clean_errors(lambda: open_window(arguments))
    finally:
        gc.enable()


def main_without_console() -> int:
    """Run `kpm-explorer-window`. On Windows it has no console, so it shows an error in a box."""
    if sys.stderr is not None:
        return main()
    messages = io.StringIO()
    with redirect_stdout(messages), redirect_stderr(messages):
        try:
            status = main()
        except SystemExit as stop:  # as after --help
            status = stop.code if isinstance(stop.code, int) else 1
        except Exception:
            traceback.print_exc()
            status = 1
    if status:
        show_error(messages.getvalue()[-MAX_LETTERS:])
    return status


def _limit_blas(is_all_tasks: bool) -> None:
    """Limit the number of BLAS threads, which use the processor even while they wait.

    With one on every core, they would slow the window and each other.
    This must run before numpy is imported. The tasks of a sweep take one thread each.
    """
    threads = 1 if is_all_tasks else max(1, min((os.cpu_count() or 1) // 2, 4))
    for variable in THREAD_VARIABLES:
        os.environ.setdefault(variable, os.environ.get("OMP_NUM_THREADS", str(threads)))
