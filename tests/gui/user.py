"""Work the real window with mouse and key events."""

import gc

import numpy as np
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QMessageBox,
    QPushButton,
    QWidget,
)

from kpm_engine.workspaces.explore.settings import OPENING
from kpm_engine.workspaces.scenes.scene import Scene
from kpm_gui.files.table_dialog import TableDialog
from kpm_gui.keys import keys_for, with_keys
from kpm_gui.theme import apply_theme
from kpm_gui.widgets.labels import PhraseLabel
from kpm_gui.widgets.number_control import NumberControl
from kpm_gui.widgets.plot_view import PlotView
from kpm_gui.window import MainWindow
from tests.gui.finding import find, find_all, sentence, texts, visible

LEFT = Qt.MouseButton.LeftButton
PATIENCE_MS = 60_000
BOUNDARY, RISK, STAIRCASE = "Decision boundary", "Choosing D", "D by penalty"
IN_PICTURE, IN_RISK = "Show in the main picture", "Show in the plot of the risk"
MORE = "More settings"
UNDO, REDO = with_keys("Undo", "Ctrl+Z"), with_keys("Redo", keys_for("redo"))
ZOOM = "Fill the window with this panel, or go back"


class User:
    """Takes a control or its name, and after most actions returns Explore's finished snapshot."""

    def __init__(self, qtbot, settings=None):
        self.qtbot = qtbot
        self._settings = settings or OPENING

    def __enter__(self):
        gc.disable()  # as the application does: the worker must not collect Qt's objects
        apply_theme(dark=False)
        self.window = MainWindow(Scene(explore=self._settings))
        self.session = self.window.session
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
        return sentence(self.find("Status"))

    @property
    def light(self):
        return self.find("Status light").property("state")

    @property
    def activity(self):
        return texts(self.find("Status"))[-1]

    @property
    def offers(self):
        """List the texts of the status line's buttons."""
        return [button.text() for button in visible(self.find("Status"), QPushButton)]

    def find(self, name, kind=QWidget):
        """Look in the open dialog if there is one, as the rest of the window is out of reach."""
        if not isinstance(name, str):
            return name
        return find([self.window, *visible(self.window, TableDialog)][-1], name, kind)

    def sees(self, name):
        return bool(find_all(self.window, name))

    def number(self, name):
        return self.find(name, NumberControl)

    def reads(self, name):
        """Return the text in a number's field or in a list's box."""
        control = self.find(name, NumberControl | QComboBox)
        return control.currentText() if isinstance(control, QComboBox) else control.field.text()

    def view(self, title):
        return self.find(title, PlotView)

    def plot(self, title):
        return self.view(title).plot

    def card(self, title):
        return self.find(title).parentWidget()

    def note(self, title):
        """Return the label beside a card's title."""
        return self.card(title).findChild(PhraseLabel)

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

    def menu(self, name):
        return next(b.menu() for b in find_all(self.window, name, QAbstractButton) if b.menu())

    def choose(self, menu, *texts, settles=True):
        """Click the item of a menu that begins with the text, or with each text in turn."""
        menu = self.menu(menu) if isinstance(menu, str) else menu
        menu.popup(QPoint())
        action = next(action for action in menu.actions() if action.text().startswith(texts[0]))
        assert action.isVisible()
        assert action.isEnabled()
        if texts[1:]:
            self.choose(action.menu(), *texts[1:], settles=False)
            menu.close()
        else:
            QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())
        return self.settle() if settles else None

    def items(self, menu):
        """List the texts of the items that can be chosen from a menu."""
        menu = self.menu(menu) if isinstance(menu, str) else menu
        menu.popup(QPoint())
        found = [one.text() for one in menu.actions() if one.isVisible() and one.isEnabled()]
        menu.close()
        return list(filter(None, found))

    def dialog(self, kind):
        self.wait_for(lambda: visible(self.window, kind))
        return visible(self.window, kind)[-1]

    def answer(self, button="OK"):
        """Click a button of the message box, and return its question."""
        box = self.dialog(QMessageBox)
        question = box.text()
        QTest.mouseClick(find(box, button), LEFT)
        self.qtbot.wait(1)
        return question

    def preview(self):
        dialog = self.dialog(TableDialog)
        self.wait_for(lambda: not dialog.background.jobs)
        self.qtbot.wait(1)
        return dialog

    def accept_preview(self):
        return self.click(find(self.preview(), "Open"))

    def stroke(self, *places, button=LEFT, view=BOUNDARY):
        view = self.view(view)
        points = [view.to_pixels(*place).toPoint() for place in places]
        QTest.mousePress(view.viewport(), button, pos=points[0])
        for point in points[1:]:
            QTest.mouseMove(view.viewport(), point)
        QTest.mouseRelease(view.viewport(), button, pos=points[-1])
        return self.settle()

    def click(self, button):
        button = self.find(button, QAbstractButton)
        assert button.isVisible()
        QTest.mouseClick(button, LEFT, pos=QPoint(8, button.height() // 2))
        return self.settle()

    def type(self, control, text):
        control = self.number(control)
        control.field.setFocus()
        control.field.selectAll()
        QTest.keyClicks(control.field, text)
        QTest.keyClick(control.field, Qt.Key.Key_Return)
        return self.settle()

    def pick(self, chooser, text, settles=True):
        chooser = self.find(chooser, QComboBox)
        QTest.mouseClick(chooser, LEFT)
        options = chooser.view()
        row = chooser.findText(text)
        assert row >= 0, text
        options.setCurrentIndex(chooser.model().index(row, 0))
        QTest.keyClick(options, Qt.Key.Key_Return)
        return self.settle() if settles else None

    def drag_plot(self, view, *xs):
        """Drag along the top of the frame, which is clear of any grip."""
        height = self.plot(view).y.value_at(0.9)
        return self.stroke(*((x, height) for x in xs), view=view)

    def drag_grip(self, view, name, x):
        """Take a grip, or the middle of a line, and move it so that it begins at x."""
        grip = self.plot(view).grips[name]
        across, up = np.mean([(grip.x, grip.y), grip.end or (grip.x, grip.y)], axis=0)
        up = np.clip(up, self.plot(view).y.low, self.plot(view).y.high)  # as it is drawn
        return self.stroke((across, up), (across + x - grip.x, up), view=view)

    def point_at(self, view, x, y):
        view = self.view(view)
        place = view.to_pixels(x, y).toPoint()
        for point in (place + QPoint(1, 0), place):  # the first move may only enter the view
            QTest.mouseMove(view.viewport(), point)
        self.qtbot.wait(1)

    def enter(self, widget):
        """Bring the pointer onto a widget, as the window system would report it."""
        place = widget.mapTo(self.window, QPoint(20, 12))
        for point in (QPoint(1, 1), place):
            QTest.mouseMove(self.window.windowHandle(), point)
        self.qtbot.wait(1)

    def turn_wheel(self, view, x, y, notches):
        view, none = self.view(view), Qt.KeyboardModifier.NoModifier
        place, turn = view.to_pixels(x, y), QPoint(0, 120 * notches)
        rest = (Qt.MouseButton.NoButton, none, Qt.ScrollPhase.NoScrollPhase, False)
        event = QWheelEvent(place, QPointF(view.mapToGlobal(place)), QPoint(), turn, *rest)
        QApplication.sendEvent(view.viewport(), event)
        return self.settle()

    def fill_window_with(self, title):
        return self.choose("View", "Fill the window", title)

    def click_plot(self, view, x, y):
        view = self.view(view)
        QTest.mouseClick(view.viewport(), LEFT, pos=view.to_pixels(x, y).toPoint())
        return self.settle()

    def click_tab(self, tabs, key):
        tabs = self.find(tabs)
        QTest.mouseClick(tabs, LEFT, pos=tabs.tabRect(tabs.keys.index(key)).center())

    def open_tab(self, key):
        self.click_tab("Lower panel", key)
        return self.settle()

    def open_workspace(self, key):
        self.click_tab("Workspace", key)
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
