import re

import numpy as np
import pytest
from msgspec.structs import replace
from PIL import Image, ImageSequence

from kpm_engine.datasets.painted import Painted
from kpm_engine.datasets.sources import find_source
from kpm_engine.plotting.formula import typeset
from kpm_engine.runtime.messages import InputError
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.export.parts import parts_of_lesson, parts_of_step
from kpm_engine.workspaces.scenes.archive import save_scene
from kpm_engine.workspaces.scenes.lesson import LESSONS, PRESETS, as_step, load_lesson, shipped
from kpm_engine.workspaces.scenes.scene import Scene
from kpm_gui.launch import main
from tests.support import ROOT, write_benchmarks

STEP = '[[step]]\ntitle = "One"\n'


@pytest.fixture
def lesson(tmp_path):
    def load(text):
        (tmp_path / "mine.toml").write_text(f'title = "Mine"\n{text}', encoding="utf-8")
        return load_lesson(tmp_path / "mine.toml")

    return load


def test_the_folder_holds_twelve_lessons_and_nothing_else():
    assert sorted(LESSONS.iterdir()) == list(shipped(LESSONS).values())
    assert len(shipped(LESSONS)) == 12


@pytest.mark.parametrize("name", shipped(LESSONS))
def test_each_step_is_short_and_whole_and_needs_no_download(name):
    for step in load_lesson(shipped(LESSONS)[name]).steps:
        assert 2 <= len(re.findall(r"\.( |$)", step.text)) <= 3
        assert step.task
        assert step.watch in step.panels
        assert type(step.scene.explore.source).__name__ == "Generated"
        assert not step.formula or typeset(step.formula, 18).any()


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
    assert (view.study, view.svm) == ("svm", True)


def test_a_plot_that_is_shown_on_request_opens_when_it_is_named(lesson):
    steps = f'{STEP}panels = ["signal"]\n{STEP}panels = ["signal", "rates"]'
    calm, named = lesson(f'format = 1\nscene.workspace = "labs"\n{steps}').steps
    assert not calm.scene.labs.noise.more_plots
    assert [part.name for part in parts_of_step(named)] == ["signal", "rates"]


def test_a_step_can_start_from_a_saved_scene(lesson, tmp_path):
    painting = Painted.blank().added(np.eye(2), 0)
    save_scene(Scene(explore=Settings(source=painting)), tmp_path / "drawn.kpm")
    (step,) = lesson(f'{STEP}file = "drawn.kpm"\nscene.explore.model.dim = 2').steps
    assert (step.scene.explore.source, step.scene.explore.model.dim) == (painting, 2)


@pytest.mark.parametrize("name", shipped(LESSONS))
def test_a_copied_step_gives_the_same_view(name, lesson):
    for step in load_lesson(shipped(LESSONS)[name]).steps:
        copy, part = lesson(as_step(step.scene)).steps[0].scene, step.scene.workspace
        assert (copy.workspace, getattr(copy, part)) == (part, getattr(step.scene, part))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("step = []", "at least one"),
        ("[[step]", "not a valid lesson"),
        (f"format = 2\n{STEP}", "newer"),
        (f'{STEP}txet = ""', "txet"),
        (f'{STEP}watch = "risks"', "Step 1: A panel must be one of boundary"),
        (f'{STEP}{STEP}data = "mons"', "Step 2: .*mons"),
        (f"{STEP}scene.explore.model.dims = 3", "scene.explore.model must be one of .*dim"),
        (f'{STEP}scene.explore.model.dim = "three"', "explore.model.dim"),
        (f"{STEP}scene.explore.model.dim = 0", "at least 1"),
        (f'{STEP}panels = ["risk"]\nwatch = "svm"', "watch must be"),
        (f'{STEP}file = "absent.kpm"', "absent.kpm"),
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
    assert len(parts_of_lesson(load_lesson(shipped(PRESETS)[f"thesis-{number}"]))) == panels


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
