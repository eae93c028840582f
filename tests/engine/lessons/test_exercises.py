"""Goals, a student's answers in a scene, and the report."""

from pathlib import Path

import pytest
from msgspec.structs import replace

from kpm_engine import KPMClassifier
from kpm_engine.plotting.formula import split_formulas
from kpm_engine.workspaces.explore.explorer import Explorer
from kpm_engine.workspaces.scenes.archive import load_scene, save_scene
from kpm_engine.workspaces.scenes.goal import OTHER_DATA, Goal
from kpm_engine.workspaces.scenes.lesson import load_lesson
from kpm_engine.workspaces.scenes.scene import Scene
from kpm_engine.workspaces.scenes.worksheet import Answer, Worksheet
from tests.support import write_wide_table

SAMPLES = Path(__file__).parent / "samples"
WRITTEN = "It <b>bends</b> more, at $1 or x$y$.\nÇa marche."


def answered_scene():
    lesson = load_lesson(SAMPLES / "format-2.toml")
    own = lesson.steps[2].scene
    own = replace(own, explore=own.explore.choosing(dim=9))
    worksheet = Worksheet(name="A student").at(lesson, 0).with_answer(Answer("No"))
    return replace(own, worksheet=worksheet.at(lesson, 2).with_answer(Answer(WRITTEN, own)))


@pytest.mark.parametrize(
    ("text", "formulas"),
    [
        ("so $x$, and $a + b$.", ["x", "a + b"]),
        ("$5 or $10", []),
        ("from $5 to 10$ or $20", ["5 to 10"]),
        ("US$5-US$10, or 5 $ and 6 $", []),
        (r"\$x\$ and $\$$", []),
    ],
)
def test_prices_are_not_formulas(text, formulas):
    assert [piece for piece, is_math in split_formulas(text) if is_math] == formulas


def test_a_goal_is_judged_on_the_steps_own_data():
    settings = load_lesson(SAMPLES / "format-2.toml").steps[1].scene.explore.choosing(dim=9)
    source, snapshot = settings.source, Explorer().compute(settings)
    data = snapshot.sample
    peer = KPMClassifier(sigma=snapshot.model.sigma, dim=9).fit(data.x, data.labels)
    error = 1 - peer.score(data.x_test, data.labels_test)

    def assess(on=source, **limits):
        return Goal(text="", **limits).assess(snapshot, on)

    below = {"test_error": error + 1e-9, "dimension": 10}
    assert assess(below=below) == (True, f"test error {error:.2%}, D = 9")
    assert not assess(below=below | {"dimension": 9})[0]
    assert not assess(below=below, above={"sigma": 100})[0]
    assert assess(below={"test_rmse": 1}) == (False, "This model has no test RMSE.")
    assert assess(replace(source, noise=0.5), below=below) == (False, OTHER_DATA)
    assert assess(replace(source, size=99), below=below) == (False, OTHER_DATA)
    assert assess(replace(source, size=99), below={"n_train": 61}) == (True, "n = 60")


def test_a_scene_keeps_answers_with_their_lesson_and_a_released_one_opens(tmp_path):
    save_scene(scene := answered_scene(), tmp_path / "mine.kpm")
    assert load_scene(tmp_path / "mine.kpm") == scene
    sheet = load_scene(SAMPLES / "answers-2.kpm").worksheet.open_sheet
    assert (sheet.step, sheet.answers[0].text, sheet.answers[2].text) == (2, "No", WRITTEN)
    assert [sheet.scene_at(index).explore.model.dim for index in range(3)] == [7, 2, 9]
    assert sheet.lesson.steps[1].goal.below == {"train_error": 0.15, "dimension": 12}


def test_answers_follow_an_edited_lesson_or_else_stay_with_its_earlier_copy():
    worksheet = answered_scene().worksheet
    lesson = worksheet.open_sheet.lesson
    guess, reach, say = lesson.steps

    def answered(*steps):
        sheets = worksheet.at(replace(lesson, steps=steps), 0).sheets
        return [(sheet.step, sorted(sheet.answers)) for sheet in sheets]

    assert answered(reach, replace(guess, title="Typo"), reach, replace(say, ask="Why?")) == [
        (0, [1, 3])
    ]
    assert answered(guess, replace(say, title="New", ask="Another?")) == [(0, [0]), (None, [2])]


def test_saved_answers_name_no_folder(tmp_path):
    write_wide_table(tmp_path / "t.csv")
    (tmp_path / "l.toml").write_text('title = ""\ndata = "t.csv"\n[[step]]\ntitle = ""\nask = "?"')
    lesson = load_lesson(tmp_path / "l.toml")
    worksheet = Worksheet().at(lesson, 0).with_answer(Answer("!", lesson.steps[0].scene))
    save_scene(Scene(worksheet=worksheet), tmp_path / "a.kpm")
    scenes = load_scene(tmp_path / "a.kpm").worksheet.scenes()
    assert {scene.explore.source.name for scene in scenes} == {"t.csv"}
