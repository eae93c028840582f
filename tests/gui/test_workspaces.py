"""Benchmarks and Any curve."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QCheckBox, QFileDialog

from kpm_engine.data.sources.benchmarks import BENCHMARKS
from kpm_engine.data.sources.sources import Benchmark
from kpm_engine.results.benchmark.methods import METHODS
from kpm_engine.workspaces.explore.measures.held_out import TEST
from kpm_engine.workspaces.explore.tabs.baseline import BASELINE
from kpm_gui.widgets.plot_view import PlotView
from tests.gui.finding import find
from tests.gui.user import BOUNDARY, LEFT
from tests.support import model_rows, write_models


def run(user, benchmarks):
    button = find(benchmarks, "Run")
    user.click(button)
    user.wait_for(lambda: button.text() == "Run")


def visible_boxes(benchmarks):
    return [box for box in benchmarks.findChildren(QCheckBox) if box.isVisible()]


def test_a_table_is_run_exported_and_a_split_opened(
    official_benchmarks, user, tmp_path, monkeypatch
):
    benchmarks = user.open_workspace("benchmarks")
    for name in ("breast-cancer", "diabetis", "flare-solar", "german"):
        user.click(name)
    user.type("Splits", "2")
    run(user, benchmarks)
    _, banana, heart = find(benchmarks, "Results").lines
    assert (banana[2], banana[4], heart[4]) == ("2", "10.89 ± 0.53", "17.62 ± 3.59")

    answer = (str(tmp_path / "table"), "LaTeX (*.tex)")
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: answer)
    user.click("Export…")
    assert r"10.89 $\pm$ 0.53" in (tmp_path / "table.tex").read_text("utf-8")

    QTest.keyClick(find(benchmarks, "Results"), Qt.Key.Key_Down)
    dots = find(benchmarks, "Splits", PlotView).plot.marks["splits"]
    snapshot = user.click_plot(find(benchmarks, "Splits", PlotView), dots.x[1], dots.y[1])
    assert user.sees(BOUNDARY)
    assert snapshot.settings.source == Benchmark(name="heart", split=2)
    assert 100 * snapshot.get(TEST).error == pytest.approx(dots.x[1])


def test_the_data_in_explore_are_run_with_any_rules_and_cancelled(user):
    user.type("Points", "60")
    benchmarks = user.open_workspace("benchmarks")
    user.pick("Table", "Your own comparison")
    ticked = [find(benchmarks, name) for name in BENCHMARKS if find(benchmarks, name).isChecked()]
    for box in (*ticked, find(benchmarks, "banana-like"), find(benchmarks, METHODS["svm"].title)):
        user.click(box)
    user.type("Splits", "1000")
    user.click("Run")
    user.wait_for(lambda: int(find(benchmarks, "Results").lines[-1][2]) >= 2)
    assert "Running banana-like" in user.verdict
    QTest.mouseClick(find(user.find("Status"), "Cancel"), LEFT)
    user.wait_for(lambda: "of 3,000 fits are done" in user.verdict)

    find(benchmarks, "Results").setCurrentCell(2, 0)
    user.type("Split", "2")
    error = find(benchmarks, "Splits", PlotView).plot.marks["selected"].x[0]
    snapshot = user.click("Open in Explore")
    assert (snapshot.settings.source.seed, len(snapshot.data.x)) == (2, 60)
    assert 100 * snapshot.get(BASELINE).score.test_loss == pytest.approx(error)


def test_a_variant_from_explore_is_named_as_such_and_stays_while_ticked(user):
    user.type("Width σ", "0.5")
    benchmarks = user.open_workspace("benchmarks")
    user.pick("Table", "Your own comparison")
    user.click(find(benchmarks, "banana-like (σ = 0.5)"))
    user.open_workspace("explore")
    user.pick("Data", "Iris")
    user.open_workspace("benchmarks")
    assert find(benchmarks, "Results").lines[1][0] == "banana-like (σ = 0.5)"
    others = {*BENCHMARKS, *(method.title for method in METHODS.values())}
    offered = [box.text() for box in visible_boxes(benchmarks) if box.text() not in others]
    assert offered == ["banana-like (σ = 0.5)", "iris"]


def test_missing_benchmarks_are_explained(user):
    benchmarks = user.open_workspace("benchmarks")
    run(user, benchmarks)
    assert "could not be downloaded" in user.verdict
    assert find(user.find("Status"), "Use a copy I have…").isEnabled()


def test_a_table_of_models_opens_in_its_own_workspace(user, tmp_path, monkeypatch):
    def open_with(button, rows):
        path = write_models(tmp_path / f"{len(rows)}.csv", rows)
        monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
        QTest.mouseClick(button, LEFT)

    user.window.resize(1024, 768)
    tabs = user.find("Workspace")
    assert not tabs.isTabVisible(tabs.keys.index("curve"))
    user.choose("File", "The slope heuristic on any curve", "Try an example")
    curve = user.window.workspace
    user.wait_for(lambda: curve.is_up_to_date and " selects " in user.verdict)
    assert (user.light, user.window.width()) == ("good", 1024)
    user.press("Ctrl+1")

    rows = model_rows()
    rows[7][0] = "<b>x</b>"
    open_with(user.find("Open…"), rows)
    user.wait_for(lambda: curve.settings.name.endswith("40.csv") and curve.is_up_to_date)
    assert user.window.workspace is curve
    assert "selects <b>x</b>. The slope is 0.5." in user.verdict
    user.settle()

    user.drag_grip(find(curve, "Risk by model"), "low", 0.01)
    user.drag_grip(find(curve, "Risk by model"), "high", 0.05)
    user.wait_for(lambda: curve.is_up_to_date)
    assert "Your stretch selects m1. The slope is 10.5." in user.verdict
    user.pick("Method", "Robust regression")
    user.wait_for(lambda: curve.is_up_to_date)
    assert curve.snapshot.calibration.selected == 8

    open_with(find(curve, "Open…"), rows[:3])
    user.wait_for(lambda: "Too few models" in user.verdict)
    assert curve.snapshot.calibration.selected == 8
