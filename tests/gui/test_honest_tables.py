"""Groups, time order, guessing and the event in the window, and work that must not be lost."""

import threading

import pytest
from PySide6.QtTest import QTest

from kpm_engine.workspaces.explore.measures.errors import report_on
from kpm_engine.workspaces.scenes import archive
from tests.gui.finding import find
from tests.gui.tables import write_clouds
from tests.gui.user import BOUNDARY, LEFT

OF_THE_FIT = {
    "Python that repeats the fit…",
    "Predictions for new rows…",
    "The model alone, for sharing…",
}


@pytest.fixture
def preview(user, choose_file):
    def preview(path):
        choose_file(path)
        user.click("Open…")
        return user.preview()

    return preview


def test_a_patients_rows_are_held_out_together_and_coin_flips_turn_the_light_amber(
    user, preview, shared_data
):
    dialog = preview(shared_data("hard-cases/several-rows-per-patient.csv"))
    assert user.reads("Hold out") == "by patient_id"
    report = report_on(user.click(find(dialog, "Open")))
    assert (report["validation_scheme"], report["validation_error"] > 0.35) == ("groups", True)
    assert ("not clearly better than guessing" in user.verdict, user.light) == (True, "doubt")

    user.click("Columns…")
    user.pick(find(user.preview(), "Hold out"), "any rows")
    report = report_on(user.accept_preview())
    assert (report["validation_scheme"], report["validation_error"] < 0.15) == ("rows", True)


def test_a_column_is_made_a_group_in_the_preview(user, preview, tmp_path):
    rows = (f"{'abcdefgh'[k % 8]},{k * 7 % 13},{k % 5},{'ny'[k * 7 % 13 > 6]}\n" for k in range(48))
    (tmp_path / "t.csv").write_text("colour,u,v,label\n" + "".join(rows))
    grid = find(preview(tmp_path / "t.csv"), "The table")
    assert user.reads("Hold out") == "any rows"
    QTest.mouseClick(grid.viewport(), LEFT, pos=grid.visualRect(grid.model().index(0, 0)).center())
    user.pick("Use", "group")
    assert (user.preview().isVisible(), user.reads("Hold out")) == (True, "by colour")
    assert user.accept_preview().sample.feature_names == ("u", "v")
    assert "by colour, 8 groups" in user.verdict


def test_a_series_is_validated_on_later_rows_unless_that_is_turned_off(user, preview, tmp_path):
    rows = (f"2021-{1 + k // 28:02}-{1 + k % 28:02},{k * 7 % 11},{k * k / 99}\n" for k in range(80))
    (tmp_path / "t.csv").write_text("date,u,target\n" + "".join(rows))
    preview(tmp_path / "t.csv")
    assert user.reads("Hold out") == "latest date"
    forward = report_on(user.accept_preview())
    user.click("Columns…")
    user.pick(find(user.preview(), "Hold out"), "any rows")
    shuffled = report_on(user.accept_preview())
    assert (forward["validation_scheme"], shuffled["validation_scheme"]) == ("time", "rows")
    assert forward["validation_rmse"] > 3 * shuffled["validation_rmse"]


def test_a_rare_event_is_judged_by_the_balanced_error_and_is_what_the_curves_speak_of(
    user, preview, tmp_path
):
    preview(write_clouds(tmp_path / "rare.csv", event=(15, 2.5), none=(85, 0)))
    (found, missed), (alarms, quiet) = report_on(user.accept_preview())["validation_confusion"]
    balanced = (missed / 15 + alarms / 85) / 2
    assert (found + missed, alarms + quiet) == (15, 85)
    assert user.note(BOUNDARY).text() == f"balanced error: validated {balanced:.1%}, guessing 50.0%"
    rings = user.plot(BOUNDARY).marks["mistakes"]
    assert len(rings.x) == missed + alarms
    user.open_tab("rows")
    assert user.note("Rows").text() == f"{missed + alarms} wrong of 100 rows held out"

    user.open_tab("errors")
    dot = user.plot("ROC curve").marks["threshold"]
    assert (dot.x[0], dot.y[0]) == pytest.approx((alarms / 85, found / 15))
    assert user.reads("Event") == "for event"
    user.pick("Event", "for none")
    dot = user.plot("ROC curve").marks["threshold"]
    assert (dot.x[0], dot.y[0]) == pytest.approx((missed / 15, quiet / 85))


def test_an_export_spares_a_scene_and_is_only_of_what_is_on_show(user, choose_file, tmp_path):
    choose_file(path := tmp_path / "scene.kpm")
    user.press("Ctrl+S")
    saved = path.read_bytes()
    user.choose("Export", "The model alone")
    assert "holds a scene" in user.answer()
    assert path.read_bytes() == saved

    assert {*OF_THE_FIT, "The data as CSV…"} <= set(user.items("Export"))
    user.open_workspace("labs")
    assert not {*OF_THE_FIT, "The data as CSV…"} & set(user.items("Export"))


def test_tiny_numbers_are_saved_and_not_on_the_windows_thread(
    user, preview, shared_data, choose_file, tmp_path, monkeypatch
):
    threads, model_of = set(), archive.model_of
    monkeypatch.setattr(
        archive,
        "model_of",
        lambda *given: threads.add(threading.current_thread()) or model_of(*given),
    )
    user.click(find(preview(shared_data("hard-cases/tiny-numbers.csv")), "Open"))
    choose_file(path := tmp_path / "tiny.kpm")
    user.press("Ctrl+S")
    assert archive.load_scene(path).explore.stored is not None
    assert threads - {threading.main_thread()} == threads != set()
