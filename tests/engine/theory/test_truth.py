import numpy as np
import pytest

from kpm_engine.basis.eigenfunctions import compute_basis
from kpm_engine.basis.kernels import Gaussian, Laplacian
from kpm_engine.data.sources.law import Law, Piece
from kpm_engine.data.sources.sources import Generated, find_source
from kpm_engine.theory.comparison import Comparison
from kpm_engine.theory.truth import by_quadrature, compute_truth

NORMAL = Law(tuple(Piece(label, 0, lambda u: np.zeros((len(u), 2))) for label in (0, 1)), 1.0, 0.5)


@pytest.mark.parametrize("sigma", [0.7, 1.0, 3.0])
def test_quadrature_gives_the_closed_form_for_a_normal_law(sigma):
    a, b = 1 / 4, 1 / (2 * sigma**2)
    p = np.sqrt(a**2 + 2 * a * b)
    q = b / (a + b + p)
    expected = [(1 - q) ** 2 * q**level for level in range(7) for _ in range(level + 1)]
    truth = by_quadrature(Gaussian(sigma), NORMAL, len(expected))

    assert truth.name == "true"
    np.testing.assert_allclose(truth.basis.eigenvalues, expected, rtol=1e-3)
    first = truth.basis.evaluate(np.array([[0.5, 0.5]]), 1)[0, 0]
    assert first == pytest.approx((p / a) ** 0.5 * np.exp(-(p - a) / 2), rel=1e-4)


def test_an_unconverged_quadrature_is_not_called_true():
    assert by_quadrature(Laplacian(0.05), NORMAL, 20).name == "reference"


def test_empirical_functions_approach_the_true_ones():
    kernel, mismatches = Gaussian(1.0), []
    for size in (40, 3_000):
        data = Generated(name="moons", noise=0.3, size=size).load()
        truth = compute_truth(kernel, data, 10)
        mismatches.append(
            1 - Comparison(compute_basis(kernel, data.x, 5), truth.basis).matches.mean()
        )
    assert mismatches[1] < 0.005 < mismatches[0]


def test_a_sample_is_called_a_reference_with_its_size():
    truth = compute_truth(Gaussian(2.0), find_source("iris").load(), 10)
    assert (truth.name, truth.origin) == ("reference", "from 150 points")
