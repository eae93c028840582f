from functools import lru_cache

import pytest

from kpm_engine.theory.truth import by_quadrature
from kpm_engine.workspaces.explore.lower import true_functions
from tests.support import QT_PROBLEM


class _SkippedModule(pytest.File):
    def collect(self):
        pytest.skip(QT_PROBLEM)


def pytest_pycollect_makemodule(module_path, parent):
    """Where Qt cannot load, these modules cannot even be imported."""
    return _SkippedModule.from_parent(parent, path=module_path) if QT_PROBLEM else None


_remembered_quadrature = lru_cache(maxsize=4)(by_quadrature)


@pytest.fixture(autouse=True)
def shared_true_spectrum(monkeypatch):
    """Most windows open on the same law, so its true spectrum is computed once for all of them."""
    monkeypatch.setattr(true_functions, "by_quadrature", _remembered_quadrature)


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
