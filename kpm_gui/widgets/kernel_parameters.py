"""Build a control for each parameter that a kernel has of its own."""

from collections.abc import Collection
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QVBoxLayout, QWidget

from kpm_engine.machine.settings import kernel_parameters
from kpm_gui.widgets.number_control import NumberControl, Scale


class KernelParameters(QWidget):
    changed = Signal(object)  # with the new `kernel_params`
    dragging = Signal(bool)

    def __init__(self) -> None:
        super().__init__()
        self._kinds, self._values = kernel_parameters(), dict[str, float]()
        self._controls: dict[str, NumberControl] = {}
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        for name, kind in self._kinds.items():
            control = NumberControl(kind.title, kind.help, Scale(kind.low, kind.high, kind.steps))
            control.changed.connect(partial(self._set, name))
            control.dragging.connect(self.dragging)
            column.addWidget(control)
            self._controls[name] = control

    def follow(self, names: Collection[str], values: tuple[tuple[str, float], ...]) -> None:
        """Show the controls of those names, with the values set or else the defaults."""
        self._values = dict(values)
        self.setVisible(bool(names))
        for name, control in self._controls.items():
            control.setVisible(name in names)
            control.show_value(self._values.get(name, self._kinds[name].default))

    def _set(self, name: str, value: float) -> None:
        self.changed.emit(tuple((self._values | {name: value}).items()))
