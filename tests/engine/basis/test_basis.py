import numpy as np
import pytest

from kpm_engine.basis.eigenfunctions import compute_basis
from kpm_engine.basis.kernels import Gaussian, Laplacian, Linear, Polynomial
from kpm_engine.theory.comparison import Comparison


def cloud(n, features=2, seed=0):
    return np.random.default_rng(seed).normal(size=(n, features))


def ring(n, turn=0.0):
    angles = turn + np.linspace(0, 2 * np.pi, n, endpoint=False)
    return np.column_stack([np.cos(angles), np.sin(angles)])


@pytest.mark.parametrize(
    ("kernel", "n"),
    [
        pytest.param(Gaussian(1.0), 100, id="dense"),
        pytest.param(Laplacian(1.0), 400, id="dense after Cholesky gives up"),
        pytest.param(Gaussian(1.0), 400, id="Cholesky"),
        pytest.param(Gaussian(1.0), 1200, id="Cholesky without the matrix"),
        pytest.param(Polynomial(1.0, 7), 1200, id="Cholesky with an uneven diagonal"),
        pytest.param(Laplacian(1.0), 1200, id="Lanczos"),
    ],
)
def test_every_solver_gives_the_eigenpairs_of_the_uncentred_matrix(kernel, n):
    x = cloud(n)
    basis = compute_basis(kernel, x, 20)
    values, vectors = np.linalg.eigh(kernel(x, x) / n)

    np.testing.assert_allclose(basis.eigenvalues, values[::-1][:20], rtol=1e-7)
    np.testing.assert_allclose(
        np.abs(basis.values), n**0.5 * np.abs(vectors[:, :-21:-1]), atol=1e-5
    )
    np.testing.assert_allclose(basis.evaluate(x, 20), basis.values, atol=1e-5)


@pytest.mark.parametrize("x", [cloud(80), np.linspace(-1, 1, 21)[:, None]], ids=["random", "even"])
def test_signs_ignore_the_order_of_the_rows(x):
    order = np.random.default_rng(1).permutation(len(x))
    first, second = (compute_basis(Gaussian(0.5), points, 6) for points in (x, x[order]))
    np.testing.assert_allclose(first.values[order], second.values, atol=1e-8)


@pytest.mark.parametrize(
    ("kernel", "x", "rank"),
    [
        (Linear(), cloud(300, 3), 3),
        (Polynomial(1.0, 2), cloud(60), 6),
        (Gaussian(1.0), np.repeat(cloud(7), 50, axis=0), 7),
    ],
)
def test_the_basis_stops_at_the_rank(kernel, x, rank):
    assert compute_basis(kernel, x, 50).size == rank


def test_a_dimension_that_splits_a_repeated_eigenvalue_is_recognised():
    basis = compute_basis(Gaussian(1.0), ring(40), 10)
    assert [basis.splits_eigenspace(d) for d in (1, 2, 3, 4)] == [False, True, False, True]


def test_alignment_rotates_a_repeated_eigenvalue_and_flips_a_simple_one():
    truth = compute_basis(Gaussian(1.0), ring(200), 9)
    estimate = compute_basis(Gaussian(1.0), ring(30, turn=0.37), 7)
    comparison = Comparison(estimate, truth)

    np.testing.assert_allclose(comparison.matches, 1, atol=1e-6)
    turned = estimate.evaluate(truth.points, 7) @ comparison.mixture(in_rkhs=False)
    np.testing.assert_allclose(turned, truth.values[:, :7], atol=1e-5)
