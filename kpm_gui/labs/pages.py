"""The labs' panels, and how each page lays them out."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QSplitter

from kpm_engine.workspaces.panels import LABS
from kpm_gui.widgets.card import splitter
from kpm_gui.widgets.plot_panel import PlotPanel
from kpm_gui.widgets.plot_view import PlotView

TABS = {
    "noise": ("Projection against Tikhonov", "Two ways to clean a signal in white noise"),
    "stability": ("Stability", "How far one example can move a ridge regression onto curves"),
    "generalisation": ("Generalisation", "Choose that regression's λ, and see what stability buys"),
}
TOOLTIPS = {
    "signal": "One draw of the noise, and what each method makes of it",
    "errors": "Each estimate less the signal, scaled by the worse one. Above: their mean squares",
    "filters": "How much of each coefficient is kept. The ideal needs the signal. Drag to set D",
    "projection": "The risk against D. The ring marks the least. Drag to set D",
    "tikhonov": "The risk against ζ. The ring marks the least. Drag to set ζ",
    "winner": "The ratio of the two least risks at this n. Drag to set the smoothness",
    "rates": "Each method's least risk against n. The legend gives the slopes for large n",
    "examples": "Each dot is one curve, read at one position. Drag one, and the fit follows",
    "curves": "The outputs are whole curves. Drag the line to choose where the dots are read",
    "by-size": "The worst change in loss over random swaps. Yours may be worse. Drag to set m",
    "by-penalty": "The worst change in loss over random swaps. The big dot is yours. Drag to set λ",
    "by-grid": "K(x, x) has no finite trace on whole curves, but stability needs only its norm",
    "risks": "Leave-one-out predicts each example from all the others, exactly. Drag to set λ",
    "left-out": "One curve, and its prediction with and without it among the examples",
    "gap": "How far the training risk is from the true one, on independent samples of each size",
}
LABEL_ROOM = {
    **dict.fromkeys(["signal", "errors", "filters"], "key projection "),
    **dict.fromkeys(["projection", "tikhonov"], "variance "),
    **dict.fromkeys(["examples", "curves", "by-size", "by-penalty", "by-grid"], "measured "),
    **dict.fromkeys(["left-out", "gap"], "95% bound "),
}
# The setting that a drag along each plot's x sets.
DRAGS = {
    "filters": "dimension",
    "projection": "dimension",
    "tikhonov": "zeta",
    "winner": "smoothness",
    "curves": "shown_share",
    "by-size": "m",
    "by-penalty": "penalty",
    "risks": "penalty",
}


def make_panels() -> dict[str, PlotPanel]:
    panels = {}
    for name, kind in LABS.items():
        view = PlotView(
            is_draggable=name in (*DRAGS, "examples"), label_room=LABEL_ROOM.get(name, "")
        )
        panels[name] = PlotPanel(kind, TOOLTIPS[name], view)
    panels["examples"].view.usual_cursor = QCursor(Qt.CursorShape.SizeAllCursor)
    return panels


def arrange(panels: dict[str, PlotPanel]) -> dict[str, QSplitter]:
    across, down = Qt.Orientation.Horizontal, Qt.Orientation.Vertical

    def row(shares: dict[str, int], direction: Qt.Orientation = across) -> QSplitter:
        return splitter(direction, *((panels[name], share) for name, share in shares.items()))

    return {
        "noise": splitter(
            across,
            (row({"signal": 39, "errors": 29, "filters": 32}, down), 42),
            (row({"projection": 1, "tikhonov": 1}, down), 30),
            (row({"winner": 1, "rates": 1}, down), 28),
        ),
        "stability": splitter(
            down,
            (row({"examples": 58, "curves": 42}), 56),
            (row({"by-size": 1, "by-penalty": 1, "by-grid": 1}), 44),
        ),
        "generalisation": splitter(
            across, (panels["risks"], 52), (row({"left-out": 45, "gap": 55}, down), 48)
        ),
    }
