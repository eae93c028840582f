"""The figures of a paper, other models beside ours, the threshold, and answers for new rows."""

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from sklearn import metrics
from sklearn.decomposition import KernelPCA as Peer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.inspection import permutation_importance
from sklearn.model_selection import GridSearchCV

import kpm_engine
from kpm_engine.machine.average import Average
from kpm_engine.machine.solvers.path import HingePath
from kpm_engine.machine.tuning import metric_learning
from kpm_engine.runtime.cache import Cache
from kpm_engine.workspaces.explore.explorer import Explorer
from kpm_engine.workspaces.explore.measures.errors import report_on
from kpm_engine.workspaces.export.parts import parts_of
from kpm_engine.workspaces.labs.table import read_curve_table
from kpm_engine.workspaces.scenes.archive import load_scene, save_scene
from kpm_engine.workspaces.scenes.lesson import table_scene
from kpm_engine.workspaces.scenes.scene import Scene
from kpm_engine.workspaces.spectrum import table
from kpm_gui.launch import main


def frame_of(rows, seed, width=3):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, width)).round(3)).add_prefix("m")
    signal = frame["m0"] + 0.8 * random.normal(size=rows)
    return frame.assign(outcome=np.where(signal > 0.6, "event", "none")), signal


@pytest.fixture
def files(tmp_path):
    for name, rows, seed in (("train", 120, 0), ("test", 200, 1)):
        frame_of(rows, seed)[0].to_csv(tmp_path / f"{name}.csv", index=False)
    return tmp_path / "train.csv", tmp_path / "test.csv", tmp_path / "s.kpm"


@pytest.mark.parametrize("flags", [(), ("--dim", 3, "--class-weight", "balanced")])
def test_the_figures_and_the_threshold_are_those_of_the_saved_model(command, files, flags):
    train, test, scene = files
    found = command("fit", train, "--test-file", test, "--threshold", 0.2, "--save", scene, *flags)
    model, rows = kpm_engine.load(scene), pd.read_csv(test)
    chances, is_event = model.predict_proba(rows)[:, 0], rows["outcome"] == "event"
    is_given = model.predict(rows) == "event"
    np.testing.assert_array_equal(is_given, chances >= 0.2)
    expected = {
        "threshold": 0.2,
        "auc": metrics.roc_auc_score(is_event, chances),
        "sensitivity": metrics.recall_score(is_event, is_given),
        "specificity": metrics.recall_score(~is_event, ~is_given),
        "precision": metrics.precision_score(is_event, is_given),
    }
    assert {key: found[key] for key in expected} == pytest.approx(expected)
    assert (found["event"], found["r2"], found["confusion"]) == (
        "event",
        None,
        found["test_confusion"],
    )
    draws = np.random.default_rng(0).integers(200, size=(300, 200))
    areas = [metrics.roc_auc_score(is_event[one], chances[one]) for one in draws]
    assert found["auc_interval"] == pytest.approx(np.quantile(areas, [0.025, 0.975]), abs=0.02)


def test_a_loaded_model_and_a_search_work_with_scikit_learn_and_the_displays(command, files):
    train, test, scene = files
    error = command("fit", train, "--test-file", test, "--save", scene)["test_error"]
    model, x = kpm_engine.load(scene), pd.read_csv(test)
    y = x.pop("outcome")
    assert model.score(x, y) == pytest.approx(1 - error)
    assert (
        permutation_importance(model, x, y, n_repeats=2, random_state=0).importances_mean.argmax()
        == 0
    )
    assert metrics.RocCurveDisplay.from_estimator(model, x, y).roc_auc > 0.8
    search = GridSearchCV(kpm_engine.KPMClassifier(), {"dim": [3]}, cv=2).fit(x, y)
    assert kpm_engine.RiskDisplay.from_estimator(search, x, y).ax_.lines


def test_a_regression_has_r2_and_the_mean_absolute_error(command, files):
    train, test, scene = files
    for path, seed in ((train, 0), (test, 1)):
        frame, signal = frame_of(80, seed)
        frame.assign(outcome=signal).to_csv(path, index=False)
    found = command("fit", train, "--test-file", test, "--save", scene, "--compare")
    model = kpm_engine.load(scene)
    assert found["r2"] == pytest.approx(model.score(frame, signal))
    assert found["mae"] == pytest.approx(metrics.mean_absolute_error(signal, model.predict(frame)))
    assert (found["auc"], hasattr(model, "predict_proba")) == (None, False)
    assert found["comparison"][0]["error"] == found["test_rmse"]
    assert all(0.6 < one["error"] < 1.1 for one in found["comparison"])


