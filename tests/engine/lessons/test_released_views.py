"""Scenes, lessons and names of panels from earlier releases still show what they meant."""

from pathlib import Path

import pytest
from msgspec.structs import replace

from kpm_engine.data.sources.sources import find_source
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.workspaces.explore.explorer import Explorer
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.export.parts import parts_of, parts_of_step
from kpm_engine.workspaces.panels import PANELS_BY_WORKSPACE
from kpm_engine.workspaces.scenes.archive import load_scene
from kpm_engine.workspaces.scenes.lesson import load_lesson, parse_lesson
from kpm_engine.workspaces.scenes.scene import Scene
from tests.support import source_of, write_wide_table

SAMPLES = Path(__file__).parent / "samples"
SCENES = SAMPLES.parent.parent / "scenes" / "samples"
RELEASED_NAMES = {
    "spectrum": "eigenfunctions products errors eigenvalues sums gaps reconstruction coordinates "
    "convergence table-coordinates table-eigenvalues table-stability table-reconstruction "
    "table-rows",
    "curve": "risk penalty",
    "labs": "signal errors filters projection tikhonov winner rates excess one-sample "
    "excess-by-penalty penalty-by-margin examples curves by-size by-penalty by-grid risks left-out "
    "gap",
}


def names(parts):
    return " ".join(part.name for part in parts)


def test_every_released_name_of_a_panel_is_known_and_those_of_explore_draw(tmp_path):
    for workspace, released in RELEASED_NAMES.items():
        assert set(released.split()) <= set(PANELS_BY_WORKSPACE[workspace])
    explorer, model = Explorer(), ModelSettings(select="slope", dim=4, max_dim=4)
    for source, released in (
        (
            replace(find_source("moons"), size=40),
            "boundary risk penalty weights eigenvalues gram rebuilt by-largest by-resample rules "
            "width svm confusion hinge test-confusion bound eigenfunctions",
        ),
        (
            source_of(write_wide_table(tmp_path / "wide.csv", 3, rows=30)),
            "importance dependence roc precision-recall validated-confusion rows classes",
        ),
        (replace(find_source("smooth"), size=40), "ridge residuals"),
    ):
        for name in released.split():
            (part,) = parts_of(
                Scene(explore=Settings(source=source, model=model)), [name], explorer
            )
            assert (part.name, getattr(part.content, "message", "")) == (name, "")


@pytest.mark.parametrize(
    ("path", "tab"),
    [
        (SCENES / "v1-file.kpm", "errors"),
        (SCENES / "v1-painting.kpm", "errors"),
        (SCENES / "v1-penalty.kpm", "trust"),  # whose λ was set there
        (SCENES / "v2-matern.kpm", "eigenfunctions"),  # whose tab was only the default
        (SAMPLES / "answers-2.kpm", "eigenfunctions"),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_a_released_scene_opens_on_its_tab(path, tab):
    view = load_scene(path).explore.view
    assert (view.tab, view.panels) == (tab, ())


def test_a_lesson_of_format_1_shows_the_panels_that_it_showed():
    steps, explorer = load_lesson(SAMPLES / "format-1.toml").steps, Explorer()
    models = [step.scene.explore.model for step in steps]
    assert [(model.dim, model.penalty) for model in models[:2]] == [(30, None), (None, 0.003)]
    shown = [names(parts_of_step(step, explorer=explorer)) for step in steps[:2]]
    assert shown == ["boundary risk", "risk penalty"]
    assert steps[3].task == "Drag D to your own guess. Did you beat the rule?"
    assert {step.controls for step in steps} == {None}  # which stands for all of them


@pytest.mark.parametrize(
    ("view", "tab", "panels"),
    [
        ('study = "firmness"', "trust", ""),
        ('study = "rules"', "trust", ""),
        ("svm = true", "svm", ""),
        ('study = "width", svm = true', "width", "width ridge svm"),
    ],
)
def test_a_lesson_of_format_2_keeps_its_tab_and_its_svm(view, tab, panels):
    text = f'format = 2\ntitle = ""\n[[step]]\ntitle = ""\nscene.explore.view = {{ {view} }}'
    opened = parse_lesson(text, SAMPLES).steps[0].scene.explore.view
    assert (opened.tab, " ".join(opened.panels)) == (tab, panels)


def test_a_lesson_of_format_3_has_its_controls_and_its_panels():
    steps, explorer = load_lesson(SAMPLES / "format-3.toml").steps, Explorer()
    assert [len(step.controls) for step in steps] == [1, 4, 0]
    first, second, third = (parts_of_step(step, explorer=explorer) for step in steps)
    assert list(first[1].content.marks["stretch"].x) == [8, 12]
    assert (names(second), "sample 20" in second[0].content.marks) == ("resampled rules", True)
    assert [part.title for part in third][:2] == ["Estimate of function 2", "True function 2"]
