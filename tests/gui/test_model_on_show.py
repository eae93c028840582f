"""Which model the window opens on, and whether every control describes that model."""

import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QCheckBox

from kpm_engine.data.sources.bundled import BUNDLED
from kpm_engine.machine.settings import WAYS
from kpm_engine.workspaces.explore.explorer import Explorer
from kpm_engine.workspaces.explore.measures.errors import report_on
from kpm_gui import application
from kpm_gui.startup import open_window
from tests.gui.tables import assert_same_model, write_clouds
from tests.gui.user import MORE, RISK

AUTO, SLOPE = WAYS["auto"].title, WAYS["slope"].title
WEIGHTS = "Weigh classes equally"


@pytest.fixture
def open_table(user, choose_file):
    def open_table(path):
        choose_file(path)
        user.choose("File", "Open a table")
        return user.accept_preview()

    return open_table


@pytest.fixture
def unbalanced(tmp_path):
    return write_clouds(tmp_path / "rare.csv", common=(110, 0), rare=(10, 0.3))


@pytest.mark.parametrize("way", ["file", "paste", "command line", "box"])
def test_a_table_opens_on_the_model_of_fit_with_the_slope_one_click_away(
    user, open_table, command, tmp_path, monkeypatch, way
):
    user.pick("Kernel", "Laplacian")
    user.pick("Rule", WAYS["holdout"].title)
    user.click(MORE)
    user.click(user.find(WEIGHTS, QCheckBox))
    user.type("Width σ", "0.4")
    user.type("Dimension D", "3")
    data = write_clouds(tmp_path / "two.csv", no=(45, 0), yes=(35, 2))
    if way == "file":
        shown = open_table(data)
    elif way == "paste":
        QApplication.clipboard().setText(data.read_text())
        user.press("Ctrl+V")
        shown = user.accept_preview()
    elif way == "command line":
        monkeypatch.setattr(
            application, "run", lambda _, opening, *__: user.window.open_at_launch(*opening)
        )
        open_window([str(data)])
        shown = user.settle()
    else:
        data, shown = "wdbc", user.pick("Data", BUNDLED["wdbc"].title)
    assert_same_model(report_on(shown), command("fit", data))
    assert (user.reads("Kernel"), user.reads("Rule")) == ("Smooth, rough, linear", AUTO)
    assert not user.find(WEIGHTS, QCheckBox).isChecked()

    by_slope = command("fit", data, "--select", "slope", "--learn-metric")
    assert user.plot(RISK).marks["chosen"].x == [by_slope["dimension"]]
    assert_same_model(
        report_on(user.click(f"Use the slope's D = {by_slope['dimension']}")), by_slope
    )
    assert user.reads("Rule") == SLOPE


@pytest.mark.parametrize("title", ["Moons", "Heart (benchmark)"])
def test_teaching_data_after_a_table_open_on_the_slope(request, user, title):
    if "benchmark" in title:
        request.getfixturevalue("official_benchmarks")
    user.pick("Data", "Iris")
    assert user.reads("Rule") == AUTO
    assert user.pick("Data", title).settings.model.select == "slope"
    assert user.reads("Rule") == SLOPE


@pytest.mark.parametrize(("data", "rule"), [("Banana-like mixture", SLOPE), ("Iris", AUTO)])
def test_dragging_d_is_named_in_the_box_and_picking_the_rule_goes_back(user, data, rule):
    before, light = report_on(user.pick("Data", data)), user.light
    user.drag_plot(RISK, 20, 14)
    assert (user.reads("Rule"), user.reads("Dimension D")) == ("D set by hand", "14")
    assert user.light == "no verdict"
    assert user.pick("Rule", "D set by hand").dimension == 14
    assert report_on(user.pick("Rule", rule)) == before
    assert (user.reads("Rule"), user.light) == (rule, light)
    assert user.find("Rule").findText("D set by hand") == -1


def test_the_light_is_amber_when_a_class_out_of_focus_has_a_warning(user, open_table, tmp_path):
    shown = open_table(write_clouds(tmp_path / "three.csv", a=(5, 0), b=(70, 0), c=(40, 8)))
    doubts = [one.message for one in shown.fit.diagnostics if one.is_doubt]
    assert {message.partition(":")[0] for message in doubts} == {"Class 'a'"}
    assert (user.reads("Class"), user.light) == ("c", "doubt")
    assert doubts[0] in user.verdict


