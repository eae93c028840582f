"""What every test shares: no screen, no network, and none of the user's own files."""

import json
import os
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

import pytest

from kpm_engine.data.sources import benchmark_file
from kpm_engine.runtime import folders
from kpm_gui.launch import main
from tests.support import QT_PROBLEM, ROOT

pytest_plugins = [] if QT_PROBLEM else ["pytestqt.plugin"]

DATA_FOLDER = Path(os.environ.get("KPM_DATA") or ROOT.parent / "shared" / "data").resolve()


def pytest_configure(config):
    if QT_PROBLEM and os.environ.get("CI"):
        raise pytest.UsageError(f"The window's tests must run in CI, but {QT_PROBLEM}")


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    state = tmp_path.with_name(f"{tmp_path.name}-state")
    monkeypatch.delenv("KPM_DATA", raising=False)
    monkeypatch.setattr(benchmark_file, "cache_folder", lambda: tmp_path / "cache")
    for variable in ("XDG_STATE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):  # for other processes
        monkeypatch.setenv(variable, str(state))
    monkeypatch.setattr(folders, "state_folder", lambda: state / "kpm-explorer")
    monkeypatch.setattr(benchmark_file, "_adopted", [])
    # With no host in it, a download that a test did not arrange fails before it connects.
    monkeypatch.setattr(benchmark_file, "URL", "unset")
    monkeypatch.setattr(benchmark_file, "RETRIES", 0)


@pytest.fixture(scope="session")
def shared_data():
    """Give a function from a relative path to that file or folder of the external test data.

    Where it is absent the test is skipped, except in CI, where a skip would go unnoticed.
    """

    def find(relative_path):
        path = DATA_FOLDER / relative_path
        if not path.exists():
            stop = pytest.fail if os.environ.get("CI") else pytest.skip
            stop(f"needs {relative_path} in {DATA_FOLDER}: set KPM_DATA to the test data's folder")
        return path

    return find


@pytest.fixture
def capushe_tables(shared_data):
    return shared_data("curves")


@pytest.fixture
def ordinary_files(shared_data):
    return shared_data("files/EXPECTED.tsv").parent


@pytest.fixture
def command(capsys):
    """Run a command with --json, and return its answer or its one-line error."""

    def run(*arguments):
        status = main([*map(str, arguments), "--json"])
        out, err = capsys.readouterr()
        if status == 0:
            return json.loads(out)
        assert (status, out, err.count("\n")) == (2, "", 1)
        return err

    return run


@pytest.fixture
def official_benchmarks(isolated, shared_data, monkeypatch):
    monkeypatch.setenv("KPM_DATA", str(shared_data("benchmarks.mat").parent))
