import numpy as np
import pytest

from kpm_engine.data.sources.sources import Benchmark
from kpm_engine.machine.selection.staircase import Stretch, best_dimension, fit_stretch, staircase
from kpm_engine.machine.settings import ModelSettings
from tests.support import error_on_test_rows, fit_model


def test_reference_values_on_banana(official_benchmarks):
    data = Benchmark(name="banana", split=1).load()
    model = fit_model(data, ModelSettings(select="slope"))
    (choice,) = model.choices

    assert staircase(choice.risk).corners.tolist() == [1, 2, 8, 10, 11, 16, 48, 50]
    assert (choice.dimension, choice.penalty) == (11, pytest.approx(0.0077248, abs=1e-7))
    assert error_on_test_rows(model) == pytest.approx(0.113673, abs=1e-6)
    assert model.diagnostics == ()


@pytest.mark.parametrize("seed", range(20))
def test_the_staircase_is_the_minimiser_at_every_penalty(seed):
    generator = np.random.default_rng(seed)
    risk = np.sort(generator.random(30))[::-1] ** 3 + 0.02 * generator.random(30)
    steps = staircase(risk)
    for penalty in 10 ** generator.uniform(-5, 0, 40):
        expected = min(range(1, 31), key=lambda d: risk[d - 1] + penalty * d)
        assert steps.at(penalty) == expected
        assert best_dimension(risk, penalty) == expected


def test_ties_go_to_the_farthest_corner_the_first_jump_and_the_smallest_dimension():
    risk = np.array([1.0, 0.75, 0.5, 0.375, 0.25])
    assert staircase(risk).corners.tolist() == [1, 3, 5]
    assert staircase(risk).longest_jump() == Stretch(1, 3, 0.25, 1.0)
    assert best_dimension(risk, 0.25) == 1


def test_rounding_on_a_tail_of_zero_risk_is_no_jump():
    risk = np.concatenate([[0.9, 0.2, 0.1], np.linspace(1e-12, 0, 40)])
    assert staircase(risk).corners[-1] == 4


def test_a_stretch_is_the_least_squares_line():
    risk = np.random.default_rng(0).random(30)
    stretch = fit_stretch(risk, 8, 21)
    rise, offset = np.polyfit(np.arange(8, 22), risk[7:21], 1)
    assert (stretch.slope, stretch.start) == pytest.approx((-rise, offset + 8 * rise))