def test_an_unbalanced_table_is_weighed_equally_until_the_box_is_unticked(
    user, open_table, unbalanced
):
    assert set(open_table(unbalanced).fit.predicted) == {0, 1}
    assert "The classes are weighed equally" in user.verdict
    user.click(MORE)
    box = user.find(WEIGHTS, QCheckBox)
    assert box.isChecked()

    dragged = user.drag_plot(RISK, 8, 3)
    assert (dragged.dimension, dragged.fit.spec.loss.balanced, box.isChecked()) == (3, True, True)
    assert set(user.click(box).fit.predicted) == {0}
    assert set(user.pick("Rule", AUTO).fit.predicted) == {0}
    assert ("no boundary" in user.verdict, box.isChecked()) == (True, False)


def test_a_table_s_weights_do_not_pass_to_data_that_are_still_being_fitted(
    user, open_table, unbalanced, monkeypatch
):
    open_table(unbalanced)
    gate, run = threading.Event(), Explorer.run
    monkeypatch.setattr(Explorer, "run", lambda *arguments: gate.wait(60) and run(*arguments))
    user.pick("Data", "Moons", settles=False)
    QTest.keyClick(user.number("Dimension D").slider, Qt.Key.Key_Right)
    gate.set()
    model = user.settle().model
    assert (model.is_set_by_hand, model.balanced) == (True, False)


def test_under_a_norm_bound_the_box_names_the_rule_that_is_used(user, open_table, tmp_path):
    open_table(write_clouds(tmp_path / "two.csv", no=(45, 0), yes=(35, 2)))
    user.click(MORE)
    user.type("Largest D", "6")
    for act in (lambda: user.type("Bound R", "5"), lambda: user.pick("Rule", AUTO)):
        shown = act()
        assert (report_on(shown)["select"], shown.fit.method) == ("cv-dim", "projection")
        assert user.reads("Rule") == WAYS["cv-dim"].title
        assert shown.fit.spec.notes[0].message in user.verdict
    assert user.click("Reset: Bound R").fit.method == "average"
    assert user.reads("Rule") == AUTO


def test_the_metric_stays_under_another_rule_until_its_box_is_unticked(user, command):
    user.click(MORE)
    box = user.find("Learn metric", QCheckBox)
    assert not box.isChecked()
    assert (user.pick("Data", "Iris").fit.kernel.has_metric, box.isChecked()) == (True, True)
    assert (user.type("Width σ", "1").fit.kernel.has_metric, box.isChecked()) == (False, False)
    user.click("Reset: Width σ")
    assert (user.pick("Rule", SLOPE).fit.kernel.has_metric, box.isChecked()) == (True, True)
    plain = command("fit", "iris", "--select", "slope")
    assert report_on(user.click(box))["train_confusion"] == plain["train_confusion"]
    assert not user.pick("Rule", AUTO).fit.kernel.has_metric


def test_a_table_with_no_test_rows_is_validated_in_every_panel(user, open_table, command, tmp_path):
    data = write_clouds(tmp_path / "two.csv", no=(30, 0), yes=(20, 2))
    open_table(data)
    assert user.plot(RISK).lane.marks["hint"].text == "drag D to validate every D"
    user.click(MORE)
    user.type("Largest D", "6")
    user.type("Dimension D", "3")
    flags = ["fit", data, "--learn-metric", "--max-dim", 6]
    at_three = command(*flags, "--dim", 3)["validation_error"]
    note = user.plot("Decision boundary").note
    assert note == f"error: validated {at_three:.1%}, guessing 40.0%"
    assert user.plot(RISK).lane.marks["validated"].y[2] == pytest.approx(at_three)

    user.open_tab("trust")
    by_slope = command(*flags, "--select", "slope")["validation_error"]
    assert user.plot("D by rule").marks["slope text"].text.endswith(f"{by_slope:.1%}")
    user.open_tab("errors")
    counts = user.plot("Validated confusion").marks["counts"].values
    assert 1 - counts.trace() / 50 == pytest.approx(at_three)


def test_the_matern_kernel_has_a_control_for_its_smoothness(user):
    assert not user.sees("Smoothness ν")
    rough = user.pick("Kernel", "Matérn")
    assert (user.reads("Smoothness ν"), rough.fit.kernel.nu) == ("1.5", 1.5)
    QTest.keyClick(user.number("Smoothness ν").slider, Qt.Key.Key_Right)
    smooth = user.settle()
    assert smooth.fit.kernel.nu == 2.5
    assert smooth.eigenvalues[40] < rough.eigenvalues[40]
    user.type("Smoothness ν", "2")
    assert user.verdict.startswith("Smoothness ν must be 1.5 or 2.5")
    assert user.reads("Smoothness ν") == "2.5"
    user.pick("Kernel", "Gaussian")
    assert (user.sees("Smoothness ν"), user.session.failure) == (False, None)
