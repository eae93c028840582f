import numpy as np
import pytest

from kpm_engine.theory.labs import white_noise
from kpm_engine.theory.labs.white_noise import TikhonovSearch
from kpm_engine.workspaces.labs.explorer import LabExplorer
from kpm_engine.workspaces.labs.noise_rates import SIZES
from kpm_engine.workspaces.labs.settings import LabSettings, NoiseSettings


def compute(**fields):
    return LabExplorer().compute(LabSettings(noise=NoiseSettings(**fields)))


@pytest.mark.parametrize(
    ("smoothness", "dimension", "projection", "tikhonov", "winner"),
    [
        (0.5, 31, 0.0627434, 0.0491729, "Tikhonov"),
        (1, 9, 0.0145249, 0.0122628, "Tikhonov"),
        (4, 2, 0.00205527, 0.00487203, "Projection"),
    ],
)
def test_reference_risks(smoothness, dimension, projection, tikhonov, winner):
    snapshot = compute(smoothness=smoothness, n=1000, order=1)
    assert snapshot.projection.best_parameter == dimension
    assert float(f"{snapshot.projection.least_risk:.6g}") == projection
    assert float(f"{snapshot.tikhonov.least_risk:.6g}") == tikhonov
    assert snapshot.summary.startswith(f"{winner} wins")


def test_risks_are_the_mean_errors_of_the_estimates():
    s, n, dimension, zeta = 1.0, 200, 6, 0.01
    signal, j = white_noise.signal(s), np.arange(1, white_noise.COEFFICIENTS + 1)
    draws = [white_noise.observe(signal, n, seed) for seed in range(300)]
    for kept, risks in (
        (j <= dimension, white_noise.projection_risks(s, n, dimension)),
        (j**-2.0 / (j**-2.0 + zeta), white_noise.tikhonov_risks(s, n, 1, zeta)),
    ):
        errors = [white_noise.squared_error(kept * draw, s) for draw in draws]
        assert np.mean(errors) == pytest.approx(risks.total, rel=0.06)
        assert white_noise.squared_error(kept * signal, s) == pytest.approx(risks.squared_bias)


def test_the_penalty_selects_the_least_of_its_criterion():
    observed = white_noise.observe(white_noise.signal(0.5), 300, 2)
    criterion = [-(observed[:d] ** 2).sum() + 2 * d / 300 for d in range(1, 500)]
    assert white_noise.select_dimension(observed, 300) == np.argmin(criterion) + 1


def test_a_curve_is_its_fourier_series():
    coefficients, x = np.random.default_rng(0).normal(size=30), np.arange(8) / 8
    angles = 2 * np.pi * np.outer(x, np.arange(1, 16))
    series = np.cos(angles) @ coefficients[::2] + np.sin(angles) @ coefficients[1::2]
    np.testing.assert_allclose(white_noise.as_curve(coefficients, 8), np.sqrt(2) * series)


@pytest.mark.parametrize(
    ("smoothness", "order", "rates"),
    [(1, 1, (-2 / 3, -2 / 3)), (4, 1, (-8 / 9, -4 / 5)), (4, 3, (-8 / 9, -8 / 9))],
)
def test_only_tikhonov_saturates(smoothness, order, rates):
    snapshot = compute(smoothness=smoothness, order=order)
    for method, rate in zip((snapshot.projection, snapshot.tikhonov), rates, strict=True):
        slope = np.polyfit(np.log(SIZES[-16:]), np.log(method.least_by_size[-16:]), 1)[0]
        assert method.rate == pytest.approx(rate)
        assert slope == pytest.approx(rate, abs=0.025)


@pytest.mark.parametrize("order", [0.5, 3])
@pytest.mark.parametrize(("smoothness", "n"), [(0.25, 2), (0.25, 1e8), (6, 2), (6, 1e8)])
def test_the_best_zeta_is_found_at_the_ends_of_every_range(order, smoothness, n):
    zeta, risk = TikhonovSearch(order).best(smoothness, n)
    nearby = white_noise.tikhonov_risks(smoothness, n, order, zeta * np.array([0.97, 1.03]))
    assert (nearby.total > risk).all()
