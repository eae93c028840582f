"""The scene's file: opening, saving, asking before changes are lost, and recovery."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from kpm_engine.workspaces.scenes.archive import ENDING, load_scene, save_scene
from kpm_engine.workspaces.scenes.scene import Scene
from kpm_gui.dialogs import Answers, ask, ask_where_to_save
from kpm_gui.files import places
from kpm_gui.files.recovery import Copy, Recovery
from kpm_gui.files.task_bar import TaskBar
from kpm_gui.history import History


class SceneFile(QObject):
    renamed = Signal()
    replaced = Signal(object)  # with the new scene

    def __init__(self, history: History, task_bar: TaskBar) -> None:
        super().__init__()
        self.path: Path | None = None
        self._history, self._task_bar = history, task_bar
        self._recovery: Recovery | None = None
        self._scenes_shown = 0

    def start_recovery(self) -> None:
        self._recovery = Recovery(self._history, lambda: self.path)
        self._recovery.failed.connect(
            lambda error: self._task_bar.remark(f"No copy is kept against a crash: {error}")
        )

    def offer_recovery(self) -> None:
        if self._recovery is None or (orphan := Recovery.find_orphan()) is None:
            return
        where = f" on {origin.name}" if (origin := orphan.origin) else ""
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
        self.after_asking(lambda: self.show(Scene(), None))

    def open(self, path: Path) -> None:
        """The file is read first, so that a damaged one costs nothing."""
        self._task_bar.run(
            f"Opening {path.name}",
            partial(load_scene, path),
            lambda scene: self.after_asking(partial(self.show, scene, path)),
        )

    def show(self, scene: Scene, path: Path | None, is_saved: bool = True) -> None:
        self._scenes_shown += 1
        self.replaced.emit(scene)
        self._history.start_over(scene, is_saved)
        self._name(path)

    def detach(self) -> None:
        """What the file holds could not be shown, so Save must not replace it."""
        if not self._history.can_undo:
            self._name(None)

    def save(self, then: Callable[[], object] | None = None) -> None:
        if self.path is None:
            self.save_as(then)
        else:
            self._write(self.path, then)

    def save_as(self, then: Callable[[], object] | None = None) -> None:
        kinds, suggested = {ENDING: "KPM Explorer scene"}, self.path or f"scene{ENDING}"
        if (
            path := ask_where_to_save(self._task_bar, "Save the scene", kinds, suggested)
        ) is not None:
            self._write(path, then)

    def after_asking(
        self, act: Callable[[], object], instead: Callable[[], object] | None = None
    ) -> None:
        if not self._history.is_modified:
            act()
            return
        name = self.path.name if self.path else "this scene"
        answers: Answers = {"Save": partial(self.save, act), "Discard": act, "Cancel": instead}
        ask(self._task_bar, f"Save the changes to {name}?", answers)

    def _write(self, path: Path, then: Callable[[], object] | None) -> None:
        self._task_bar.window().setFocus()  # enters a number that is being typed
        scene, earlier, shown = (
            self._history.scene,
            self._task_bar.background.jobs,
            self._scenes_shown,
        )

        def write() -> None:
            for job in earlier:
                job.wait()  # an older save must not land on top of this one
            save_scene(scene, path)

        def saved(_: None) -> None:
            if shown == self._scenes_shown:  # or another scene would take this file's name
                self._history.mark_saved(scene)
                self._name(path)
            self._task_bar.remark(f"Saved {path.name}.")
            if then is not None:
                then()

        self._task_bar.run(f"Saving {path.name}", write, saved)

    def _recover(self, orphan: Copy) -> None:
        def show(scene: Scene) -> None:
            self.show(scene, orphan.origin, is_saved=False)
            if self._recovery is not None:
                self._recovery.adopt(orphan)

        self._task_bar.run("Recovering", partial(load_scene, orphan.path), show)

    def _name(self, path: Path | None) -> None:
        self.path = path
        if path is not None:
            places.remember_file(path)
        self.renamed.emit()
