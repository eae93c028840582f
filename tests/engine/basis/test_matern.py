import numpy as np
import pytest
from sklearn.gaussian_process.kernels import Matern

from kpm_engine import KernelSpectrum, KPMClassifier
from kpm_engine.data.sources.sources import Generated


@pytest.mark.parametrize("nu", [1.5, 2.5])
def test_every_front_end_has_scikit_learns_spectrum(nu, command):
    data = Generated(name="moons", noise=0.3, size=60).load()
    expected = np.linalg.eigvalsh(Matern(0.8, nu=nu)(data.x) / 60)[::-1][:10]
    kernel = {"kernel": "matern", "sigma": 0.8, "kernel_params": {"nu": nu}}
    flags = ("--kernel", "matern", "--sigma", 0.8, "--nu", nu, "--dim", 5)

    for found in (
        command("fit", "moons", "--size", 60, *flags)["eigenvalues"],
        KPMClassifier(dim=5, **kernel).fit(data.x, data.labels).eigenvalues_,
        KernelSpectrum(10, **kernel).fit(data.x).eigenvalues_,
    ):
        np.testing.assert_allclose(found[:10], expected, rtol=1e-8)


def test_another_smoothness_is_refused(command):
    assert "1.5 or 2.5" in command("fit", "moons", "--kernel", "matern", "--nu", 2)
