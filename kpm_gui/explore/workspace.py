"""Lay out the Explore view, and draw each snapshot in it."""

from time import monotonic

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QKeySequence, QShortcut

from kpm_engine.datasets.painted import Painted
from kpm_engine.plotting.marks import Axis, Plot
from kpm_engine.workspaces.explore.settings import View
from kpm_gui.explore.boundary_panel import BoundaryPanel
from kpm_gui.explore.risk_panel import RiskPanel
from kpm_gui.explore.session import ExploreSession
from kpm_gui.explore.sidebar import Sidebar
from kpm_gui.explore.status import ExploreStatus
from kpm_gui.explore.strip import StripPanel
from kpm_gui.explore.study_area import StudyArea
from kpm_gui.widgets.card import splitter
from kpm_gui.widgets.plot_panel import PlotPanel
from kpm_gui.widgets.plot_view import PlotView
from kpm_gui.widgets.workspace import Workspace

CURVES_WAIT_SECONDS = 0.6
FOLLOW_AFTER_MS = 50
NO_FIT = "Nothing to fit yet"
VEIL_AFTER_MS = 300  # without a new picture; long enough that a lively drag never flickers


class ExploreWorkspace(Workspace):
    followed = Signal()  # the controls show the present settings

    def __init__(self, session: ExploreSession) -> None:
        super().__init__()
        self._session = session
        self._document = document = session.document
        self._drawn: tuple[object, ...] = ()
        self._veil_timer = QTimer(self, singleShot=True, interval=VEIL_AFTER_MS)
        self._veil_timer.timeout.connect(lambda: self._set_veiled(True))
        self._follow_timer = QTimer(self, singleShot=True, interval=FOLLOW_AFTER_MS)
        self._follow_timer.timeout.connect(self._follow)
        self._is_veiled = False
        self._curves_due = 0.0
        self.sidebar = Sidebar(document)
        self._make_panels()
        self.status = ExploreStatus(session)
        across, down = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
        curves = splitter(down, (self.risk, 53), (self.studies, 47))
        top = splitter(across, (self.boundary, 53), (curves, 47))
        content = splitter(down, (top, 77), (self.strip, 23))
        self.lay_out(self.sidebar, content, (*self._plots, self.strip), self.status)

        self.sidebar.data.paint_clicked.connect(self.boundary.paint_bar.turn)
        self.boundary.paint_bar.toggled.connect(self.sidebar.data.paint_button.setChecked)
        QShortcut(QKeySequence("Ctrl+R"), self, self._resample)  # also while the sidebar is away
        self.strip.rearranged.connect(self.refresh)
        self.risk.view.dragged_to.connect(self._drag_dimension)
        self.studies.eigenvalues.view.dragged_to.connect(self._drag_dimension)
        for plot in self._plots:
            plot.view.dragging.connect(document.set_dragging)
        session.updated.connect(self._follow_soon)
        self._follow()

    @property
    def is_up_to_date(self) -> bool:
        return self._session.is_up_to_date

    @property
    def panels_in_use(self) -> tuple[str, ...]:
        view = self._document.settings.view
        study = [p.name for p in self.studies.panels if p.page == view.study != View().study]
        return ("boundary", "risk", *study, *[self.strip.name] * bool(view.function))

    def refresh(self) -> None:
        self._drawn = ()
        self._follow()

    def finish(self, seconds: float) -> bool:
        return self._session.close(seconds)

    def _make_panels(self) -> None:
        self.boundary = BoundaryPanel(self._session)
        self.risk = RiskPanel(self._document)
        self.studies = StudyArea(self._document)
        self.strip = StripPanel(self._document)
        self._plots: tuple[PlotPanel, ...] = (self.boundary, self.risk, *self.studies.panels)

    def _follow_soon(self) -> None:
        """A mouse reports faster than results come, and each result brings the controls along."""
        settings, snapshot = self._document.settings, self._session.snapshot
        if not self._document.is_dragging or snapshot not in self._drawn:
            self._follow()
        elif not self._follow_timer.isActive():
            self._follow_timer.start()
            if isinstance(settings.source, Painted):
                self.boundary.show_scene(settings, snapshot)

    def _follow(self) -> None:
        self._follow_timer.stop()
        settings, snapshot = self._document.settings, self._session.snapshot
        for section in self.sidebar.sections:
            section.follow(settings, snapshot)
        for panel in (self.boundary, self.studies, self.strip):
            panel.follow(settings, snapshot)
        self.followed.emit()
        is_current = self._session.shows_current_fit
        if is_current or snapshot not in self._drawn:
            self._veil_timer.stop()
            self._set_veiled(False)
        if not (is_current or self._is_veiled or self._veil_timer.isActive()):
            self._veil_timer.start()
        is_dragging, is_painted = self._document.is_dragging, isinstance(settings.source, Painted)
        picture = (snapshot, settings.show, settings.view.study, is_dragging)
        if picture != self._drawn or is_painted:
            self.boundary.show_scene(settings, snapshot)
        if picture == self._drawn or (snapshot is None and not is_painted):
            return
        self._drawn = picture
        # In a drag, the curves wait a moment for a decision, which spares both time and flicker.
        is_sketch = snapshot is not None and "decision" in snapshot.pending
        if is_dragging and is_sketch and monotonic() < self._curves_due:
            return
        self._curves_due = monotonic() + CURVES_WAIT_SECONDS
        self.risk.follow_stretch(snapshot)
        for plot in (plot for plot in self._plots[1:] if plot.is_wanted):
            if snapshot is None:
                plot.show_plot(Plot(Axis(0, 1), Axis(0, 1), message=NO_FIT))
            else:
                plot.draw(snapshot, settings.show, hold_axes=is_dragging)
        if snapshot is None:
            self.strip.show_nothing(NO_FIT)
        else:
            self.strip.show_snapshot(snapshot)

    def _resample(self) -> None:
        if (button := self.sidebar.data.resample_button).isVisibleTo(self.sidebar):
            button.click()

    def _set_veiled(self, is_veiled: bool) -> None:
        if is_veiled != self._is_veiled:
            self._is_veiled = is_veiled
            for view in self.findChildren(PlotView):
                view.set_veiled(is_veiled)

    def _drag_dimension(self, x: float, _: float) -> None:
        if self._session.snapshot is not None:
            usable = len(self._session.snapshot.eigenvalues)
            self._document.choose(dim=min(max(round(x), 1), usable))
