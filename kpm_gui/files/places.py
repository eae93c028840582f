"""List the recent files."""

import json
from contextlib import suppress
from pathlib import Path

from kpm_engine.runtime import folders
from kpm_engine.runtime.files import write_atomically
from kpm_engine.runtime.messages import InputError

MAX_RECENT = 10


def recent_files() -> list[Path]:
    with suppress(OSError, ValueError, TypeError):
        return [
            Path(name) for name in json.loads((folders.state_folder() / "recent.json").read_bytes())
        ]
    return []


def remember_file(path: Path) -> None:
    """Put a file first among the recent ones. A failure loses little, so it is ignored."""
    names = dict.fromkeys(str(file.absolute()) for file in (path, *recent_files()))
    with suppress(OSError, InputError):
        folders.state_folder().mkdir(parents=True, exist_ok=True)
        write_atomically(
            folders.state_folder() / "recent.json", json.dumps([*names][:MAX_RECENT]).encode()
        )
