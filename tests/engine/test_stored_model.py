"""A saved model: its answers, its file, and its use from Python."""

import io
import json
import runpy
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from msgspec.structs import replace
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import kpm_engine
from kpm_engine import KPMClassifier, KPMRegressor, make_data, true_spectrum
from kpm_engine.machine.calibration import Interval
from kpm_engine.runtime.messages import InputError
from kpm_engine.workspaces.explore import saved
from kpm_engine.workspaces.explore.explorer import Explorer
from kpm_engine.workspaces.explore.panels import PANELS, STUDIES
from kpm_engine.workspaces.export.script import save_script
from kpm_engine.workspaces.scenes.archive import load_model, load_scene, save_scene, with_model
from tests.support import ROOT, fit_model, warning_codes, write_amounts, write_wide_table

SAMPLES = Path(__file__).parent / "scenes" / "samples" / "models"
QUICK = ("--no-validation", "--max-dim", 8)


@pytest.fixture
def study(command, tmp_path):
    table = write_wide_table(tmp_path / "t.csv")
    command("fit", table, *QUICK, "--save", tmp_path / "s.kpm")
    return tmp_path / "s.kpm"


@pytest.mark.parametrize(
    "flags",
    [
        "iris",
        "smooth --size 60",
        "moons --size 60 --select slope --kernel polynomial",
        "moons --size 60 --extra-kernels matern:0.5 linear",
        "moons --size 60 --dim 4 --true-basis",
        "moons --size 90 --known-labels 30 --semi-supervised alone --norm-bound 5",
    ],
)
def test_the_stored_model_scores_as_the_fit_does_and_is_not_called_different(
    command, tmp_path, flags
):
    command("fit", *flags.split(), *QUICK, "--save", tmp_path / "s.kpm")
    settings = load_scene(tmp_path / "s.kpm").explore
    data = settings.source.load()
    expected = fit_model(data, settings.model).predictor.scores(data.x_test[:50])
    found = settings.stored.predictor().scores(data.x_test[:50])
    # On some processors, the last digit of a product depends on how its arrays lie in memory.
    np.testing.assert_allclose(found, expected, rtol=1e-12, atol=1e-12)
    assert (
        saved.difference_from_today(saved.Request(settings, saved.Cache()), settings.stored) == ""
    )


@pytest.mark.parametrize("name", json.loads((SAMPLES / "answers.json").read_text("utf-8")))
def test_stored_models_give_the_answers_that_they_gave_when_they_were_saved(command, name):
    expected = json.loads((SAMPLES / "answers.json").read_text("utf-8"))[name]
    found = command("predict", SAMPLES / name, SAMPLES / expected.pop("rows", "rows.csv"))
    for key, values in expected.items():
        if isinstance(values[0], str):
            assert found[key] == values
        else:
            np.testing.assert_allclose(found[key], values, rtol=1e-7, atol=1e-9)


def test_a_model_of_one_gaussian_kernel_can_be_evaluated_from_its_documented_keys(
    command, tmp_path
):
    command("fit", "moons", "--size", 50, "--sigma", 0.8, "--save-model", tmp_path / "m.kpm")
    with zipfile.ZipFile(tmp_path / "m.kpm") as archive:
        model = json.loads(archive.read("scene.json"))["model"]
        names = (model["anchors"], model["expansion"], model["coefficients"][0])
        anchors, expansion, weights = (np.load(io.BytesIO(archive.read(name))) for name in names)
    x = make_data("moons", 5)[0]
    expected = weights[0] + rbf_kernel(x, anchors, gamma=1 / 1.28) @ expansion @ weights[1:]
    np.testing.assert_allclose(kpm_engine.load(tmp_path / "m.kpm").decision_function(x), expected)


def test_predicting_fits_nothing_and_takes_a_path_or_a_frame(study, command, monkeypatch):
    monkeypatch.setattr(saved, "fit", None)
    table, model = study.with_name("t.csv"), kpm_engine.load(study)
    answer, frame = command("predict", study, table), pd.read_csv(table)
    for rows in (table, str(table), frame.iloc[:, ::-1]):
        assert model.predict(rows).tolist() == [*filter(None, answer["predictions"])]
        np.testing.assert_allclose(
            model.predict_proba(rows), [*filter(None, answer["probabilities"])]
        )
    with pytest.raises(ValueError, match="needs the columns 'signal'"):
        model.predict(frame.drop(columns="signal"))
    with pytest.warns(UserWarning, match="far from all"), pytest.warns(match="stray values"):
        model.predict(frame.assign(signal=1e6))


