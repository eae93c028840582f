"""Sparse rows, weights and kernel matrices, in all three estimators."""

import numpy as np
import pytest
from sklearn.datasets import make_moons
from sklearn.decomposition import KernelPCA
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from kpm_engine import KernelSpectrum, KPMClassifier, OperatorRidge

X, Y = make_moons(80, noise=0.3, random_state=0)
NEW = make_moons(20, noise=0.3, random_state=1)[0]
GRAM, NEW_ROWS = rbf_kernel(X, gamma=2), rbf_kernel(NEW, X, gamma=2)
WEIGHTS = np.random.default_rng(0).uniform(0.2, 3, 80)


def test_a_pipeline_with_sparse_indicators():
    words = np.random.default_rng(0).choice(list("abcdefgh"), (150, 3))
    y = np.isin(words[:, 0], list("abc"))
    pipeline = make_pipeline(OneHotEncoder(), KPMClassifier()).fit(words[:100], y[:100])
    assert pipeline.score(words[100:], y[100:]) == 1


@pytest.mark.parametrize(
    "choice", [{"dim": 8}, {"max_dim": 20}, {"select": "cv-dim", "max_dim": 10}]
)
def test_a_kernel_matrix_gives_the_model_of_its_kernel(choice):
    named = KPMClassifier(kernel="rbf", sigma=0.5, **choice).fit(X, Y)
    given = KPMClassifier(kernel="precomputed", **choice).fit(GRAM, Y)
    assert (named.kernel_, given.dim_) == ("gaussian", named.dim_)
    np.testing.assert_allclose(
        given.decision_function(NEW_ROWS), named.decision_function(NEW), atol=1e-3
    )
    assert not hasattr(given, "feature_importances_")


@pytest.mark.parametrize(("matrix", "cause"), [(X, "square"), (np.triu(GRAM), "symmetric")])
def test_a_matrix_that_is_no_kernel_is_refused(matrix, cause):
    with pytest.raises(ValueError, match=cause):
        KPMClassifier(kernel="precomputed").fit(matrix, Y)


def test_all_the_components_of_a_kernel_matrix_are_kernel_pca_s():
    ours = KernelSpectrum(None, kernel="precomputed", centered=True).fit(GRAM)
    peer = KernelPCA(kernel="precomputed").fit(GRAM)
    rank = np.count_nonzero(peer.eigenvalues_ >= 1e-8 * peer.eigenvalues_[0])
    assert (ours.n_components_, ours.warnings_) == (rank, [])
    found, expected = ours.transform(NEW_ROWS)[:, :10], peer.transform(NEW_ROWS)[:, :10]
    np.testing.assert_allclose(np.abs(found), np.abs(expected), atol=1e-6)


def test_fractional_weights_multiply_the_losses():
    weighted = KPMClassifier(dim=6).fit(X, Y, sample_weight=np.where(Y, 2.5, 0.5))
    by_class = KPMClassifier(dim=6, class_weight={0: 1, 1: 5}).fit(X, Y)
    np.testing.assert_allclose(weighted.predict_proba(NEW), by_class.predict_proba(NEW), atol=1e-5)


def test_weights_in_the_spectrum_and_in_ridge_regression():
    roots = np.sqrt(WEIGHTS / WEIGHTS.sum())
    spectrum = KernelSpectrum(4, sigma=0.5).fit(X, sample_weight=WEIGHTS)
    expected = np.linalg.eigvalsh(GRAM * np.outer(roots, roots))[:-5:-1]
    np.testing.assert_allclose(spectrum.eigenvalues_, expected)

    ridge = OperatorRidge(sigma=0.5, penalty=0.01).fit(X, Y, WEIGHTS)
    peer = KernelRidge(kernel="rbf", gamma=2, alpha=0.01 * WEIGHTS.sum()).fit(X, Y, WEIGHTS)
    np.testing.assert_allclose(ridge.predict(NEW), peer.predict(NEW))
