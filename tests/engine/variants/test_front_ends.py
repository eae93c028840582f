"""The window's pipeline, `fit`, scenes, scripts and benchmarks all give one fit."""

import json
import runpy

import numpy as np
import pytest

from kpm_engine.data.sources.sources import Generated
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.results.benchmark.methods import METHODS
from kpm_engine.results.benchmark.plan import Plan, set_title
from kpm_engine.results.benchmark.run import Run
from kpm_engine.results.stored.prediction import predict
from kpm_engine.workspaces.explore.explorer import Explorer
from kpm_engine.workspaces.explore.measures.held_out import TEST
from kpm_engine.workspaces.explore.saved import model_of
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.export.script import save_script
from kpm_engine.workspaces.scenes.archive import load_scene
from kpm_gui.launch import main
from tests.support import error_on_test_rows, fit_model

VARIANTS = [
    "moons --known-labels 30 --semi-supervised alone --select cv-dim",
    "moons --extra-kernels 0.3 linear",
    "moons --sigma 4 --extra-kernels laplacian:1 0.5 --combine choose --select cv-penalty",
    "moons --norm-bound 3 --known-labels 50 --semi-supervised pooled --extra-kernels 0.4",
    "moons --kernel linear --extra-kernels gaussian --combine choose",
]


@pytest.mark.parametrize("flags", VARIANTS)
def test_one_fit_everywhere(flags, tmp_path, capsys):
    scene = tmp_path / "scene.kpm"
    small = ["--size", "80", "--max-dim", "12", "--json", "--save", str(scene)]
    assert main(["fit", *flags.split(), *small]) == 0
    result, settings = json.loads(capsys.readouterr().out), load_scene(scene).explore
    shown = Explorer().compute(settings)
    assert (*shown.fit.dimensions, shown.get(TEST).error) == (
        result["dimension"],
        result["test_error"],
    )
    save_script(shown, tmp_path / "again.py")
    names = runpy.run_path(str(tmp_path / "again.py"))
    names["data"].close()
    assert names["model"].predict(shown.sample.x).tolist() == shown.fit.predicted.tolist()
    assert float(capsys.readouterr().out.split()[-1]) == pytest.approx(result["test_error"])
    assert set_title(settings.source, settings.model).count(",") >= 1


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("moons --norm-bound 0", "norm_bound must be"),
        ("moons --norm-bound nan", "norm_bound must be"),
        ("moons --known-labels 1", "known_labels must be"),
        ("moons --semi-supervised alone", "there are 0"),
        ("moons --semi-supervised pooled --true-basis", "not both"),
        ("moons --extra-kernels cubic", "must be widths, names"),
        ("moons --extra-kernels 0", "width must be"),
        ("moons --kernel linear --extra-kernels 2", "cannot give the linear kernel a width"),
        ("moons --combine choose", "needs --extra-kernels"),
    ],
)
def test_impossible_settings_get_one_line(flags, cause, capsys):
    assert main(["fit", *flags.split()]) == 2
    error = capsys.readouterr().err
    assert cause in error
    assert error.count("\n") == 1


def test_many_classes(tmp_path, capsys):
    path = tmp_path / "five.csv"
    path.write_text(
        "x,y,class\n" + "".join(f"{i % 5},{i % 7},{'abcde'[i % 5]}\n" for i in range(40))
    )
    assert main(["fit", str(path), "--known-labels", "4"]) == 2
    assert "a class with no labelled point" in capsys.readouterr().err
    assert main(["fit", str(path), "--extra-kernels", "2", "--combine", "choose"]) == 2
    assert "Pick two" in capsys.readouterr().err


def test_benchmarks_and_predict_honour_the_variants(tmp_path):
    source = Generated(name="moons", noise=0.2, size=80)
    model = ModelSettings(select="slope", known_labels=20, semi_supervised="alone", norm_bound=2.0)
    data = source.load()
    expected = fit_model(data, model)
    plan = Plan((source,), (METHODS["slope"],), 1, {source: model})
    results = {}
    Run(plan, results).finish()
    (outcome,) = plan.outcomes(results, source, METHODS["slope"])
    assert outcome.error == error_on_test_rows(expected)
    path = tmp_path / "new.csv"
    path.write_text("x1,x2\n0.5,0.1\n-1,0.3\n")
    scores = predict(model_of(Settings(source=source, model=model)), path).scores
    assert scores == pytest.approx(expected.predictor.scores(np.array([[0.5, 0.1], [-1, 0.3]])))