def test_a_frames_text_is_read_as_the_files_is_and_numeric_classes_stay_numbers(command, tmp_path):
    order = np.random.default_rng(0).permutation(60) % 30
    lines = (f'"${20 + k},{k * 37 % 900 + 100}",{k % 7} kg,{int(k > 14)}\n' for k in order)
    (table := tmp_path / "t.csv").write_text("pay,load,label\n" + "".join(lines))
    command("fit", table, *QUICK, "--save", tmp_path / "s.kpm")
    frame = pd.read_csv(table)
    assert (kpm_engine.load(tmp_path / "s.kpm").predict(frame) == frame["label"]).mean() > 0.9


def test_a_shared_model_has_no_table_and_the_same_answers(study, command):
    alone, table = study.with_name("m.kpm"), study.with_name("t.csv")
    kpm_engine.load(study).save(alone)
    assert command("predict", alone, table) == command("predict", study, table)
    assert b"=p1" in zipfile.Path(study, "scene.json").read_bytes()
    assert b"=p1" not in zipfile.Path(alone, "scene.json").read_bytes()
    with pytest.raises(InputError, match="a model without its table"):
        load_scene(alone)


@pytest.mark.parametrize("name", ["v2-regression.kpm", "v3-regression.kpm"])
def test_a_shared_model_holds_only_its_sorted_anchors(tmp_path, name):
    kpm_engine.load(SAMPLES / name).save(tmp_path / "m.kpm")
    shared = load_model(tmp_path / "m.kpm")
    assert shared.known_rows is None
    for part in shared.functions.parts():
        assert part.anchors.tolist() == sorted(part.anchors.tolist())


def test_a_linear_model_holds_no_row_and_still_knows_a_far_one(command, tmp_path):
    table, path = write_amounts(tmp_path / "t.csv"), tmp_path / "m.kpm"
    command("fit", table, "--kernel", "linear", "--no-validation", "--save-model", path)
    assert (load_model(path).known.size, len(load_model(path).anchors)) == (0, 1)
    (new := tmp_path / "new.csv").write_text(
        "area,rooms,town\n70,2,north\n400,2,north\n,,\n?,?,?\n9,1,?"
    )
    answer = command("predict", path, new)
    assert answer["far"][:2] == [None, "area"]
    assert [value is None for value in answer["predictions"]] == [False, False, True, True, False]


def test_a_model_is_never_saved_over_a_scene(study, command):
    before, table, alone = study.read_bytes(), study.with_name("t.csv"), study.with_name("m.kpm")
    assert "holds a scene" in command("fit", table, *QUICK, "--save-model", study)
    with pytest.raises(InputError, match="holds a scene"):
        kpm_engine.load(study).save(study)
    assert study.read_bytes() == before
    for _ in range(2):  # but it replaces a model
        kpm_engine.load(study).save(alone)


@pytest.mark.parametrize(("classes", "change"), [(2, {}), (3, {"test_share": 0.3}), (0, {})])
def test_a_stored_model_stays_on_show_when_todays_fit_differs(command, tmp_path, classes, change):
    path, table = tmp_path / "s.kpm", tmp_path / "t.csv"
    write_wide_table(table, classes) if classes else write_amounts(table)
    command("fit", table, *QUICK, "--save", path)
    scene = load_scene(path)
    assert "stored-model" not in warning_codes(Explorer().compute(scene.explore).fit)

    # As if a later release fitted, and split, these settings in another way.
    stored, explorer = scene.explore.stored, Explorer()
    stored = replace(stored, record=replace(stored.record, release="0.2.0"))
    today = scene.explore.changed("model", sigma=0.4).changed("source", **change)
    settings = today.with_stored(stored)
    for study in STUDIES:
        shown = explorer.compute(settings.changed("view", study=study))
        assert all(
            panel.plot(shown) is not None for panel in PANELS.values() if panel.is_shown(shown)
        )
    assert "Today's fit would differ" in shown.fit.spec.notes[0].message
    rows = shown.sample.in_units(shown.sample.x)
    expected = stored.predictor().predict((rows - stored.offset.array) / stored.scale.array)
    np.testing.assert_allclose(shown.fit.predicted, expected)

    save_scene(with_model(replace(scene, explore=settings), shown), path)
    assert load_scene(path).explore.stored == stored
    assert explorer.compute(settings.changed("model", dim=2)).fit.spec.sigma == 0.4


