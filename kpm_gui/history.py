"""Keep the present scene, and the earlier and later ones for undo and redo."""

from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal

from kpm_engine.data.sources.painted import Painted
from kpm_engine.workspaces.scenes.scene import Scene
from kpm_engine.workspaces.scenes.worksheet import Worksheet
from kpm_gui.subject import Subject, Version

MAX_STEPS = 500
MAX_POINTS_KEPT = 5_000_000  # over all the versions of paintings


class History(QObject):
    changed = Signal()  # the scene, or whether it is saved
    jumped = Signal()  # by undo, redo or another scene; before `changed`

    def __init__(self, scene: Scene) -> None:
        super().__init__()
        self._present, self._saved = Version.first(scene), scene
        self._past: list[Version] = []
        self._future: list[Version] = []
        self._abandoned: list[Version] = []  # the redo steps that the last change discarded
        self._is_dragging = self._is_step_open = False

    @property
    def scene(self) -> Scene:
        return self._present.scene

    @property
    def subject(self) -> Subject:
        return self._present.subject

    @property
    def scenes(self) -> list[Scene]:
        """List every scene that undo and redo can reach."""
        return [version.scene for version in (*self._past, self._present, *self._future)]

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    @property
    def is_modified(self) -> bool:
        return self.has_unsaved_settings or self.scene.worksheet.work != self._saved.worksheet.work

    @property
    def has_unsaved_settings(self) -> bool:
        """Looking around, as in another tab, is nothing that the user could lose."""
        explore = replace(self.scene.explore, view=self._saved.explore.view)
        return not _same_choices(replace(self.scene, explore=explore), self._saved)

    @property
    def saved(self) -> Scene:
        return self._saved

    def set_worksheet(self, worksheet: Worksheet[Scene]) -> None:
        """Change the answers. Undo and redo leave them alone, so they cannot take one away."""
        self._show(self._present.with_scene(replace(self.scene, worksheet=worksheet)))

    def record(self, **parts: Any) -> None:
        """Apply the user's change as an undo step. A whole drag counts as one step."""
        scene = replace(self.scene, **parts)
        if not self._is_dragging:  # a stroke makes a painting of the very data on show
            scene = scene.without_stale_zooms(self.scene)
        if not self._is_step_open and not _same_choices(scene, self.scene):
            self._past = _within_limits([*self._past, self._present])
            self._abandoned, self._future = self._future, []
            self._is_step_open = self._is_dragging
        self._show(self._present.followed_by(scene, self._is_dragging))

    def amend(self, **parts: Any) -> None:
        """Apply a change without an undo step. If it reverses the last step, drop that step."""
        scene = replace(self.scene, **parts)
        # Data that are restored after a failure keep their identity, and so their file.
        versions = (self._present, *reversed(self._past))
        alike = (v for v in versions if v.scene.explore.source == scene.explore.source)
        version = next(alike, None) or self._present.followed_by(scene, self._is_dragging)
        if not self._is_dragging and not _same_choices(scene, self.scene):
            self._drop_empty_step(scene)
        self._show(version.with_scene(scene))

    def set_dragging(self, is_dragging: bool) -> None:
        was_open = self._is_step_open
        self._is_dragging, self._is_step_open = is_dragging, False
        if was_open:
            self._drop_empty_step(self.scene)
            self.changed.emit()

    def undo(self) -> None:
        self._step(self._past, self._future)

    def redo(self) -> None:
        self._step(self._future, self._past)

    def start_over(self, scene: Scene, is_saved: bool = True) -> None:
        self._past, self._future, self._abandoned = [], [], []
        self._saved = scene if is_saved else Scene()
        self._jump_to(Version.first(scene))

    def mark_saved(self, scene: Scene) -> None:
        self._saved = scene
        self.changed.emit()

    def _drop_empty_step(self, scene: Scene) -> None:
        if self._past and _same_choices(self._past[-1].scene, scene):
            self._past.pop()
            self._future = self._future or self._abandoned

    def _step(self, origin: list[Version], destination: list[Version]) -> None:
        if origin and not self._is_dragging:
            # Either way, the workspace to show is the one where the step was taken.
            left = replace(self.scene, workspace=origin[-1].scene.workspace)
            destination.append(self._present.with_scene(left))
            self._abandoned = []
            version = origin.pop()
            self._jump_to(version.with_scene(replace(version.scene, worksheet=left.worksheet)))

    def _jump_to(self, version: Version) -> None:
        aspect = self.scene.explore.view.aspect
        self._present = version.with_scene(_with_aspect(version.scene, aspect))
        self.jumped.emit()
        self.changed.emit()

    def _show(self, version: Version) -> None:
        if version.scene != self.scene:
            self._present = version
            self.changed.emit()


def _within_limits(past: list[Version]) -> list[Version]:
    past, sizes = past[-MAX_STEPS:], {}
    for index in reversed(range(len(past))):
        if isinstance(source := past[index].scene.explore.source, Painted):
            sizes[id(source)] = len(source.points)
            if sum(sizes.values()) > MAX_POINTS_KEPT:
                return past[index:]
    return past


def _with_aspect(scene: Scene, aspect: float) -> Scene:
    view = replace(scene.explore.view, aspect=aspect, bounds=None)
    return replace(scene, explore=replace(scene.explore, view=view))


def _same_choices(first: Scene, second: Scene) -> bool:
    """Compare the settings, less the window's shape, its workspace and what was pointed at."""
    explore = first.explore.changed("show", point=second.explore.show.point)
    first = replace(first, workspace=second.workspace, worksheet=second.worksheet, explore=explore)
    return _with_aspect(first, 1.0) == _with_aspect(second, 1.0)
