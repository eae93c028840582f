import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog
from sklearn.metrics import confusion_matrix

from kpm_engine import KPMClassifier
from kpm_engine.data.sources import benchmark_file
from kpm_engine.data.sources.bundled import BUNDLED
from kpm_engine.workspaces.explore.measures.errors import report_on
from kpm_engine.workspaces.explore.measures.held_out import TEST, TEST_CURVES
from kpm_engine.workspaces.explore.settings import OPENING_SEED
from tests.gui.finding import find
from tests.gui.user import BOUNDARY, IN_PICTURE, MORE, RISK
from tests.support import loopback_server, write_benchmarks


def test_every_generator_and_bundled_set_opens(user):
    chooser = user.find("Data")
    titles = [chooser.itemText(row) for row in range(chooser.findText("Rätsch's benchmarks"))]
    for title in sorted(
        set(titles) - {"Generators", "Regression", "Real data", BUNDLED["digits"].title}
    ):
        snapshot = user.pick(chooser, title)
        assert (snapshot.data.title, user.session.failure) == (title, None)
        if snapshot.data.is_regression:
            report = report_on(snapshot)
            assert report["test_rmse"] < 0.7 * report["baseline_rmse"]
        else:
            assert min(snapshot.get(TEST).error, *snapshot.get(TEST_CURVES).losses) < 0.15
        assert (snapshot.plane_name == "exact") == (snapshot.data.x.shape[1] > 2)

    QTest.mouseClick(chooser, Qt.MouseButton.LeftButton)
    assert chooser.view().verticalScrollBar().isVisible()  # the last benchmarks are out of sight
    chooser.hidePopup()
    user.pick(chooser, chooser.itemText(chooser.findText("Real data") - 1))
    QTest.keyClick(chooser, Qt.Key.Key_Down)  # steps over a heading
    assert user.settle().settings.source.name == "wdbc"


def test_resampling_draws_the_next_seed_and_gets_past_one_that_draws_one_class(user):
    before = user.session.snapshot.data.x
    assert not np.isin(user.click("Resample").data.x, before).any()
    user.click(MORE)
    assert user.reads("Seed") == str(OPENING_SEED + 1)
    user.type("Seed", "1")
    user.type("Points", "20")
    user.type("Balance", "0.08")
    assert user.click("Resample").settings.source.seed == 1
    assert "only one class" in user.verdict
    assert user.click("Resample").settings.source.seed == 3


def test_the_plane_changes_the_picture_but_not_the_fit(user):
    before = user.pick("Data", "Wine")
    user.open_tab("columns")
    assert user.choose(IN_PICTURE, "Input").plane.axis_names == user.plot("Importance").keys[:2]
    user.pick("Vertical axis", "malic_acid")
    user.pick("Horizontal axis", "proline")
    after = user.pick("Vertical axis", "proline")

    assert after.plane.axis_names == ("malic_acid", "proline")
    assert "slice" in user.plot(BOUNDARY).headline.text
    np.testing.assert_array_equal(after.mistakes, before.mistakes)


def test_any_pair_of_digits(user):
    assert user.pick("Data", "Digits").data.class_names == ("3", "8")
    user.pick("Class", "7")
    assert user.pick("Against", "1").data.class_names == ("1", "7")
    assert user.pick("Class", "1").data.class_names == ("7", "1")


def test_three_classes_all_at_once_against_the_rest_and_in_groups(user):
    user.pick("Data", "Iris")
    shown = user.type("Dimension D", "6")
    data = shown.sample
    peer = KPMClassifier(dim=6, learn_metric=True).fit(data.x, data.labels)
    assert shown.fit.predicted.tolist() == peer.predict(data.x).tolist()
    assert set(np.unique(user.choose(IN_PICTURE, "Linear").boundary.shades)) == {0, 1, 2}
    user.open_tab("errors")
    counts = user.plot("Test confusion").marks["counts"].values
    assert counts.tolist() == confusion_matrix(data.labels_test, peer.predict(data.x_test)).tolist()

    focused = user.pick("Class", "versicolor")
    np.testing.assert_allclose(focused.risk[:6], peer.risk_path_[1], atol=1e-7)
    assert user.verdict.startswith("D = 6 is set by hand, for every class.")
    assert user.plot(RISK).x.title.endswith("for versicolor against the rest")
    user.pick("Rule", "Slope heuristic")
    assert user.verdict.startswith("versicolor against the rest")
    assert user.pick("Against", "the rest").sample.class_names == ("the rest", "versicolor")

    user.pick("Against", "Groups…")
    dialog = user.dialog(QDialog)
    user.pick(find(dialog, "setosa"), "orange")
    QTest.keyClick(dialog, Qt.Key.Key_Return)
    assert user.settle().sample.class_names == ("virginica", "setosa, versicolor")


def test_no_boundary_is_a_doubt_that_class_weights_remove(user):
    user.click(MORE)
    user.type("Balance", "0.1")
    user.click(MORE)
    assert user.type("Dimension D", "1").get(TEST).confusion.balanced_error == 0.5
    assert user.offers[1] == "Weigh classes equally"
    assert user.click(user.offers[1]).get(TEST).confusion.balanced_error < 0.3

    user.type("Dimension D", "3")
    user.click(MORE)
    box = user.find("Weigh classes equally")
    user.click(box)
    assert ("no boundary" in user.verdict, user.light) == (True, "doubt")
    assert len(user.click(box).boundary.line) > 0


def test_a_benchmark_has_its_splits_its_width_and_a_reference_sample(official_benchmarks, user):
    user.type("Width σ", "3")
    assert user.pick("Data", "Banana (benchmark)").dimension == 11
    assert user.reads("Width σ") == "0.7071"
    assert "reference, from 2,000 points" in user.note("Eigenfunctions").full_text
    user.type("Split", "100")
    assert user.click("Resample").settings.source.split == 1


def test_offline_it_offers_to_use_a_copy(user, monkeypatch, tmp_path, choose_file):
    with loopback_server(None) as (url, _):
        monkeypatch.setattr(benchmark_file, "URL", url)
        kept = user.pick("Data", "Heart (benchmark)")
    assert "offline" in user.verdict
    assert kept.data.title == user.reads("Data") == "Banana-like mixture"
    assert user.offers[0] == "Use a copy I have…"

    (tmp_path / "wrong.mat").write_text("not it")
    choose_file(tmp_path / "wrong.mat")
    user.click(user.offers[0])
    assert "wrong.mat is damaged" in user.verdict

    monkeypatch.delattr(benchmark_file, "_download")  # with a copy in hand, none is tried
    choose_file(write_benchmarks(tmp_path / "right.mat"))
    assert user.click(user.offers[0]).data.title == "heart, split 1"
    assert user.session.failure is None


def test_an_impossible_number_is_refused_and_put_back(user):
    user.type("Points", "5000000")
    assert "2,000,000" in user.verdict
    assert user.reads("Points") == "400"
    user.type("Width σ", "-1")
    assert "σ must be" in user.verdict
    assert user.reads("Width σ") == "1"
