import numpy as np
import pytest
from msgspec.structs import replace
from scipy.optimize import linprog
from sklearn.svm import SVC

from kpm_engine.basis.eigenfunctions import compute_basis
from kpm_engine.basis.kernels import Gaussian, Laplacian, Polynomial
from kpm_engine.data.sources.sources import Benchmark, Generated, find_source
from kpm_engine.machine.solvers.classifier import Classifier, predicted_signs
from kpm_engine.machine.solvers.dual import HingeDual
from kpm_engine.machine.solvers.margin import central_intercept
from kpm_engine.machine.solvers.path import HingePath
from kpm_engine.machine.solvers.simplex import Simplex
from kpm_engine.runtime.task import Cancelled, Watcher, watching


def solve(x, signs, kernel, dimension, weights=None):
    weights = np.ones(len(x)) if weights is None else weights
    path = HingePath(compute_basis(kernel, x, dimension + 1), np.asarray(signs, float), weights)
    path.extend(dimension)
    return path


def scores(path, dimension, x):
    return Classifier(path.solution_at(dimension).coefficients).scores(
        path.basis.evaluate(x, dimension)
    )


def moons(noise, size=200, seed=1):
    data = Generated(name="moons", noise=noise, size=size, seed=seed).load()
    return data.x, 2.0 * data.labels - 1, data


def primal_hinge_risk(functions, signs, weights, cap=np.inf):
    n, count = functions.shape
    margins = signs[:, None] * np.column_stack([np.ones(n), functions])
    result = linprog(
        np.concatenate([np.zeros(count + 1), weights / weights.sum()]),
        A_ub=np.hstack([-margins, -np.eye(n)]),
        b_ub=-np.ones(n),
        bounds=[(-cap, cap)] * (count + 1) + [(0, None)] * n,
    )
    return result.fun


def test_reference_values_on_banana(official_benchmarks):
    data = Benchmark(name="banana", split=1).load()
    path = solve(data.x, 2 * data.labels - 1, Gaussian(0.7071), 50)

    assert path.basis.eigenvalues[:3] == pytest.approx(
        [0.21406242, 0.15358636, 0.12231397], abs=1e-8
    )
    expected = {3: (0.7773158, 0.7526517), 15: (0.1880408, 0.1696905), 50: (0.0347792, 0.0261112)}
    for dimension, risks in expected.items():
        step = path.solutions[dimension - 1]
        assert (step.hinge_risk, step.clipped_risk) == pytest.approx(risks, abs=1e-7)
    for dimension, error in {3: 0.40816, 15: 0.11184}.items():
        wrong = (scores(path, dimension, data.x_test) >= 0) != data.labels_test
        assert wrong.mean() == pytest.approx(error, abs=1e-5)


