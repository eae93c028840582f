"""The real window's frames during drags, its first paint, and its memory.

Set QT_QPA_PLATFORM=xcb to measure on a screen; by default it draws off screen.
"""

import json
import os
import sys
import time
from statistics import median

import pytest

from tests.support import ROOT, needs_qt, run

PATH = os.pathsep.join([str(ROOT), str(ROOT / "engine")])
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


def drive(task):
    finished = run(sys.executable, ROOT / "tests/benchmarks/drive_window.py", task, PYTHONPATH=PATH)
    assert finished.returncode == 0, finished.stderr
    return json.loads(finished.stdout)


def test_frames(capsys):
    answer = drive("drags")
    with capsys.disabled():
        print(f"\nWindow at 1440×900 on Qt's {answer['platform']} platform")
        print(f"{'':<24}{'frames/s':>9}{'input to paint':>16}{'longest stall':>15}")
        for name, row in answer["result"].items():
            print(
                f"{name:<24}{row['fps']:9.0f}{row['delay_ms']:13.0f} ms{row['stall_ms']:12.0f} ms"
            )
    rows = answer["result"]
    assert rows["D, 400 points"]["fps"] >= 60
    assert rows["σ, 400 points"]["fps"] >= 30
    assert max(row["stall_ms"] for row in rows.values()) <= 50


def test_the_brush_keeps_pace_with_a_drag_of_sigma_under_the_automatic_rule(capsys):
    rows = drive("voted")["result"]
    ratios = {
        name: row["fps"] / rows[name.replace("brush", "σ")]["fps"]
        for name, row in rows.items()
        if name.startswith("brush")
    }
    with capsys.disabled():
        print("\nframes over those of σ:", *(f"{name} {r:.2f};" for name, r in ratios.items()))
    assert min(ratios.values()) >= 0.7


def test_first_paint(capsys):
    def seconds():
        start = time.time()
        return float(run(sys.executable, "-c", FIRST_PAINT, cwd=ROOT).stdout) - start

    typical = median(seconds() for _ in range(5))
    with capsys.disabled():
        print(f"\nFrom the command to the first painted window: {typical:.2f} s")
    assert typical <= 1


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_memory(capsys):
    result = drive("tour")["result"]
    with capsys.disabled():
        print(
            f"\nMemory: {result['opening_mb']:.0f} MB at first, {result['peak_mb']:.0f} MB at most"
        )
    assert result["peak_mb"] < 400
