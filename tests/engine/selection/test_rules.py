import numpy as np
import pytest

from kpm_engine.data.sources import Benchmark
from kpm_engine.model.fitting import fit_model
from kpm_engine.model.settings import ModelSettings
from kpm_engine.selection.rules import RULES
from kpm_engine.selection.staircase import Jump, best_dimension, staircase


def elbow(fall, length=50, corner=5):
    """Falls fast to the corner, then by `fall` for each dimension."""
    dimensions = np.arange(1, length + 1)
    return 0.1 * np.maximum(corner - dimensions, 0) + fall * (length - dimensions)


def test_reference_values_on_banana(official_benchmarks):
    data = Benchmark(name="banana", split=1).load()
    model = fit_model(data, ModelSettings(select="slope"))
    decision = model.decisions[0]

    assert staircase(decision.risk).corners.tolist() == [1, 2, 8, 10, 11, 16, 48, 50]
    assert (decision.dimension, decision.penalty) == (11, pytest.approx(0.0077248, abs=1e-7))
    assert model.error(data.x_test, data.labels_test) == pytest.approx(0.113673, abs=1e-6)
    assert model.notices == ()


@pytest.mark.parametrize("seed", range(20))
def test_the_staircase_is_the_minimiser_at_every_penalty(seed):
    generator = np.random.default_rng(seed)
    risk = np.sort(generator.random(30))[::-1] ** 3 + 0.02 * generator.random(30)
    steps = staircase(risk)
    for penalty in 10 ** generator.uniform(-5, 0, 40):
        expected = min(range(1, 31), key=lambda d: risk[d - 1] + penalty * d)
        assert steps.corners[(steps.slopes > penalty).sum()] == expected
        assert best_dimension(risk, penalty) == expected


def test_ties_go_to_the_farthest_corner_the_first_jump_and_the_smallest_dimension():
    risk = np.array([1.0, 0.75, 0.5, 0.375, 0.25])
    assert staircase(risk).corners.tolist() == [1, 3, 5]
    assert staircase(risk).longest_jump() == Jump(1, 3, 0.25)
    assert best_dimension(risk, 0.25) == 1


def test_rounding_on_a_tail_of_zero_risk_is_no_jump():
    risk = np.concatenate([[0.9, 0.2, 0.1], np.linspace(1e-12, 0, 40)])
    assert staircase(risk).corners[-1] == 4


def test_a_flat_curve_gives_the_first_dimension_and_a_warning():
    choice = RULES["slope"].choose(np.full(10, 0.4), n=100)
    assert (choice.dimension, choice.penalty, choice.notices[0].code) == (1, 0, "no-slope")


@pytest.mark.parametrize(
    ("risk", "codes"),
    [
        (elbow(0.003), []),
        (elbow(0.008), ["steep-slope"]),
        (elbow(0.0005), ["shallow-slope"]),
        (elbow(0.003, length=6, corner=3), ["short-jump"]),
    ],
)
def test_the_heuristic_doubles_the_slope_and_doubts_an_odd_one(risk, codes):
    choice = RULES["slope"].choose(risk, n=400)
    assert choice.penalty == pytest.approx(2 * (risk[-2] - risk[-1]))
    assert [notice.code for notice in choice.notices] == codes


def test_averaging_weights_follow_their_formula():
    risk = elbow(0.003)
    choice = RULES["auto"].choose(risk, n=400)
    expected = np.exp(-(400 * risk + 2.5 * np.arange(1, 51)) / 16)
    np.testing.assert_allclose(choice.weights, expected / expected.sum())
    assert (choice.dimension, choice.penalty) == (5, 2.5 / 400)


def test_averaging_stops_once_the_cost_is_hopeless_but_not_before_twenty():
    rule = RULES["auto"]
    assert rule.enough_at(np.zeros(60), n=400) == 27  # 2.5 × 26 is the first rise beyond 64
    assert rule.enough_at(np.zeros(26), n=400) is None
    assert rule.enough_at(np.linspace(0, 1, 30), n=4000) == 20
    assert [rule.ceiling(n) for n in (10, 100, 5000)] == [20, 50, 300]
