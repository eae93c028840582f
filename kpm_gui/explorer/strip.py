"""Show the eigenfunctions as a strip of small pictures."""

from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QToolButton, QVBoxLayout, QWidget

from kpm_engine.plotting.marks import Axis, Plot
from kpm_engine.plotting.panel import DrawnPanel
from kpm_engine.plotting.thumbnails import STRIP_LENGTH, Thumbnail
from kpm_engine.workspaces.explore.lower.eigenfunctions import (
    PANEL,
    TRUE_FUNCTIONS,
    eigenfunction_plot,
    outline_of,
    strip_gallery,
    strip_key,
)
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.explore.snapshot import Snapshot
from kpm_gui.explorer.document import ExploreDocument
from kpm_gui.theme import look_of
from kpm_gui.widgets.card import GAP, Card
from kpm_gui.widgets.inputs import check_box, icon_button
from kpm_gui.widgets.labels import PhraseLabel, plain_label, plain_tooltip, restyle
from kpm_gui.widgets.plot_view import PlotView

CAPTION_HEIGHT = 21
PAUSE_MS = 200
ROOMY_TILE = 128
NARROW_TILE = 90
MATCH_TIP = (
    "Click to enlarge, and again to go back. "
    "The match is the cosine between the empirical function and its true or reference partner: "
    "100% where they coincide. Pictures fade away from the training points. With more than two "
    "features, each class has a lane that is thick where its values are common."
)


class _Tile(QWidget):
    chosen = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.state: object = None  # what it shows
        self.view = PlotView(has_axes=False, is_clickable=True)
        self.view.clicked.connect(self.chosen)
        self.index = QToolButton()
        self.index.setCheckable(True)
        self.index.setToolTip(plain_tooltip("Draw this function under the boundary, or go back"))
        self.index.setObjectName("tile")
        self.index.clicked.connect(self.chosen)
        self.match = PhraseLabel("small", right_aligned=True)
        self.setToolTip(plain_tooltip(MATCH_TIP))
        caption = QHBoxLayout()
        caption.addWidget(self.index)
        caption.addWidget(self.match, stretch=1)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(3)
        layout.addWidget(self.view, stretch=1)
        layout.addLayout(caption)


