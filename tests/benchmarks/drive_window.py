"""Work the real window, and print what was measured as JSON. `TASKS` names the measurements.

It runs in a process of its own, so that the memory is the window's alone.
"""

import gc
import json
import sys
from pathlib import Path
from time import perf_counter

import numpy as np
from msgspec.structs import replace
from PySide6.QtCore import QEventLoop, QPoint, Qt, QTimer
from PySide6.QtTest import QTest

from kpm_engine.data.sources.sources import find_source
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.theory.settings import PAGES as SPECTRUM_PAGES
from kpm_engine.workspaces.explore.panels import STUDIES
from kpm_engine.workspaces.labs.settings import PAGES as LABS
from kpm_engine.workspaces.scenes.lesson import table_scene
from kpm_engine.workspaces.scenes.scene import Scene
from kpm_gui.application import create_application
from kpm_gui.window import MainWindow
from tests.benchmarks.timing import peak_megabytes, seconds
from tests.gui.finding import find

SIZES = (400, 5_300, 50_000)
SECONDS_PER_DRAG = 3
MOUSE_INTERVAL_MS = 8
LEFT = Qt.MouseButton.LeftButton


def settle(window):
    loop, session = QEventLoop(), window.workspace.session
    session.settled.connect(loop.quit)
    if not session.is_up_to_date:
        loop.exec()
    session.settled.disconnect(loop.quit)


def time_to_settle(window, change, *arguments, **options):
    return seconds(lambda: (change(*arguments, **options), settle(window), window.repaint()))


def drag(window, widget, place):
    """Follow `place(seconds)` with the button down. A frame is a paint of the boundary for
    settings that have not been painted just before."""
    view, moves, asked, delays = find(window, "Decision boundary"), [], {}, []
    paint, shown, changes = view.paintEvent, [window.session.snapshot.settings], [0]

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
            changes[0] += 1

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
        "changes": changes[0] / SECONDS_PER_DRAG,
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


def move_a_point(window):
    view = find(window, "Decision boundary")
    x, y = window.session.snapshot.data.x[0]

    def place(seconds):
        return view.to_pixels(x + np.cos(3 * seconds) - 1, y + np.sin(3 * seconds)).toPoint()

    return drag(window, view.viewport(), place)


def drags(window, sizes=SIZES):
    document, result = window.document, {}
    model = ModelSettings(select="slope", sigma=0.7071)
    for size in sizes:
        for name, act in (
            ("D", lambda: sweep(window, "Dimension D", 0.02, 0.98, 2.5)),
            ("σ", lambda: sweep(window, "Width σ", 0.3, 0.6, 1.7)),
            ("a point", lambda: move_a_point(window)),
            ("the brush", lambda: brush(window)),
        ):
            if name == "a point" and size != SIZES[0]:
                continue  # many points are drawn as a density
            source = replace(find_source("moons"), size=size)
            document.apply(replace(document.settings, source=source, model=model))
            settle(window)
            result[f"{name}, {size:,} points"] = act()
    return result


def each_tab(window):
    session, show_tab = window.session, window.document.show_tab
    offered = [
        n
        for n, one in STUDIES.items()
        if one.is_offered(window.document.settings, session.snapshot)
    ]
    return {name: time_to_settle(window, show_tab, name) for name in offered}


def tabs(window, path):
    document = window.document
    times = {
        "opening": time_to_settle(window, document.apply, table_scene(Path(path), None).explore)
    }
    times |= each_tab(window)
    document.show_tab("rows")
    return times | {"a new D": time_to_settle(window, document.choose, dim=7)}


def without_a_table(window):
    edit, widths = window.document.edit, np.linspace(0.7, 0.72, 15).tolist()
    times = {
        "a new σ": np.median([time_to_settle(window, edit, "model", sigma=s) for s in widths]),
        "the theme": time_to_settle(window, window._switch_theme),
        "Present": time_to_settle(window, window._presentation.toggle),
        "leaving Present": time_to_settle(window, window._presentation.toggle),
        **each_tab(window),
    }
    for name, pages in (("spectrum", SPECTRUM_PAGES), ("labs", LABS)):
        times[name] = time_to_settle(window, window.switch_to, name)
        document = window.workspace.session.document
        for page in pages:
            settings = replace(document.settings, page=page)
            times[f"{name}: {page}"] = time_to_settle(window, document.apply, settings)
    return times


def tour(window):
    document, opening = window.document, peak_megabytes()
    drags(window, SIZES[:1])
    document.show_tab("svm")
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


TASKS = {task.__name__: task for task in (drags, tour, tabs, without_a_table)}

if __name__ == "__main__":
    application, window = open_window()
    result = TASKS[sys.argv[1]](window, *sys.argv[2:])
    window.finish(10)
    print(json.dumps(result))
