"""Build the labs' cards from their panels, and lay out each page."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QSplitter

from kpm_engine.workspaces.labs import PANELS
from kpm_engine.workspaces.labs.settings import LabSettings
from kpm_engine.workspaces.labs.snapshot import LabSnapshot, StabilitySnapshot
from kpm_engine.workspaces.labs.swap import moved_to, picked_up
from kpm_gui.document import Document
from kpm_gui.widgets.card import splitter
from kpm_gui.widgets.panel_card import LABEL_ROOM, PanelCard
from kpm_gui.widgets.plot_view import PlotView

REACH_PIXELS = 9
# Texts as wide as the margins for the curves' names. Plots in one column share one, to line up.
LABEL_ROOMS = {
    **dict.fromkeys(["signal", "errors", "filters"], "key projection "),
    **dict.fromkeys(["projection", "tikhonov"], "variance "),
    "excess": "tuned SVM −0.00  ",
    "one-sample": "Bayes  ",
    **dict.fromkeys(["excess-by-penalty", "penalty-by-margin"], "good range  "),
    **dict.fromkeys(["examples", "curves", "by-size", "by-penalty", "by-grid"], "measured "),
    **dict.fromkeys(["left-out", "gap"], "95% bound "),
}

LabCard = PanelCard[LabSnapshot, LabSettings]


class ExampleCard(LabCard):
    """Lets the user pick up any example's dot and move it."""

    def __init__(self, document: Document[LabSettings]) -> None:
        view = PlotView(is_draggable=True, label_room=LABEL_ROOMS["examples"])
        view.usual_cursor = QCursor(Qt.CursorShape.SizeAllCursor)
        super().__init__(PANELS["examples"], document, view)
        self._shown: LabSnapshot | None = None
        self._is_press = False  # only the press that starts a drag can pick an example up
        view.dragging.connect(self._note_press)
        view.dragged_to.connect(self._drag)

    def draw(self, result: LabSnapshot, hold_axes: bool = False) -> None:
        self._shown = result
        super().draw(result, hold_axes)

    def _note_press(self, is_dragging: bool) -> None:
        self._is_press = is_dragging

    def _drag(self, x: float, y: float) -> None:
        plot, frame, shown = self.view.plot, self.view.frame, self._shown
        if plot is None or not isinstance(shown, StabilitySnapshot):
            return
        settings, swap = self._document.settings, None
        if self._is_press:
            self._is_press = False
            reach = (
                REACH_PIXELS * (plot.x.high - plot.x.low) / frame.width(),
                REACH_PIXELS * (plot.y.high - plot.y.low) / frame.height(),
            )
            swap = picked_up(shown, x, y, reach)
        if swap is None:
            swap = moved_to(shown, settings.stability.swap, x, y)
        self._document.apply(settings.with_stability(swap=swap))


def make_cards(document: Document[LabSettings]) -> dict[str, LabCard]:
    return {
        name: ExampleCard(document)
        if name == "examples"
        else PanelCard(panel, document, label_room=LABEL_ROOMS.get(name, LABEL_ROOM))
        for name, panel in PANELS.items()
    }


def arrange(cards: dict[str, LabCard]) -> dict[str, QSplitter]:
    across, down = Qt.Orientation.Horizontal, Qt.Orientation.Vertical

    def row(shares: dict[str, int], direction: Qt.Orientation = across) -> QSplitter:
        return splitter(direction, *((cards[name], share) for name, share in shares.items()))

    return {
        "noise": splitter(
            across,
            (row({"signal": 58, "errors": 36, "filters": 36}, down), 47),
            (
                splitter(
                    down,
                    (row({"projection": 52, "winner": 48}), 1),
                    (row({"tikhonov": 52, "rates": 48}), 1),
                ),
                53,
            ),
        ),
        "oracle": splitter(
            across,
            (row({"excess": 58, "one-sample": 42}, down), 56),
            (row({"excess-by-penalty": 1, "penalty-by-margin": 1}, down), 44),
        ),
        "stability": splitter(
            down,
            (row({"examples": 58, "curves": 42}), 56),
            (row({"by-size": 1, "by-penalty": 1, "by-grid": 1}), 44),
        ),
        "generalisation": splitter(
            across, (cards["risks"], 52), (row({"left-out": 45, "gap": 55}, down), 48)
        ),
    }
