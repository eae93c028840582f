"""Lay out the Explore view, and draw each snapshot in it."""

from collections.abc import Sequence
from functools import partial
from time import monotonic

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QKeySequence, QShortcut

from kpm_engine.data.sources.painted import Painted
from kpm_engine.plotting.marks import Axis, Plot
from kpm_engine.workspaces.explore.choosing.dimension_axis import WAITING
from kpm_engine.workspaces.explore.lower import large_function
from kpm_engine.workspaces.explore.panels import open_panels
from kpm_engine.workspaces.explore.picture.boundary import ALIASES
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.explore.snapshot import Snapshot, Unfitted
from kpm_gui.explorer.boundary_card import BoundaryCard
from kpm_gui.explorer.document import ExploreDocument
from kpm_gui.explorer.lower_area import LowerArea
from kpm_gui.explorer.risk_card import RiskCard
from kpm_gui.explorer.session import ExploreSession
from kpm_gui.explorer.sidebar import Sidebar
from kpm_gui.explorer.status import ExploreStatus
from kpm_gui.explorer.strip import StripCard
from kpm_gui.live_workspace import LiveWorkspace
from kpm_gui.widgets.card import splitter
from kpm_gui.widgets.panel_card import PanelCard
from kpm_gui.widgets.plot_view import PlotView
from kpm_gui.widgets.selection import Selection

CURVES_WAIT_SECONDS = 0.6
FADE_AFTER_SECONDS = 0.12
FOLLOW_AFTER_MS = 50
NO_FIT = "Nothing to fit yet"
DIM_AFTER_MS = 300  # without a new picture; long enough that a lively drag never flickers


