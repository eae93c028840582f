"""Show a page of eigenfunctions: curves on a line, or pictures in a plane."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QStackedWidget, QWidget

from kpm_engine.plotting.panel import DrawnPanel
from kpm_engine.workspaces.spectrum.eigenfunctions import (
    captions,
    curve_plot,
    field_plots,
    key,
)
from kpm_engine.workspaces.spectrum.snapshot import (
    IN_A_PLANE,
    ON_A_LINE,
    SpectrumPanel,
    SpectrumSnapshot,
)
from kpm_gui.widgets.card import Card
from kpm_gui.widgets.inputs import icon_button
from kpm_gui.widgets.labels import ElidedLabel
from kpm_gui.widgets.plot_view import PlotView


class _Grid(QWidget):
    """Gives each function a caption, and under it one view for each of the `names`."""

    def __init__(self, functions: int, columns: int, names: list[str]) -> None:
        super().__init__()
        views_each = len(names)
        self.captions = [ElidedLabel("strong") for _ in range(functions)]
        self.views = [
            [PlotView(has_axes=views_each == 1) for _ in range(views_each)]
            for _ in range(functions)
        ]
        grid = QGridLayout(self)
        grid.setContentsMargins(6, 2, 0, 2)
        for place, caption in enumerate(self.captions):
            row, column = divmod(place, columns)
            top = row * (views_each + 1)
            caption.setAlignment(Qt.AlignmentFlag.AlignCenter)
            grid.addWidget(caption, top, column)
            grid.setColumnStretch(column, 1)
            for offset, view in enumerate(self.views[place], 1):
                view.setAccessibleName(f"{names[offset - 1]} {place + 1}")
                grid.addWidget(view, top + offset, column)
                grid.setRowStretch(top + offset, 1)


class EigenfunctionCard(Card):
    turned = Signal(int)  # the number of the new page's first function
    reshaped = Signal()

    def __init__(self, panel: SpectrumPanel) -> None:
        self._stack = QStackedWidget()
        super().__init__(panel.title, panel.help, self._stack, note_on_left=True)
        self.panel, self.name, self.page = panel, panel.name, panel.page
        self.curves = _Grid(ON_A_LINE, 3, ["Function"])
        self.fields = _Grid(IN_A_PLANE, IN_A_PLANE, ["Empirical", "True", "Difference"])
        self._snapshot: SpectrumSnapshot | None = None
        self._stack.addWidget(self.curves)
        self._stack.addWidget(self.fields)
        self._first, self._length, self._aspect = 1, ON_A_LINE, 1.0
        self._back = icon_button("left", "Earlier eigenfunctions", lambda: self._turn(-1))
        self._forward = icon_button("right", "Later eigenfunctions", lambda: self._turn(1))
        self.add_to_header(self._back)
        self.add_to_header(self._forward)
        self.fields.views[0][0].reshaped.connect(self._reshape)

    def part(self) -> DrawnPanel | None:
        return (
            DrawnPanel(self.name, self.title, self.panel.plot(self._snapshot))
            if self._snapshot
            else None
        )

    def draw(self, snapshot: SpectrumSnapshot, hold_axes: bool = False) -> None:
        self._snapshot = snapshot
        pictures, texts = snapshot.pictures, captions(snapshot)
        grid = self.curves if pictures.stage.canvas is None else self.fields
        self._stack.setCurrentWidget(grid)
        self._first, self._length = pictures.columns.start + 1, pictures.stage.page_length
        self._back.setEnabled(self._first > 1)
        self._forward.setEnabled(pictures.columns.stop < len(snapshot.figures.true))
        self.note.set_text(key(snapshot))
        for place, (caption, views) in enumerate(zip(grid.captions, grid.views, strict=True)):
            text = texts[place] if place < len(texts) else ""
            is_tight = caption.fontMetrics().horizontalAdvance(text) > caption.width()
            caption.set_text(text.replace("    match", ":") if is_tight else text)
            for view in views:
                view.setVisible(place < len(texts))
            if place < len(texts):
                is_curve = grid is self.curves
                held = views[0].plot.y if hold_axes and views[0].plot else None
                plots = (
                    [curve_plot(snapshot, place, held)]
                    if is_curve
                    else field_plots(snapshot, place, self._aspect)
                )
                for view, plot in zip(views, plots, strict=True):
                    view.show_plot(plot, hold_axes)

    def _turn(self, pages: int) -> None:
        self.turned.emit(max(1, self._first + pages * self._length))

    def _reshape(self, aspect: float) -> None:
        if abs(aspect - self._aspect) > 0.01:
            self._aspect = max(aspect, 0.05)
            self.reshaped.emit()
