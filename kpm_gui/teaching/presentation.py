"""Choose the panels and controls to show in a lesson, in a presentation and otherwise."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget

from kpm_gui import theme
from kpm_gui.explorer.workspace import ExploreWorkspace
from kpm_gui.teaching.control_bar import ControlBar
from kpm_gui.teaching.lesson_controller import LessonController
from kpm_gui.teaching.player import Player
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
        self.bar = ControlBar(player, self.toggle_controls)
        self.bar.setParent(window)
        self.bar.hide()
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
        lesson_controller.changed.connect(self._follow_step)
        lesson_controller.changed.connect(explore.sidebar.scroll_to_top)
        lesson_controller.changed.connect(explore.stop_painting)
        explore.followed.connect(self.follow_controls)

    def toggle(self) -> None:
        self._geometry_before = self.usual_geometry()
        self.is_presenting = is_on = not self.is_presenting
        if is_on:
            self._state_before = self._window.windowState()
        self._keys[1].setEnabled(is_on)
        # Large type comes only once the spare panels have gone, or the window would have to grow.
        self._shows_controls = False
        steps: list[Callable[[], None]] = [
            self.arrange,
            partial(theme.set_large, self._window, is_on),
        ]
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
        workspace = self._workspace()
        step = self._lesson_controller.step
        card = self._lesson_controller.card
        own = step if step is not None and step.scene.workspace == self._name() else None
        panels = own.panels if own else ()
        if self.is_presenting and not panels and not self._shows_controls:
            panels = workspace.panels_in_use
        workspace.show_only(panels, own.watch if own else None)
        if step is not None:
            workspace.put_above(card)
        card.setVisible(step is not None)
        card.exercise.set_presenting(self.is_presenting)
        self._arrange_controls()

    def _arrange_controls(self) -> None:
        workspace, step = self._workspace(), self._lesson_controller.step
        names = step.controls if step is not None and step.scene.workspace == self._name() else None
        names = workspace.CONTROLS if names is None and self.is_presenting else names
        workspace.side_panel.setVisible(names is None or self._shows_controls)
        if names is not None:
            workspace.put_below(self.bar)
            self.bar.show_controls(
                workspace.side_panel, () if self._shows_controls else names, self._window.width()
            )
            self.bar.controls_button.setText(
                "Fewer controls" if self._shows_controls else "All controls"
            )
            self.bar.play_button.setVisible(self.is_presenting and workspace is self._explore)
        self.bar.setVisible(names is not None)
        self._keys[0].setEnabled(names is not None and not self._lesson_controller.is_predicting)

    def _follow_step(self) -> None:
        self._shows_controls = False
        self.arrange()

    def follow_controls(self) -> None:
        if self.is_presenting:
            self.arrange()
        elif self.bar.isVisible():
            self._arrange_controls()

    def _step_back(self) -> None:
        if self._player.is_playing:
            self._player.stop()
        elif zoomed := [
            view
            for card in self._workspace().drawn_panels
            if (view := card.plot_view) and view.zoom
        ]:
            for view in zoomed:
                view.reset_zoom()
        elif self._workspace().zoomed is not None:
            self._workspace().toggle_zoom(None)
        elif self.is_presenting:
            self.toggle()
