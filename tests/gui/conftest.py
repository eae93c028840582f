import pytest

from tests.support import QT_PROBLEM


class _SkippedModule(pytest.File):
    def collect(self):
        pytest.skip(QT_PROBLEM)


def pytest_pycollect_makemodule(module_path, parent):
    """Where Qt cannot load, these modules cannot even be imported."""
    return _SkippedModule.from_parent(parent, path=module_path) if QT_PROBLEM else None


@pytest.fixture
def user(qtbot):
    """Someone at an open window."""
    from tests.gui.user import User

    with User(qtbot) as user:
        yield user


@pytest.fixture
def choose_file(monkeypatch):
    """Stands in for the system's file dialogs, to open or to save."""
    from PySide6.QtWidgets import QFileDialog

    def choose(path, saved=None):
        monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(saved or path), ""))

    return choose
