"""Lay out the Explore view, and draw each snapshot in it."""

from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QHBoxLayout, QWidget

from kpm_engine.pipeline.settings import Show
from kpm_engine.pipeline.snapshot import Snapshot
from kpm_engine.plots.boundary import boundary_plot
from kpm_engine.plots.dimension import eigenvalue_plot, risk_plot, staircase_plot
from kpm_engine.plots.marks import Plot
from kpm_gui.explore.plane_chooser import PlaneChooser
from kpm_gui.explore.sidebar import Sidebar
from kpm_gui.explore.strip import StripPanel
from kpm_gui.session import Session
from kpm_gui.widgets.panel import GAP, Panel, splitter, zoom
from kpm_gui.widgets.plot_view import PlotView

VEIL_AFTER_MS = 300  # without a new picture; long enough that a lively drag never flickers


class PlotPanel(Panel):
    def __init__(
        self, title: str, tooltip: str, describe: Callable[[Snapshot, Show], Plot], view: PlotView
    ) -> None:
        super().__init__(title, tooltip, view)
        self.view = view
        self._describe = describe

    def show_snapshot(self, snapshot: Snapshot, show: Show, hold_axes: bool) -> None:
        plot = self._describe(snapshot, show)
        self.view.show_plot(plot, hold_axes)
        self.note.set_text(plot.note)


class ExploreWorkspace(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._document = document = session.document
        self._zoomed: Panel | None = None
        self._drawn: tuple[object, ...] = ()
        self._veil_timer = QTimer(self, singleShot=True, interval=VEIL_AFTER_MS)
        self._veil_timer.timeout.connect(lambda: self._set_veiled(True))
        self._is_veiled = False
        self.sidebar = Sidebar(document)
        self._make_panels()
        self._lay_out()

        self.boundary.view.reshaped.connect(self._set_aspect)
        self.strip.rearranged.connect(self.refresh)
        self.risk.view.dragged_to.connect(self._drag_dimension)
        self.eigenvalues.view.dragged_to.connect(self._drag_dimension)
        self.staircase.view.dragged_to.connect(self._drag_penalty)
        for plot in self._plots:
            plot.view.dragging.connect(document.set_dragging)
        for panel in self._panels:
            panel.zoom_toggled.connect(self._toggle_zoom)
        QShortcut(QKeySequence(Qt.Key.Key_Escape), self, lambda: self._toggle_zoom(None))
        session.updated.connect(self._follow)
        self._follow()

    def refresh(self) -> None:
        """Draw again although the results are the same, as for a new theme."""
        self._drawn = ()
        self._follow()

    def _make_panels(self) -> None:
        self.boundary = PlotPanel(
            "Decision boundary",
            "The classifier says orange on one side of the thick line, and blue on the other",
            boundary_plot,
            PlotView(),
        )
        self.plane_chooser = PlaneChooser(self._document)
        self.boundary.body.addWidget(self.plane_chooser)
        self.risk = PlotPanel(
            "Risk by dimension",
            "The clipped risk is the loss on the training points. Adding λ × D gives the "
            "penalised risk, whose lowest point is the chosen D. Drag to set D yourself",
            risk_plot,
            PlotView(is_draggable=True, label_room="penalised "),
        )
        self.staircase = PlotPanel(
            "Dimension by penalty",
            "The D that each penalty λ would choose. The slope heuristic doubles the λ of the "
            "tallest step. Drag to set λ yourself",
            staircase_plot,
            PlotView(is_draggable=True),
        )
        self.eigenvalues = PlotPanel(
            "Eigenvalues",
            "How much of the kernel each eigenfunction carries. Drag to set D",
            eigenvalue_plot,
            PlotView(is_draggable=True),
        )
        self.strip = StripPanel(self._document)
        self._plots = (self.boundary, self.risk, self.staircase, self.eigenvalues)
        self._panels = (*self._plots, self.strip)

    def _lay_out(self) -> None:
        across, down = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
        small = splitter(across, (self.staircase, 50), (self.eigenvalues, 50))
        curves = splitter(down, (self.risk, 57), (small, 43))
        top = splitter(across, (self.boundary, 55), (curves, 45))
        self._splitter = splitter(down, (top, 76), (self.strip, 24))
        layout = QHBoxLayout(self)
        layout.setContentsMargins(GAP, GAP, GAP, 0)
        layout.setSpacing(GAP)
        layout.addWidget(self.sidebar)
        layout.addWidget(self._splitter, stretch=1)

    def _follow(self) -> None:
        settings, snapshot = self._document.settings, self._session.snapshot
        for section in self.sidebar.sections:
            section.follow(settings, snapshot)
        self.plane_chooser.follow(settings.view, snapshot)
        is_current = self._session.shows_current_fit
        if is_current or snapshot not in self._drawn:
            self._veil_timer.stop()
            self._set_veiled(False)
        if not (is_current or self._is_veiled or self._veil_timer.isActive()):
            self._veil_timer.start()
        picture = (snapshot, settings.show, self._document.is_dragging)
        if snapshot is None or picture == self._drawn:
            return
        self._drawn = picture
        for plot in self._plots:
            plot.show_snapshot(snapshot, settings.show, self._document.is_dragging)
        self.strip.show_snapshot(snapshot)

    def _set_veiled(self, is_veiled: bool) -> None:
        if is_veiled != self._is_veiled:
            self._is_veiled = is_veiled
            for view in self.findChildren(PlotView):
                view.set_veiled(is_veiled)

    def _set_aspect(self, aspect: float) -> None:
        self._document.adjust_view(aspect=round(min(max(aspect, 0.2), 5), 2))

    def _drag_dimension(self, x: float) -> None:
        if self._session.snapshot is not None:
            usable = len(self._session.snapshot.eigenvalues)
            self._document.choose(dim=min(max(round(x), 1), usable))

    def _drag_penalty(self, penalty: float) -> None:
        self._document.choose(penalty=float(f"{penalty:.3g}"))

    def _toggle_zoom(self, panel: Panel | None) -> None:
        self._zoomed = None if panel is self._zoomed else panel
        zoom(self._splitter, self._panels, self._zoomed)
