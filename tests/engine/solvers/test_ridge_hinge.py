import numpy as np
import pytest
from scipy.optimize import minimize


def problem(seed, n=60, width=6):
    generator = np.random.default_rng(seed)
    x = generator.normal(size=(n, width)) / np.arange(1, width + 1)
    signs = np.where(x[:, 0] + (seed % 3) * 0.5 * generator.normal(size=n) > 0.2, 1.0, -1.0)
    return np.column_stack([np.ones(n), x]) * signs[:, None], generator.uniform(0.5, 1.5, n)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("cost", [0.01, 1, 300])
def test_it_matches_a_general_minimiser(seed, cost):
    rows, weights = problem(seed)

    def objective(point):
        short = np.maximum(1 + CORNER / 2 - rows @ point, 0)
        losses = np.where(short < CORNER, short**2 / 2 / CORNER, short - CORNER / 2)
        return weights @ losses + point[1:] @ point[1:] / 2 / cost

    fit = fit_ridge_hinge(rows, weights, cost, np.zeros(7))
    assert objective(fit.coefficients) <= minimize(objective, np.zeros(7)).fun + 1e-7
    np.testing.assert_allclose(fit.margins, rows @ fit.coefficients, atol=1e-9)


def test_left_out_mistakes_are_close_to_those_of_refitting():
    estimated = refitted = on_training = 0
    for seed in (1, 2, 4, 5):
        rows, ones = problem(seed, width=20)[0], np.ones(60)
        fit = fit_ridge_hinge(rows, ones, 10, np.zeros(21))
        estimated += np.count_nonzero(fit.left_out_margins <= 0)
        on_training += np.count_nonzero(fit.margins <= 0)
        for index, row in enumerate(rows):
            without = fit_ridge_hinge(np.delete(rows, index, 0), ones[1:], 10, fit.coefficients)
            refitted += row @ without.coefficients <= 0
    assert on_training < 0.6 * refitted
    assert estimated == pytest.approx(refitted, rel=0.2)
