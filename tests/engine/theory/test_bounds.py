import tracemalloc

import numpy as np
import pytest

from kpm_engine.basis.kernels import Gaussian, Linear
from kpm_engine.data.sources.generators import GENERATORS
from kpm_engine.data.sources.law import Law
from kpm_engine.runtime.messages import InputError
from kpm_engine.theory import convergence
from kpm_engine.theory.bayes import log_odds
from kpm_engine.theory.bounds import BOUNDS, check_bounds
from kpm_engine.theory.convergence import Convergence
from kpm_engine.theory.populations import Normal
from kpm_engine.theory.quantities import LawQuantities
from kpm_engine.theory.questions import QUESTIONS
from kpm_engine.theory.vacuity import BoundBySize

LAW = Normal(1.0)
NAMES = [bound.name for bound in BOUNDS]
PUBLISHED = {
    "3.3.2 upper": (0.3185, 200),
    "3.3.2 lower": (0.06399, 38),
    "3.4.1 excess": (0.2360, 1130),
    "3.4.2": (1.788, 8540),
    "4.2.1": (0.1989, 6.2),
    "4.3.2": (5.260, 74),
}


def checks(kernel, law=LAW, d=2):
    constants = LawQuantities(kernel, law, d)
    sample = constants.measure(law.sample(500, (1,)))
    return dict(zip(NAMES, check_bounds(constants, sample, 0.95, 2), strict=True))


def test_reference_values():
    found = checks(Gaussian(3))
    for name, (value, _) in PUBLISHED.items():
        assert found[name].value == pytest.approx(value, rel=3e-4), name
    assert [found[name].is_vacuous for name in ("4.2.1", "4.3.2")] == [False, True]
    assert "n ≥ 13,83" in found["4.3.2"].remark  # 500 × 5.260²
    assert LawQuantities(Gaussian(3), LAW, 2).mean_fourth_power == pytest.approx(
        (1 + 8 / 9) ** -0.5
    )


def test_the_other_rows_by_hand():
    found = checks(Gaussian(3))
    g, xi = 2 * np.sqrt(2 / 500), lambda c: np.log(c / 0.05)
    ratio = (1 / 9) / (1 / 4 + 1 / 9 + np.sqrt(1 / 16 + 2 / 36))
    local = min(h / 500 + 2 * np.sqrt(2 * ratio**h / 500) for h in range(30))
    expected = {
        "3.3.4 upper": 12 * local + xi(1) * 21 / 500,
        "3.3.4 lower": 10 * xi(1) / 3000,
        "3.3.8 upper": g + 15 * np.sqrt(xi(5) / 500),
        "3.3.8 lower": 2 * np.sqrt(xi(5) / 500),
        "3.4.1": g + 3 * np.sqrt(xi(2) / 1000),
        "3.4.4": g + 18 * np.sqrt(xi(3) / 500),
    }
    assert {name: found[name].value for name in expected} == pytest.approx(expected, rel=1e-4)


def test_observed_quantities_against_explicit_operators():
    """With a linear kernel the operators are 2 × 2 matrices."""

    class Stretched(Normal):
        def quadrature(self, budget):
            nodes, weights = super().quadrature(budget)
            return nodes * [2, 1] + 1, weights

    law = Stretched(1.0, 2)
    x = law.sample(60, (0,)) * [2, 1] + 1
    sample = LawQuantities(Linear(), law, 1).measure(x)
    true, seen = np.diag([4.0, 1.0]) + 1, x.T @ x / 60
    top, seen_top, centred_top = (np.linalg.eigh(c)[1][:, -1] for c in (true, seen, np.cov(x.T)))

    assert sample.operator_distance == pytest.approx(np.linalg.norm(seen - true))
    projectors = np.outer(top, top) - np.outer(seen_top, seen_top)
    assert sample.eigenspace_distance == pytest.approx(np.linalg.norm(projectors))
    assert sample.reconstruction_error == pytest.approx(7 - seen_top @ true @ seen_top)
    assert sample.centred_top == pytest.approx(np.linalg.eigvalsh(np.cov(x.T))[-1])
    assert sample.centred_reconstruction_error == pytest.approx(5 - centred_top**2 @ [4, 1])


def test_each_bound_answers_one_question_and_every_symbol_is_explained():
    answers = [answer for question in QUESTIONS for answer in question.answers]
    assert sorted(answer.name for answer in answers) == sorted(NAMES)
    for answer in answers:
        meanings = answer.explanation.partition(".   ")[2]
        assert set(answer.bound.statement) & set("SRTPCGMKBIδεξ") <= set(meanings), answer.name


