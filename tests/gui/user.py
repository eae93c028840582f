"""Work the real window with mouse and key events."""

import gc

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMessageBox

from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.scenes.scene import Scene
from kpm_gui.files.table_dialog import TableDialog
from kpm_gui.theme import apply_theme
from kpm_gui.window import MainWindow

LEFT = Qt.MouseButton.LeftButton
PATIENCE_MS = 60_000


class User:
    def __init__(self, qtbot, settings=None):
        self.qtbot = qtbot
        self._settings = settings or Settings()

    def __enter__(self):
        gc.disable()  # as the application does: the worker must not collect Qt's objects
        apply_theme(dark=False)
        self.window = MainWindow(Scene(explore=self._settings))
        self.explore, self.status = self.window.explore, self.window.explore.status
        self.sidebar, self.session = self.explore.sidebar, self.window.session
        self.window.resize(1280, 720)
        with self.qtbot.waitActive(self.window):
            self.window.show()
            self.window.activateWindow()
        self.settle()
        return self

    def __exit__(self, *exception):
        self.window.close_unasked()
        assert self.window.finish(PATIENCE_MS / 1000)
        self.window.deleteLater()
        self.qtbot.wait(1)
        gc.enable()

    @property
    def verdict(self):
        return self.status.verdict.full_text

    def wait_for(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)

    def settle(self):
        self.qtbot.wait(1)  # lets a change of layout take effect
        self.wait_for(lambda: self.session.is_up_to_date and not self.window.task_bar.is_busy)
        return self.session.snapshot

    def press(self, keys):
        self.window.windowHandle().requestActivate()  # off screen, a closed popup keeps the focus
        self.qtbot.wait(1)
        QTest.keySequence(self.window, keys)
        return self.settle()

    def choose(self, menu, text, settles=True):
        menu.popup(QPoint())
        action = next(action for action in menu.actions() if action.text().startswith(text))
        QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())
        return self.settle() if settles else None

    def dialog(self, kind):
        def shown():
            return [dialog for dialog in self.window.findChildren(kind) if dialog.isVisible()]

        self.wait_for(shown)
        return shown()[-1]

    def answer(self, button="OK"):
        """Returns the question."""
        box = self.dialog(QMessageBox)
        question = box.text()
        QTest.mouseClick(next(b for b in box.buttons() if b.text() == button), LEFT)
        self.qtbot.wait(1)
        return question

    def preview(self):
        dialog = self.dialog(TableDialog)
        self.wait_for(lambda: not dialog.background.jobs)
        self.qtbot.wait(1)
        return dialog

    def stroke(self, *places, button=LEFT):
        view = self.explore.boundary.view
        points = [view.to_pixels(*place).toPoint() for place in places]
        QTest.mousePress(view.viewport(), button, pos=points[0])
        for point in points[1:]:
            QTest.mouseMove(view.viewport(), point)
        QTest.mouseRelease(view.viewport(), button, pos=points[-1])
        return self.settle()

    def click(self, button):
        assert button.isVisible()
        QTest.mouseClick(button, LEFT, pos=QPoint(8, button.height() // 2))
        return self.settle()

    def type(self, control, text):
        control.field.setFocus()
        control.field.selectAll()
        QTest.keyClicks(control.field, text)
        QTest.keyClick(control.field, Qt.Key.Key_Return)
        return self.settle()

    def pick(self, chooser, text):
        QTest.mouseClick(chooser, LEFT)
        options = chooser.view()
        row = chooser.findText(text)
        assert row >= 0, text
        options.setCurrentIndex(chooser.model().index(row, 0))
        QTest.keyClick(options, Qt.Key.Key_Return)
        return self.settle()

    def drag_plot(self, view, *xs):
        points = [view.to_pixels(x, view.plot.y.high / 2).toPoint() for x in xs]
        QTest.mousePress(view.viewport(), LEFT, pos=points[0])
        for point in points[1:]:
            QTest.mouseMove(view.viewport(), point)
        QTest.mouseRelease(view.viewport(), LEFT, pos=points[-1])
        return self.settle()

    def drag_grip(self, view, name, x):
        start = view.grip_boxes()[name].center().toPoint()
        end = QPoint(round(view.to_pixels(x, 1).x()), start.y())
        QTest.mousePress(view.viewport(), LEFT, pos=start)
        QTest.mouseMove(view.viewport(), end)
        QTest.mouseRelease(view.viewport(), LEFT, pos=end)
        return self.settle()

    def click_plot(self, view, x, y):
        QTest.mouseClick(view.viewport(), LEFT, pos=view.to_pixels(x, y).toPoint())
        return self.settle()

    def click_tab(self, tabs, key):
        QTest.mouseClick(tabs, LEFT, pos=tabs.tabRect(tabs.keys.index(key)).center())

    def open_study(self, key):
        self.click_tab(self.explore.studies.tabs, key)
        return self.settle()

    def open_workspace(self, key):
        self.click_tab(self.window.tabs, key)
        self.qtbot.wait(1)
        return self.window.workspace

    def hold(self, slider, share):
        """Press the slider if it is not yet held, and move its handle to that share."""
        point = QPoint(round(share * slider.width()), slider.height() // 2)
        if not slider.isSliderDown():
            QTest.mousePress(slider, LEFT, pos=point)
        QTest.mouseMove(slider, point)

    def release(self, slider):
        QTest.mouseRelease(slider, LEFT)
        return self.settle()
