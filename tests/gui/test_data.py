import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QInputDialog, QLabel

from kpm_engine.data import benchmark_file
from kpm_engine.data.sources import CsvFile
from kpm_engine.pipeline.settings import Settings
from tests.gui.user import User
from tests.support import loopback_server, write_benchmarks

ROWS = "".join(f"{x},{x * 7 % 11},{'no' if x < 10 else 'yes'}\n" for x in range(20))


@pytest.fixture
def choose_file(monkeypatch):
    def choose(path):
        monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))

    return choose


@pytest.fixture
def open_table(user, choose_file, tmp_path):
    def open_table(text):
        path = tmp_path / "table.csv"
        path.write_text(text, encoding="utf-8")
        choose_file(path)
        return user.click(user.sidebar.data.open_button)

    return open_table


def test_every_generator_and_bundled_set_opens(user):
    chooser = user.sidebar.data.source
    titles = [chooser.itemText(row) for row in range(chooser.findText("Rätsch's benchmarks"))]
    for title in set(titles) - {"Generators", "Real data"}:
        snapshot = user.pick(chooser, title)
        assert (snapshot.data.title, user.session.failure) == (title, None)
        assert snapshot.held_out.errors.min() < 0.15
        assert user.explore.plane_chooser.isVisible() == (snapshot.data.x.shape[1] > 2)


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
    plane = user.explore.plane_chooser
    user.pick(plane.kind, "Two features")
    user.pick(plane.across, "proline")
    after = user.pick(plane.up, "proline")

    assert after.plane.axis_names == ("malic_acid", "proline")
    assert "slice" in user.explore.boundary.view.plot.headline.text
    np.testing.assert_array_equal(after.boundary.mistakes, before.boundary.mistakes)


def test_any_pair_of_digits(user):
    data = user.sidebar.data
    assert user.pick(data.source, "Digits").data.class_names == ("3", "8")
    user.pick(data.positive, "7")
    assert user.pick(data.negative, "1").data.class_names == ("1", "7")
    assert user.pick(data.positive, "1").data.class_names == ("7", "1")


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


def test_a_file_opens_and_its_names_stay_plain_text(user, open_table):
    snapshot = open_table("<b>x</b>,<img src=y>,kind\n" + ROWS)
    assert (len(snapshot.data.x), snapshot.plane.axis_names) == (20, ("<b>x</b>", "<img src=y>"))
    assert user.sidebar.data.source.currentText() == "table.csv"
    assert {label.textFormat() for label in user.window.findChildren(QLabel)} == {
        Qt.TextFormat.PlainText
    }
    assert not user.sidebar.layers.boxes["test_error"].isEnabled()
    assert len(user.type(user.sidebar.data.test_share, "0.2").data.x_test) == 4

    user.pick(user.sidebar.data.source, "Moons")
    assert len(user.pick(user.sidebar.data.source, "table.csv").data.x_test) == 4


def test_it_asks_for_the_label_when_the_last_column_is_not_one(user, open_table, monkeypatch):
    open_table("kind,x\n" + "".join(f"{'ab'[x > 9]},{x}\n" for x in range(20)))
    assert "too many to be classes" in user.verdict
    monkeypatch.setattr(QInputDialog, "getItem", lambda *_, **__: ("kind", True))
    assert user.click(user.status.buttons[0]).data.class_names == ("a", "b")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ROWS.replace("yes", "no"), "only one class"),
        ("1,1,a\n2,2,b\n", "Too few points"),
        (ROWS + "nan,1,no\n", "NaN"),
        (ROWS + "inf,1,no\n", "infinity"),
        ("1,1,a\n1,1,b\n" * 5, "identical"),
        ("\0\1\2", "corrupt"),
    ],
)
def test_a_bad_file_is_named_and_the_last_good_result_stays(user, open_table, text, cause):
    before = user.session.snapshot
    after = open_table(text)
    assert cause in user.verdict
    assert user.status.light.property("state") == "bad"
    assert after.settings == before.settings
    np.testing.assert_array_equal(after.boundary.line, before.boundary.line)

    user.click(user.sidebar.data.resample_button)
    assert user.status.light.property("state") != "bad"


def test_an_impossible_number_is_refused_and_put_back(user):
    user.type(user.sidebar.data.points, "50000")
    assert "10,000" in user.verdict
    assert user.sidebar.data.points.field.text() == "400"
    user.type(user.sidebar.kernel.sigma, "-1")
    assert "σ must be" in user.verdict
    assert user.sidebar.kernel.sigma.field.text() == "1"


def test_a_bad_file_at_launch_still_opens_a_working_window(qtbot, tmp_path):
    with User(qtbot, Settings(source=CsvFile.at(tmp_path / "absent.csv"))) as user:
        assert "absent.csv" in user.verdict
        assert user.session.snapshot.data.title == "Banana-like mixture"