@pytest.mark.parametrize("seed", range(12))
def test_the_path_equals_a_fresh_primal_programme_at_each_dimension(seed):
    generator = np.random.default_rng(seed)
    x = generator.normal(size=(60, 2))
    x = x.round() if seed % 4 == 0 else x  # duplicates, some with both labels
    signs = predicted_signs(x[:, 0] * x[:, 1] + (seed % 3) * generator.normal(size=60) - seed % 2)
    weights = np.where(signs > 0, generator.choice([1.0, 5.0]), 1.0)
    kernel = [Gaussian(1.0), Laplacian(2.0), Polynomial(1.0, 3)][seed // 4]
    path = solve(x, signs, kernel, 14, weights)

    for dimension, step in enumerate(path.solutions, 1):
        expected = primal_hinge_risk(path.basis.values[:, :dimension], signs, weights)
        assert step.hinge_risk == pytest.approx(expected, abs=2e-6)
        assert step.is_optimal
        losses = 1 - signs * np.clip(scores(path, dimension, x), -1, 1)
        assert step.clipped_risk == pytest.approx(np.average(losses, weights=weights), abs=1e-6)


@pytest.mark.parametrize(
    ("dimension", "expected"), [(2, [0.433199, 2.091534]), (4, [0.418597, 1.042103])]
)
def test_reference_values_of_the_widest_margin(dimension, expected):
    path = solve(np.array([[-2], [-1], [0.5], [3]]), [-1, -1, 1, 1], Gaussian(1.0), dimension)
    assert scores(path, dimension, np.array([[0.0], [2.0]])) == pytest.approx(expected, abs=2e-6)


@pytest.mark.parametrize("dimension", [12, 30])
def test_on_separable_data_the_tie_goes_to_the_hard_margin_svm(dimension):
    x, signs, data = moons(noise=0.05)
    path = solve(x, signs, Gaussian(0.7), dimension)
    scales = np.sqrt(path.basis.eigenvalues[:dimension])
    peer = SVC(kernel="linear", C=1e8, tol=1e-9).fit(
        path.basis.values[:, :dimension] * scales, signs
    )

    expected = peer.decision_function(path.basis.evaluate(data.x_test, dimension) * scales)
    np.testing.assert_allclose(scores(path, dimension, data.x_test), expected, atol=1e-3)
    assert ((expected >= 0) != data.labels_test).mean() < 0.002


@pytest.mark.parametrize("noise", [0.05, 0.3])
def test_the_order_of_the_rows_changes_nothing(noise):
    x, signs, data = moons(noise)
    order = np.random.default_rng(0).permutation(len(x))
    first, second = (
        solve(x, signs, Gaussian(0.7), 25),
        solve(x[order], signs[order], Gaussian(0.7), 25),
    )
    for dimension in (1, 5, 25):
        results = [scores(path, dimension, data.x_test[:200]) for path in (first, second)]
        np.testing.assert_allclose(*results, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize(("weights", "expected"), [([1, 1], 0), ([3, 1], -1), ([1, 3], 1)])
def test_the_intercept_is_the_middle_of_its_optimal_interval(weights, expected):
    assert (
        central_intercept(np.zeros(2), np.array([-1.0, 1.0]), np.array(weights, float)) == expected
    )


def test_a_score_of_zero_is_positive():
    assert predicted_signs(np.array([-1e-3, 0.0])).tolist() == [-1, 1]


def test_an_interrupted_path_resumes_to_the_same_answer():
    x, signs, _ = moons(0.3)
    whole = solve(x, signs, Gaussian(0.7), 20)
    path = HingePath(whole.basis, signs, np.ones(len(x)))

    class StopAtSeven(Watcher):
        def should_stop(self):
            return len(path) == 7

    with pytest.raises(Cancelled), watching(StopAtSeven()):
        path.extend(20)
    assert len(path) == 7
    path.release_solver()
    path.extend(20)
    np.testing.assert_allclose(path.coefficients(20), whole.coefficients(20), atol=1e-6)


@pytest.mark.parametrize(("name", "sigma"), [("banana-like", 0.1), ("moons", 0.05), ("wdbc", 480)])
def test_faint_tails_are_solved_under_the_cap_and_the_risk_never_rises(name, sigma):
    source = find_source(name)
    data = (replace(source, standardize=False, seed=4) if name == "wdbc" else source).load()
    signs = 2.0 * data.labels - 1
    path = solve(data.x, signs, Gaussian(sigma), 45)
    risks = np.array([step.hinge_risk for step in path.solutions])

    assert np.diff(risks).max() <= 2e-6
    assert not all(step.is_optimal for step in path.solutions)
    assert (
        risks[-1] <= primal_hinge_risk(path.basis.values[:, :45], signs, path.weights, 1e4) + 1e-4
    )


def test_a_failing_solver_leaves_the_last_classifier_and_says_so(monkeypatch):
    x, signs, _ = moons(0.3)
    path = HingePath(compute_basis(Gaussian(0.7), x, 10), signs, np.ones(len(x)))
    path.extend(3)
    for solver in (Simplex, HingeDual):
        monkeypatch.setattr(solver, "solve", lambda self, rows: None)
    path.extend(4)
    assert path.solutions[3].hinge_risk <= path.solutions[2].hinge_risk + 1e-6
    assert [step.is_optimal for step in path.solutions] == [True, True, True, False]
