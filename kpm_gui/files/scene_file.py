"""Open, save and recover scenes, and ask before changes are lost."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal

from kpm_engine.workspaces.explore.settings import OPENING
from kpm_engine.workspaces.explore.snapshot import Snapshot
from kpm_engine.workspaces.scenes.archive import ENDING, load_scene, with_model
from kpm_engine.workspaces.scenes.scene import Scene
from kpm_engine.workspaces.scenes.worksheet import Worksheet
from kpm_gui.dialogs import Answers, ask, ask_where_to_save, tell
from kpm_gui.files import places
from kpm_gui.files.recovery import Copy, Recovery
from kpm_gui.files.saved_file import SavedFile
from kpm_gui.files.task_bar import TaskBar
from kpm_gui.history import History
from kpm_gui.subject import Subject


class SceneFile(QObject):
    """Link the scene to its file, for as long as it is about the data that the file holds."""

    renamed = Signal()
    replaced = Signal(object)  # with the new scene

    def __init__(
        self, history: History, task_bar: TaskBar, shown: Callable[[], Snapshot | None]
    ) -> None:
        super().__init__()
        self._shown = shown
        self._files: dict[Subject, SavedFile] = {}
        self._folder = Path()
        # The file of the answers to lessons, and what it holds. It has no other data to lose.
        self._answers: tuple[SavedFile, Worksheet[Scene]] | None = None
        self._history, self._task_bar = history, task_bar
        self._recovery: Recovery | None = None
        self._scenes_shown = self._saves = 0

    @property
    def file(self) -> SavedFile | None:
        return self._files.get(self._history.subject)

    @property
    def path(self) -> Path | None:
        return file.path if (file := self.file) else None

    def start_recovery(self) -> None:
        self._recovery = Recovery(self._history, lambda: self.file)
        self._recovery.failed.connect(
            lambda error: self._task_bar.remark(f"No copy is kept against a crash: {error}")
        )

    def offer_recovery(self) -> None:
        if self._recovery is None or (orphan := Recovery.find_orphan()) is None:
            return
        where = f" on {origin.path.name}" if (origin := orphan.origin) else ""
        when = datetime.fromtimestamp(orphan.path.stat().st_mtime)
        ask(
            self._task_bar,
            f"KPM Explorer ended with unsaved work{where}, last changed on {when:%d %B at %H:%M}.",
            {
                "Recover it": lambda: self.after_asking(
                    partial(self._recover, orphan), orphan.lock.unlock
                ),
                "Discard it": orphan.discard,
                "Decide later": orphan.lock.unlock,
            },
        )

    def finish(self, keeps_work: bool) -> None:
        if self._recovery is not None:
            self._recovery.finish(keeps_work)
            self._recovery = None

    def new(self) -> None:
        self.after_asking(lambda: self.show(Scene(explore=OPENING), None))

    def open(self, path: Path) -> None:
        """Open a scene. Read it before asking to save, so that a damaged file loses no work."""
        saves = self._saves

        def show(file: SavedFile, scene: Scene) -> None:
            if saves == self._saves:
                self.show(scene, file)
            else:  # what was read may be what that save has just replaced
                self.open(path)

        self._task_bar.run(
            f"Opening {path.name}",
            lambda: (SavedFile.before_opening(path), load_scene(path)),
            lambda read: self.after_asking(partial(show, *read)),
        )

    def show(self, scene: Scene, file: SavedFile | None, is_saved: bool = True) -> None:
        self._scenes_shown += 1
        self._files, self._answers = {}, None
        self.replaced.emit(scene)
        self._history.start_over(scene, is_saved)
        if file is not None:
            self._name(self._history.subject, file)

    def show_step(self, scene: Scene) -> None:
        """Show a step of a lesson. Its answers keep their file, and stay unsaved if they were."""
        answers = self._answers
        file, saved = answers or (None, self._history.saved.worksheet)
        self.show(scene, file)
        self._history.mark_saved(replace(scene, worksheet=saved))
        self._answers = answers

    def detach(self) -> None:
        """Forget the file of a scene that could not be shown, so that Save cannot replace it."""
        if not self._history.can_undo:
            self._files, self._answers = {}, None
            self.renamed.emit()

    def save(self, then: Callable[[], object] | None = None) -> None:
        if (file := self.file) is None:
            self.save_as(then)
        else:
            self._write(file, then)

    def save_as(self, then: Callable[[], object] | None = None) -> None:
        kinds = {ENDING: "KPM Explorer scene"}
        suggested = self.path or self._folder / f"scene{ENDING}"
        if (path := ask_where_to_save(self._task_bar, "Save the scene", kinds, suggested)) is None:
            return
        if (file := self.file) is not None and file.path == path.absolute():
            self._write(file, then)
        else:  # the dialog has asked about any file of that name
            self._write(SavedFile(path.absolute()), then, checks_disk=False)

    def after_asking(
        self,
        act: Callable[[], object],
        instead: Callable[[], object] | None = None,
        remark: str = "",
    ) -> None:
        if not self._history.is_modified:
            act()
            return
        name = self.path.name if self.path else "this scene"
        answers: Answers = {"Save": partial(self.save, act), "Discard": act, "Cancel": instead}
        if not remark and self._history.scene.worksheet.work != self._history.saved.worksheet.work:
            remark = " Your answers to the lessons will be lost if you do not."
        ask(self._task_bar, f"Save the changes to {name}?{remark}", answers)

    def _write(
        self, file: SavedFile, then: Callable[[], object] | None, checks_disk: bool = True
    ) -> None:
        self._task_bar.window().setFocus()  # enters a number that is being typed
        scene, subject = self._history.scene, self._history.subject
        snapshot = self._shown()
        earlier, shown = self._task_bar.background.jobs, self._scenes_shown

        def write() -> bool:
            for job in earlier:
                job.wait()  # an older save must not land on top of this one
            if checks_disk and file.has_changed():
                return False
            file.write(with_model(scene, snapshot))
            return True

        def end(is_written: bool) -> None:
            is_on_show = shown == self._scenes_shown  # or another scene would take this name
            if not is_written:
                if is_on_show and subject == self._history.subject:
                    self._ask_about_change(file, then)
                else:
                    tell(
                        self._task_bar,
                        f"{file.path.name} has changed on disk, so it was not saved.",
                    )
                return
            self._saves += 1
            if is_on_show:
                self._history.mark_saved(scene)
                self._name(subject, file)
            self._task_bar.remark(f"Saved {file.path.name}.")
            if then is not None:
                then()

        self._task_bar.run(f"Saving {file.path.name}", write, end)

    def _ask_about_change(self, file: SavedFile, then: Callable[[], object] | None) -> None:
        ask(
            self._task_bar,
            f"{file.path.name} has changed on disk since this window opened or saved it, perhaps "
            "in another window. Replacing it loses those changes.",
            {
                "Save under another name…": partial(self.save_as, then),
                "Replace": partial(self._write, file, then, checks_disk=False),
                "Cancel": None,
            },
        )

    def _recover(self, orphan: Copy) -> None:
        def show(scene: Scene) -> None:
            self.show(scene, orphan.origin, is_saved=False)
            if self._recovery is not None:
                self._recovery.adopt(orphan)

        self._task_bar.run("Recovering", partial(load_scene, orphan.path), show)

    def _name(self, subject: Subject, file: SavedFile) -> None:
        others = {key: other for key, other in self._files.items() if other.path != file.path}
        self._files, self._folder = others | {subject: file}, file.path.parent
        saved = self._history.saved
        if saved.worksheet.answered and not saved.has_data_beyond_its_lesson:
            self._answers = file, saved.worksheet
        elif self._answers is not None and self._answers[0].path == file.path:
            self._answers = None
        places.remember_file(file.path)
        self.renamed.emit()
