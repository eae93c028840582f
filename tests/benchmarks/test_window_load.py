"""The real window's frames during drags, its first paint, and its memory.

Set QT_QPA_PLATFORM=xcb to measure on a screen; by default it draws off screen.
"""

import json
import sys
import time
from statistics import median

from tests.benchmarks.timing import needs_linux, seconds
from tests.support import ROOT, SOURCES, needs_qt, run

FIRST_PAINT = """
import os, runpy, sys, time
from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QApplication
def tell():
    print(time.time(), flush=True)
    os._exit(0)
class Spy(QObject):
    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint:
            QTimer.singleShot(0, tell)
        return False
spy, run = Spy(), QApplication.exec
QApplication.exec = lambda self: (self.installEventFilter(spy), run())
sys.argv = ["main.py"]
runpy.run_path("main.py", run_name="__main__")
"""
pytestmark = needs_qt


def drive(*task):
    script = ROOT / "tests/benchmarks/drive_window.py"
    finished = run(sys.executable, script, *task, PYTHONPATH=SOURCES)
    assert finished.returncode == 0, finished.stderr
    return json.loads(finished.stdout)


def test_every_drag_keeps_pace_with_that_of_d(show):
    rows = drive("drags")
    show(f"{'':<26}{'changes/s':>10}{'frames/s':>9}{'input to paint':>16}{'longest stall':>15}")
    for name, row in rows.items():
        show(
            "{:<26}{changes:10.0f}{fps:9.0f}{delay_ms:13.0f} ms{stall_ms:12.0f} ms".format(
                name, **row
            )
        )
    delays = [row["delay_ms"] for row in rows.values()]
    assert max(delays) <= 10 * rows["D, 400 points"]["delay_ms"]


def test_each_tab_and_each_lab_against_starting_scikit_learn(show):
    times, peer = drive("without_a_table"), seconds(run, sys.executable, "-c", "import sklearn.svm")
    for name, taken in times.items():
        show(f"{name:<26}{taken:7.3f} s")
    assert max(times.values()) <= 10 * peer


def test_the_first_paint_against_importing_the_libraries(show):
    def ours():
        start = time.time()
        return float(run(sys.executable, "-c", FIRST_PAINT, cwd=ROOT).stdout) - start

    imports = "import scipy.linalg, highspy, PySide6.QtWidgets, pyqtgraph"
    rounds = [(ours(), seconds(run, sys.executable, "-c", imports)) for _ in range(5)]
    window, libraries = map(median, zip(*rounds, strict=True))
    show(f"first paint {window:.2f} s, importing the libraries {libraries:.2f} s")
    assert window <= 4 * libraries


@needs_linux
def test_memory(show):
    result = drive("tour")
    show(f"{result['opening_mb']:.0f} MB at first, {result['peak_mb']:.0f} MB at most")
    assert result["peak_mb"] < 3 * result["opening_mb"]
