import json

import numpy as np
import pytest
from sklearn.datasets import make_moons
from sklearn.decomposition import KernelPCA
from sklearn.utils.estimator_checks import parametrize_with_checks

from kpm_engine import KernelSpectrum
from kpm_engine.theory.populations import Normal
from kpm_gui.launch import main


@parametrize_with_checks([KernelSpectrum(3), KernelSpectrum(3, centered=True)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("n", [80, 400, 1_200])
@pytest.mark.parametrize("sigma", [0.1, 1.0])
def test_centred_it_is_kernel_pca(n, sigma):
    x, new = make_moons(n, noise=0.3, random_state=0)[0], make_moons(30, random_state=1)[0]
    ours = KernelSpectrum(6, sigma=sigma, centered=True).fit(x)
    peer = KernelPCA(6, kernel="rbf", gamma=0.5 / sigma**2, eigen_solver="dense").fit(x)
    np.testing.assert_allclose(n * ours.eigenvalues_, peer.eigenvalues_, rtol=1e-6)
    signs = np.sign((ours.transform(new) * peer.transform(new)).sum(axis=0))
    np.testing.assert_allclose(ours.transform(new) * signs, peer.transform(new), atol=1e-5)


def test_errors_under_a_slow_decay_do_not_depend_on_how_many_are_asked_for():
    x = np.random.default_rng(0).normal(size=(300, 1))
    few, many = (KernelSpectrum(k, sigma=0.02).fit(x).compare() for k in np.array([3, 20]))
    np.testing.assert_allclose(few["errors"], many["errors"][:3], rtol=1e-5)


def test_unit_l2_norm_and_the_rank():
    x = make_moons(50, noise=0.3, random_state=0)[0]
    model = KernelSpectrum(5, kernel="linear", normalization="l2").fit(x)
    assert (model.n_components_, model.warnings_[0]["code"]) == (2, "rank")
    np.testing.assert_allclose(model.transform(x).T @ model.transform(x) / 50, np.eye(2), atol=1e-9)
    assert model.reconstruction_errors_[-1] == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("centred", [False, True])
def test_the_command_gives_the_same_numbers(capsys, centred):
    flags = "--law gaussian --scale 2 --sigma 0.7 --n 300 --seed 4 --repeats 2 --json"
    assert main(["spectrum", *flags.split(), *["--centered"] * centred]) == 0
    result = json.loads(capsys.readouterr().out)
    model = KernelSpectrum(sigma=0.7, centered=centred, normalization="l2")
    compared = model.fit(Normal(2).sample(300, (4, 0, 1))).compare("gaussian", scale=2)
    for key in ("empirical", "true", "errors"):
        np.testing.assert_allclose(result[key], compared[key], rtol=1e-6)
    assert result["bounds"][0]["convergence"]["coverage"] == 1


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--kernel sobolev", "defined on the interval [0, 1]"),
        ("--law moons --kernel brownian", "have 2 features"),
        ("--law uniform --scale 2", "--scale does not apply"),
        ("--sigma 0", "sigma must be"),
        ("--n 1", "n must be"),
        ("--confidence 1", "confidence must be"),
    ],
)
def test_the_command_refuses_clearly(capsys, flags, words):
    assert main(["spectrum", *flags.split()]) == 2
    assert words in capsys.readouterr().err


def test_a_dimension_beyond_the_rank_costs_only_the_bounds(capsys):
    assert main(["spectrum", "--dim", "15"]) == 0
    text = capsys.readouterr().out
    assert "0.9083" in text
    assert "beyond the true spectrum's numerical rank" in text
