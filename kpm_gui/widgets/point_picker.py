"""Link a plot's points to the selected rows, and name the one under the pointer."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QPoint
from PySide6.QtWidgets import QToolTip

from kpm_engine.runtime.arrays import Array, Indices
from kpm_gui.widgets.labels import tooltip_of_lines
from kpm_gui.widgets.lasso_view import LassoView
from kpm_gui.widgets.selection import Selection

Located = tuple[Indices, Array]  # the rows that are drawn, and where


class PointPicker(QObject):
    def __init__(
        self,
        view: LassoView,
        selection: Selection,
        locate: Callable[[], Located | None],
        describe: Callable[[int], list[str]],
    ) -> None:
        super().__init__(view)
        self._view = view
        self._selection = selection
        self._locate = locate
        self._describe = describe
        view.hovered.connect(self._name_point)
        view.picked.connect(self._select)
        view.viewport().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # Qt's own late request for a tooltip would hide the point's name.
        return event.type() == QEvent.Type.ToolTip and not self._view.toolTip()

    def _name_point(self, x: float, y: float) -> None:
        view, lines = self._view, list[str]()
        if (located := self._locate()) is not None:
            for row in located[0][view.nearest(located[1], x, y)].tolist():
                lines = self._describe(row)
        if lines:
            place = view.mapToGlobal(view.to_pixels(x, y).toPoint() + QPoint(4, 4))
            QToolTip.showText(place, tooltip_of_lines(lines), view)
        elif not view.toolTip():
            QToolTip.hideText()

    def _select(self, adds: bool) -> None:
        if (located := self._locate()) is not None:
            self._selection.select(located[0][self._view.enclosed(located[1])], adds)
