from types import SimpleNamespace

import numpy as np
import pytest

from kpm_engine.data.sources.sources import Benchmark
from kpm_engine.machine.selection.rules import RULES
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.machine.solvers.error_measure import Mistakes
from tests.support import fit_model


def choose(risk, rule="slope", n=400, rank=64):
    measure = Mistakes(np.resize([-1.0, 1.0], n), np.ones(n))
    given = SimpleNamespace(size=n, rank=rank, measure=measure, risk=lambda count: risk[:count])
    return RULES[rule](max_dim=len(risk)).select(given)


def curve(*corners):
    """Straight between the (D, risk) given."""
    dimensions, risks = zip(*corners, strict=True)
    return np.interp(np.arange(1, dimensions[-1] + 1), dimensions, risks)


@pytest.mark.parametrize("rule", ["slope", "regression"])
def test_a_healthy_curve_is_charged_twice_its_slope_with_no_doubt(rule):
    choice = choose(curve((1, 0.9), (5, 0.335), (50, 0.2)), rule)
    assert (choice.dimension, choice.penalty, choice.diagnostics) == (5, pytest.approx(0.006), ())


@pytest.mark.parametrize("rule", ["slope", "regression"])
@pytest.mark.parametrize("risk", [np.full(10, 0.4), np.array([0.4])])
def test_a_flat_curve_gives_the_first_dimension_and_a_warning(rule, risk):
    choice = choose(risk, rule)
    assert (choice.dimension, choice.penalty, choice.diagnostics[0].code) == (1, 0, "no-slope")


@pytest.mark.parametrize(
    ("risk", "options", "code", "words", "remedy"),
    [
        (curve((1, 0.9), (5, 0.6), (50, 0.2)), {}, "steep-slope", "still learning", 150),
        (curve((1, 0.2), (9, 0), (50, 0)), {}, "steep-slope", "reaches 0 at D = 9", "auto"),
        (curve((1, 0.6), (2, 0.5), (5, 0.49)), {"rank": 5}, "short-jump", "only 5", "auto"),
        (curve((1, 0.6), (2, 0.5), (5, 0.49)), {}, "short-jump", "too short", 20),
        (curve((1, 0.9), (5, 0.22), (50, 0.2)), {}, "shallow-slope", "hardly falls", "auto"),
        (
            curve((1, 0.5), (4, 0.06), (24, 0), (50, 0)),
            {"rule": "regression"},
            "zero-tail",
            "already 0",
            "slope",
        ),
        (
            curve((1, 0.5), (24, 0.4), (50, 0.35)),
            {},
            "unsteady",
            "other values mostly give D = 1",
            "cv-dim",
        ),
    ],
)
def test_each_failure_is_named_with_a_remedy(risk, options, code, words, remedy):
    (diagnostic,) = choose(risk, **options).diagnostics
    assert (diagnostic.code, diagnostic.remedies[0].value) == (code, remedy)
    assert words in diagnostic.message


def test_zero_risk_alone_is_no_failure():
    assert choose(curve((1, 0.5), (4, 0.06), (24, 0), (50, 0))).diagnostics == ()
    assert choose(curve((1, 0.01), (3, 0), (50, 0))).diagnostics == ()


@pytest.mark.parametrize(
    ("name", "splits", "fewest", "most"),
    [("image", 3, 3, 3), ("splice", 5, 3, 5), ("thyroid", 20, 14, 20), ("diabetis", 10, 0, 1)],
)
def test_the_verdict_on_the_first_splits(official_benchmarks, name, splits, fewest, most):
    draws = (Benchmark(name=name, split=split + 1).load() for split in range(splits))
    warned = sum(bool(fit_model(data, ModelSettings(select="slope")).diagnostics) for data in draws)
    assert fewest <= warned <= most


@pytest.mark.parametrize(("bend", "words"), [(0.25, "in a straight line"), (0.29, "unevenly")])
def test_a_curve_with_a_cliff_is_not_called_straight(bend, words):
    choice = choose(curve((1, 0.9), (10, 0.3), (30, bend), (50, 0.19)))
    assert f"From D = 10 to 50 the training risk falls {words}" in choice.evidence
