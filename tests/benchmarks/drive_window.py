"""Work the real window, and print what was measured as JSON: `drags`, `voted` or `tour`.

It runs in a process of its own, so that the memory is the window's alone.
"""

import gc
import json
import re
import sys
from pathlib import Path
from time import perf_counter

import numpy as np
from msgspec.structs import replace
from PySide6.QtCore import QEventLoop, QPoint, Qt, QTimer
from PySide6.QtTest import QTest

from kpm_engine.data.sources.sources import find_source
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.workspaces.scenes.scene import Scene
from kpm_gui.application import create_application
from kpm_gui.window import MainWindow
from tests.gui.finding import find

SIZES = (400, 5_300, 50_000)
SECONDS_PER_DRAG = 4
MOUSE_INTERVAL_MS = 8
LEFT = Qt.MouseButton.LeftButton


def settle(window):
    loop = QEventLoop()
    window.session.settled.connect(loop.quit)
    if not window.session.is_up_to_date:
        loop.exec()
    window.session.settled.disconnect(loop.quit)


def drag(window, widget, place):
    """Follow `place(seconds)` with the button down. A frame is a paint of the boundary for
    settings that have not been painted just before."""
    view, moves, asked, delays = find(window, "Decision boundary"), [], {}, []
    paint, shown = view.paintEvent, [window.session.snapshot.settings]

    def record(event):
        paint(event)
        settings = window.session.snapshot.settings
        if settings != shown[0] and settings in asked:
            delays.append(perf_counter() - asked[settings])
        shown[0] = settings

    def move():
        moves.append(perf_counter())
        before = window.document.settings
        QTest.mouseMove(widget, place(moves[-1] - moves[0]))
        if window.document.settings != before:
            asked[window.document.settings] = moves[-1]

    view.paintEvent = record
    QTest.mousePress(widget, LEFT, pos=place(0))
    loop, mouse = QEventLoop(), QTimer(interval=MOUSE_INTERVAL_MS)
    mouse.setTimerType(Qt.TimerType.PreciseTimer)
    mouse.timeout.connect(move)
    mouse.start()
    QTimer.singleShot(1000 * SECONDS_PER_DRAG, loop.quit)
    loop.exec()
    mouse.stop()
    QTest.mouseRelease(widget, LEFT)
    view.paintEvent = paint
    return {
        "fps": len(delays) / SECONDS_PER_DRAG,
        "delay_ms": 1000 * np.median(delays or [np.inf]),
        "stall_ms": 1000 * np.diff(moves).max(),
    }


def sweep(window, name, low, high, rate):
    slider = find(window, name).slider

    def place(seconds):
        share = low + (high - low) * abs(seconds * rate % 2 - 1)
        return QPoint(round(share * slider.width()), 9)

    return drag(window, slider, place)


def brush(window):
    button, view = find(window, "Paint"), find(window, "Decision boundary")
    button.click()
    QTest.qWait(50)
    settle(window)

    def place(seconds):
        return view.to_pixels(1.5 * np.cos(3 * seconds), 1.5 * np.sin(3 * seconds)).toPoint()

    result = drag(window, view.viewport(), place)
    button.click()
    return result


def drags(window, sizes=SIZES, rule="slope"):
    document, result = window.document, {}
    model = ModelSettings(select=rule, sigma=0.7071)
    for size in sizes:
        for name, act in (
            ("D", lambda: sweep(window, "Dimension D", 0.02, 0.98, 2.5)),
            ("σ", lambda: sweep(window, "Width σ", 0.3, 0.6, 1.7)),
            ("brush", lambda: brush(window)),
        ):
            source = replace(find_source("moons"), size=size)
            document.apply(replace(document.settings, source=source, model=model))
            settle(window)
            result[f"{name}, {size:,} points"] = act()
    return result


def voted_drags(window):
    """A painting opens on the automatic rule."""
    return drags(window, (150, *SIZES[:2]), "auto")


def peak_megabytes():
    # Not getrusage, whose peak is inherited from the process that started this one.
    status = Path("/proc/self/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e6


def tour(window):
    document, opening = window.document, peak_megabytes()
    drags(window, SIZES[:1])
    document.edit("view", svm=True)
    for name in ("spirals", "breiman-waveform", "wdbc", "digits", "checkerboard"):
        document.open(find_source(name))
        for kernel, select in (("gaussian", "slope"), ("laplacian", "auto")):
            document.edit("model", kernel=kernel, select=select)
            settle(window)
    return {"opening_mb": opening, "peak_mb": peak_megabytes()}


def open_window():
    application = create_application("light")[0]
    window = MainWindow(Scene())
    gc.freeze()
    window.resize(1440, 900)
    window.show()
    settle(window)
    return application, window


if __name__ == "__main__":
    application, window = open_window()
    result = {"drags": drags, "voted": voted_drags, "tour": tour}[sys.argv[1]](window)
    window.finish(10)
    print(json.dumps({"platform": application.platformName(), "result": result}))
