"""The quick solvers against the plain ones."""

from contextlib import suppress
from threading import Event, Thread

import highspy
import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog

from kpm_engine.basis.eigenfunctions import compute_basis
from kpm_engine.basis.kernels import Gaussian, Linear, Polynomial
from kpm_engine.data.sources.sources import Generated
from kpm_engine.machine.solvers import dual, rows
from kpm_engine.machine.solvers import hinge_lp as programme
from kpm_engine.machine.solvers.certificate import is_proved
from kpm_engine.machine.solvers.dual import DualSolution, HingeDual
from kpm_engine.machine.solvers.hinge_lp import HingeLP, distinct_points
from kpm_engine.machine.solvers.path import HingePath
from kpm_engine.machine.solvers.simplex import Simplex
from kpm_engine.machine.solvers.working_set import WorkingSet
from kpm_engine.runtime.task import Cancelled, Watcher, watching

SIZE, LARGEST = 1_200, 16
CASES = (
    "noisy",
    "duplicates",
    "one heap",
    "separable",
    "nearly separable",
    "unbalanced",
    "weighted",
    "random labels",
    "polynomial",
    "linear",
)


def problem(case):
    noise = {"separable": 0.03, "nearly separable": 0.14}.get(case, 0.3)
    balance = 0.03 if case in ("unbalanced", "weighted") else 0.5
    data = Generated(name="moons", noise=noise, size=SIZE, balance=balance).load()
    x, signs = data.x.copy(), 2.0 * data.labels - 1
    if case == "duplicates":
        x = (2 * x).round() / 2
    if case == "one heap":
        x[: SIZE // 3] = x[0]
    if case == "random labels":
        signs = np.random.default_rng(0).permutation(signs)
    kernel = {"polynomial": Polynomial(1.0, 3), "linear": Linear()}.get(case, Gaussian(0.7))
    weights = np.where((signs > 0) & (case == "weighted"), 30.0, 1.0)
    return compute_basis(kernel, x, LARGEST), signs, weights


def solved(*arguments):
    path = HingePath(*arguments)
    path.extend(LARGEST)
    return path


def give_up(*_):
    return None


@pytest.fixture(params=["simplex", "working set"])
def quick_solver(request, monkeypatch):
    if request.param == "simplex":
        return Simplex
    monkeypatch.setattr(programme, "WORKING_SET_FROM", 100)
    return WorkingSet


@pytest.mark.parametrize("case", CASES)
def test_the_quick_path_equals_the_plain_one(case, quick_solver, monkeypatch):
    basis, signs, weights = problem(case)
    with monkeypatch.context() as patch:
        if case != "polynomial":  # whose last function, with the others, repeats the intercept
            patch.delattr(HingeLP, "_solve_with_highs")
        quick = solved(basis, signs, weights)
        alone = HingePath(basis, signs, weights).solution_at(len(quick))
    monkeypatch.setattr(programme, "WORKING_SET_FROM", SIZE + 1)
    monkeypatch.setattr(Simplex, "solve", give_up)
    plain = solved(basis, signs, weights)

    count = len(plain)
    assert all(solution.is_optimal for solution in quick.solutions)
    np.testing.assert_allclose(quick.hinge_risk(count), plain.hinge_risk(count), atol=1e-8)
    np.testing.assert_allclose(quick.risk(), plain.risk(), atol=1e-6)
    # The same classifiers too, even where many are optimal.
    np.testing.assert_allclose(quick.coefficients(count), plain.coefficients(count), 1e-4, 1e-5)
    np.testing.assert_allclose(alone.coefficients, plain.solutions[-1].coefficients, 1e-4, 1e-5)


@pytest.mark.parametrize("case", ["duplicates", "weighted", "polynomial"])
def test_the_quick_path_equals_a_primal_programme(case, quick_solver):
    basis, signs, weights = problem(case)
    margins = sparse.csr_array(rows.plain_rows(basis.values[:, :8], signs)[:])
    primal = linprog(
        np.concatenate([np.zeros(9), weights / weights.sum()]),
        A_ub=-sparse.hstack([margins, sparse.eye_array(SIZE)]),
        b_ub=-np.ones(SIZE),
        bounds=[(None, None)] * 9 + [(0, None)] * SIZE,
    )
    step = HingePath(basis, signs, weights).solution_at(8)
    assert step.hinge_risk == pytest.approx(primal.fun, abs=1e-8)


@pytest.mark.parametrize("fault", ["gives up", "errs", "errs, with multipliers to match"])
def test_highs_takes_over_from_a_quick_solver_that_fails(fault, quick_solver, monkeypatch):
    basis, signs, weights = problem("noisy")
    expected = solved(basis, signs, weights)

    def solve(self, rows, *_):
        # No classifier at all has a risk of 1, which is also the mean of these multipliers.
        multipliers = np.full(SIZE, 0.0 if fault == "errs" else 1.0)
        wrong = DualSolution(np.zeros(rows.shape[1]), multipliers, multipliers.mean())
        return None if fault == "gives up" else wrong

    monkeypatch.setattr(quick_solver, "solve", solve)
    path = HingePath(basis, signs, weights)
    assert path.solution_at(5).is_optimal
    np.testing.assert_allclose(path.risk(), expected.risk(5), atol=1e-7)


def test_highs_solves_the_working_set_when_the_simplex_method_fails(monkeypatch):
    basis, signs, weights = problem("noisy")
    lazy = rows.plain_rows(basis.values, signs)
    monkeypatch.setattr(Simplex, "solve", give_up)
    assert is_proved(lazy, weights, WorkingSet(weights).solve(lazy, np.zeros(LARGEST + 1)))


class StopAfter(Watcher):
    def __init__(self, calls):
        self.left = calls

    def should_stop(self):
        self.left -= 1
        return self.left < 0


def test_a_path_interrupted_inside_its_steps_gives_the_same_answer(quick_solver):
    basis, signs, weights = problem("noisy")
    path, calls = HingePath(basis, signs, weights), 1
    while len(path) < LARGEST:
        calls += 1 + calls // 8
        with suppress(Cancelled), watching(StopAfter(calls)):
            path.extend(LARGEST)
    np.testing.assert_allclose(path.risk(), solved(basis, signs, weights).risk(), atol=1e-9)


def test_highs_can_be_interrupted_and_goes_on_afterwards(monkeypatch):
    def held_back(target, **options):  # or so small a programme could end before it is cancelled
        return Thread(target=lambda: may_start.wait(60) and target(), **options)

    may_start = Event()
    monkeypatch.setattr(dual, "Thread", held_back)
    monkeypatch.setattr(dual, "BRIEF_ENTRIES", 0)
    basis, signs, weights = problem("noisy")
    stored, solver = rows.plain_rows(basis.values, signs)[:], HingeDual(weights)
    with pytest.raises(Cancelled), watching(StopAfter(LARGEST + 1)):  # past the adding of rows
        solver.solve(stored)
    may_start.set()
    assert is_proved(stored, weights, solver.solve(stored))


def test_highs_takes_one_thread_and_leaves_the_callers_own_count_alone():
    basis, signs, weights = problem("noisy")
    stored, solver = rows.plain_rows(basis.values, signs)[:], HingeDual(weights)
    assert solver._highs.getOptions().threads == 1
    own = highspy.Highs()
    own.setOptionValue("output_flag", False)
    own.setOptionValue("threads", 3)
    own.addVar(0, 1)
    highspy.Highs.resetGlobalScheduler(True)
    try:
        for _ in range(2):
            assert own.run() == highspy.HighsStatus.kOk
            assert is_proved(stored, weights, solver.solve(stored))
    finally:
        highspy.Highs.resetGlobalScheduler(True)


def test_copies_are_merged_only_within_a_class():
    points = np.tile([[0.0, 1.0], [-0.0, 1.0], [1.0, 0.0], [0.0, 1.0]], (5, 1))
    signs = np.tile([1.0, 1.0, 1.0, -1.0], 5)
    kept, weights = distinct_points(points, signs, np.ones(20))
    merged = {(*points[row], signs[row]): w for row, w in zip(kept, weights, strict=True)}
    assert merged == {(0, 1, 1): 1.5, (1, 0, 1): 0.75, (0, 1, -1): 0.75}
