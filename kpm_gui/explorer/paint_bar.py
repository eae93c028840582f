"""Show the painting tools under the boundary, and apply their strokes to the data."""

from functools import partial

import numpy as np
from msgspec.structs import replace
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QToolButton, QVBoxLayout, QWidget

from kpm_engine.data.columns.levels import NO_LEVEL
from kpm_engine.data.sources.brush import BrushStroke, Tool
from kpm_engine.data.sources.painted import Painted
from kpm_engine.runtime.messages import InputError
from kpm_engine.workspaces.explore.picture.classes import shown_name
from kpm_gui.dialogs import ask, tell
from kpm_gui.explorer.canvas_view import CanvasView
from kpm_gui.explorer.session import ExploreSession
from kpm_gui.widgets.inputs import Chooser, push_button
from kpm_gui.widgets.labels import plain_tooltip

TOOLS: dict[Tool, str] = {
    "add": "Click for one point, or drag for a line of them",
    "spray": "Drag to scatter points",
    "move": "Drag one point, or all those under the brush",
    "relabel": "Give the points under the brush this class",
    "erase": "Remove the points under the brush",
}
SIZES = [("small", 10), ("medium", 26), ("large", 52)]


class PaintBar(QWidget):
    toggled = Signal(bool)

    def __init__(self, session: ExploreSession, view: CanvasView) -> None:
        super().__init__()
        self.is_on = False
        self._session, self._document, self._view = session, session.document, view
        self._tool: Tool = "add"
        self._label, self._radius = 1, SIZES[1][1]
        self._stroke: BrushStroke | None = None
        rows = QVBoxLayout(self)
        rows.setContentsMargins(4, 0, 2, 3)
        rows.setSpacing(2)
        self._tools = {tool: self._tool_button(tool) for tool in TOOLS}
        self._class_chooser = Chooser(
            "Class to paint", "The class to paint. The right button paints the next one"
        )
        self._class_chooser.chosen.connect(self._set_label)
        self._size_chooser = Chooser("Brush", "The size of the brush", SIZES)
        self._size_chooser.setMinimumContentsLength(5)
        self._size_chooser.chosen.connect(self._set_radius)
        self._clear_button = push_button(
            "Clear", "Start again on a blank canvas, with the automatic rule", self._clear
        )
        options = (self._class_chooser, self._size_chooser, self._clear_button)
        for widgets in (self._tools.values(), options):
            rows.addLayout(row := QHBoxLayout())
            for widget in widgets:
                row.addWidget(widget, stretch=1)
        for widget in options:
            widget.setObjectName("slim")
        view.stroke_began.connect(lambda is_other: self._begin(self._tool, is_other))
        view.point_taken.connect(self._take_point)
        view.stroke_reached.connect(self._extend)
        view.stroke_ended.connect(self._end)
        self.hide()

    def turn(self, is_on: bool) -> None:
        """Turn painting on or off. For data that cannot be painted on, offer a blank canvas."""
        if is_on and not self._can_paint():
            is_on = False
            question = "Only data in a plane can be painted on. Start a blank canvas instead?"
            ask(self, question, {"Blank canvas": self._start_blank, "Cancel": None})
        elif is_on and self._document.settings.view.plane not in (None, "columns"):
            self._document.edit(
                "view", plane=None, axes=(0, 1)
            )  # points are painted on their own plane
        self.is_on = is_on
        self.setVisible(is_on)
        self._update_brush()
        self.follow()
        self.toggled.emit(is_on)

    def follow(self) -> None:
        source, snapshot = self._document.settings.source, self._session.snapshot
        if not self.is_on:
            return
        if self._document.settings.view.plane not in (None, "columns"):
            self.turn(False)
            return
        if isinstance(source, Painted):
            names = source.class_names
        elif snapshot is not None and self._can_paint():
            names = snapshot.sample.class_names
        else:
            self.turn(False)
            return
        is_curve = self._is_curve()
        for widget in (self._class_chooser, self._tools["relabel"]):
            widget.setVisible(not is_curve)
        if is_curve:
            if self._tool == "relabel":
                self._set_tool("add")
            return
        self._label = min(self._label, len(names) - 1)
        options = [(shown_name(name), code) for code, name in enumerate(names)]
        self._class_chooser.set_options([*options, ("no label", NO_LEVEL)])
        self._class_chooser.set_value(self._label)

    def _is_curve(self) -> bool:
        """Say whether the points are numbers over one input, or would be on a blank canvas."""
        source, snapshot = self._document.settings.source, self._session.snapshot
        if isinstance(source, Painted):
            return source.is_curve
        return snapshot is not None and snapshot.sample.is_regression

    def _can_paint(self) -> bool:
        snapshot = self._session.snapshot
        if isinstance(self._document.settings.source, Painted):
            return True
        return snapshot is not None and Painted.can_cover(snapshot.sample)

    def _tool_button(self, tool: Tool) -> QToolButton:
        button = QToolButton()
        button.setObjectName("tool")
        button.setText(tool.capitalize())
        button.setCheckable(True)
        button.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        button.setToolTip(
            plain_tooltip(f"{TOOLS[tool]}. On the plot, the arrows and Space do it too")
        )
        button.clicked.connect(partial(self._set_tool, tool))
        return button

    def _set_tool(self, tool: Tool, _checked: bool = False) -> None:
        self._tool = tool
        self._update_brush()

    def _set_label(self, label: int) -> None:
        self._label = label

    def _set_radius(self, radius: int) -> None:
        self._radius = radius
        self._update_brush()

    def _update_brush(self) -> None:
        for tool, button in self._tools.items():
            button.setChecked(tool == self._tool)
        self._size_chooser.set_value(self._radius)
        self._view.set_brush(self._radius if self.is_on else None, is_wide=self._tool != "add")

    def _clear(self) -> None:
        self._document.open(Painted.blank(self._is_curve()))

    def _start_blank(self) -> None:
        self._clear()
        self.turn(True)

    def _take_point(self, x: float, y: float) -> None:
        self._begin("move")
        self._extend(x, y)

    def _begin(self, tool: Tool, is_other: bool = False) -> None:
        plot, snapshot = self._view.plot, self._session.snapshot
        painting = self._document.settings.source
        assert plot is not None
        if (
            snapshot is not None
            and snapshot.plane_name != "columns"
            and snapshot.settings.source == painting
        ):
            return  # the points' own plane is on its way
        frame = (plot.x.low, plot.x.high, plot.y.low, plot.y.high)
        if snapshot is not None and self._view.zoom is not None:  # the painting keeps all its room
            ends = np.array([frame, snapshot.plane.extent])
            low, high = ends.min(axis=0).tolist(), ends.max(axis=0).tolist()
            frame = (low[0], high[1], low[2], high[3])
        if not isinstance(painting, Painted):
            if snapshot is None or snapshot.settings.source != painting:
                return  # other data are on their way
            painting = Painted.over(snapshot.sample, snapshot.default_sigma, frame)
        label = (self._label + 1) % len(painting.class_names) if is_other else self._label
        label = 0 if painting.is_curve else label
        self._stroke = BrushStroke(painting, tool, label, self._view.brush_radii, frame)
        self._document.set_dragging(True)

    def _extend(self, x: float, y: float) -> None:
        if (stroke := self._stroke) is None:
            return
        before, settings = stroke.painting, self._document.settings
        try:
            painting = stroke.to(np.array([x, y]))
        except InputError as error:
            self._end()
            tell(self, str(error))
            return
        if painting != before:
            # Labels that were hidden are gone from the painting, and new ones must show.
            model = replace(settings.model, true_basis=False, known_labels=None)
            self._document.apply(replace(settings, source=painting, model=model))

    def _end(self) -> None:
        self._stroke = None
        self._document.set_dragging(False)
