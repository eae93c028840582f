"""Keep the theme and the window's layout between runs."""

from contextlib import suppress

import msgspec
from PySide6.QtWidgets import QSplitter, QWidget

from kpm_engine.runtime import folders
from kpm_engine.runtime.files import write_atomically
from kpm_engine.runtime.messages import InputError

FILE_NAME = "window.json"


class Preferences(msgspec.Struct):
    theme: str | None = None  # None follows the system
    has_invited: bool = False  # to the first lesson
    geometry: bytes = b""
    splitters: dict[str, bytes] = {}

    @classmethod
    def load(cls) -> "Preferences":
        with suppress(OSError, msgspec.DecodeError, UnicodeError):
            return msgspec.json.decode((folders.state_folder() / FILE_NAME).read_bytes(), type=cls)
        return cls()

    def save(self) -> None:
        """Write the preferences. A failure loses little, so it is ignored."""
        with suppress(OSError, InputError):
            folders.state_folder().mkdir(parents=True, exist_ok=True)
            write_atomically(folders.state_folder() / FILE_NAME, msgspec.json.encode(self))

    def watch(self, name: str, workspace: QWidget) -> None:
        """Restore a workspace's splitters, and record their positions when they are moved."""
        for index, splitter in enumerate(workspace.findChildren(QSplitter)):
            key = f"{name} {index} of {splitter.count()}"
            if key in self.splitters:
                splitter.restoreState(self.splitters[key])

            def note(*_: int, key: str = key, splitter: QSplitter = splitter) -> None:
                self.splitters[key] = bytes(splitter.saveState().data())

            splitter.splitterMoved.connect(note)
