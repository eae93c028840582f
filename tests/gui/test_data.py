import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QComboBox, QDialog
from sklearn.metrics import confusion_matrix

from kpm_engine import KPMClassifier
from kpm_engine.datasets import benchmark_file
from tests.support import loopback_server, write_benchmarks


def test_every_generator_and_bundled_set_opens(user):
    chooser = user.sidebar.data.source
    titles = [chooser.itemText(row) for row in range(chooser.findText("Rätsch's benchmarks"))]
    for title in set(titles) - {"Generators", "Real data"}:
        snapshot = user.pick(chooser, title)
        assert (snapshot.data.title, user.session.failure) == (title, None)
        assert snapshot.held_out.errors.min() < 0.15
        assert user.explore.boundary.plane_chooser.isVisible() == (snapshot.data.x.shape[1] > 2)


def test_the_arrow_keys_step_over_the_headings_of_the_list(user):
    user.pick(user.sidebar.data.source, "Breiman's waveform")
    QTest.keyClick(user.sidebar.data.source, Qt.Key.Key_Down)
    assert user.settle().settings.source.name == "wdbc"


def test_resampling_draws_the_next_seed(user):
    before = user.session.snapshot.data.x
    assert not np.isin(user.click(user.sidebar.data.resample_button).data.x, before).any()
    assert user.sidebar.data.seed.field.text() == "2"


def test_resampling_gets_past_a_seed_that_draws_one_class(user):
    user.type(user.sidebar.data.points, "20")
    user.type(user.sidebar.data.balance, "0.08")
    assert user.click(user.sidebar.data.resample_button).settings.source.seed == 1
    assert "only one class" in user.verdict
    assert user.click(user.sidebar.data.resample_button).settings.source.seed == 3


def test_the_plane_changes_the_picture_but_not_the_fit(user):
    before = user.pick(user.sidebar.data.source, "Wine")
    plane = user.explore.boundary.plane_chooser
    user.pick(plane.kind, "Two features")
    user.pick(plane.across, "proline")
    after = user.pick(plane.up, "proline")

    assert after.plane.axis_names == ("malic_acid", "proline")
    assert "slice" in user.explore.boundary.view.plot.headline.text
    np.testing.assert_array_equal(after.boundary.mistakes, before.boundary.mistakes)


def test_any_pair_of_digits(user):
    data = user.sidebar.data
    assert user.pick(data.source, "Digits").data.class_names == ("3", "8")
    user.pick(data.classes.positive, "7")
    assert user.pick(data.classes.negative, "1").data.class_names == ("1", "7")
    assert user.pick(data.classes.positive, "1").data.class_names == ("7", "1")


def test_three_classes_all_at_once_against_the_rest_and_in_groups(user):
    classes = user.sidebar.data.classes
    user.pick(user.sidebar.data.source, "Iris")
    shown = user.type(user.sidebar.dimension.dimension, "6")
    data = shown.whole
    peer = KPMClassifier(dim=6).fit(data.x, data.labels)
    assert shown.predicted.tolist() == peer.predict(data.x).tolist()
    assert set(np.unique(shown.regions.winners)) == {0, 1, 2}
    user.open_study("errors")
    counts = user.explore.studies.test_confusion.view.plot.marks["counts"].values
    assert counts.tolist() == confusion_matrix(data.labels_test, peer.predict(data.x_test)).tolist()

    focused = user.pick(classes.positive, "versicolor")
    np.testing.assert_allclose(focused.risk[:6], peer.risk_path_[1], atol=1e-7)
    assert user.verdict.startswith("versicolor against the rest")
    assert user.pick(classes.negative, "the rest").whole.class_names == ("the rest", "versicolor")

    user.pick(classes.negative, "Groups…")
    dialog = user.dialog(QDialog)
    user.pick(dialog.findChildren(QComboBox)[0], "orange")
    QTest.keyClick(dialog, Qt.Key.Key_Return)
    assert user.settle().whole.class_names == ("virginica", "setosa, versicolor")


def test_unbalanced_data_show_the_balanced_error_and_are_offered_weights(user):
    user.type(user.sidebar.data.balance, "0.1")
    assert user.type(user.sidebar.dimension.dimension, "1").held_out.confusion.balanced_error == 0.5
    assert "balanced 50.0%" in user.explore.boundary.note.full_text
    assert user.status.buttons[1].text() == "Weigh classes equally"
    assert user.click(user.status.buttons[1]).held_out.confusion.balanced_error < 0.3


def test_a_benchmark_has_its_splits_its_width_and_a_reference_sample(official_benchmarks, user):
    user.type(user.sidebar.kernel.sigma, "3")
    assert user.pick(user.sidebar.data.source, "Banana (benchmark)").dimension == 11
    assert user.sidebar.kernel.sigma.field.text() == "0.7071"
    assert "reference, from 2,000 points" in user.explore.strip.note.full_text
    user.type(user.sidebar.data.split, "100")
    assert user.click(user.sidebar.data.resample_button).settings.source.split == 1


def test_offline_it_offers_to_use_a_copy(user, monkeypatch, tmp_path, choose_file):
    with loopback_server(None) as (url, _):
        monkeypatch.setattr(benchmark_file, "URL", url)
        kept = user.pick(user.sidebar.data.source, "Heart (benchmark)")
    assert "offline" in user.verdict
    assert kept.data.title == user.sidebar.data.source.currentText() == "Banana-like mixture"
    assert user.status.buttons[0].text() == "Use a copy I have…"

    (tmp_path / "wrong.mat").write_text("not it")
    choose_file(tmp_path / "wrong.mat")
    user.click(user.status.buttons[0])
    assert "wrong.mat is damaged" in user.verdict

    monkeypatch.delattr(benchmark_file, "_download")  # with a copy in hand, none is tried
    choose_file(write_benchmarks(tmp_path / "right.mat"))
    assert user.click(user.status.buttons[0]).data.title == "heart, split 1"
    assert user.session.failure is None


def test_an_impossible_number_is_refused_and_put_back(user):
    user.type(user.sidebar.data.points, "5000000")
    assert "2,000,000" in user.verdict
    assert user.sidebar.data.points.field.text() == "400"
    user.type(user.sidebar.kernel.sigma, "-1")
    assert "σ must be" in user.verdict
    assert user.sidebar.kernel.sigma.field.text() == "1"
