from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QScrollArea

from kpm_engine.datasets.sources import Generated
from kpm_engine.settings import ModelSettings
from kpm_engine.workspaces.explore.settings import Settings
from tests.gui.user import User

SMALL = Settings(source=Generated(name="moons", noise=0.2, size=80))


def test_the_section_is_folded_until_a_variant_is_used(qtbot):
    with User(qtbot, SMALL) as user:
        section = user.sidebar.model
        assert not section.body.isVisible()
        assert user.sidebar.findChild(QScrollArea).verticalScrollBar().maximum() == 0
        user.session.document.apply(replace(SMALL, model=ModelSettings(dim=3, norm_bound=2.0)))
        user.settle()
        assert section.body.isVisible()
        section.header.setFocus()
        reached = set()
        for _ in range(20):
            QTest.keyClick(user.window.focusWidget(), Qt.Key.Key_Tab)
            reached.add(user.window.focusWidget())
        assert {section.basis, section.known.field, section.reading, section.bound.field} <= reached


def test_labels_are_hidden_and_the_supervised_boundary_is_beside(qtbot):
    with User(qtbot, SMALL) as user:
        section = user.sidebar.model
        user.click(section.header)
        assert len(user.pick(section.basis, "Basis from them alone").whole.x) == 8
        assert len(user.type(section.known, "20").whole.x_unlabelled) == 60
        assert {"supervised", "unlabelled"} <= set(user.explore.boundary.view.plot.marks)
        assert "with the unlabelled points" in user.verdict
        assert len(user.press("Ctrl+Z").whole.x) == 8


def test_kernels_curves_are_overlaid(qtbot):
    with User(qtbot, SMALL) as user:
        section, view = user.sidebar.model, user.explore.risk.view
        user.click(section.header)
        user.pick(section.reading, "Join them in one span")
        user.type(section.second, "0.3")
        assert {"risk, σ = 1", "risk, σ = 0.3"} <= set(view.plot.marks)
        section.others.setFocus()
        section.others.selectAll()
        QTest.keyClicks(section.others, "0.3, linear\r")
        assert user.settle().settings.model.extra_kernels == (0.3, "linear")
        snapshot = user.pick(section.reading, "Choose one, with D")
        assert view.plot.marks["risk"].label == snapshot.variants.chosen
        assert snapshot.variants.chosen in user.verdict


def test_the_example_opens_the_map_and_a_click_sets_both_regularisers(qtbot):
    with User(qtbot, SMALL) as user:
        section = user.sidebar.model
        user.click(section.header)
        user.click(section.bound_example)
        model = user.click_plot(user.explore.studies.bounds.view, 10, 1_000).settings.model
        assert model.dim == 10
        assert 800 < model.norm_bound < 1_200
        assert "plain KPM" in user.verdict
        user.type(section.bound, "0")
        assert user.verdict.startswith("R must be a number")
