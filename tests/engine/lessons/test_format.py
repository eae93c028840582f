import re

import numpy as np
import pytest
from msgspec.structs import replace
from PIL import Image, ImageSequence

from kpm_engine.data.sources.painted import Painted
from kpm_engine.data.sources.sources import find_source
from kpm_engine.plotting.formula import plain_formula, split_formulas, typeset
from kpm_engine.runtime.messages import InputError
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.export.parts import parts_of_lesson, parts_of_step
from kpm_engine.workspaces.scenes.archive import save_scene
from kpm_engine.workspaces.scenes.course import lessons, presets
from kpm_engine.workspaces.scenes.lesson import load_lesson
from kpm_engine.workspaces.scenes.new_step import NewStep, add_step
from kpm_engine.workspaces.scenes.scene import Scene
from kpm_gui.launch import main
from tests.support import ROOT, write_benchmarks, write_wide_table

STEP = '[[step]]\ntitle = "One"\n'
GOAL = 'goal = { text = "Go", below.dimension = 3 }'


@pytest.fixture
def lesson(tmp_path):
    def load(text):
        (tmp_path / "mine.toml").write_text(f'title = "Mine"\n{text}', encoding="utf-8")
        return load_lesson(tmp_path / "mine.toml")

    return load


def test_the_course_has_every_lesson_once():
    assert sorted((ROOT / "assets" / "lessons").iterdir()) == sorted(lessons().values())


@pytest.mark.parametrize("name", lessons())
def test_each_step_is_short_and_whole_and_needs_no_download(name):
    steps = load_lesson(lessons()[name]).steps
    assert any(step.question for step in steps)
    for step in (*steps, *(step.revealed() for step in steps if step.predict)):
        assert 1 <= len(re.findall(r"\.( |$)", step.text)) <= 3
        assert step.task or step.question
        assert (step.watch in step.panels, step.controls is None) == (True, False)
        assert type(step.scene.explore.source).__name__ in ("Generated", "Bundled")
        pieces = split_formulas(f"{step.text} {step.task} {step.question}")
        assert not any("$" in piece for piece, _ in pieces)
        first_look = "".join(plain_formula(piece) for piece, is_math in pieces if is_math)
        assert not set(first_look) & set("…\\{}")  # it stands there until they are typeset
        formulas = [step.formula, *(piece for piece, is_math in pieces if is_math)]
        assert all(typeset(formula, 8).opacities.any() for formula in formulas if formula)


@pytest.mark.parametrize("key", ["data", "file"])
def test_a_lesson_can_name_a_table_beside_it(lesson, tmp_path, key):
    write_wide_table(tmp_path / "my table.csv")
    text = f'{key} = "my table.csv"\n{STEP}{STEP}label = "colour"\n'
    text += "scene.explore.source.test_share = 0.2"
    first, second = (step.scene.explore for step in lesson(text).steps)
    assert (first.source.load().label_column, first.model.select) == ("label", "auto")
    assert (second.source.load().label_column, len(second.source.load().x)) == ("colour", 72)


def test_a_lesson_of_format_1_keeps_the_noise_lab_that_it_was_written_on(lesson):
    text = f'scene.workspace = "labs"\n{STEP}scene.labs.noise.seed = 9'
    old, new = (lesson(top + text).steps[0].scene.labs.noise for top in ("", "format = 2\n"))
    assert (old.smoothness, old.n, old.seed, old.more_plots) == (4, 1_000, 9, True)
    assert new == replace(Scene().labs.noise, seed=9)


def test_a_step_starts_from_the_lesson_and_not_from_the_step_before(lesson):
    first, second = lesson(
        f'data = "xor"\nscene.explore.model.sigma = 2\n{STEP}scene.explore.model.dim = 4\n'
        f'{STEP}scene.explore.model.sigma = "none"'
    ).steps
    assert first.scene.explore.source == second.scene.explore.source == find_source("xor")
    models = first.scene.explore.model, second.scene.explore.model
    assert [(model.sigma, model.dim) for model in models] == [(2, 4), (None, None)]


def test_a_plane_can_be_chosen_with_the_keys_of_the_first_release(lesson):
    view = "scene.explore.view"
    steps = lesson(
        f'data = "iris"\n{STEP}{view}.components = false\n{STEP}{view}.axes = [2, 0]'
    ).steps
    assert [step.scene.explore.view.plane for step in steps] == ["columns", "linear"]


def test_the_tab_of_a_named_panel_opens(lesson):
    view = lesson(f'{STEP}panels = ["boundary", "svm"]').steps[0].scene.explore.view
    assert (view.tab, view.panels) == ("svm", ("svm",))


def test_a_plot_that_is_shown_on_request_opens_when_it_is_named(lesson):
    steps = f'{STEP}panels = ["signal"]\n{STEP}panels = ["signal", "rates"]'
    calm, named = lesson(f'format = 2\nscene.workspace = "labs"\n{steps}').steps
    assert not calm.scene.labs.noise.more_plots
    assert [part.name for part in parts_of_step(named)] == ["signal", "rates"]


