"""Show the few controls that a presenter needs in Explore, in one row."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout

from kpm_gui.explorer.sidebar import Sidebar
from kpm_gui.teaching.player import Player
from kpm_gui.widgets.inputs import push_button
from kpm_gui.widgets.number_control import NumberControl


class PresenterBar(QFrame):
    def __init__(
        self, sidebar: Sidebar, player: Player, toggle_controls: Callable[[], None]
    ) -> None:
        super().__init__()
        self.setObjectName("presenter")
        self._sidebar = sidebar
        self._originals = {
            "D": sidebar.dimension.dimension,
            "σ": sidebar.kernel.sigma,
            "n": sidebar.data.points,
            "noise": sidebar.data.noise,
        }
        self._numbers: dict[str, NumberControl] = {
            name: original.twin(name) for name, original in self._originals.items()
        }
        self._play_button = push_button(
            "Play", "Run through the sweep, or stop it (P)", player.toggle
        )
        self._controls_button = push_button(
            "Controls", "Show or hide them all (C)", toggle_controls
        )
        row = QHBoxLayout(self)
        row.setContentsMargins(14, 6, 10, 6)
        row.setSpacing(8)
        for control in self._numbers.values():
            control.field.set_digits(5)
            control.field.setAlignment(Qt.AlignmentFlag.AlignLeft)
            row.addWidget(control, stretch=1)
        row.addStretch()
        row.addWidget(self._play_button)
        row.addWidget(self._controls_button)
        player.changed.connect(partial(self._follow, player))

    def follow_sidebar(self) -> None:
        """Show the numbers that the sidebar offers for these data, unless it is on show itself."""
        for name, original in self._originals.items():
            self._numbers[name].setVisible(
                self._sidebar.isHidden()
                and original.isVisibleTo(self._sidebar)
                and original.isEnabled()
            )

    def _follow(self, player: Player) -> None:
        self._play_button.setText("Stop" if player.is_playing else "Play")
