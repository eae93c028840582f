import numpy as np
import pytest

from kpm_engine.basis.eigenfunctions import NystromBasis, compute_basis
from kpm_engine.basis.kernels import Gaussian, Laplacian, Linear, Polynomial
from kpm_engine.runtime.messages import InputError

RANDOM = np.random.default_rng(0)
CLOUD = RANDOM.normal(size=(1_500, 2))


@pytest.mark.parametrize(
    ("kernel", "x"),
    [
        pytest.param(Gaussian(1.0), CLOUD, id="fast decay"),
        pytest.param(Gaussian(8.0), CLOUD, id="wide"),
        pytest.param(Gaussian(1.0), CLOUD.round(), id="duplicates"),
        pytest.param(Gaussian(2.0), np.vstack([CLOUD, [[90.0, 0.0]]]), id="a stray point"),
        pytest.param(Polynomial(1.0, 4), CLOUD, id="polynomial"),
        pytest.param(Linear(), CLOUD, id="linear"),
    ],
)
def test_a_quickly_decaying_spectrum_comes_out_as_the_exact_one(kernel, x):
    pivoted, exact = NystromBasis.of(kernel, x, 20), compute_basis(kernel, x, 20)
    assert len(pivoted.anchors) < 250
    assert pivoted.eigenvalue_error(20) < 1e-3
    assert exact.eigenvalue_error(20) is None
    np.testing.assert_allclose(pivoted.eigenvalues, exact.eigenvalues, rtol=1e-4)
    assert np.sqrt(np.mean((pivoted.values - exact.values) ** 2, axis=0)).max() < 1e-3
    np.testing.assert_allclose(pivoted.evaluate(x, 20), pivoted.values, atol=1e-6)


@pytest.mark.parametrize(
    ("kernel", "x"), [(Laplacian(1.0), CLOUD), (Gaussian(3.0), RANDOM.normal(size=(1_500, 20)))]
)
def test_the_errors_of_a_slowly_decaying_spectrum_are_known(kernel, x):
    basis = NystromBasis.of(kernel, x, 40)
    exact = np.linalg.eigvalsh(kernel(x, x) / len(x))[::-1][:40]
    errors, found = exact - basis.eigenvalues, basis.approximation

    assert errors.min() > 0
    assert errors.sum() < found.residual_trace
    assert errors.max() < found.residual_norm < found.residual_trace / 10
    assert found.relative_errors[-1] == pytest.approx((errors / exact).max(), rel=0.5)
    np.testing.assert_allclose(basis.values.T @ basis.values / len(x), np.eye(40), atol=1e-9)


def test_it_is_the_same_each_time_and_its_folds_are_of_its_kind():
    first, second = (NystromBasis.of(Gaussian(1.0), CLOUD, 5) for _ in range(2))
    np.testing.assert_array_equal(first.values, second.values)
    assert first.of_rows(CLOUD[:, 0] > 0).approximation is not None


def test_a_kernel_that_is_zero_everywhere_is_refused():
    with pytest.raises(InputError, match="zero on all the points"):
        NystromBasis.of(Linear(), np.zeros((50, 2)), 5)