def test_a_step_can_start_from_a_saved_scene(lesson, tmp_path):
    painting = Painted.blank().added(np.eye(2), 0)
    save_scene(Scene(explore=Settings(source=painting)), tmp_path / "drawn.kpm")
    (step,) = lesson(f'{STEP}file = "drawn.kpm"\nscene.explore.model.dim = 2').steps
    assert (step.scene.explore.source, step.scene.explore.model.dim) == (painting, 2)


@pytest.mark.parametrize("name", lessons())
def test_a_saved_step_gives_the_same_view_whatever_its_lesson_sets(name, tmp_path):
    path, step = tmp_path / "mine.toml", load_lesson(lessons()[name]).steps[-1]
    before = f'# Mine\ntitle = ""\npanels = ["risk"]\nscene.explore.model.degree = 2\n{STEP}'
    path.write_text(before)
    assert add_step(path, NewStep(scene=step.scene, title="σ\n", panels=step.panels)) == 2
    copy, part = load_lesson(path).steps[1], step.scene.workspace
    assert (copy.scene.workspace, getattr(copy.scene, part)) == (part, getattr(step.scene, part))
    assert (copy.title, copy.panels) == ("σ", step.panels)
    assert path.read_text("utf-8").startswith(before)


def test_a_step_that_cannot_be_added_leaves_the_folder_as_it_was(tmp_path):
    (tmp_path / "pyproject.toml").write_text("[project]")
    scene = Scene(explore=Settings(source=Painted.blank().added(np.eye(2), 0)))
    with pytest.raises(InputError, match="not a valid lesson"):
        add_step(tmp_path / "pyproject.toml", NewStep(scene=scene, title="One"))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["[project]"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("step = []", "at least one"),
        ("[[step]", "not a valid lesson"),
        (f"format = 4\n{STEP}", "newer"),
        (f'{STEP}txet = ""', "txet"),
        (f'{STEP}watch = "risks"', "Step 1: A panel must be one of boundary"),
        (f'{STEP}{STEP}data = "mons"', "Step 2: .*mons"),
        (f"{STEP}scene.explore.model.dims = 3", "scene.explore.model must be one of .*dim"),
        (f'{STEP}scene.explore.model.dim = "three"', "explore.model.dim"),
        (f"{STEP}scene.explore.model.dim = 0", "at least 1"),
        (f'{STEP}panels = ["risk"]\nwatch = "svm"', "watch must be"),
        (f'{STEP}file = "absent.kpm"', "absent.kpm"),
        (f'{STEP}data = "absent.csv"', "absent.csv: The file cannot be read"),
        (f'{STEP}data = "../secret.csv"', "must be in the lesson's folder"),
        (f'{STEP}file = "../secret.kpm"\nask = "?"', "must be in the lesson's folder"),
        (STEP + r'text = "$\sigma$"', "between single quotes"),
        (f"format = 2\n{STEP}" + r'text = "$\theta$"', "lost its backslashes"),
        (f'{STEP}goal = {{ text = "", below.validation_error = 0.1 }}', "Only a table"),
        (f'{STEP}label = "y"', "only to a table"),
        (f'{STEP}goal.text = "Go"', "needs a limit"),
        (f'{STEP}goal = {{ text = "", below.test_error = 12 }}', "from 0 to 1"),
        (f'{STEP}goal = {{ text = "", below.eror = 0.1 }}', "one of test_error"),
        (f'{STEP}scene.workspace = "labs"\n{GOAL}', "only in Explore"),
        (f'{STEP}ask = "Why?"\n{GOAL}', "only one of"),
        (f'{STEP}predict = {{ question = "", options = ["a", "b"], answer = 0 }}', "from 1 to 2"),
        (f'{STEP}predict = {{ question = "", options = ["a", "a"], answer = 1 }}', "different"),
    ],
)
def test_a_faulty_lesson_is_explained(lesson, text, message):
    with pytest.raises(InputError, match=message):
        lesson(text)


def test_the_manuals_lesson_opens(tmp_path):
    page = (ROOT / "docs" / "teaching.md").read_text(encoding="utf-8")
    (tmp_path / "l.toml").write_text(re.search(r"```toml\n(.*?)```", page, re.S)[1], "utf-8")
    assert [part.title for part in parts_of_lesson(load_lesson(tmp_path / "l.toml"))] == [
        "Wide",
        "Narrower",
    ]


@pytest.mark.parametrize(
    ("number", "panels"), [("5.1", 3), ("5.2", 2), ("6.1", 1), ("6.2", 1), ("6.3", 2)]
)
def test_the_presets_draw(number, panels, tmp_path, monkeypatch):
    monkeypatch.setenv("KPM_DATA", str(write_benchmarks(tmp_path / "benchmarks.mat").parent))
    assert len(parts_of_lesson(load_lesson(presets()[f"thesis-{number}"]))) == panels


def test_a_sweep_becomes_a_moving_gif(tmp_path):
    settings = Settings(source=replace(find_source("moons"), size=60))
    save_scene(
        Scene(explore=replace(settings, model=replace(settings.model, max_dim=4))),
        tmp_path / "s.kpm",
    )
    assert main(["figure", str(tmp_path / "s.kpm"), "-o", str(tmp_path / "s.gif")]) == 0
    with Image.open(tmp_path / "s.gif") as gif:
        frames = {frame.convert("RGB").tobytes() for frame in ImageSequence.Iterator(gif)}
    assert len(frames) == 4
