"""Show the decision boundary, with its menu and the brush."""

from dataclasses import replace

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QHBoxLayout

from kpm_engine.data.sources.painted import Painted
from kpm_engine.plotting.marks import Axis, Plot
from kpm_engine.plotting.panel import DrawnPanel
from kpm_engine.runtime.arrays import Array
from kpm_engine.workspaces.explore.choosing.dimension_axis import WAITING
from kpm_engine.workspaces.explore.lower.rows import describe_row
from kpm_engine.workspaces.explore.panels import PANELS
from kpm_engine.workspaces.explore.picture.boundary import boundary_plot, canvas_plot
from kpm_engine.workspaces.explore.picture.function_planes import score_at
from kpm_engine.workspaces.explore.picture.ghost import add_ghost
from kpm_engine.workspaces.explore.picture.points import describe_loss, located_rows, mark_selection
from kpm_engine.workspaces.explore.settings import ASPECT_RANGE, Settings
from kpm_engine.workspaces.explore.snapshot import Snapshot
from kpm_engine.workspaces.explore.tabs import gram
from kpm_gui.explorer.boundary_menu import BoundaryMenu
from kpm_gui.explorer.canvas_view import CanvasView
from kpm_gui.explorer.document import ExploreDocument
from kpm_gui.explorer.morph import Morph
from kpm_gui.explorer.paint_bar import PaintBar
from kpm_gui.explorer.plane_chooser import PlaneChooser
from kpm_gui.explorer.session import ExploreSession
from kpm_gui.widgets.panel_card import PanelCard
from kpm_gui.widgets.point_picker import Located, PointPicker
from kpm_gui.widgets.selection import Selection


class BoundaryCard(PanelCard[Snapshot, Settings]):
    _document: ExploreDocument

    def __init__(self, session: ExploreSession, selection: Selection) -> None:
        view, document = CanvasView(), session.document
        super().__init__(PANELS["boundary"], document, view, note_on_left=True)
        self._session = session
        self._document = document
        self._selection = selection
        self._canvas = view
        self._shown: Snapshot | None = None
        self._ghost: int | None = None
        self._morph = Morph(self)
        self.show_menu = BoundaryMenu(session)
        self.add_to_header(self.show_menu)
        view.reads_out = False  # its points have their own words
        self._plane_chooser, self.paint_bar = PlaneChooser(document), PaintBar(session, view)
        second_row = QHBoxLayout()
        second_row.setContentsMargins(8, 0, 0, 0)
        second_row.addWidget(self.note)  # the errors have a row of their own, so none is dropped
        self._header.insertStretch(1, 1)
        self.body.insertLayout(1, second_row)
        self.body.addWidget(self._plane_chooser)
        self.body.addWidget(self.paint_bar)
        QShortcut(
            QKeySequence("Ctrl+B"), self, lambda: self.paint_bar.turn(not self.paint_bar.is_on)
        )
        view.find_point = self._training_point_at
        view.reshaped.connect(self._set_aspect)
        PointPicker(view, selection, self._located, self._describe)
        view.hovered.connect(self._point_at_row)
        view.grip_dragged.connect(self._drag_threshold)
        self.paint_bar.toggled.connect(lambda is_on: self._plane_chooser.setHidden(is_on))
        selection.changed.connect(lambda: self.show_scene(document.settings, session.snapshot))

    def part(self) -> DrawnPanel | None:
        part = super().part()
        return part and replace(part, aspect=self._document.settings.view.aspect)

    def follow(self, settings: Settings, snapshot: Snapshot | None) -> None:
        self._plane_chooser.follow(settings, snapshot)
        self.paint_bar.follow()

    def show_ghost(self, dimension: int | None) -> None:
        """Add the boundary of the D that is pointed at, or take it away."""
        if dimension != self._ghost:
            self._ghost = dimension
            self.show_scene(self._document.settings, self._session.snapshot)

    def show_scene(self, settings: Settings, snapshot: Snapshot | None) -> None:
        """Draw the boundary. Newly painted points are drawn at once, before they are fitted."""
        source, is_dragging = settings.source, self._document.is_dragging
        painting = source if isinstance(source, Painted) else None
        if painting is not None and (painting.missing_message or snapshot is None):
            self._shown = None
            self.show_plot(canvas_plot(painting, settings.view.aspect))
        elif snapshot is not None:
            is_ahead = is_dragging and source != snapshot.settings.source
            self._shown = shown = snapshot.with_show(settings.show)
            plot = boundary_plot(shown, painting if is_ahead else None)
            mark_selection(plot, shown, self._selection.rows)
            if self._ghost is not None and shown.show.model:
                add_ghost(plot, shown, self._ghost)
            self._morph.show(plot, shown, is_dragging)
            self._canvas.can_pick = shown.lists_rows or bool(len(self._selection.rows))
        elif self._shown is not None:
            self._shown = None
            self.show_plot(Plot(Axis(0, 1), Axis(0, 1), message=WAITING))

    def _located(self) -> Located | None:
        return located_rows(self._shown) if self._shown else None

    def _describe(self, row: int) -> list[str]:
        return (
            [*describe_row(self._shown, row), *describe_loss(self._shown, row)]
            if self._shown
            else []
        )

    def _training_point_at(self, x: float, y: float) -> Array | None:
        """Find the point there, if the data lie in the plane on show, where it can be dragged."""
        shown = self._shown
        if shown is None or shown.plane_name != "columns" or not Painted.can_cover(shown.sample):
            return None
        points = shown.plane.training.coordinates
        return (
            next(iter(points[self._canvas.nearest(points, x, y)]), None)
            if shown.density is None
            else None
        )

    def _point_at_row(self, x: float, y: float) -> None:
        """While the kernel matrix is open, follow the training point under the pointer."""
        settings = self._document.settings
        if self._shown is None or settings.view.study != gram.STUDY.name or self.paint_bar.is_on:
            return
        cloud = self._shown.plane.training
        for row in cloud.rows[self._canvas.nearest(cloud.coordinates, x, y)].tolist():
            self._document.restore(settings.changed("show", point=row))

    def _drag_threshold(self, _grip: str, place: float) -> None:
        self._plane_chooser.set_threshold(round(score_at(min(max(place, -0.98), 0.98)), 2))

    def _set_aspect(self, aspect: float) -> None:
        low, high = ASPECT_RANGE
        if not self.is_left_out:
            self._document.adjust_view(aspect=round(min(max(aspect, low), high), 2))
