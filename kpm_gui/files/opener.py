"""Open a table, scene or lesson from a dialog, a drop, the clipboard or the recent files."""

from pathlib import Path

from PySide6.QtCore import QMimeData, QObject, Signal
from PySide6.QtWidgets import QApplication, QWidget

from kpm_engine.data.sources.data_file import DataFile
from kpm_engine.workspaces.scenes.archive import is_scene
from kpm_engine.workspaces.scenes.course import is_lesson
from kpm_gui.dialogs import TABLES_AND_SCENES, ask_for_file, tell
from kpm_gui.files import places
from kpm_gui.files.scene_file import SceneFile
from kpm_gui.files.table_dialog import TableDialog

PASTED = "Pasted table"


class Opener(QObject):
    table_opened = Signal(object)  # each with a `DataFile`
    table_changed = Signal(object)
    models_opened = Signal(object)
    lesson_chosen = Signal(object)  # with its path

    def __init__(self, window: QWidget, scene_file: SceneFile) -> None:
        super().__init__()
        self._window, self._scene_file = window, scene_file

    def ask(self) -> None:
        beside = next(iter(places.recent_files()), None)
        path = ask_for_file(self._window, "Open a table or a scene", TABLES_AND_SCENES, beside)
        if path is not None:
            self.open(path)

    def open(self, path: Path) -> None:
        if is_lesson(path):
            self.lesson_chosen.emit(path)
            return
        if is_scene(path):
            self._scene_file.open(path)
            return
        dialog = self._preview(str(path), path)
        dialog.chosen.connect(self.table_opened)
        dialog.accepted.connect(lambda: places.remember_file(path))

    def revise(self, source: DataFile) -> None:
        self._preview(source.name, source).chosen.connect(self.table_changed)

    def paste(self) -> None:
        self.take(contents_of(QApplication.clipboard().mimeData()))

    def take(self, contents: Path | bytes | None) -> None:
        if isinstance(contents, Path):
            self.open(contents)
        elif contents is not None:
            self._preview(PASTED, contents).chosen.connect(self.table_opened)
        else:
            tell(self._window, "The clipboard holds no table. Copy some rows, or a file, first.")

    def _preview(self, name: str, origin: Path | bytes | DataFile) -> TableDialog:
        dialog = TableDialog(self._window, name, origin)
        dialog.models_found.connect(self.models_opened)
        dialog.open()
        return dialog


def contents_of(carried: QMimeData | None) -> Path | bytes | None:
    """Return the first file of a drop or a paste, or else its text if that has several lines."""
    if carried is None:
        return None
    if files := [url.toLocalFile() for url in carried.urls() if url.isLocalFile()]:
        return Path(files[0])
    text = carried.text()
    return text.encode(errors="replace") if "\n" in text.strip() else None
