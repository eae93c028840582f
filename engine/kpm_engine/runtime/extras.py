"""Import a heavy library that is installed only for those who need it."""

from collections.abc import Callable
from importlib import import_module, invalidate_caches
from importlib.util import find_spec
from typing import Any

from kpm_engine.runtime.messages import InputError
from kpm_engine.runtime.task import checkpoint, report

# Set by main.py, in a checkout. It takes an extra's name, and a function to call while it waits.
installer: Callable[[str, Callable[[], None]], None] | None = None


def import_extra(module: str, extra: str, purpose: str) -> Any:
    library = module.partition(".")[0]
    if find_spec(library) is None and installer is not None:
        report(f"Installing {library}, to read {purpose}", 0.0)
        try:
            installer(extra, checkpoint)
        except OSError as error:
            raise InputError(
                f"{purpose} need {library}, which was not installed. {error}"
            ) from None
        invalidate_caches()
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            f"{purpose} need the package {library}, from the extra kpm-explorer[{extra}]. "
            f"Install it with: pip install {library}"
        ) from None