class ExploreWorkspace(LiveWorkspace[Settings, Snapshot | Unfitted]):
    KEEPS_TABS = False
    CONTROLS = ("Data", "Dimension D", "Width σ", "Points")
    session: ExploreSession
    document: ExploreDocument
    status: ExploreStatus
    followed = Signal()  # the controls show the present settings

    def __init__(self, session: ExploreSession) -> None:
        super().__init__(session, ExploreStatus(session))
        self._drawn: tuple[object, ...] = ()
        self._dim_timer = QTimer(self, singleShot=True, interval=DIM_AFTER_MS)
        self._dim_timer.timeout.connect(lambda: self._set_dimmed(True))
        self._follow_timer = QTimer(self, singleShot=True, interval=FOLLOW_AFTER_MS)
        self._follow_timer.timeout.connect(self._follow)
        self._is_dimmed = False
        self._curves_due = 0.0
        self.sidebar = Sidebar(self.document)
        self._make_panels()
        across, down = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
        top = splitter(across, *((card, 50) for card in self._main))
        content = splitter(down, (top, 68), (self.lower_area, 32))
        self.lay_out(
            self.sidebar, content, (*self._main, *self.lower_area.cards.values()), self.status
        )

        self.sidebar.data.paint_clicked.connect(self._boundary.paint_bar.turn)
        self._boundary.paint_bar.toggled.connect(self.sidebar.data.paint_button.setChecked)
        QShortcut(QKeySequence("Ctrl+R"), self, self._resample)  # also while the sidebar is away
        steps = {"[]": (self.sidebar.dimension.dimension, 1), "{}": (self.sidebar.kernel.sigma, 4)}
        for pair, (control, size) in steps.items():
            for key, by in zip(pair, (-size, size), strict=True):
                QShortcut(QKeySequence(key), self, partial(control.step, by))
        self._risk.view.hovered.connect(self._point_at_dimension)
        self._risk.view.left.connect(lambda: self._boundary.show_ghost(None))
        self.follow_session()

    @property
    def panels_in_use(self) -> tuple[str, ...]:
        view = self.document.settings.view
        is_opened = view.study or view.function
        return (
            *(card.name for card in self._main),
            *(one.name for one in open_panels(view) if is_opened),
        )

    def show_only(self, names: Sequence[str], watched: str | None) -> None:
        self.lower_area.tabs.setVisible(not names)
        self.lower_area.strip.can_compare = not names or self._main[-1].name in names
        super().show_only(
            tuple(ALIASES.get(name, name) for name in names), ALIASES.get(watched or "", watched)
        )

    def refresh(self) -> None:
        self._drawn = ()
        self._follow()

    def report(self) -> None:
        self.status.refresh()

    def stop_painting(self) -> None:
        if self._boundary.paint_bar.is_on:
            self._boundary.paint_bar.turn(False)

    def _make_panels(self) -> None:
        self._selection = Selection()
        self._boundary = BoundaryCard(self.session, self._selection)
        self._risk = RiskCard(self.document)
        large = [PanelCard(panel, self.document) for panel in large_function.PANELS]
        self._main: list[PanelCard[Snapshot, Settings]] = [self._boundary, self._risk, *large]
        self.lower_area = lower = LowerArea(self.document, self._selection)
        self._plots: list[PanelCard[Snapshot, Settings] | StripCard] = [
            *self._main[1:],
            *lower.plots.values(),
            lower.strip,
        ]

    def _point_at_dimension(self, x: float, _: float) -> None:
        if (plot := self._risk.view.plot) is not None and not plot.message:
            self._boundary.show_ghost(max(round(x), 1))

    def follow_update(self) -> None:
        """Redraw for a new result at once. During a drag, delay the redraw for new settings."""
        settings, snapshot = self.document.settings, self.session.snapshot
        if not self.document.is_dragging or snapshot not in self._drawn:
            self._follow()
        elif not self._follow_timer.isActive():
            self._follow_timer.start()
            if isinstance(settings.source, Painted):
                self._boundary.show_scene(settings, snapshot)

    def _follow(self) -> None:
        self._follow_timer.stop()
        settings, snapshot = self.document.settings, self.session.snapshot
        shown = snapshot and snapshot.with_show(settings.show)
        self.sidebar.follow(settings, shown)
        self._selection.follow(snapshot.all_points if snapshot else None)
        for panel in (self._boundary, self.lower_area):
            panel.follow(settings, shown)
        self._risk.follow(settings)
        for card in self._main:
            card.set_wanted(card.panel.is_shown(shown) if shown else card in self._main[:2])
        self.followed.emit()
        is_current = self.session.shows_current_fit
        if is_current or snapshot not in self._drawn:
            self._dim_timer.stop()
            self._set_dimmed(False)
        if not (is_current or self._is_dimmed or self._dim_timer.isActive()):
            self._dim_timer.start()
        is_dragging, is_painted = self.document.is_dragging, isinstance(settings.source, Painted)
        panels = [card for card in self._panels if card.is_wanted]
        picture = (snapshot, settings.show, panels, is_dragging)
        if picture != self._drawn or is_painted:
            self._boundary.show_scene(settings, snapshot)
        if picture == self._drawn:
            return
        self._drawn = picture
        # In a drag, the curves wait a moment for a decision, which spares both time and flicker.
        is_sketch = snapshot is not None and not snapshot.is_settled
        if is_dragging and is_sketch and (wait := self._curves_due - monotonic()) > 0:
            self._risk.view.set_dimmed(wait < CURVES_WAIT_SECONDS - FADE_AFTER_SECONDS)
            return
        self._risk.view.set_dimmed(self._is_dimmed)
        self._curves_due = monotonic() + CURVES_WAIT_SECONDS
        for plot in (plot for plot in self._plots if plot.is_wanted):
            if snapshot is None:
                plot.show_plot(
                    Plot(Axis(0, 1), Axis(0, 1), message=NO_FIT if is_painted else WAITING)
                )
            else:
                plot.draw(shown or snapshot, hold_axes=is_dragging)
        self.lower_area.show_rows(shown)

    def _resample(self) -> None:
        if (button := self.sidebar.data.resample_button).isVisibleTo(self.sidebar):
            button.click()

    def _set_dimmed(self, is_dimmed: bool) -> None:
        if is_dimmed != self._is_dimmed:
            self._is_dimmed = is_dimmed
            for view in self.findChildren(PlotView):
                view.set_dimmed(is_dimmed)
