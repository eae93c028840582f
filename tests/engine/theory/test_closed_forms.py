import numpy as np
import pytest

from kpm_engine.basis.eigenfunctions import compute_basis
from kpm_engine.basis.kernels import Gaussian
from kpm_engine.basis.unit_kernels import Brownian, Sobolev
from kpm_engine.data.sources.sources import find_source
from kpm_engine.runtime.messages import InputError
from kpm_engine.theory.closed_forms import gaussian
from kpm_engine.theory.draws import draw
from kpm_engine.theory.populations import LAWS, Normal, Uniform, make_population
from kpm_engine.theory.settings import COMPUTED, SpectrumSettings
from kpm_engine.theory.truth import by_quadrature, truth_of


@pytest.mark.parametrize(
    ("scale", "sigma", "eigenvalues", "at_half"),
    [
        (
            1,
            3,
            [0.908326913, 0.083269132, 7.63353836e-3, 6.99790025e-4],
            [1.03391229, 0.566733536, -0.511422269, -0.624586560],
        ),
        (
            2,
            0.7,
            [0.294068959, 0.207592406, 0.146545924, 0.103451316],
            [1.43978732, 0.866950893, -0.648956517, -0.933468688],
        ),
    ],
)
def test_gaussian_reference_values(scale, sigma, eigenvalues, at_half):
    true = truth_of(Gaussian(sigma), Normal(scale), 4).basis
    np.testing.assert_allclose(true.eigenvalues, eigenvalues, rtol=1e-8)
    np.testing.assert_allclose(true.evaluate(np.array([[0.5]]), 4)[0], at_half, rtol=1e-8)


def test_the_recurrence_is_stable_to_300_functions():
    nodes, weights = Normal(1).quadrature(3000)
    values = gaussian(1, 0.02, 300)[1](nodes)
    np.testing.assert_allclose(values.T * weights @ values, np.eye(300), atol=1e-8)


def test_levels_in_the_plane_and_the_centred_spectrum():
    first, second = 0.908326913, 0.083269132
    expected = first**2 * (second / first) ** np.repeat([0, 1, 2, 3], [1, 2, 3, 4])
    np.testing.assert_allclose(
        truth_of(Gaussian(3), Normal(1, 2), 10).basis.eigenvalues, expected, rtol=1e-6
    )
    centred = truth_of(Gaussian(3), Normal(1), 3, centred=True).basis.eigenvalues
    np.testing.assert_allclose(centred, [0.08326913, 0.01141032, 0.00069979], atol=1e-8)


def test_the_kernels_on_the_interval():
    x, other = np.array([[0.2]]), np.array([[0.7]])
    assert [Sobolev(order)(x, other).item() for order in (1, 2)] == pytest.approx(
        [0.958333333, 0.998784722]
    )
    sobolev = truth_of(Sobolev(2), Uniform(), 4).basis.eigenvalues
    np.testing.assert_allclose(sobolev, [1, *(2 * np.pi * np.array([1, 1, 2])) ** -4.0])
    brownian = truth_of(Brownian(), Uniform(), 2).basis.eigenvalues
    np.testing.assert_allclose(brownian, (np.pi * np.array([0.5, 1.5])) ** -2)
    with pytest.raises(InputError, match=r"defined on the interval \[0, 1\]"):
        Sobolev(1)(x - 1, other)


@pytest.mark.parametrize(
    ("kernel", "law", "tolerance"),
    [
        (Gaussian(0.7), Normal(2), 1e-8),
        (Gaussian(1), Normal(1, 2), 1e-5),
        (Sobolev(1), Uniform(), 2e-3),
        (Sobolev(2), Uniform(), 1e-5),
        (Sobolev(3), Uniform(), 1e-5),
        (Brownian(), Uniform(), 2e-3),
    ],
)
def test_quadrature_agrees_with_each_closed_form(kernel, law, tolerance):
    known, computed = truth_of(kernel, law, 10), by_quadrature(kernel, law, 10)
    assert (known.origin, computed.name) == ("in closed form", "true")
    np.testing.assert_allclose(computed.basis.eigenvalues, known.basis.eigenvalues, rtol=tolerance)
    basis = known.basis
    image = kernel.expand(basis.points, basis.points, basis.values * basis.weights[:, None])
    misfit = np.sqrt(basis.weights @ (image / basis.eigenvalues - basis.values) ** 2)
    assert misfit.max() < 10 * tolerance


@pytest.mark.parametrize("name", LAWS)
def test_a_law_extends_its_sample_and_matches_its_quadrature(name):
    law = make_population(name, 1.5)
    sample, (nodes, weights) = law.sample(40_000, (3,)), law.quadrature(600)
    np.testing.assert_array_equal(law.sample(10, (3,)), sample[:10])
    for power in (1, 2):
        np.testing.assert_allclose((sample**power).mean(axis=0), weights @ nodes**power, atol=0.05)


@pytest.mark.parametrize("name", ["checkerboard", "moons"])
def test_a_spectrum_called_true_is_within_one_percent_of_a_far_finer_rule(name):
    law = make_population(find_source(name), 1.0)
    truth, (nodes, weights) = truth_of(Gaussian(0.7), law, COMPUTED), law.quadrature(4_000)
    finer = compute_basis(Gaussian(0.7), nodes, COMPUTED, weights)
    assert truth.name == "true"
    np.testing.assert_allclose(truth.basis.eigenvalues, finer.eigenvalues, rtol=0.01)


def median_errors(settings, draws):
    law = make_population(settings.law, 1.0)
    true = truth_of(settings.make_kernel(), law, COMPUTED).basis
    return np.median(
        [
            draw(law, true, settings.n, settings.seed, settings.centred, k).errors()[:5]
            for k in range(draws)
        ],
        axis=0,
    )


def test_the_errors_of_figure_6_1():
    np.testing.assert_allclose(
        median_errors(SpectrumSettings(), 300), [0.004, 0.041, 0.093, 0.20, 0.42], rtol=0.15
    )


def test_a_repeated_eigenvalue_is_aligned_by_rotation():
    errors = median_errors(SpectrumSettings(law="uniform", kernel="sobolev"), 15)
    assert errors[1:3] == pytest.approx(0.05, abs=0.02)  # signs alone leave 0.65 or more
