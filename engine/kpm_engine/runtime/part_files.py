"""Name the temporary file of a save, and remove those that a killed process has left behind.

Such a file lies beside its target, in a folder that may never be used again. So each save keeps a
note of that folder among the program's state, and holds the note locked for as long as it runs.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from kpm_engine.runtime import folders


@contextmanager
def part_file(folder: Path) -> Iterator[Path]:
    """Yield an unused path in the folder, and remove whatever is there when the block ends."""
    remove_abandoned()
    note = _notes() / uuid4().hex
    part = _part_of(note, folder)
    with ExitStack() as stack:
        with suppress(OSError):  # a save matters more than the tidying after it
            note.parent.mkdir(parents=True, exist_ok=True)
            stack.callback(_remove, note)
            file = stack.enter_context(note.open("xb", buffering=0))
            _lock(file)
            file.write(os.fsencode(folder))
        stack.callback(_remove, part)
        yield part


def remove_abandoned() -> None:
    with suppress(OSError):
        for note in _notes().iterdir():
            with suppress(OSError):
                with note.open("r+b") as file:
                    _lock(file)
                    folder = os.fsdecode(file.read())
                if folder:  # an empty note may be about to be locked by its writer
                    _part_of(note, Path(folder)).unlink(missing_ok=True)
                    note.unlink()


def _notes() -> Path:
    return folders.state_folder() / "saving"


def _part_of(note: Path, folder: Path) -> Path:
    return folder / f".{note.name}.part"


def _lock(file: BinaryIO) -> None:
    """Lock the file until it is closed or its process dies. Raise `OSError` if it is locked."""
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
