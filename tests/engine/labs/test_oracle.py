"""The oracle experiment, against plain programmes, scikit-learn and the definition of risk."""

import csv

import numpy as np
import pytest
from scipy.optimize import linprog
from sklearn.svm import SVC

from kpm_engine.runtime.task import Cancelled
from kpm_engine.theory.labs.margin_law import KPM_BOUND_RATE, MarginLaw, svm_bound_rate, true_basis
from kpm_engine.workspaces.labs.explorer import LabExplorer
from kpm_engine.workspaces.labs.oracle import trials
from kpm_engine.workspaces.labs.oracle.settings import OracleSettings
from kpm_engine.workspaces.labs.settings import LabSettings, NoiseSettings
from kpm_engine.workspaces.scenes.archive import load_scene, save_scene
from kpm_engine.workspaces.scenes.scene import Scene
from kpm_gui.launch import main
from tests.support import ROOT

LAW = MarginLaw(0.3, 2)
FINE = (np.arange(40_000)[:, None] + 0.5) / 40_000
SMALL = LabSettings(page="oracle", oracle=OracleSettings(n=50, largest_n=100, repeats=2))


def waves(x, count):
    angles = 2 * np.pi * x * np.arange(1, count // 2 + 1)
    return np.sqrt(2) * np.hstack([np.cos(angles), np.sin(angles)])


def excess_by_definition(law, scores, x=FINE):
    """Average both labels' hinge losses, and take off the Bayes risk."""
    positive, clipped = 0.5 + law.margin * law.bayes(x), np.clip(scores, -1, 1)
    return np.mean(positive * (1 - clipped) + (1 - positive) * (1 + clipped)) - (1 - 2 * law.margin)


def test_the_labels_have_the_margin_and_the_target_has_the_jumps():
    law = MarginLaw(0.15, 6)
    points, signs = law.sample(50_000, 1, 0)
    assert np.mean(signs == law.bayes(points)) == pytest.approx(0.65, abs=0.01)
    assert np.count_nonzero(np.diff(law.bayes(FINE))) == 6
    np.testing.assert_array_equal(law.sample(50, 1, 0)[1], signs[:50])


def test_the_path_and_its_excess_risk_are_those_of_a_plain_programme():
    n, dimension = 100, 8
    points, signs = LAW.sample(n, 1, 3)
    rows = np.column_stack([np.ones(n), waves(points, dimension)]) * signs[:, None]
    limits = [(None, None)] * (dimension + 1) + [(0, None)] * n
    costs = [0] * (dimension + 1) + [1] * n
    plain = linprog(costs, -np.hstack([rows, np.eye(n)]), -np.ones(n), bounds=limits).x
    trial = trials.kpm_trial(LAW, n, 1, 3)
    assert trial.risk[dimension - 1] == pytest.approx(plain[dimension + 1 :].clip(0, 2).mean())
    scores = plain[0] + waves(FINE, dimension) @ plain[1 : dimension + 1]
    assert trial.excess[dimension - 1] == pytest.approx(excess_by_definition(LAW, scores), 1e-3)
    chosen = np.argmin(trial.risk + 0.02 * np.arange(len(trial.risk)))
    assert trial.excess_at(np.array([0.02])) == trial.excess[chosen]


@pytest.mark.parametrize(("margin", "n"), [(0.5, 800), (0.3, 50)])
def test_the_quadrature_has_converged_even_for_the_steepest_classifiers(margin, n):
    law = MarginLaw(margin, 2)
    path = trials.solve_path(law, n, 1, 0)
    coefficients = path.coefficients(20)
    scores = coefficients[0] + true_basis(FINE, 20).values @ coefficients[1:]
    fine = [excess_by_definition(law, column) for column in scores.T]
    np.testing.assert_allclose(trials.KpmTrial.of(path, law).excess[:20], fine, rtol=0.01)


@pytest.mark.parametrize("order", [1, 2])
def test_the_tuned_svm_is_the_best_of_scikit_learn_s_on_the_kernel_s_series(order):
    def features(x):
        return waves(x, 600) / np.tile(np.arange(1, 301), 2) ** order

    (points, signs), x = LAW.sample(100, 1, 0), FINE[10::20]
    seen, new = features(points), features(x)
    machines = (SVC(C=cost, kernel="linear").fit(seen, signs) for cost in trials.COSTS[:10])
    least = min(excess_by_definition(LAW, new @ m.coef_[0] + m.intercept_, x) for m in machines)
    assert trials.svm_trial(LAW, 100, order, 1, 0) == pytest.approx(least, rel=0.02)


def test_the_rates_are_the_thesis_s_at_a_jump():
    alpha = 1
    assert pytest.approx(-(2 * alpha - 1) / (2 * alpha + 1)) == KPM_BOUND_RATE
    assert [svm_bound_rate(1), svm_bound_rate(2)] == pytest.approx([-2 / 9, -4 / 35])


def test_an_interrupted_experiment_resumes_and_a_new_penalty_fits_nothing(monkeypatch):
    def stop_at_the_first_svm(snapshot):
        seen.append(snapshot)
        if snapshot.sample.svm is not None:
            raise Cancelled

    explorer, seen = LabExplorer(), []
    with pytest.raises(Cancelled):
        explorer.run(SMALL, stop_at_the_first_svm)
    assert (seen[0].pending, seen[-1].pending) == ({"size", "margin"}, set())
    resumed, whole = explorer.compute(SMALL), LabExplorer().compute(SMALL)
    assert resumed.summary == whole.summary
    np.testing.assert_array_equal(resumed.by_size.svm, whole.by_size.svm)

    monkeypatch.setattr(trials, "HingeLoss", None)
    monkeypatch.setattr(trials, "Svm", None)
    seen.clear()
    explorer.run(SMALL.with_oracle(constant=1e3), seen.append)
    assert [(one.is_finished, one.by_penalty.dimension) for one in seen] == [(True, 1)]


def test_figure_writes_the_mean_excess_risks_of_a_saved_scene(tmp_path):
    scene, out = tmp_path / "oracle.kpm", tmp_path / "out.csv"
    save_scene(Scene(workspace="labs", labs=SMALL), scene)
    assert main(["figure", str(scene), "--panel", "excess", "-o", str(out)]) == 0
    rows = csv.DictReader(out.read_text(encoding="utf-8-sig").splitlines())
    best = [float(row["y"]) for row in rows if row["series"] == "best"]
    least = [[trials.kpm_trial(LAW, n, 1, k).excess.min() for k in (0, 1)] for n in (50, 100)]
    assert best == pytest.approx(np.mean(least, axis=1))


def test_an_older_scene_keeps_its_noise_settings_and_gains_this_lab():
    labs = load_scene(ROOT / "tests" / "engine" / "scenes" / "samples" / "v1-file.kpm").labs
    assert labs.noise == NoiseSettings(smoothness=4, n=1_000, seed=4) != NoiseSettings()
    assert labs.oracle == OracleSettings()
