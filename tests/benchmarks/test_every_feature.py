"""Every feature through the commands, the window and Python, on small and large tables.

The peer is a script that reads the same table, cross-validates scikit-learn's gradient boosting and
fits it. Set KPM_REFERENCE to another checkout to time its commands too, by turns with this one's.
"""

import os
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.datasets import make_classification, make_friedman1

import kpm_engine as kpm
from tests.benchmarks.test_window_load import drive
from tests.benchmarks.timing import by_turns, seconds
from tests.support import ROOT, needs_qt, run

REFERENCE = os.environ.get("KPM_REFERENCE")
MOST_OVER_PEER, MOST_OVER_REFERENCE = 10, 2
PEER = """
import sys, numpy as np
from sklearn import ensemble, model_selection
table = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1)
x, y = table[:, :-1], table[:, -1]
kind = "Regressor" if (y % 1).any() else "Classifier"
model = getattr(ensemble, "HistGradientBoosting" + kind)()
model_selection.cross_val_score(model, x, y)
model.fit(x, y)
"""


def classes(rows, columns, count):
    options = {"n_informative": 8, "n_classes": count, "n_clusters_per_class": 2, "flip_y": 0.03}
    return make_classification(rows, columns, random_state=7, **options)


TABLES = {
    "small": partial(classes, 500, 10, 2),
    "large": partial(classes, 6_000, 40, 2),
    "many classes": partial(classes, 500, 10, 50),
    "many columns": partial(classes, 200, 2_000, 2),
    "small, numbers": partial(make_friedman1, 500, 10, noise=1, random_state=7),
    "large, numbers": partial(make_friedman1, 6_000, 40, noise=1, random_state=7),
}
COMMANDS = [
    "inspect table.csv",
    "fit table.csv --no-validation",
    "fit table.csv --save table.kpm",
    "fit table.csv --select slope --no-validation",
    "predict table.kpm table.csv -o predicted.csv",
    "figure table.kpm --panel boundary -o figure.pdf",
    "report table.kpm -o report.pdf",
    "table.csv --screenshot window.png",
    "table.kpm --screenshot window.png",
    "table.csv --no-label --screenshot window.png",
]
COMMANDS_WITHOUT_A_TABLE = [
    "--screenshot window.png",
    "spectrum --repeats 20",
    "benchmark moons --splits 10",
    "figure regulariser --step 2 -o sweep.gif",
    "report lecture-1 -o handout.pdf",
]


def finish(*command, cwd):
    finished = run(sys.executable, *command, cwd=cwd)
    assert finished.returncode == 0, finished.stderr


@pytest.fixture(scope="module", params=TABLES)
def table(request, tmp_path_factory):
    """A table's file, and the peer's seconds on it."""
    x, y = TABLES[request.param]()
    path = tmp_path_factory.mktemp("table") / "table.csv"
    header = ",".join([*(f"x{k}" for k in range(x.shape[1])), "y" if (y % 1).any() else "class"])
    np.savetxt(path, np.column_stack([x, y]), "%.6g", ",", header=header, comments="")
    return path, seconds(finish, "-c", PEER, path, cwd=None)


def time_commands(commands, folder, show, table=None):
    """Return each command's seconds. Each checkout has a folder of its own for what it saves."""
    places = {Path(root): folder / str(k) for k, root in enumerate(filter(None, [ROOT, REFERENCE]))}
    for place in places.values():
        place.mkdir()
        if table:
            (place / table.name).write_bytes(table.read_bytes())
    times = []
    for command in commands:
        works = (partial(finish, r / "main.py", *command.split(), cwd=p) for r, p in places.items())
        times.append(by_turns(1, *works))
        ours, *theirs = times[-1]
        show(f"{command:<50}{ours:6.1f} s", *(f"{t / ours:5.1f}× as fast" for t in theirs))
    assert all(both[0] <= MOST_OVER_REFERENCE * both[-1] for both in times)
    return [both[0] for both in times]


@needs_qt
def test_the_commands(table, tmp_path, show):
    path, peer = table
    show(f"{'the peer':<50}{peer:6.1f} s")
    assert max(time_commands(COMMANDS, tmp_path, show, path)) <= MOST_OVER_PEER * peer


@needs_qt
def test_the_commands_without_a_table(tmp_path, show):
    time_commands(COMMANDS_WITHOUT_A_TABLE, tmp_path, show)


@needs_qt
def test_each_tab(table, show):
    path, peer = table
    times = drive("tabs", path)
    show(*(f"{name} {taken:.1f} s," for name, taken in times.items()), f"the peer {peer:.1f} s")
    # The heaviest tabs fit the machine dozens of times, where the peer fits six models.
    assert max(times.values()) <= 5 * MOST_OVER_PEER * peer


def test_python(table, show):
    path, peer = table
    rows = np.loadtxt(path, delimiter=",", skiprows=1)
    x, y = rows[:, :-1], rows[:, -1]
    model = kpm.KPMRegressor() if (y % 1).any() else kpm.KPMClassifier()
    times = {"fit": seconds(model.fit, x, y), "predict": seconds(model.predict, x)}
    for display in kpm.BoundaryDisplay, kpm.RiskDisplay, kpm.EigenfunctionDisplay:
        axes = Figure().add_subplot()
        times[display.__name__] = seconds(display.from_estimator, model, x, y, ax=axes)
    times["KernelSpectrum"] = seconds(kpm.KernelSpectrum().fit_transform, x)
    show(*(f"{name} {taken:.2f} s," for name, taken in times.items()), f"the peer {peer:.1f} s")
    assert max(times.values()) <= MOST_OVER_PEER * peer
