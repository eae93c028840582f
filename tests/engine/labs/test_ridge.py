import numpy as np
import pytest

from kpm_engine.basis.kernels import Gaussian
from kpm_engine.theory.labs.curves import OPERATORS, Examples, OutputGrid
from kpm_engine.theory.labs.guarantees import Guarantees
from kpm_engine.theory.labs.laws import Waves
from kpm_engine.theory.labs.ridge import Ridge
from kpm_engine.theory.labs.stability import GRID_SIZES, SIZES, Experiment, operator_sizes

KERNEL = Gaussian(np.sqrt(1 / 20))  # exp(−10(x − x′)²)
UNIT_WAVES = Waves((1 - np.sqrt(0.5)) / np.sqrt(3), OutputGrid.even(16))  # C_y = 1
UNEVEN = OutputGrid.through(np.array([0.0, 1, 3, 4, 9]))
each_operator = pytest.mark.parametrize("operator", OPERATORS)


def scattered(m, seed=0):
    random = np.random.default_rng(seed)
    return Examples(random.random((m, 2)), random.normal(size=(m, 5)), UNEVEN)


@pytest.mark.parametrize(
    ("operator", "expected"),
    [
        ("identity", [0.45185034, 1.13153463, 0.07615097, 0.41882850]),
        ("multiplication", [0.44907316, 1.17320398, 0.10415670, 0.43785980]),
    ],
)
def test_reference_values(operator, expected):
    x, grid = np.linspace(0, 1, 5)[:, None], OutputGrid.even(4)
    ridge = Ridge(KERNEL, operator, Examples(x, np.sin(2 * np.pi * x + np.pi * grid.t), grid))
    fit = ridge.fit(0.1)
    risks = [ridge.training_risk(0.1), ridge.left_out_risk(0.1)]
    found = [fit(np.array([[0.3]]))[0, 0], fit.squared_norm(grid), *risks]
    np.testing.assert_allclose(found, expected, atol=6e-9, rtol=0)


@each_operator
def test_it_is_the_full_kronecker_solve(operator):
    examples, new = scattered(12), scattered(7, seed=1).x
    gains = np.diag(OPERATORS[operator](UNEVEN.t))
    whole = np.kron(KERNEL(examples.x, examples.x), gains)
    solution = np.linalg.solve(whole + 12 * 0.03 * np.eye(60), examples.y.ravel())
    fit = Ridge(KERNEL, operator, examples).fit(0.03)
    np.testing.assert_allclose(fit(new).ravel(), np.kron(KERNEL(new, examples.x), gains) @ solution)
    norm = (solution * np.tile(UNEVEN.weights, 12)) @ whole @ solution
    assert fit.squared_norm(UNEVEN) == pytest.approx(norm)


@each_operator
@pytest.mark.parametrize("penalty", [1e-8, 0.03])
def test_leaving_out_and_swapping_are_refits(operator, penalty):
    examples, new, probes = scattered(9), scattered(9, seed=1), scattered(6, seed=2).x
    new.x[0] = examples.x[5]  # on top of another example
    ridge = Ridge(KERNEL, operator, examples)
    residuals, before = ridge.left_out_residuals(penalty), ridge.fit(penalty)(probes)
    for row, change in enumerate(ridge.changes(penalty, range(9), new)):
        rest = examples[np.delete(np.arange(9), row)]
        prediction = Ridge(KERNEL, operator, rest).fit(penalty)(examples.x)[row]
        np.testing.assert_allclose(residuals[row], examples.y[row] - prediction, atol=1e-7)
        swapped = Examples(np.vstack([rest.x, new.x[row]]), np.vstack([rest.y, new.y[row]]), UNEVEN)
        after = Ridge(KERNEL, operator, swapped).fit(penalty)(probes)
        np.testing.assert_allclose(before + change(probes), after, atol=1e-6)


def test_the_true_risk_is_the_mean_loss_and_no_curve_exceeds_its_bound():
    fit = Experiment(UNIT_WAVES, KERNEL, "multiplication", 1).ridge(20).fit(0.05)
    fresh = UNIT_WAVES.draw(40_000, (9,))
    assert UNIT_WAVES.risk(fit) == pytest.approx(fresh.losses(fit(fresh.x)).mean(), rel=0.02)
    assert 0.9 < fresh.largest_norm <= UNIT_WAVES.largest_norm == pytest.approx(1)


def test_stability_falls_as_one_over_m():
    runs = [Experiment(UNIT_WAVES, KERNEL, "identity", s).stability_by_size(0.1) for s in range(5)]
    sizes, measured = SIZES[SIZES >= 25], np.median(runs, axis=0)[SIZES >= 25]
    assert np.polyfit(np.log(sizes), np.log(measured), 1)[0] == pytest.approx(-1.1, abs=0.1)
    np.testing.assert_allclose(measured[[0, -1]], [0.11, 0.0046], rtol=0.3)
    assert [float(f"{b:.2g}") for b in Guarantees(1, np.array([25, 400]), 0.1).beta] == [55, 3.5]


@each_operator
@pytest.mark.parametrize("penalty", [1e-6, 0.1, 10])
@pytest.mark.parametrize("m", [3, 40])
def test_no_bound_is_violated(operator, penalty, m):
    experiment, promised = Experiment(UNIT_WAVES, KERNEL, operator, 2), Guarantees(1, m, penalty)
    ridge, grid = experiment.ridge(m), UNIT_WAVES.grid
    fit, examples = ridge.fit(penalty), ridge.examples
    opposite = Examples(examples.x, -examples.y, grid)  # the hardest pull on the fit
    assert fit.squared_norm(grid) <= promised.norm**2
    for change in ridge.changes(penalty, range(m), opposite):
        assert change.squared_norm(grid) <= promised.distance**2
    assert experiment.stability(ridge, penalty) <= promised.beta
    assert abs(ridge.training_risk(penalty) - UNIT_WAVES.risk(fit)) <= promised.gap


def test_the_gap_bound_has_the_corrected_tail():
    promised = Guarantees(1.3, 50, 0.2)
    margin, c = promised.gap - promised.beta, 1.3 * (1 + 1 / np.sqrt(0.2))
    tail = 2 * np.exp(-2 * 50 * margin**2 / (2 * 50 * promised.beta + c**2) ** 2)
    assert tail == pytest.approx(0.05)


@each_operator
def test_a_finer_grid_raises_the_trace_and_nothing_else(operator):
    traces, norms = operator_sizes(operator)
    np.testing.assert_allclose(traces / GRID_SIZES, traces[-1] / GRID_SIZES[-1], rtol=0.01)
    assert ((norms > 0.98) & (norms <= 1)).all()
    measured = Experiment(UNIT_WAVES, KERNEL, operator, 1).stability_by_grid(20, 0.1)
    np.testing.assert_allclose(measured, measured[-1], rtol=0.03)
