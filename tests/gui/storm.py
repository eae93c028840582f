"""Random changes in the real window, faster than they can be computed."""

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from kpm_engine.workspaces.explore.explorer import Explorer
from tests.gui.user import LEFT


class Storm:
    def __init__(self, user, seed):
        self._user, self._random = user, np.random.default_rng(seed)

    def blow(self, changes):
        acts = [self._slide] * 6 + [self._paint, self._pick, self._tick, self._study, self._travel]
        for _ in range(changes):
            self._any(acts)()
            self._user.qtbot.wait(int(self._random.integers(0, 6)))

    def check_final_picture(self):
        shown = self._user.settle()
        fresh = Explorer().compute(self._user.window.document.settings)
        assert (shown.dimension, shown.confusion.error) == (fresh.dimension, fresh.confusion.error)
        np.testing.assert_allclose(shown.risk, fresh.risk, atol=1e-6)
        drawn = self._user.explore.boundary.view.plot.marks["field"].shades
        assert drawn is shown.boundary.shades or shown.regions is not None
        np.testing.assert_allclose(shown.boundary.shades, fresh.boundary.shades, atol=1)

    def _any(self, options):
        return options[self._random.integers(len(options))]

    def _slide(self):
        bar = self._user.sidebar
        controls = [bar.data.noise, bar.data.balance, bar.kernel.sigma, bar.kernel.sigma]
        controls += [bar.dimension.dimension, bar.dimension.penalty, bar.dimension.largest]
        control = self._any(
            [control for control in [*controls, bar.data.points] if control.isVisible()]
        )
        high = 0.4 if control is bar.data.points else 0.7
        self._user.hold(control.slider, self._random.uniform(0.25, high))
        QTest.mouseRelease(control.slider, LEFT)

    def _paint(self):
        panel = self._user.explore.boundary
        if self._user.session.snapshot.whole.x.shape[1] != 2:
            return
        if not panel.paint_bar.is_on:
            QTest.mouseClick(self._user.sidebar.data.paint_button, LEFT)
        QTest.mouseClick(self._any(list(panel.paint_bar.tools.values())), LEFT)
        start = panel.view.frame.center().toPoint() + QPoint(
            *self._random.integers(-120, 120, 2).tolist()
        )
        QTest.mousePress(panel.view.viewport(), LEFT, pos=start)
        QTest.mouseMove(panel.view.viewport(), start + QPoint(20, 10))
        QTest.mouseRelease(panel.view.viewport(), LEFT)

    def _pick(self):
        bar = self._user.sidebar
        chooser = self._any(
            [bar.data.source, bar.data.source, bar.kernel.kernel, bar.dimension.rule]
        )
        row = self._random.integers(chooser.count())
        if chooser is bar.data.source:
            row = chooser.findText(self._any(["Moons", "Circles", "XOR", "Iris", "Spirals"]))
        chooser.activated.emit(row)

    def _tick(self):
        box = self._any([*self._user.sidebar.layers.boxes.values(), self._user.sidebar.layers.svm])
        QTest.mouseClick(box, LEFT, pos=QPoint(8, box.height() // 2))

    def _study(self):
        tabs = self._user.explore.studies.tabs
        self._user.click_tab(tabs, self._any(tabs.keys))

    def _travel(self):
        bar = self._user.window.top_bar
        QTest.mouseClick(
            self._any([bar.undo_button, bar.undo_button, bar.redo_button]),
            Qt.MouseButton.LeftButton,
        )
