"""Choose the panels and controls to show in a lesson, in a presentation and otherwise."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget

from kpm_gui import theme
from kpm_gui.explorer.workspace import ExploreWorkspace
from kpm_gui.teaching.lesson_controller import LessonController
from kpm_gui.teaching.player import Player
from kpm_gui.teaching.presenter_bar import PresenterBar
from kpm_gui.widgets.workspace import Workspace


class Presentation(QObject):
    changed = Signal()

    def __init__(
        self,
        window: QWidget,
        explore: ExploreWorkspace,
        workspace: Callable[[], Workspace],
        name: Callable[[], str],
        lesson_controller: LessonController,
        player: Player,
    ) -> None:
        super().__init__()
        self.is_presenting = self._shows_controls = False
        self._presenter_bar: PresenterBar | None = None
        self._window, self._explore, self._workspace = window, explore, workspace
        self._name, self._lesson_controller, self._player = name, lesson_controller, player
        self._state_before, self._geometry_before = window.windowState(), b""
        self._keys = [
            QShortcut(QKeySequence("C"), window, self.toggle_controls),
            QShortcut(QKeySequence("P"), explore, player.toggle),
        ]
        for key in self._keys:
            key.setEnabled(False)
        QShortcut(QKeySequence(Qt.Key.Key_Escape), window, self._step_back)
        lesson_controller.changed.connect(self.arrange)
        lesson_controller.changed.connect(explore.sidebar.scroll_to_top)
        lesson_controller.changed.connect(explore.stop_painting)
        explore.followed.connect(self._follow_explore)

    def toggle(self) -> None:
        self._geometry_before = self.usual_geometry()
        self.is_presenting = is_on = not self.is_presenting
        if is_on:
            self._state_before = self._window.windowState()
        for key in self._keys:
            key.setEnabled(is_on)
        # Large type comes only once the spare panels have gone, or the window would have to grow.
        self._shows_controls = False
        steps: list[Callable[[], None]] = [self.arrange, partial(theme.set_large, is_on)]
        for step in steps if is_on else steps[::-1]:
            step()
        self._window.setWindowState(
            Qt.WindowState.WindowFullScreen if is_on else self._state_before
        )
        self._window.setFocus()
        self.changed.emit()

    def usual_geometry(self) -> bytes:
        now = bytes(self._window.saveGeometry().data())
        return self._geometry_before if self.is_presenting else now

    def toggle_controls(self) -> None:
        self._shows_controls = not self._shows_controls
        self.arrange()

    def arrange(self) -> None:
        workspace, step, card = (
            self._workspace(),
            self._lesson_controller.step,
            self._lesson_controller.card,
        )
        is_lesson = step is not None and step.scene.workspace == self._name()
        panels = step.panels if step and is_lesson else ()
        if self.is_presenting and not panels:
            panels = workspace.panels_in_use
        workspace.show_only(panels, step.watch if step and is_lesson else None)
        if step is not None:
            workspace.put_above(card)
        card.setVisible(step is not None)
        if self.is_presenting and self._presenter_bar is None:
            self._presenter_bar = PresenterBar(
                self._explore.sidebar, self._player, self.toggle_controls
            )
            self._explore.put_below(self._presenter_bar)
        self._explore.sidebar.setVisible(self._shows_controls or not self.is_presenting)
        if self._presenter_bar is not None:
            self._presenter_bar.setVisible(self.is_presenting)
            self._presenter_bar.follow_sidebar()

    def _follow_explore(self) -> None:
        if self.is_presenting:
            self.arrange()

    def _step_back(self) -> None:
        if self._player.is_playing:
            self._player.stop()
        elif self._workspace().zoomed is not None:
            self._workspace().toggle_zoom(None)
        elif self.is_presenting:
            self.toggle()
