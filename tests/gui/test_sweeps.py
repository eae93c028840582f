"""The window's sweeps use worker processes, and Cancel ends them."""

import multiprocessing

import joblib
from PySide6.QtTest import QTest

from kpm_engine.runtime.parallel import workers
from tests.gui.finding import find
from tests.gui.user import LEFT


def test_cancelling_a_benchmark_ends_its_workers(official_benchmarks, user, monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 2)
    monkeypatch.setattr(workers, "SECONDS_WORTH_SHARING", 0)
    benchmarks = user.open_workspace("benchmarks")
    button = find(benchmarks, "Run")  # it reads "Cancel" during the run
    assert multiprocessing.active_children() == []
    QTest.mouseClick(button, LEFT)
    user.wait_for(multiprocessing.active_children)
    QTest.mouseClick(button, LEFT)
    assert benchmarks.finish(60)
    assert multiprocessing.active_children() == []