@pytest.mark.parametrize("key", ["expansion", "class_sizes", "class_names", "coefficients"])
def test_a_damaged_model_is_refused(study, key):
    with zipfile.ZipFile(study) as old:
        members = {name: old.read(name) for name in old.namelist()}
    index = json.loads(members["scene.json"])
    model = index["model"]
    model[key] = model["anchors"] if key == "expansion" else model[key][:-1]
    with zipfile.ZipFile(study, "w") as new:
        for name, contents in (members | {"scene.json": json.dumps(index)}).items():
            new.writestr(name, contents)
    with pytest.raises(InputError, match="damaged"):
        kpm_engine.load(study)


def test_the_exported_script_loads_the_model(study):
    save_script(Explorer().compute(load_scene(study).explore), study.with_name("fit.py"))
    names, table = runpy.run_path(str(study.with_name("fit.py"))), study.with_name("t.csv")
    names["data"].close()
    assert names["stored"].predict(table).tolist() == kpm_engine.load(study).predict(table).tolist()


def test_an_interval_follows_noise_that_grows_with_the_value():
    random = np.random.default_rng(0)
    predicted, new = np.exp(random.normal(size=(2, 2_000)))
    observed, later = [predicted, new] * np.exp(0.4 * random.normal(size=(2, 2_000)))
    lower, upper = Interval.of(predicted, observed).around(new).T
    is_covered = ((lower <= later) & (later <= upper))[np.argsort(new)]
    assert is_covered.mean() == pytest.approx(0.9, abs=0.02)
    assert (is_covered.reshape(10, -1).mean(axis=1).min() > 0.8, lower.min() >= 0) == (True, True)


def test_the_display_draws_the_estimators_own_boundary_over_any_rows():
    (x, y), (new, labels) = make_data("moons", 80), make_data("moons", 60, random_state=2)
    model = KPMClassifier(sigma=0.7, select="slope", max_dim=12).fit(x, y)
    for rows in ((x, y), (new, labels)):
        ax = Figure().add_subplot()
        assert kpm_engine.BoundaryDisplay.from_estimator(model, *rows, ax=ax).ax_ is ax
        curves = (line.get_xydata() for line in ax.lines if len(line.get_xydata()) > 20)
        scores = [model.decision_function(c[~np.isnan(c[:, 0])]) for c in curves]
        assert min(np.abs(one).max() for one in scores) < 0.05


def test_the_other_displays_take_a_pipeline():
    x, y = make_data("smooth", 80)
    model = make_pipeline(StandardScaler(), KPMRegressor(sigma=0.2, select="slope")).fit(x, y)
    left, right = Figure(figsize=(12, 4)).subplots(1, 2)
    kpm_engine.RiskDisplay.from_estimator(model, x, y, ax=left)
    risk = model[-1].risk_path_
    drawn = [line.get_ydata() for line in left.lines if len(line.get_ydata()) == len(risk)]
    assert any(np.allclose(values, risk) for values in drawn)
    strip = kpm_engine.EigenfunctionDisplay.from_estimator(model, x, y, first=3, ax=right)
    assert [one.get_title().split()[2] for one in strip.axes_[:2]] == ["3", "4"]


def test_a_generators_true_spectrum_is_the_limit_of_its_samples():
    x = make_data("moons", 1_000)[0]
    values, functions = true_spectrum("moons", 4, sigma=0.8)
    empirical = np.linalg.eigvalsh(rbf_kernel(x, gamma=1 / 1.28))[::-1][:4] / len(x)
    np.testing.assert_allclose(values, empirical, rtol=0.12)
    np.testing.assert_allclose(functions(x).T @ functions(x) / len(x), np.eye(4), atol=0.12)


def test_the_notebook_runs(tmp_path, monkeypatch):
    import matplotlib.pyplot as plt

    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    cells, names = json.loads((ROOT / "docs" / "tour.ipynb").read_text("utf-8"))["cells"], {}
    for cell in (cell for cell in cells if cell["cell_type"] == "code"):
        exec("".join(cell["source"]), names)
    plt.close("all")
    assert names["model"].score(names["X_test"], names["y_test"]) > 0.9
    assert (tmp_path / "wine.pdf").read_bytes().startswith(b"%PDF")