def test_other_models_are_judged_on_the_same_rows(command, files):
    train, test, _ = files
    found = command("fit", train, "--test-file", test, "--compare")
    errors = {one["model"]: one["error"] for one in found["comparison"]}
    assert list(errors) == ["average", "projection", "linear", "svm", "boosting"]
    assert errors["average"] == found["test_error"]
    (x, y), (new, truth) = (
        (one.drop(columns="outcome"), one["outcome"]) for one in map(pd.read_csv, (train, test))
    )
    assert errors["boosting"] == pytest.approx(
        1 - HistGradientBoostingClassifier().fit(x, y).score(new, truth), abs=0.011
    )
    for one in found["comparison"]:
        low, high = one["difference_interval"]
        assert low <= one["error"] - errors["average"] == pytest.approx((low + high) / 2)


def test_no_compared_model_learns_labels_that_are_noise(command, tmp_path):
    frame = frame_of(50, 0, width=80)[0].assign(outcome=["event", "none"] * 25)
    frame.to_csv(tmp_path / "wide.csv", index=False)
    assert (
        min(
            one["error"] for one in command("fit", tmp_path / "wide.csv", "--compare")["comparison"]
        )
        > 0.3
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("iris --threshold 0.3", "only to two classes"),
        ("moons --threshold 1", "between 0 and 1"),
        ("iris --test-share 0 --no-validation --compare", "held out"),
    ],
)
def test_what_cannot_be_done_is_refused(arguments, message, capsys):
    assert main(["fit", *arguments.split(), "--dim", "2"]) == 2
    assert message in capsys.readouterr().err


def test_a_saved_scene_is_drawn_without_fitting_or_validating(command, files, monkeypatch):
    train, _, path = files
    expected = command("fit", train, "--save", path)
    monkeypatch.delattr(Average, "fit")
    monkeypatch.delattr(metric_learning, "learn_metric")
    scene = load_scene(path)
    found = report_on(Explorer().compute(scene.explore))
    keys = ("validation_error", "auc", "kernel_shares", "dimension", "sigma", "method", "warnings")
    assert [found[key] for key in keys] == [expected[key] for key in keys]
    monkeypatch.delattr(HingePath, "risk")
    monkeypatch.setattr(HingePath, "solved_up_to", None)
    assert "the average" in parts_of(scene, ["boundary"])[0].title
    assert scene.explore.stored.for_sharing().record is None


def test_a_scene_with_no_label_gives_new_rows_their_coordinates(command, files):
    train, test, path = files
    x, new = (pd.read_csv(one).drop(columns="outcome") for one in (train, test))
    x["m1"] = x["m0"] + 0.1 * x["m1"]
    x.to_csv(train, index=False)
    save_scene(scene := table_scene(train, None, "no label"), path)
    shown = table.compute(scene.spectrum, Cache())
    peer = Peer(3, kernel="rbf", gamma=1 / (2 * shown.suitable_width**2))
    expected = peer.fit((x - x.mean()) / x.std(ddof=0)).transform((new - x.mean()) / x.std(ddof=0))
    found = np.array(command("predict", path, test)["coordinates"])[:, :3]
    np.testing.assert_allclose(abs(found), abs(expected), atol=1e-7)
    assert sorted(shown.drivers[0]) == ["m0", "m1"]
    assert "driven by m2" in table.coordinate_plot(shown).y.title


def test_a_user_s_curves_are_centred_and_new_ones_are_predicted(command, tmp_path):
    def predicted(zero):
        inputs = np.linspace(0, 1, 30)
        curves = zero + np.sin(3 * inputs[:, None] + np.arange(6))
        pd.DataFrame(curves).add_prefix("t").assign(x=inputs).iloc[:, [6, *range(6)]].to_csv(
            tmp_path / "c.csv", index=False
        )
        labs = replace(Scene().labs, page="stability").with_stability(
            table=read_curve_table(tmp_path / "c.csv"), penalty=1e-4
        )
        save_scene(Scene(workspace="labs", labs=labs), tmp_path / "s.kpm")
        (tmp_path / "new.csv").write_text("name,X\na,0.25\nb,\n")
        return command("predict", tmp_path / "s.kpm", tmp_path / "new.csv")["curves"]

    (celsius, nothing), (kelvin, _) = predicted(0), predicted(273.15)
    assert nothing is None
    np.testing.assert_allclose(celsius, np.sin(0.75 + np.arange(6)), atol=0.01)
    np.testing.assert_allclose(np.subtract(kelvin, 273.15), celsius, atol=1e-9)
