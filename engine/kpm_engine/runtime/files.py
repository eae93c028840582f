"""Open a user's file with clear error messages, and write files atomically."""

import os
import shutil
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from kpm_engine.runtime.messages import InputError
from kpm_engine.runtime.part_files import part_file

CLOSE_IT = "If it is open in Excel or another program, close it there and try again."


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Put the file's name before the message of any `InputError` raised in the block."""
    try:
        yield
    except InputError as error:
        error.args = (f"{Path(name).name or name}: {error}",)
        raise


@contextmanager
def reading(path: Path) -> Iterator[BinaryIO]:
    try:
        if path.is_dir():
            raise InputError("This is a folder, not a file.")
        with path.open("rb") as file:
            yield file
    except OSError as error:
        advice = f" {CLOSE_IT}" if _may_be_in_use(error) else ""
        raise InputError(f"The file cannot be read ({_reason(error)}).{advice}") from error


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Open a temporary file, which replaces `path` only if the block raises no error."""
    target = Path(os.path.realpath(path))  # through a link, so that the link survives
    try:
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise InputError(f"{path} cannot be saved: it is read-only, or not an ordinary file.")
        with part_file(target.parent) as scratch:
            with scratch.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if target.is_file():
                shutil.copymode(target, scratch)
            scratch.replace(target)
    except OSError as error:
        is_in_use = _may_be_in_use(error) and error.filename2 is not None  # only when replacing
        advice = f" {CLOSE_IT}" if is_in_use else ""
        raise InputError(f"{path} cannot be saved ({_reason(error)}).{advice}") from error


def _may_be_in_use(error: OSError) -> bool:
    """Tell whether another program may hold the file. Windows only says that access is denied."""
    return sys.platform == "win32" and isinstance(error, PermissionError)


def _reason(error: OSError) -> str:
    return str(error.strerror or error).rstrip(".")


def write_atomically(path: Path, contents: bytes) -> None:
    with replacing(path) as file:
        file.write(contents)


def check_target(path: Path, endings: Collection[str], inputs: Collection[Path] = ()) -> None:
    """Refuse an unusable output path, before any slow work is done for it."""
    check_not_input(path, inputs)
    if path.suffix.lower() not in endings:
        listed = f"{'one of ' if len(endings) > 1 else ''}{', '.join(endings)}"
        raise InputError(f"The name {path.name!r} must end in {listed}.")
    if not path.parent.is_dir():
        raise InputError(f"{path.name} cannot be saved: there is no folder {path.parent}.")


def check_not_input(path: Path, inputs: Collection[Path]) -> None:
    if os.path.isfile(path) and any(os.path.isfile(f) and path.samefile(f) for f in inputs):  # noqa: PTH113
        raise overwrite_error(path)


def overwrite_error(path: Path) -> InputError:
    """Return the error that refuses to overwrite an input file."""
    return InputError(f"{path.name} holds the data. Save this under another name.")
