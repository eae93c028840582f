"""The habits of Windows and macOS, as far as they can be checked from any system."""

import ctypes
import sys
from types import SimpleNamespace

import pytest
from PySide6.QtCore import QPoint, QTranslator
from PySide6.QtWidgets import QApplication, QDialog, QMenuBar, QWidget

from kpm_gui import display, keys, launch, systems
from tests.gui.finding import texts
from tests.gui.user import User


class CommandKey(QTranslator):
    """Spell Ctrl as macOS does, wherever Qt is asked for a key's native name."""

    def translate(self, context, text, *_):
        return "⌘" if (context, text) == ("QShortcut", "Ctrl") else None

    def isEmpty(self):
        return False


@pytest.fixture
def mac_user(qtbot, monkeypatch):
    monkeypatch.setattr(keys, "SYSTEM", "darwin")
    translator = CommandKey()
    QApplication.installTranslator(translator)
    with User(qtbot) as user:
        yield user
    QApplication.removeTranslator(translator)


def test_macos_has_a_menu_bar_and_its_own_keys(mac_user):
    window = mac_user.window
    menus = {action.text(): action.menu() for action in window.menuBar().actions()}
    assert list(menus) == ["File", "Edit", "View", "Export", "Lessons", "Go"]
    assert not any(menu.isEmpty() for menu in menus.values())
    tooltips = " ".join(widget.toolTip() for widget in window.findChildren(QWidget))
    assert "⌘+Z" in tooltips
    assert not any(name in tooltips for name in ("Ctrl", "Alt+", "F1", "F5"))

    chosen = mac_user.settle().dimension
    assert mac_user.type("Dimension D", "3").dimension == 3
    assert mac_user.choose(menus["Edit"], "Undo").dimension == chosen
    assert mac_user.press("Ctrl+Shift+Z").dimension == 3  # so no key is claimed twice
    mac_user.press("Ctrl+Return")
    assert mac_user.find("Present").isChecked()
    mac_user.choose(menus["Go"], "Present")
    assert not mac_user.find("Present").isChecked()
    menus["Lessons"].popup(QPoint())
    assert menus["Lessons"].actions()[-1].text().startswith("Save this view")
    menus["Lessons"].close()
    mac_user.press("Ctrl+/")
    sheet = " ".join(texts(mac_user.dialog(QDialog)))
    assert "⌘+Return, F5" in sheet
    assert "Alt" not in sheet


@pytest.mark.skipif(sys.platform == "darwin", reason="it has one")
def test_other_systems_have_no_menu_bar(user):
    assert not user.window.findChildren(QMenuBar)


@pytest.fixture
def windows_calls(monkeypatch):
    """Pretend to be on Windows, and list the libraries that are loaded and the calls to them."""
    calls = []

    def load(name):
        calls.append(name)
        functions = ("SetCurrentProcessExplicitAppUserModelID", "MessageBoxW")
        return SimpleNamespace(**dict.fromkeys(functions, lambda *given: calls.append(given)))

    monkeypatch.setattr(systems, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(ctypes, "WinDLL", load, raising=False)
    return calls


def test_windows_gets_its_own_icu_and_a_name_for_the_task_bar(windows_calls, monkeypatch):
    monkeypatch.setenv("SYSTEMROOT", "D:/Win")
    systems.load_system_icu()
    systems.name_the_process()
    assert windows_calls[0].replace("\\", "/") == "D:/Win/System32/icuuc.dll"
    assert windows_calls[1:] == ["shell32", ("KPM.Explorer",)]


def test_the_launcher_without_a_console_shows_its_error_in_a_box(windows_calls, monkeypatch):
    with monkeypatch.context() as patch:
        for name, value in (("argv", ["", "no-such-data"]), ("stdout", None), ("stderr", None)):
            patch.setattr(sys, name, value)
        status = launch.main_without_console()
    assert status == 2
    assert "no-such-data" in windows_calls[-1][1]


def test_advice_on_qt_fits_the_system(monkeypatch):
    monkeypatch.delenv("QT_QPA_PLATFORM")
    monkeypatch.setattr(display, "sys", SimpleNamespace(platform="win32"))
    advice = display._library_advice("DLL load failed while importing QtCore")
    assert "icuuc.dll" in advice
    assert not any(word in advice + display._platform_advice() for word in ("apt ", "ssh"))
