"""Random changes in the real window, faster than they can be computed."""

import numpy as np
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

from kpm_engine.workspaces.explore.explorer import Explorer
from tests.gui.user import BOUNDARY, IN_PICTURE, IN_RISK, LEFT, MORE, REDO, UNDO

SLIDERS = (
    "Noise",
    "Balance",
    "Width σ",
    "Width σ",
    "Dimension D",
    "Penalty λ",
    "Largest D",
    "Points",
)
TOOLS = ("Add", "Spray", "Move", "Relabel", "Erase")


class Storm:
    def __init__(self, user, seed):
        self._user, self._random = user, np.random.default_rng(seed)

    def blow(self, changes):
        if not self._user.find(MORE).isChecked():
            self._user.click(MORE)
        acts = [self._slide] * 6 + [self._paint, self._pick, self._tick, self._tab, self._travel]
        for _ in range(changes):
            self._any(acts)()
            self._user.qtbot.wait(int(self._random.integers(0, 6)))

    def check_final_picture(self):
        shown = self._user.open_tab("eigenfunctions")
        fresh = Explorer().compute(self._user.window.document.settings)
        assert (shown.dimension, shown.confusion.error) == (fresh.dimension, fresh.confusion.error)
        np.testing.assert_allclose(shown.risk, fresh.risk, atol=1e-6)
        drawn = self._user.plot(BOUNDARY).marks["field"].shades
        assert drawn is shown.boundary.shades or shown.has_many_classes
        np.testing.assert_allclose(shown.boundary.shades, fresh.boundary.shades, atol=1)

    def _any(self, options):
        return options[self._random.integers(len(options))]

    def _slide(self):
        name = self._any([name for name in SLIDERS if self._user.sees(name)])
        slider, high = self._user.number(name).slider, 0.4 if name == "Points" else 0.7
        self._user.hold(slider, self._random.uniform(0.25, high))
        QTest.mouseRelease(slider, LEFT)

    def _paint(self):
        user = self._user
        if user.session.snapshot.sample.x.shape[1] != 2 or not user.session.shows_current_fit:
            return
        if not user.find("Paint").isChecked():
            QTest.mouseClick(user.find("Paint"), LEFT)
        QTest.mouseClick(user.find(self._any(TOOLS)), LEFT)
        view, offset = user.view(BOUNDARY), self._random.integers(-120, 120, 2).tolist()
        start = view.frame.center().toPoint() + QPoint(*offset)
        QTest.mousePress(view.viewport(), LEFT, pos=start)
        QTest.mouseMove(view.viewport(), start + QPoint(20, 10))
        QTest.mouseRelease(view.viewport(), LEFT)

    def _pick(self):
        name = self._any(["Data", "Data", "Kernel", "Rule"])
        chooser = self._user.find(name)
        row = self._random.integers(chooser.count())
        if name == "Data":
            row = chooser.findText(self._any(["Moons", "Circles", "XOR", "Iris", "Spirals"]))
        chooser.activated.emit(row)

    def _tick(self):
        menu = self._any([IN_PICTURE, IN_RISK])
        self._user.choose(menu, self._any(self._user.items(menu)), settles=False)

    def _tab(self):
        tabs = self._user.find("Lower panel")
        offered = [key for index, key in enumerate(tabs.keys) if tabs.isTabVisible(index)]
        self._user.click_tab(tabs, self._any(offered))

    def _travel(self):
        QTest.mouseClick(self._user.find(self._any([UNDO, UNDO, REDO])), LEFT)
