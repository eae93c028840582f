"""The table of sub-commands, and the error handling that they share."""

import errno
import io
import os
import sys
from collections.abc import Callable
from types import ModuleType

from kpm_engine.cli import benchmark, figure, fit, inspect, predict, report, slope, spectrum
from kpm_engine.cli.options import PROGRAM, Parser
from kpm_engine.data.sources.benchmarks import BenchmarksUnavailable
from kpm_engine.runtime.messages import InputError

# Each module has `configure(parser)` and `run(arguments)`, and its docstring is its help.
COMMANDS: dict[str, ModuleType] = {
    "fit": fit,
    "benchmark": benchmark,
    "inspect": inspect,
    "slope": slope,
    "spectrum": spectrum,
    "figure": figure,
    "predict": predict,
    "report": report,
}

BAD_INPUT = 2
INTERRUPTED = 130
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def run_command(name: str, argv: list[str]) -> int:
    command = COMMANDS[name]
    parser = Parser(prog=f"{PROGRAM} {name}", description=command.__doc__)
    command.configure(parser)
    command.run(parser.parse_intermixed_args(argv))
    return 0


def with_clean_errors(action: Callable[[], int]) -> int:
    """Run a command; bad input becomes one line on standard error and status 2."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows pipes default to an encoding without σ and λ.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        try:
            return action()
        finally:  # also after --help, which exits
            sys.stdout.flush()
    except InputError as error:
        print_error(error)
        return BAD_INPUT
    except MemoryError:
        print_error(InputError("There is not enough memory for these data. Use fewer points."))
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    except OSError as error:
        if error.errno in NO_ROOM:
            print_error(InputError(f"The output cannot be written ({error.strerror})."))
        elif not _is_closed_pipe(error):
            raise
        # Python flushes again as it ends, and would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return BAD_INPUT if error.errno in NO_ROOM else 1


def _is_closed_pipe(error: OSError) -> bool:
    """Tell whether the reader of our output has gone, as with `| head`."""
    is_as_on_windows = sys.platform == "win32" and error.errno == errno.EINVAL
    return isinstance(error, BrokenPipeError) or (is_as_on_windows and error.filename is None)


def print_error(error: Exception) -> None:
    message = " ".join(str(error).splitlines())
    if isinstance(error, BenchmarksUnavailable):
        message += " To use a copy you have, set KPM_DATA to the folder that holds benchmarks.mat."
    print(f"{PROGRAM}: {message}", file=sys.stderr)
