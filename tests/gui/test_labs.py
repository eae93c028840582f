"""The Labs workspace."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QComboBox, QFileDialog

from kpm_engine.workspaces.labs import PANELS
from kpm_engine.workspaces.labs.settings import Swap
from kpm_gui.widgets.number_control import NumberControl
from kpm_gui.widgets.side_panel import SidePanel
from tests.gui.finding import find
from tests.gui.user import LEFT


@pytest.fixture
def labs(user):
    workspace = user.open_workspace("labs")
    settled(user, workspace)
    controls = find(workspace, "Controls")
    assert controls.width() == controls.parentWidget().width()  # no gap beside them
    return workspace


def settled(user, labs):
    user.wait_for(lambda: labs.is_up_to_date)
    return labs.snapshot


def turn_to(user, labs, page):
    user.click_tab(find(labs, "Page"), page)
    return settled(user, labs)


def test_each_method_wins_somewhere_and_its_parameter_can_be_dragged(user, labs):
    assert (user.window.width(), user.window.height()) == (1280, 720)
    assert user.verdict.startswith("Projection wins")
    user.click("A rough signal")
    selected = settled(user, labs).selected_dimension
    assert user.verdict.startswith("Tikhonov wins")

    user.drag_plot(find(labs, "Projection"), 20, 5)
    user.drag_plot(find(labs, "Tikhonov"), 0.1)
    snapshot = settled(user, labs)
    assert find(labs, "Dimension D").field.text() == "5"
    assert snapshot.tikhonov.parameter == pytest.approx(0.1, rel=0.1)
    user.click("Use the penalty's D")
    assert settled(user, labs).projection.parameter == selected

    assert not user.sees("Who wins")
    user.click("More plots")
    settled(user, labs)
    slider = find(labs, "Observations n").slider
    views = [find(labs, panel.title) for panel in PANELS.values() if panel.page == "noise"]
    user.hold(slider, 0.6)
    settled(user, labs)
    axes = [(view.plot.x, view.plot.y) for view in views]
    user.hold(slider, 0.1)
    assert settled(user, labs).settings.noise.n < 50
    assert [(view.plot.x, view.plot.y) for view in views] == axes
    user.release(slider)
    for kind in (NumberControl, QComboBox, QAbstractButton):
        sides = labs.findChildren(SidePanel)
        controls = [control for side in sides for control in side.findChildren(kind)]
        assert all(control.toolTip() for control in controls)


def test_the_margin_and_the_penalty_are_changed_while_the_experiment_runs(user, labs):
    labs.document.apply(labs.settings.with_oracle(n=50, largest_n=100, repeats=1_000))
    user.click_tab(find(labs, "Page"), "oracle")
    user.wait_for(lambda: user.offers == ["Cancel"])
    QTest.mouseClick(find(labs, "Cancel"), LEFT)
    assert settled(user, labs).by_size.samples < 1_000
    assert user.offers == ["Continue"]
    user.type("Samples", "2")
    before = settled(user, labs)

    user.drag_plot(find(labs, "Risk against the penalty"), 10, 100)
    assert settled(user, labs).by_penalty.dimension == 1
    assert float(user.reads("Constant c")) == pytest.approx(100, rel=0.05)
    user.type("Constant c", "2")
    user.pick("Penalty", "λ = c log n / (h₀ n)")
    assert settled(user, labs).by_penalty.scaled_penalty == pytest.approx(2, rel=0.01)
    user.drag_plot(find(labs, "What the penalty must be"), 0.15)
    assert settled(user, labs).by_penalty.scaled_penalty == pytest.approx(4, rel=0.01)
    QTest.keyClick(find(labs, "Margin h₀").slider, Qt.Key.Key_End)
    assert (settled(user, labs).by_size.best < before.by_size.best).all()
    user.pick("Points n", "100")
    assert len(settled(user, labs).sample.points) == 100
    assert user.verdict.startswith("At n = 100 the selected D")


def test_an_example_is_dragged_typed_replaced_and_put_back(user, labs):
    before, view = turn_to(user, labs, "stability").effect, find(labs, "Move one example")
    row, axes = int(before.inputs.argmin()), (view.plot.x, view.plot.y)
    dot = view.to_pixels(before.inputs[row], before.curves[row, before.cut]).toPoint()
    QTest.mousePress(view.viewport(), LEFT, pos=dot)
    assert labs.settings.stability.swap == Swap(example=row + 1)
    QTest.mouseMove(view.viewport(), view.to_pixels(0.3, -1.5).toPoint())
    moved = settled(user, labs).effect
    assert (view.plot.x, view.plot.y) == axes
    QTest.mouseRelease(view.viewport(), LEFT)
    assert (moved.new_input, moved.new_curve[moved.cut]) == pytest.approx((0.3, -1.5), abs=0.02)
    assert (moved.curve_after < moved.curve_before).all()

    user.type("Examples m", "200")
    assert settled(user, labs).effect.largest_move < moved.largest_move / 5
    user.type("Input", "0.6")
    QTest.keyClick(find(labs, "Input").slider, Qt.Key.Key_Right)
    assert settled(user, labs).effect.new_input == pytest.approx(0.61)
    user.click("Replace")
    assert settled(user, labs).effect.new_input not in labs.snapshot.effect.inputs
    user.click("Put back")
    assert settled(user, labs).effect.largest_move < 1e-12
    assert user.verdict.startswith("Drag or replace example")


def test_a_bad_penalty_is_refused_and_leave_one_out_chooses_one(user, labs):
    turn_to(user, labs, "generalisation")
    user.type("Penalty λ", "0")
    user.wait_for(lambda: "The penalty λ must be" in user.verdict)
    by_hand = settled(user, labs).validation.left_out_risk
    user.click("λ by leave-one-out")
    validation = settled(user, labs).validation
    assert validation.left_out_risk == validation.left_out_risks.min() < by_hand
    user.drag_plot(find(labs, "Risk by penalty"), 0.1)
    assert settled(user, labs).penalty == pytest.approx(0.1, rel=0.1)
    assert not find(labs, "λ by leave-one-out").isChecked()


def test_a_table_of_curves_is_opened(user, labs, tmp_path, monkeypatch):
    def open_table(lines):
        path.write_text("\n".join(lines), encoding="utf-8")
        QTest.mouseClick(find(labs, "Open…"), LEFT)
        user.settle()
        return settled(user, labs)

    path = tmp_path / "growth.csv"
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
    lines = [f"{k},{k * k % 7},{k},{2 * k},{np.sin(k)}" for k in range(12)]
    turn_to(user, labs, "stability")
    assert open_table(["dose,<b>age</b>,0,1,5", *lines]).effect.curves.shape == (12, 3)
    user.pick("Input on show", "<b>age</b>")
    settled(user, labs)
    assert find(labs, "Move one example").plot.x.title == "<b>age</b>"
    user.type("Input columns", "1")
    assert settled(user, labs).effect.curves.shape == (12, 4)

    assert open_table([*lines, "1,2,3,,"]).effect.curves.shape == (12, 4)
    assert "growth.csv: The curves are of unequal length" in user.answer()
    user.click("Waves")
    assert settled(user, labs).settings.subject == "waves"
