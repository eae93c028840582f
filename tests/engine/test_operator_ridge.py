import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.utils.estimator_checks import parametrize_with_checks

from kpm_engine import OperatorRidge

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(25, 2))
Y = np.sin(X[:, :1] + np.linspace(0, 3, 6)) + 0.2 * RANDOM.normal(size=(25, 6))


@parametrize_with_checks([OperatorRidge(), OperatorRidge(penalty=1e-3, operator="multiplication")])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("y", [Y, Y[:, :1], Y[:, 0]], ids=["curves", "column", "numbers"])
def test_with_the_identity_it_is_kernel_ridge(y):
    ours = OperatorRidge(sigma=0.8, penalty=0.01).fit(X, y)
    peer = KernelRidge(kernel="rbf", gamma=0.5 / 0.8**2, alpha=25 * 0.01).fit(X, y)
    np.testing.assert_allclose(ours.predict(X + 0.3), peer.predict(X + 0.3), strict=True)


def test_the_multiplication_kernel_gives_the_reference_values():
    x, t = np.linspace(0, 1, 5)[:, None], np.arange(1, 8, 2) / 8
    model = OperatorRidge(sigma=np.sqrt(0.05), penalty=0.1, operator="multiplication")
    model.fit(x, np.sin(2 * np.pi * x + np.pi * t))
    assert model.predict([[0.3]])[0, 0] == pytest.approx(0.44907316, abs=1e-8)
    assert model.loo_error_ == pytest.approx(0.43785980, abs=1e-8)


def test_the_penalty_is_that_of_brute_force_leave_one_out():
    def error(penalty):
        model = OperatorRidge(sigma=1.5, penalty=penalty, operator="multiplication")
        return np.mean((cross_val_predict(model, X, Y, cv=LeaveOneOut()) - Y) ** 2)

    chosen = OperatorRidge(sigma=1.5, operator="multiplication").fit(X, Y)
    assert chosen.loo_error_ == pytest.approx(error(chosen.penalty_))
    assert chosen.loo_error_ < min(error(chosen.penalty_ * step) for step in (10**-0.2, 10**0.2))


@pytest.mark.parametrize(
    ("parameters", "y", "words"),
    [
        ({"penalty": 0}, Y, "penalty, unless it is 'loo', must be a number"),
        ({"penalty": -1.0}, Y, "penalty"),
        ({"penalty": "cv"}, Y, "penalty"),
        ({"sigma": np.nan}, Y, "sigma"),
        ({"operator": "integral"}, Y, "one of identity, multiplication"),
        ({}, [*Y[:-1], Y[-1, :4]], r"unequal length: y\[24\] has 4 samples"),
        ({}, Y[:-1], "X has 25 rows, but y has 24"),
        ({}, 1e200 * Y, "Rescale"),
    ],
)
def test_it_refuses_clearly(parameters, y, words):
    with pytest.raises(ValueError, match=words):
        OperatorRidge(**parameters).fit(X, y)