def test_the_n_from_which_a_bound_is_not_vacuous_follows_from_its_formula(command):
    first, second, third = 0.908326913, 0.083269132, 7.63353836e-3
    half_gap, epsilon = (second - third) / 2, 2 * (1 + np.sqrt(np.log(20) / 2))
    spread = np.sqrt(1 - (1 + 4 / 9) ** -0.5)  # of k(X, ·)⊗k(X, ·), as E k² = (1 + 4s²/σ²)^−½
    roots = {
        "3.3.2 upper": (2 * np.sqrt(2) + 3 * np.sqrt(np.log(60) / 2)) / (1 - first - second),
        "4.2.1": epsilon / np.sqrt(2),
        "4.3.1": spread / half_gap / 2,
        "4.3.2": epsilon / half_gap / 2,
    }
    found = {row["name"]: row["informative_from"] for row in command("spectrum")["bounds"]}
    assert {name: found[name] for name in roots} == {k: np.ceil(r * r) for k, r in roots.items()}
    assert found["3.3.4 upper"] is None  # S/K alone is more than the eigenvalues that are left
    last = BoundBySize(BOUNDS[-1], LawQuantities(Gaussian(3), LAW, 2), 0.95, 2)
    assert last.conditions_from() == np.ceil((epsilon / half_gap) ** 2)


def test_what_does_not_apply_is_explained():
    tied = checks(Gaussian(1), Normal(1.0, 2))
    assert [name for name, r in tied.items() if r.value is None] == ["3.4.2", "4.3.1", "4.3.2"]
    assert "no gap" in tied["4.3.2"].remark
    assert all(r.value is None and "unbounded" in r.remark for r in checks(Linear(), d=1).values())


def test_at_the_rank_the_gap_is_not_overstated_and_no_distance_is_invented():
    ratio = 0.083269132 / 0.908326913
    gap = 0.908326913 * ratio**7 * (1 - ratio) / 2
    assert 0.95 * gap < LawQuantities(Gaussian(3), LAW, 8).half_gap <= gap
    assert checks(Gaussian(3), d=8)["4.3.2"].remark == "the sample's rank is below d"


def test_a_kernel_too_narrow_for_the_integrals_is_refused():
    with pytest.raises(InputError, match="too small"):
        LawQuantities(Gaussian(0.001), LAW, 2)


def test_looseness_and_coverage_at_500_points(monkeypatch):
    monkeypatch.setattr(convergence, "SIZES", (500,))
    experiment = Convergence(LAW, LawQuantities(Gaussian(3), LAW, 2), 0.95, 2, seed=0)
    experiment.repeat_until(300)
    curves = dict(zip(NAMES, experiment.curves(), strict=True))
    assert {curve.coverage for curve in curves.values()} == {1.0}
    for name, (_, times) in PUBLISHED.items():
        assert curves[name].values[0] / curves[name].observed[0] == pytest.approx(times, rel=0.3)


def test_the_rates_and_a_memory_that_does_not_grow():
    experiment = Convergence(LAW, LawQuantities(Gaussian(3), LAW, 2), 0.8, 2, seed=0)
    experiment.repeat_until(30)
    tracemalloc.start()
    experiment.repeat_until(40)
    snapshot = tracemalloc.take_snapshot()
    tracemalloc.stop()
    arrays = snapshot.filter_traces([tracemalloc.DomainFilter(True, np.lib.tracemalloc_domain)])
    assert sum(trace.size for trace in arrays.traces) < 1_000

    curves = dict(zip(NAMES, experiment.curves(), strict=True))
    assert curves["4.2.1"].bound_rate == pytest.approx(-0.5)
    assert curves["4.2.1"].observed_rate == pytest.approx(-0.5, abs=0.12)
    assert curves["3.4.2"].observed_rate == pytest.approx(-1, abs=0.2)


@pytest.mark.parametrize("balance", [0.5, 0.2])
def test_the_bayes_rule_of_two_gaussians_is_their_linear_discriminant(balance):
    law = Law(GENERATORS["gaussians"].pieces, 1.0, balance)
    points = law.sample(50, 0)[0]
    expected = law.unstandardized(points) @ [2, 1.2] + np.log(balance / (1 - balance))
    np.testing.assert_allclose(log_odds(law, points), expected, atol=1e-9)