class _Tiles(QWidget):
    """Lay out the tiles in one row, or in two where that makes them larger."""

    rearranged = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.tiles = [_Tile(self) for _ in range(STRIP_LENGTH)]
        self.aspect = 1.0
        self.setMinimumSize(52 * STRIP_LENGTH, 80)

    def resizeEvent(self, event: QResizeEvent) -> None:
        caption = CAPTION_HEIGHT * look_of(self).zoom

        def room(rows: int) -> tuple[float, float]:
            """Return the width and the height that one picture can take."""
            width = self.width() / (STRIP_LENGTH // rows) - GAP
            return width, (self.height() + GAP) / rows - GAP - caption

        rows = max((1, 2), key=lambda rows: min(room(rows)))
        width, height = room(rows)
        side = min(width, height)
        for position, tile in enumerate(self.tiles):
            row, column = divmod(position, STRIP_LENGTH // rows)
            x = GAP - 1 + column * (width + GAP)
            y = (height - side) / 2 + row * (height + GAP + caption)
            tile.setGeometry(round(x), round(y), round(width), round(side + caption))
        self.aspect = width / side
        self.rearranged.emit()


class StripCard(Card):
    def __init__(self, document: ExploreDocument) -> None:
        self._grid = _Tiles()
        super().__init__(PANEL.title, PANEL.help, self._grid, note_on_left=True)
        self._document = document
        self._first = 1
        self._first_drawn: object = None
        self._pause = QTimer(self, singleShot=True, interval=PAUSE_MS)
        self._pause.timeout.connect(self._draw)
        self._snapshot: Snapshot | None = None
        self.rearranged = self._grid.rearranged
        self._back = icon_button("left", "Earlier eigenfunctions", lambda: self._turn(-1))
        self._position = plain_label("", "note")
        self._position.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._position.setMinimumWidth(self.fontMetrics().horizontalAdvance("88–88 of 88"))
        self._forward = icon_button("right", "Later eigenfunctions", lambda: self._turn(1))
        self._true_basis = check_box(
            "Use true ones",
            "Build the classifier on the true eigenfunctions, to see what estimating them costs",
            lambda is_true: document.edit("model", true_basis=is_true),
        )
        self.add_to_header(self._true_basis)
        for position, tile in enumerate(self._grid.tiles):
            tile.chosen.connect(partial(self._enlarge, position))
        for widget in (self._back, self._position, self._forward):
            self.add_to_header(widget)

    def follow(self, settings: Settings, snapshot: Snapshot | None) -> None:
        self._true_basis.setChecked(settings.model.true_basis)
        self._true_basis.setVisible(snapshot is not None and snapshot.data.has_planar_law)

    def part(self) -> DrawnPanel | None:
        shown = self._snapshot
        return DrawnPanel(self.name, self.title, strip_gallery(shown)) if shown else None

    def show_nothing(self, message: str) -> None:
        self._snapshot = None
        self.note.set_text(message)
        self._position.clear()
        for widget in (self._back, self._forward):
            widget.setEnabled(False)
        for tile in self._grid.tiles:
            tile.view.show_plot(Plot(Axis(0, 1), Axis(0, 1)))
            tile.index.setText("")
            tile.match.set_text("")

    def show_snapshot(self, snapshot: Snapshot) -> None:
        """Draw the snapshot's eigenfunctions. During a drag, redraw at most every `PAUSE_MS`."""
        self._snapshot = snapshot
        if not self._document.is_dragging or snapshot.thumbnails[0] is self._first_drawn:
            self._draw()
        elif not self._pause.isActive():
            self._draw()
            self._pause.start()

    def _draw(self) -> None:
        if (snapshot := self._snapshot) is None:
            return
        self._first_drawn = snapshot.thumbnails[0]
        thumbnails, total = snapshot.thumbnails, len(snapshot.eigenvalues)
        self._first, last = thumbnails[0].index, thumbnails[-1].index
        self.note.set_text(strip_key(snapshot))
        self._position.setText(f"{self._first}–{last} of {total}")
        self._back.setEnabled(self._first > 1)
        self._forward.setEnabled(last < total)
        for position, tile in enumerate(self._grid.tiles):
            tile.setVisible(position < len(thumbnails))
        for tile, thumbnail in zip(self._grid.tiles, thumbnails, strict=False):
            is_lit, is_stale = (
                thumbnail.index <= snapshot.functions_in_use,
                TRUE_FUNCTIONS in snapshot.pending,
            )
            solved = thumbnail.index <= len(snapshot.risk)
            state = (thumbnail, outline_of(snapshot, thumbnail), is_lit, is_stale, solved)
            if state == tile.state and self._document.is_dragging:
                continue
            tile.state = state
            plot = eigenfunction_plot(snapshot, thumbnail, self._grid.aspect)
            tile.view.show_plot(plot)
            width = tile.width() / look_of(self).zoom
            is_field = isinstance(thumbnail, Thumbnail)
            narrow = NARROW_TILE if is_field else ROOMY_TILE
            tile.index.setText(f"{'j = ' if width >= narrow else ''}{thumbnail.index}")
            tile.view.setAccessibleName(f"Eigenfunction {thumbnail.index}")
            tile.index.setAccessibleName(f"Enlarge eigenfunction {thumbnail.index}")
            tile.index.setChecked(thumbnail.index == snapshot.settings.view.function)
            restyle(tile.index, "beyond", not is_lit)
            has_room = plot.note and width >= ROOMY_TILE and is_field
            tile.match.set_text(f"match {plot.note}" if has_room else plot.note)

    def _enlarge(self, position: int) -> None:
        index = self._first + position
        is_shown = index == self._document.settings.view.function
        self._document.edit("view", function=None if is_shown else index)

    def _turn(self, pages: int) -> None:
        self._document.edit("view", first_function=max(1, self._first + pages * STRIP_LENGTH))
