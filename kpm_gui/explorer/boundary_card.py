"""Show the decision boundary, with the controls for its plane, its pin and the brush."""

from dataclasses import replace

from PySide6.QtGui import QKeySequence, QShortcut

from kpm_engine.data.sources.painted import Painted
from kpm_engine.plotting.panel import DrawnPanel
from kpm_engine.plotting.plane import Slice
from kpm_engine.workspaces.explore.lower.rows import describe_row
from kpm_engine.workspaces.explore.measures.validated import lacks_test_rows
from kpm_engine.workspaces.explore.picture.boundary import PANEL, boundary_plot, canvas_plot
from kpm_engine.workspaces.explore.picture.function_planes import score_at
from kpm_engine.workspaces.explore.picture.points import located_rows, mark_selection
from kpm_engine.workspaces.explore.settings import ASPECT_RANGE, Settings
from kpm_engine.workspaces.explore.snapshot import Snapshot
from kpm_engine.workspaces.explore.tabs import gram
from kpm_gui.explorer.canvas_view import CanvasView
from kpm_gui.explorer.document import ExploreDocument
from kpm_gui.explorer.paint_bar import PaintBar
from kpm_gui.explorer.plane_chooser import PlaneChooser
from kpm_gui.explorer.session import ExploreSession
from kpm_gui.widgets.inputs import check_box, icon_button
from kpm_gui.widgets.panel_card import PanelCard
from kpm_gui.widgets.point_picker import Located, PointPicker
from kpm_gui.widgets.selection import Selection


class BoundaryCard(PanelCard[Snapshot, Settings]):
    _document: ExploreDocument

    def __init__(self, session: ExploreSession, selection: Selection) -> None:
        view, document = CanvasView(), session.document
        super().__init__(PANEL, document, view)
        self._session, self._document, self._selection, self._canvas = (
            session,
            document,
            selection,
            view,
        )
        self._shown: Snapshot | None = None
        self._bayes = check_box(
            "Bayes",
            "The best possible boundary under the generator's law, and its test error",
            lambda is_shown: document.edit("view", bayes=is_shown),
        )
        tooltip = "Pin this boundary, to compare later ones with it; or take the pin out"
        self._pin_button = icon_button("pin", tooltip, self._toggle_pin)
        self._pin_button.setCheckable(True)
        self.add_to_header(self._bayes, gap=10)
        self.add_to_header(self._pin_button)
        self._plane_chooser, self.paint_bar = PlaneChooser(document), PaintBar(session, view)
        self.body.addWidget(self._plane_chooser)
        self.body.addWidget(self.paint_bar)
        QShortcut(
            QKeySequence("Ctrl+B"), self, lambda: self.paint_bar.turn(not self.paint_bar.is_on)
        )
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
        # In a narrow header the test error, which comes last, stays; or else the validated error.
        self.note.keeps_last = snapshot is None or not lacks_test_rows(snapshot)
        self._bayes.setChecked(settings.view.bayes)
        is_slice = snapshot is None or isinstance(snapshot.plane, Slice)
        is_slice = is_slice and settings.show.model
        self._bayes.setVisible(is_slice and snapshot is not None and snapshot.data.law is not None)
        has_no_line = snapshot is not None and snapshot.is_wide and snapshot.sample.is_regression
        self._pin_button.setVisible(is_slice and not has_no_line)
        self._pin_button.setChecked(self._is_pinned())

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
            self.show_plot(plot, hold_axes=is_dragging)
            self._canvas.can_pick = shown.lists_rows or bool(len(self._selection.rows))

    def _located(self) -> Located | None:
        return located_rows(self._shown) if self._shown else None

    def _describe(self, row: int) -> list[str]:
        return describe_row(self._shown, row) if self._shown else []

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

    def _is_pinned(self) -> bool:
        snapshot, pin = self._session.snapshot, self._document.settings.show.pin
        return snapshot is not None and pin is not None and snapshot.has_plane_of(pin)

    def _toggle_pin(self) -> None:
        snapshot, is_pinned = self._session.snapshot, self._is_pinned()
        self._document.edit("show", pin=None if is_pinned or snapshot is None else snapshot.pin())
        self._pin_button.setChecked(self._is_pinned())

    def _set_aspect(self, aspect: float) -> None:
        low, high = ASPECT_RANGE
        if not self.is_left_out:
            self._document.adjust_view(aspect=round(min(max(aspect, low), high), 2))
