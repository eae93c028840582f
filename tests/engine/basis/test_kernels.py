import numpy as np
import pytest
from sklearn.gaussian_process.kernels import Matern
from sklearn.metrics.pairwise import linear_kernel, polynomial_kernel, rbf_kernel

from kpm_engine.basis.grid import Grid
from kpm_engine.basis.kernels import Gaussian, Laplacian, Linear, Polynomial
from kpm_engine.runtime.messages import InputError

PEERS = [
    (Gaussian(1.3), lambda a, b: rbf_kernel(a, b, gamma=1 / (2 * 1.3**2))),
    (Laplacian(1.3), Matern(length_scale=1.3, nu=0.5)),
    (Polynomial(2.0, 3), lambda a, b: polynomial_kernel(a, b, degree=3, gamma=0.25, coef0=1)),
    (Linear(), linear_kernel),
]


@pytest.mark.parametrize(("kernel", "peer"), PEERS)
def test_values_agree_with_scikit_learn(kernel, peer):
    left, right = np.split(np.random.default_rng(0).normal(size=(30, 4)), [12])
    np.testing.assert_allclose(kernel(left, right), peer(left, right), atol=1e-12)
    np.testing.assert_allclose(kernel.diagonal(left), peer(left, left).diagonal(), atol=1e-12)


@pytest.mark.parametrize(
    "kernel", [Gaussian(0.05), Gaussian(0.4), Gaussian(30), *(kernel for kernel, _ in PEERS)]
)
def test_a_field_on_a_tilted_plane_equals_its_values_point_by_point(kernel):
    generator = np.random.default_rng(1)
    anchors, coefficients = generator.normal(size=(50, 3)), generator.normal(size=(50, 2))
    directions = np.linalg.qr(generator.normal(size=(3, 2)))[0].T * [[2.0], [0.5]]
    u, v = np.linspace(-1, 2, 120), np.linspace(-4, 3, 90)
    grid = Grid(generator.normal(size=3), directions, u, v)
    points = [grid.origin + np.array([a, b]) @ directions for b in v for a in u]

    expected = (kernel(np.array(points), anchors) @ coefficients).T.reshape(2, 90, 120)
    np.testing.assert_allclose(kernel.on_grid(grid, anchors)(coefficients), expected, atol=1e-11)


def test_a_large_offset_costs_no_accuracy():
    points = np.array([[1e9], [1e9 + 1]])
    assert Gaussian(1.0)(points, points)[0, 1] == pytest.approx(np.exp(-0.5), rel=1e-14)


def test_an_overflowing_polynomial_is_refused():
    with pytest.raises(InputError, match="overflows"):
        Polynomial(1.0, 10)(np.array([[1e40]]), np.array([[1e40]]))
