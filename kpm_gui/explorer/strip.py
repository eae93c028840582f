"""Show the eigenfunctions as a strip of small pictures."""

from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from kpm_engine.plotting.marks import Plot
from kpm_engine.plotting.panel import DrawnPanel
from kpm_engine.plotting.thumbnails import STRIP_LENGTH
from kpm_engine.workspaces.explore.lower.eigenfunctions import (
    BAR_SHARE,
    strip_gallery,
    strip_key,
    strip_plots,
)
from kpm_engine.workspaces.explore.snapshot import ExplorePanel, Snapshot
from kpm_gui.explorer.document import ExploreDocument
from kpm_gui.theme import look_of
from kpm_gui.widgets.card import GAP, Card
from kpm_gui.widgets.inputs import icon_button
from kpm_gui.widgets.labels import PhraseLabel, plain_label, plain_tooltip, restyle
from kpm_gui.widgets.plot_view import PlotView

CAPTION_HEIGHT = 19
PAUSE_MS = 200
STEPS: dict[int, int] = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1, Qt.Key.Key_Space: 0}


class _Tile(QWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.view = PlotView(has_axes=False, is_clickable=True)
        self.view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.number = plain_label("", "tile")
        self.caption = PhraseLabel("small")
        self.setToolTip(plain_tooltip("Click to enlarge, and again to go back"))
        caption = QHBoxLayout()
        caption.setSpacing(3)
        caption.addWidget(self.number)
        caption.addWidget(self.caption, stretch=1)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        layout.addWidget(self.view, stretch=1)
        layout.addLayout(caption)


class _Tiles(QWidget):
    """Lay out the tiles in one row, or in two where that makes them larger."""

    rearranged = Signal()
    stepped = Signal(int)  # by a key: to the next function or the last, or by 0 to go back

    def __init__(self) -> None:
        super().__init__()
        self.tiles = [_Tile(self) for _ in range(STRIP_LENGTH)]
        self.aspect = 1.0
        self.setMinimumSize(44 * STRIP_LENGTH, 64)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in STEPS:
            self.stepped.emit(STEPS[event.key()])
        else:
            event.ignore()

    def resizeEvent(self, event: QResizeEvent) -> None:
        caption, gap = CAPTION_HEIGHT * look_of(self).zoom, 6

        def room(rows: int) -> tuple[float, float]:
            """Return the width and the height that one picture can take."""
            width = (self.width() - gap) / (STRIP_LENGTH // rows) - gap
            return width, (self.height() + gap) / rows - gap - caption

        rows = max((1, 2), key=lambda rows: min(room(rows)))
        width, height = room(rows)
        side = min((1 + BAR_SHARE) * width, height)
        for position, tile in enumerate(self.tiles):
            row, column = divmod(position, STRIP_LENGTH // rows)
            x = GAP - 1 + column * (width + gap)
            y = (height - side) / 2 + row * (height + gap + caption)
            tile.setGeometry(round(x), round(y), round(width), round(side + caption))
        self.aspect = width / max(side, 1)
        self.rearranged.emit()


class StripCard(Card):
    def __init__(self, panel: ExplorePanel, document: ExploreDocument) -> None:
        self._grid = _Tiles()
        super().__init__(panel.title, panel.help, self._grid, note_on_left=True)
        self.panel, self.page, self._document = panel, panel.page, document
        self.can_compare = True  # not where a lesson leaves out the panels for it
        self._first = 1
        self._snapshot: Snapshot | None = None
        self._pause = QTimer(self, singleShot=True, interval=PAUSE_MS)
        self._pause.timeout.connect(self._draw)
        self._grid.rearranged.connect(self._draw)
        self._grid.stepped.connect(self._step)
        self._back = icon_button("left", "Earlier eigenfunctions", lambda: self._turn(-1))
        self._position = plain_label("", "note")
        self._forward = icon_button("right", "Later eigenfunctions", lambda: self._turn(1))
        for position, tile in enumerate(self._grid.tiles):
            tile.view.clicked.connect(partial(self._click, position))
        for widget in (self._back, self._position, self._forward):
            self.add_to_header(widget)

    def part(self) -> DrawnPanel | None:
        shown = self._snapshot
        return DrawnPanel(self.name, self.title, strip_gallery(shown)) if shown else None

    def show_plot(self, plot: Plot) -> None:
        """Show a plot's message in place of the functions."""
        self._snapshot = None
        self.note.set_text(plot.message)
        self._position.clear()
        for widget in (self._back, self._forward):
            widget.setEnabled(False)
        for tile in self._grid.tiles:
            tile.hide()

    def draw(self, snapshot: Snapshot, hold_axes: bool = False) -> None:
        """Draw the snapshot's eigenfunctions. During a drag, redraw at most every `PAUSE_MS`."""
        self._snapshot = snapshot
        if not hold_axes or not self._pause.isActive():
            self._draw()
            self._pause.start()

    def _draw(self) -> None:
        if (snapshot := self._snapshot) is None:
            return
        plots = strip_plots(snapshot, self._grid.aspect)
        self._first, last, total = min(plots), max(plots), len(snapshot.eigenvalues)
        self.note.set_text(strip_key(snapshot))
        self._position.setText(f"{self._first}–{last} of {total}")
        self._back.setEnabled(self._first > 1)
        self._forward.setEnabled(last < total)
        for number, tile in enumerate(self._grid.tiles, self._first):
            tile.setVisible(number in plots)
            if (plot := plots.get(number)) is None:
                continue
            tile.view.show_plot(plot)
            tile.view.setAccessibleName(f"Eigenfunction {number}")
            restyle(tile.number, "beyond", number > snapshot.functions_in_use)
            restyle(tile.number, "chosen", number == snapshot.settings.view.function)
            is_tight = tile.fontMetrics().horizontalAdvance("8 risk −0.888") > tile.width()
            # Before a bare figure it needs a colon, or "1" and "4%" would read as 14%.
            tile.number.setText(f"{number}:" if is_tight and plot.note else str(number))
            tile.caption.set_text(
                plot.note.partition("; ")[0].split(" ")[-1] if is_tight else plot.note
            )

    def _click(self, position: int, *_: float) -> None:
        number = self._first + position
        self._enlarge(None if number == self._document.settings.view.function else number)

    def _step(self, by: int) -> None:
        now = self._document.settings.view.function
        last = len(self._snapshot.eigenvalues) if self._snapshot else 1
        self._enlarge(self._first if now is None else min(max(now + by, 1), last) if by else None)

    def _enlarge(self, number: int | None) -> None:
        first = min(max(self._first, number - STRIP_LENGTH + 1), number) if number else self._first
        compares = self.can_compare and number is not None
        self._document.edit(
            "view", function=number, compares=compares, first_function=first if first > 1 else None
        )

    def _turn(self, pages: int) -> None:
        self._document.edit("view", first_function=max(1, self._first + pages * STRIP_LENGTH))
