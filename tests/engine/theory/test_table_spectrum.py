"""The spectrum of a table with no label, against scikit-learn and a plain bootstrap."""

import csv

import numpy as np
import pytest
from scipy.linalg import subspace_angles
from sklearn.decomposition import KernelPCA
from sklearn.preprocessing import scale

from kpm_engine import KernelSpectrum
from kpm_engine.basis.kernels import Gaussian, Linear
from kpm_engine.theory import table_spectrum
from kpm_engine.theory.table_spectrum import spectrum_of


def test_the_command_gives_kernel_pca_beside_the_users_own_cells(command, tmp_path):
    x, table, out = (
        np.random.default_rng(0).normal(size=(50, 3)).round(3),
        *(tmp_path / name for name in ("t.csv", "out.csv")),
    )
    table.write_text(
        "id,a,b,c\n" + "".join(f"=p{k},{a},{b},{c}\n" for k, (a, b, c) in enumerate(x))
    )
    result = command("spectrum", "--law", table, "--sigma", 2, "--centered", "--coordinates", out)
    theirs = KernelPCA(4, kernel="rbf", gamma=1 / 8).fit(scale(x))
    assert (result["n"], result["n_features"]) == (50, 3)
    np.testing.assert_allclose(result["empirical"][:4], theirs.eigenvalues_ / 50)
    rows = list(csv.DictReader(out.read_text("utf-8").splitlines()))
    assert [(row["id"], float(row["b"])) for row in rows] == [
        (f"'=p{k}", b) for k, b in enumerate(x[:, 1])
    ]
    ours = np.array([[float(row[f"kernel PC {j}"]) for j in (1, 2, 3, 4)] for row in rows])
    np.testing.assert_allclose(np.abs(ours), np.abs(theirs.transform(scale(x))), atol=1e-7)
    assert "does not apply" in command("spectrum", "--law", table, "--n", 20)


def test_the_movement_is_that_of_a_plain_bootstrap():
    random = np.random.default_rng(0)
    x = random.normal(size=(600, 4)) * [4, 2, 2, 0.5]
    ours = spectrum_of(Linear(), x, True, 1)
    assert ours.trusted == [1, 3]  # the second and third eigenvalues are equal
    own = np.linalg.eigh(np.cov(x.T))[1][:, ::-1]
    draws = [np.linalg.eigh(np.cov(x[random.integers(0, 600, 600)].T)) for _ in range(300)]
    values = np.quantile([values[::-1] for values, _ in draws], [0.05, 0.95], axis=0).T
    np.testing.assert_allclose(ours.intervals, values, rtol=0.05)
    angles = [subspace_angles(own[:, :1], vectors[:, -1:]).max() for _, vectors in draws]
    assert ours.angles[0] == pytest.approx(np.degrees(np.quantile(angles, 0.9)), rel=0.25)


@pytest.mark.parametrize("centred", [False, True])
def test_a_large_tables_spectrum_is_close_to_the_exact_one(monkeypatch, centred):
    x = np.random.default_rng(0).normal(size=(500, 2)) * [2, 1]
    exact = spectrum_of(Gaussian(2.0), x, centred, 1)
    monkeypatch.setattr(table_spectrum, "MAX_EXACT_IN_FIT", 100)
    large = spectrum_of(Gaussian(2.0), x, centred, 1)
    assert large.is_approximate
    np.testing.assert_allclose(large.tails, exact.tails, atol=1e-4)
    np.testing.assert_allclose(large.coordinates[:, :3], exact.coordinates[:, :3], atol=1e-3)


def test_the_inverse_is_exact_for_a_linear_kernel_and_as_close_as_scikit_learns_otherwise():
    x, new = np.random.default_rng(0).normal(size=(2, 200, 3)) + 5
    linear = KernelSpectrum(3, kernel="linear", centered=True, normalization="l2").fit(x)
    np.testing.assert_allclose(linear.inverse_transform(linear.transform(new)), new, atol=1e-4)
    ours = KernelSpectrum(8, sigma=2.0, centered=True)
    theirs = KernelPCA(8, kernel="rbf", gamma=1 / 8, fit_inverse_transform=True, alpha=1e-3)
    errors = [
        np.mean((one.fit(x).inverse_transform(one.transform(new)) - new) ** 2)
        for one in (ours, theirs)
    ]
    assert errors[0] <= errors[1]
