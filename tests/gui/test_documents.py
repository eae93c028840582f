"""Which file a save may replace."""

import os

import pytest
from msgspec.structs import replace
from PySide6.QtWidgets import QApplication

from kpm_engine.workspaces.explore.variants.norm_bound import NORM_BOUND
from kpm_engine.workspaces.scenes.archive import load_scene, save_scene
from kpm_engine.workspaces.scenes.scene import Scene
from tests.gui.user import MORE, User

MODELS = "dim,risk\n" + "".join(f"{k},{1 / k - k / 100}\n" for k in range(1, 30))


def table(shift):
    rows = (f"{x / 2 + shift},{x * 7 % 11},{'no' if x < 10 else 'yes'}\n" for x in range(20))
    return "u,v,label\n" + "".join(rows)


def paste(user, text):
    QApplication.clipboard().setText(text)
    user.press("Ctrl+V")
    user.accept_preview()


def paint(user, place=(3, 5)):
    if not user.find("Paint").isChecked():
        user.click("Paint")
    user.stroke(place)


def clear(user):
    user.click("Clear")
    user.stroke((0, 0))


def name(user):
    return user.window.windowTitle().partition(" – ")[0]


def change_on_disk(path):
    scene = Scene()
    save_scene(replace(scene, explore=NORM_BOUND), path)
    return path.read_bytes()


@pytest.fixture
def study(user, choose_file, tmp_path):
    """A pasted table, painted over and saved. The next save dialog answers other.kpm."""
    paste(user, table(0))
    choose_file(tmp_path / "study.kpm")
    user.press("Ctrl+S")
    choose_file(tmp_path / "other.kpm")
    paint(user)
    assert name(user) == "study.kpm*"
    user.press("Ctrl+S")
    return tmp_path / "study.kpm"


@pytest.mark.parametrize(
    "turn",
    [
        lambda user: (paste(user, table(1)), paint(user)),
        lambda user: user.pick("Data", "Moons"),
        clear,
    ],
    ids=["paste", "data box", "clear"],
)
def test_other_data_make_a_new_document_and_undo_brings_the_name_back(user, study, turn):
    before = study.read_bytes()
    turn(user)
    assert name(user) == "Untitled*"
    user.press("Ctrl+S")
    assert (name(user), study.read_bytes()) == ("other.kpm", before)
    for _ in range(2):
        if name(user).startswith("other"):
            user.press("Ctrl+Z")
    assert name(user).startswith("study.kpm")


def test_a_table_of_models_makes_a_new_document(user, study, choose_file, tmp_path):
    (tmp_path / "models.csv").write_text(MODELS)
    choose_file(tmp_path / "models.csv")
    user.choose("File", "The slope heuristic on any curve", "Open")
    assert name(user) == "Untitled*"


def test_the_shelved_painting_brings_its_name_back(user, study):
    user.pick("Data", "Moons")
    user.pick("Data", "Pasted table, painted")
    assert name(user).startswith("study.kpm")


def test_a_generator_s_controls_keep_the_name_and_an_example_does_not(user, choose_file, tmp_path):
    user.pick("Data", "Moons")
    choose_file(tmp_path / "moons.kpm")
    user.press("Ctrl+S")
    user.type("Points", "60")
    user.click("Resample")
    assert name(user) == "moons.kpm*"
    user.click(MORE)
    user.click("Example: Norm")
    assert name(user) == "Untitled*"


def test_a_file_that_changed_on_disk_is_replaced_only_when_asked(user, study):
    os.utime(study, (0, 0))  # its date alone is no change
    user.press("Ctrl+S")
    theirs = change_on_disk(study)
    paint(user, (6, 5))
    user.press("Ctrl+S")
    assert "study.kpm has changed on disk" in user.answer("Cancel")
    user.window.close()
    user.answer("Save")
    user.answer("Cancel")
    assert (user.window.isVisible(), study.read_bytes()) == (True, theirs)

    user.press("Ctrl+S")
    user.answer("Replace")
    user.settle()
    assert len(load_scene(study).explore.source.points) == 22
    change_on_disk(study)
    user.press("Ctrl+S")
    user.answer("Save under another name…")
    user.settle()
    assert (name(user), study.read_bytes()) == ("other.kpm", theirs)


@pytest.mark.parametrize("is_changed", [True, False])
def test_a_scene_from_the_command_line_is_watched_through_a_crash(qtbot, tmp_path, is_changed):
    save_scene(Scene(), path := tmp_path / "study.kpm")
    with User(qtbot) as user:
        user.window.scene_file.start_recovery()
        user.window.open_at_launch(path, lambda: load_scene(path))
        user.settle()
        user.type("Dimension D", "7")
    if is_changed:
        change_on_disk(path)
    with User(qtbot) as user:
        user.window.scene_file.start_recovery()
        user.window.scene_file.offer_recovery()
        assert "on study.kpm" in user.answer("Recover it")
        user.settle()
        user.press("Ctrl+S")
        if is_changed:
            assert "changed on disk" in user.answer("Replace")
            user.settle()
        assert load_scene(path).explore.model.dim == 7


def test_saving_before_the_same_file_is_opened_again_shows_what_was_saved(user, study, choose_file):
    paint(user, (6, 5))
    choose_file(study)
    user.press("Ctrl+O")
    user.answer("Save")
    assert len(user.settle().data.x) == 22


def test_exports_spare_an_opened_scene_s_data_and_tell_of_far_rows(
    user, choose_file, command, tmp_path
):
    (data := tmp_path / "train.csv").write_text(table(0))
    command("fit", data, "--dim", 3, "--save", tmp_path / "study.kpm")
    choose_file(tmp_path / "study.kpm")
    user.press("Ctrl+O")
    (tmp_path / "new.csv").write_text("u,v\n3,5\n3000,5\n")
    choose_file(tmp_path / "new.csv", saved=data)
    for export in ("Its numbers", "The data", "Predictions"):
        user.choose("Export", export)
        assert "train.csv holds the data" in user.answer()
    assert data.read_text() == table(0)

    choose_file(tmp_path / "new.csv", saved=tmp_path / "out.csv")
    for export in ("The data", "The data"):
        user.choose("Export", export)
    choose_file(tmp_path / "new.csv", saved=tmp_path / "labelled.csv")
    user.choose("Export", "Predictions")
    assert "far from all the training rows (line 3). Most at fault: column 'u'" in user.answer()
