"""A change of n or σ in the Spectrum view, truth included, against one KernelPCA fit."""

from statistics import median

from sklearn.decomposition import KernelPCA

from kpm_engine.data.sources.sources import find_source
from kpm_engine.theory.populations import make_population
from kpm_engine.theory.settings import SpectrumSettings
from kpm_engine.workspaces.spectrum.explorer import SpectrumExplorer
from tests.benchmarks.timing import seconds

CASES = [("gaussian", 3.0), ("two-bumps", 0.7), ("gaussian-2d", 1.0), (find_source("moons"), 0.7)]


def test_against_kernel_pca(show):
    worst = 0
    for law, sigma in CASES:
        explorer, points = SpectrumExplorer(), make_population(law, 1.0).sample(500, (0,))
        explorer.compute(SpectrumSettings(law=law, sigma=sigma))
        peer = KernelPCA(kernel="rbf", gamma=0.5 / sigma**2, eigen_solver="dense")
        by_sigma, by_n = [], []
        for step in range(1, 16):
            width = sigma * (1 + step / 1000)
            unit = seconds(peer.fit, points)
            by_sigma.append(
                seconds(explorer.compute, SpectrumSettings(law=law, sigma=width)) / unit
            )
            by_n.append(
                seconds(explorer.compute, SpectrumSettings(law=law, sigma=width, n=501)) / unit
            )
        worst = max(worst, median(by_sigma), median(by_n))
        name = SpectrumSettings(law=law).subject
        show(f"{name:<12} new σ {median(by_sigma):.2f}, new n {median(by_n):.2f} fits")
    assert worst <= 5  # KernelPCA finds no truth and draws nothing
