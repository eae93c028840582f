from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QScrollArea

from kpm_engine.data.sources.sources import Generated
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.explore.variants.extra_kernels import EACH_KERNEL
from tests.gui.user import BOUNDARY, MORE, RISK, User

SMALL = Settings(source=Generated(name="moons", noise=0.2, size=80))


def test_the_section_is_folded_until_a_variant_is_used(qtbot):
    with User(qtbot, SMALL) as user:
        assert not user.sees("Known labels")
        assert user.find("Controls").findChild(QScrollArea).verticalScrollBar().maximum() == 0
        user.session.document.apply(replace(SMALL, model=ModelSettings(dim=3, norm_bound=2.0)))
        user.settle()
        assert user.sees("Known labels")
        user.find(MORE).setFocus()
        reached = set()
        for _ in range(40):
            QTest.keyClick(user.window.focusWidget(), Qt.Key.Key_Tab)
            reached.add(user.window.focusWidget())
        assert {user.find("Unlabelled points"), user.find("Several kernels")} <= reached
        assert {user.number("Known labels").field, user.number("Bound R").field} <= reached


def test_labels_are_hidden_and_the_supervised_boundary_is_beside(qtbot):
    with User(qtbot, SMALL) as user:
        user.click(MORE)
        assert len(user.pick("Unlabelled points", "Basis from them alone").sample.x) == 8
        assert len(user.type("Known labels", "20").sample.x_unlabelled) == 60
        assert {"supervised", "unlabelled"} <= set(user.plot(BOUNDARY).marks)
        assert "with the unlabelled points" in user.verdict
        assert len(user.press("Ctrl+Z").sample.x) == 8


def test_kernels_curves_are_overlaid(qtbot):
    with User(qtbot, SMALL) as user:
        view = user.view(RISK)
        user.click(MORE)
        user.pick("Several kernels", "Join them in one span")
        user.type("Second σ", "0.3")
        assert {"risk, σ = 1", "risk, σ = 0.3"} <= set(view.plot.marks)
        others = user.find("Other kernels")
        others.setFocus()
        others.selectAll()
        QTest.keyClicks(others, "0.3, linear\r")
        assert user.settle().settings.model.extra_kernels == (0.3, "linear")
        snapshot = user.pick("Several kernels", "Choose one, with D")
        assert view.plot.marks["risk"].label == snapshot.get(EACH_KERNEL).chosen
        assert snapshot.get(EACH_KERNEL).chosen in user.verdict


def test_the_example_opens_the_map_and_a_click_sets_both_regularisers(qtbot):
    with User(qtbot, SMALL) as user:
        user.click(MORE)
        user.click("Example: Norm")
        model = user.click_plot("Error by D and R", 10, 1_000).settings.model
        assert model.dim == 10
        assert 800 < model.norm_bound < 1_200
        assert "plain KPM" in user.verdict
        user.type("Bound R", "0")
        assert user.verdict.startswith("R must be a number")
