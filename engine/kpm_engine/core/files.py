"""Write a file whole, or not at all."""

import os
import shutil
from pathlib import Path
from uuid import uuid4

from kpm_engine.core.messages import InputError


def write_atomically(path: Path, contents: bytes) -> None:
    target = Path(os.path.realpath(path))  # through a link, so that the link survives
    scratch = target.with_name(f".{uuid4().hex}.part")
    try:
        try:
            with scratch.open("xb") as file:
                file.write(contents)
                file.flush()
                os.fsync(file.fileno())
            if target.is_file():
                shutil.copymode(target, scratch)
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path} cannot be saved ({error.strerror}).") from error
