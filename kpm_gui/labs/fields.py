"""Build the number controls of a lab from a table of their names, tooltips and scales."""

from functools import partial

from PySide6.QtCore import Signal

from kpm_gui.widgets.number_control import NumberControl, Scale
from kpm_gui.widgets.side_panel import SidePanel

Numbers = dict[str, tuple[str, str, Scale | None]]  # with no scale, a whole number is only typed


class LabControls(SidePanel):
    edited = Signal(object)  # fields of the lab's settings
    dragging = Signal(bool)

    def __init__(self, numbers: Numbers) -> None:
        super().__init__()
        self.numbers: dict[str, NumberControl] = {}
        for field, (name, tooltip, scale) in numbers.items():
            control = NumberControl(
                name, tooltip, scale or Scale.whole(0, 1), has_slider=bool(scale)
            )
            control.changed.connect(partial(self._edit, field))
            control.dragging.connect(self.dragging)
            self.numbers[field] = control

    def _edit(self, field: str, value: object) -> None:
        self.edited.emit({field: value})
