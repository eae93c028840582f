"""Write a scene's file, and detect whether something else has changed it since."""

import os
from dataclasses import dataclass
from hashlib import file_digest
from pathlib import Path

from kpm_engine.runtime import files
from kpm_engine.workspaces.scenes.archive import save_scene
from kpm_engine.workspaces.scenes.scene import Scene


@dataclass
class SavedFile:
    """Track one file's contents. The methods read all of it, so call them in the background."""

    path: Path
    digest: str = ""  # of what the file held when it was last opened or saved here

    @classmethod
    def before_opening(cls, path: Path) -> "SavedFile":
        """Note the contents first, so that a change during the reading is not missed."""
        return cls(path.absolute(), _digest(path))

    def has_changed(self) -> bool:
        """Return whether a save would lose something. Dates cannot tell, as syncing resets them."""
        return os.path.isfile(self.path) and _digest(self.path) != self.digest  # noqa: PTH113

    def write(self, scene: Scene) -> None:
        save_scene(scene, self.path)
        self.digest = _digest(self.path)


def _digest(path: Path) -> str:
    with files.naming(str(path)), files.reading(path) as file:
        return file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
