"""Drag the real window's sliders and tour its data, then print frames and memory as JSON.

It runs in a process of its own, so that the memory is the window's alone.
"""

import json
import re
from pathlib import Path
from time import perf_counter

import numpy as np
from PySide6.QtCore import QEventLoop, QPoint, Qt, QTimer
from PySide6.QtTest import QTest

from kpm_engine.data.sources import find_source
from kpm_engine.scenes.scene import Scene
from kpm_gui.application import create_application
from kpm_gui.window import MainWindow

SECONDS_PER_DRAG = 4
MOUSE_INTERVAL_MS = 8


def settle(window):
    loop = QEventLoop()
    window.session.settled.connect(loop.quit)
    if not window.session.is_up_to_date:
        loop.exec()
    window.session.settled.disconnect(loop.quit)


def drag(window, slider, low, high):
    """Sweep to and fro, counting the distinct boundaries that reach the screen."""
    view, painted, moves = window.explore.boundary.view, [], []
    paint = view.paintEvent

    def record(event):
        paint(event)
        if not painted or painted[-1] != id(view.plot.marks["field"].shades):
            painted.append(id(view.plot.marks["field"].shades))

    def move():
        moves.append(perf_counter())
        share = low + (high - low) * abs((moves[-1] - moves[0]) * 1.5 % 2 - 1)
        QTest.mouseMove(slider, QPoint(round(share * slider.width()), 9))

    view.paintEvent = record
    QTest.mousePress(slider, Qt.MouseButton.LeftButton, pos=QPoint(round(high * slider.width()), 9))
    loop, mouse = QEventLoop(), QTimer(interval=MOUSE_INTERVAL_MS)
    mouse.timeout.connect(move)
    mouse.start()
    QTimer.singleShot(1000 * SECONDS_PER_DRAG, loop.quit)
    loop.exec()
    mouse.stop()
    QTest.mouseRelease(slider, Qt.MouseButton.LeftButton)
    view.paintEvent = paint
    settle(window)
    return {"fps": len(painted) / SECONDS_PER_DRAG, "stall_ms": 1000 * np.diff(moves).max()}


def peak_megabytes():
    # Not getrusage, whose peak is inherited from the process that started this one.
    status = Path("/proc/self/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e6


def main():
    application = create_application("light")
    window = MainWindow(Scene())
    window.resize(1440, 900)
    window.show()
    settle(window)
    sidebar, document = window.explore.sidebar, window.document
    result = {"platform": application.platformName(), "opening_mb": peak_megabytes()}
    result["D"] = drag(window, sidebar.dimension.dimension.slider, 0.02, 0.98)
    document.choose()
    settle(window)
    result["σ"] = drag(window, sidebar.kernel.sigma.slider, 0.25, 0.65)

    document.edit("view", svm=True)
    for name in ("spirals", "breiman-waveform", "wdbc", "digits", "checkerboard"):
        document.open(find_source(name))
        for kernel, select in (("gaussian", "slope"), ("laplacian", "auto")):
            document.edit("model", kernel=kernel, select=select)
            settle(window)
    result["peak_mb"] = peak_megabytes()
    window.session.close(10)
    print(json.dumps(result))


if __name__ == "__main__":
    main()
