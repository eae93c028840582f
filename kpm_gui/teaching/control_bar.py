"""Repeat a few of a workspace's controls under its plots, while the others are put away."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QCheckBox,
    QFrame,
    QGridLayout,
    QHBoxLayout,
    QPushButton,
    QWidget,
)

from kpm_gui.teaching.player import Player
from kpm_gui.theme import look_of
from kpm_gui.widgets.inputs import Chooser, push_button
from kpm_gui.widgets.number_control import NumberControl

PIXELS_PER_CONTROL = 200


class ControlBar(QFrame):
    def __init__(self, player: Player, toggle_controls: Callable[[], None]) -> None:
        super().__init__()
        self.setObjectName("presenter")
        self.twins: dict[QWidget, QWidget] = {}  # by the original
        self._placed: tuple[object, ...] = ()
        self._grid = QGridLayout()
        self.play_button = push_button(
            "Play", "Run through the sweep, or stop it (P)", player.toggle
        )
        self.controls_button = push_button(
            "All controls", "Show or hide the rest (C)", toggle_controls
        )
        row = QHBoxLayout(self)
        row.setContentsMargins(14, 5, 10, 5)
        row.setSpacing(8)
        row.addLayout(self._grid, stretch=100)
        row.addStretch(1)
        row.addWidget(self.play_button)
        row.addWidget(self.controls_button)
        player.changed.connect(
            lambda: self.play_button.setText("Stop" if player.is_playing else "Play")
        )

    def show_controls(self, sidebar: QWidget, names: Sequence[str], width: int) -> None:
        """Repeat the controls with those labels, as far as the sidebar offers them for the data."""
        offered = {
            _name_of(one).lower(): one
            for one in sidebar.findChildren(QWidget)
            if _name_of(one) and _is_offered(one, sidebar)
        }
        originals = [offered[name] for name in map(str.lower, names) if name in offered]
        per_row = max(int((width / look_of(self).zoom - 150) // PIXELS_PER_CONTROL), 2)
        if (originals, per_row) != self._placed:
            self._placed = originals, per_row
            # All are made first, since showing one reshapes the plots, which calls this again.
            self.twins |= {one: _twin_of(one) for one in originals if one not in self.twins}
            for twin in self.twins.values():
                self._grid.removeWidget(twin)
                twin.hide()
            for place, original in enumerate(originals):
                self._grid.addWidget(self.twins[original], *divmod(place, per_row))
                self.twins[original].show()
        for original in originals:
            _follow(self.twins[original], original)


def _name_of(widget: QWidget) -> str:
    if isinstance(widget, QPushButton | QCheckBox):
        return widget.text().rstrip("…")
    if isinstance(widget, NumberControl):
        return widget.name
    return widget.accessibleName() if isinstance(widget, Chooser) else ""


def _is_offered(widget: QWidget | None, sidebar: QWidget) -> bool:
    """Say whether a control applies. One that is only folded away does."""
    while widget is not None and widget is not sidebar:
        if not widget.isEnabled() or (widget.isHidden() and widget.objectName() != "folded"):
            return False
        widget = widget.parentWidget()
    return True


def _twin_of(original: QWidget) -> QWidget:
    twin: QWidget
    if isinstance(original, NumberControl):
        twin = original.twin(original.name.removeprefix("Dimension ").removeprefix("Width "))
        twin.field.set_digits(6)
        twin.field.setAlignment(Qt.AlignmentFlag.AlignLeft)
    elif isinstance(original, Chooser):
        twin = Chooser(original.accessibleName(), "")
        twin.setMinimumContentsLength(14)
        twin.chosen.connect(original.chosen)
    else:
        assert isinstance(original, QAbstractButton)
        twin = (
            QCheckBox(original.text())
            if isinstance(original, QCheckBox)
            else QPushButton(original.text())
        )
        twin.setCheckable(original.isCheckable())
        twin.clicked.connect(original.click)
    twin.setToolTip(original.toolTip())
    has_slider = isinstance(twin, NumberControl) and not twin.slider.isHidden()
    twin.setMaximumWidth(520 if has_slider else 260)
    return twin


def _follow(twin: QWidget, original: QWidget) -> None:
    if isinstance(twin, Chooser) and isinstance(original, Chooser):
        twin.set_options(original.options)
        twin.set_value(original.options[original.currentIndex()][1])
    elif isinstance(twin, QAbstractButton) and isinstance(original, QAbstractButton):
        twin.setChecked(original.isChecked())
