"""Show the risk curve, on which D, the straight stretch and the largest D can be dragged."""

from functools import partial

from PySide6.QtCore import Qt

from kpm_engine.machine.settings import MAX_CURVE_LENGTH
from kpm_engine.workspaces.explore.choosing.dimension_axis import shown_decision, shown_stretch
from kpm_engine.workspaces.explore.choosing.risk import PANEL
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.explore.snapshot import Snapshot
from kpm_gui.explorer.document import ExploreDocument
from kpm_gui.widgets.number_control import NumberControl, Scale
from kpm_gui.widgets.panel_card import PanelCard


class RiskCard(PanelCard[Snapshot, Settings]):
    _document: ExploreDocument

    def __init__(self, document: ExploreDocument) -> None:
        super().__init__(PANEL, document)
        self._stretch: tuple[int, int] | None = None
        self._usable = 1
        self._ends = {}
        for end, name in (("low", "slope from"), ("high", "to")):
            tooltip = "An end of the stretch where the risk runs straight"
            control = NumberControl(name, tooltip, Scale.whole(1, 2), has_slider=False)
            control.field.set_digits(3)
            control.field.setAlignment(Qt.AlignmentFlag.AlignCenter)
            control.changed.connect(partial(self._move_end, end, pushes=True))
            self.add_to_header(control, gap=10 * (end == "low"))
            self._ends[end] = control
        self.view.grip_dragged.connect(self._drag_grip)

    def follow_stretch(self, snapshot: Snapshot | None) -> None:
        decision = snapshot and shown_decision(snapshot)
        stretch = decision and shown_stretch(decision)
        self._stretch = (stretch.low, stretch.high) if stretch else None
        self._usable = len(snapshot.eigenvalues) if snapshot else 1
        for index, control in enumerate(self._ends.values()):
            control.setVisible(self._stretch is not None)
            control.show_value(self._stretch[index] if self._stretch else None)

    def _drag_grip(self, name: str, x: float) -> None:
        if name == "largest":
            self._document.set_largest(min(max(round(x), 2), MAX_CURVE_LENGTH))
        else:
            self._move_end(name, round(x))

    def _move_end(self, end: str, place: int, pushes: bool = False) -> None:
        """Move one end of the stretch. It stops at the other end, unless it `pushes` that along."""
        stretch = self._document.settings.model.stretch or self._stretch
        if stretch is None or self._usable < 2:
            return
        high = min(stretch[1], self._usable)
        low = min(stretch[0], high - 1)
        if pushes and end == "low" and place >= high:
            high = min(place + high - low, self._usable)
        elif pushes and end == "high" and place <= low:
            low = max(place - (high - low), 1)
        if end == "low":
            low = min(max(place, 1), high - 1)
        else:
            high = min(max(place, low + 1), self._usable)
        self._document.choose(stretch=(low, high))
