"""Lay out the Explore view, and draw each snapshot in it."""

from PySide6.QtCore import Qt, QTimer

from kpm_engine.plots.boundary import boundary_plot
from kpm_gui.explore.plane_chooser import PlaneChooser
from kpm_gui.explore.risk_panel import RiskPanel
from kpm_gui.explore.sidebar import Sidebar
from kpm_gui.explore.status import ExploreStatus
from kpm_gui.explore.strip import StripPanel
from kpm_gui.explore.study_area import StudyArea
from kpm_gui.session import Session
from kpm_gui.widgets.inputs import check_box
from kpm_gui.widgets.panel import splitter
from kpm_gui.widgets.plot_panel import PlotPanel
from kpm_gui.widgets.plot_view import PlotView
from kpm_gui.widgets.workspace import Workspace

VEIL_AFTER_MS = 300  # without a new picture; long enough that a lively drag never flickers


class ExploreWorkspace(Workspace):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._document = document = session.document
        self._drawn: tuple[object, ...] = ()
        self._veil_timer = QTimer(self, singleShot=True, interval=VEIL_AFTER_MS)
        self._veil_timer.timeout.connect(lambda: self._set_veiled(True))
        self._is_veiled = False
        self.sidebar = Sidebar(document)
        self._make_panels()
        self.status = ExploreStatus(session)
        across, down = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
        curves = splitter(down, (self.risk, 53), (self.studies, 47))
        top = splitter(across, (self.boundary, 53), (curves, 47))
        content = splitter(down, (top, 77), (self.strip, 23))
        self.lay_out(self.sidebar, content, (*self._plots, self.strip), self.status)

        self.boundary.view.reshaped.connect(self._set_aspect)
        self.strip.rearranged.connect(self.refresh)
        self.risk.view.dragged_to.connect(self._drag_dimension)
        self.studies.eigenvalues.view.dragged_to.connect(self._drag_dimension)
        for plot in self._plots:
            plot.view.dragging.connect(document.set_dragging)
        session.updated.connect(self._follow)
        self._follow()

    def refresh(self) -> None:
        self._drawn = ()
        self._follow()

    def finish(self, seconds: float) -> bool:
        return self._session.close(seconds)

    def _make_panels(self) -> None:
        self.boundary = PlotPanel(
            "Decision boundary",
            "The classifier says orange on one side of the thick line, and blue on the other",
            boundary_plot,
            PlotView(),
        )
        self.bayes = check_box(
            "Bayes",
            "The best possible boundary under the generator's law, and its test error",
            lambda is_shown: self._document.edit("view", bayes=is_shown),
        )
        self.boundary.add_to_header(self.bayes, gap=10)
        self.plane_chooser = PlaneChooser(self._document)
        self.boundary.body.addWidget(self.plane_chooser)
        self.risk = RiskPanel(self._document)
        self.studies = StudyArea(self._document)
        self.strip = StripPanel(self._document)
        self._plots = (self.boundary, self.risk, *self.studies.panels)

    def _follow(self) -> None:
        settings, snapshot = self._document.settings, self._session.snapshot
        for section in self.sidebar.sections:
            section.follow(settings, snapshot)
        self.plane_chooser.follow(settings.view, snapshot)
        self.studies.follow(settings, snapshot)
        self.strip.follow(settings, snapshot)
        self.bayes.setChecked(settings.view.bayes)
        self.bayes.setVisible(snapshot is not None and snapshot.data.law is not None)
        is_current = self._session.shows_current_fit
        if is_current or snapshot not in self._drawn:
            self._veil_timer.stop()
            self._set_veiled(False)
        if not (is_current or self._is_veiled or self._veil_timer.isActive()):
            self._veil_timer.start()
        picture = (snapshot, settings.show, settings.view.study, self._document.is_dragging)
        if snapshot is None or picture == self._drawn:
            return
        self._drawn = picture
        for plot in self._plots:
            if plot.is_wanted:
                plot.draw(snapshot, settings.show, hold_axes=self._document.is_dragging)
        self.risk.follow_stretch(snapshot)
        self.strip.show_snapshot(snapshot)

    def _set_veiled(self, is_veiled: bool) -> None:
        if is_veiled != self._is_veiled:
            self._is_veiled = is_veiled
            for view in self.findChildren(PlotView):
                view.set_veiled(is_veiled)

    def _set_aspect(self, aspect: float) -> None:
        self._document.adjust_view(aspect=round(min(max(aspect, 0.2), 5), 2))

    def _drag_dimension(self, x: float, _: float) -> None:
        if self._session.snapshot is not None:
            usable = len(self._session.snapshot.eigenvalues)
            self._document.choose(dim=min(max(round(x), 1), usable))
