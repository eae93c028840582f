from dataclasses import fields

import numpy as np
import pytest
from msgspec import structs
from scipy.optimize import linprog

from kpm_engine.basis.kernels import Gaussian
from kpm_engine.data.sources.sources import find_source
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.plotting.marks import Gallery
from kpm_engine.runtime.messages import InputError
from kpm_engine.theory.settings import SpectrumSettings
from kpm_engine.theory.truth import by_quadrature
from kpm_engine.workspaces.spectrum import PANELS
from kpm_engine.workspaces.spectrum.bound_plot import bound_plot, describe_bound
from kpm_engine.workspaces.spectrum.explorer import SpectrumExplorer
from tests.support import fit_model


def plots_of(settings):
    explorer = SpectrumExplorer()
    snapshot = explorer.compute(settings)
    for panel in PANELS.values():
        content = panel.plot(snapshot)
        yield from content.plots if isinstance(content, Gallery) else [content]
    for row in range(13 if snapshot.bound else 0):
        snapshot = explorer.compute(structs.replace(settings, bound=row))
        assert not {"nan", "inf"} & set(describe_bound(snapshot).replace(".", " ").split())
        yield bound_plot(snapshot)


@pytest.mark.parametrize("page", ["functions", "bounds"])
@pytest.mark.parametrize(
    "case",
    [
        {"n": 2},
        {"sigma": 1e5},
        {"sigma": 0.05},
        {"kernel": "linear", "d": 1},
        {"law": "uniform", "kernel": "sobolev", "order": 3, "centred": True},
        {"law": "gaussian-2d", "kernel": "polynomial", "first": 20},
        {"law": find_source("iris"), "sigma": None},
    ],
)
def test_no_plot_holds_nan(case, page):
    settings = SpectrumSettings(**{"n": 30, "page": page, "resample": True, "repeats": 1, **case})
    for plot in plots_of(settings):
        assert plot.x.low < plot.x.high < np.inf
        assert 0 < abs(plot.y.high - plot.y.low) < np.inf  # that of the matches runs downwards
        for mark in plot.marks.values():
            arrays = (getattr(mark, field.name) for field in fields(mark))
            assert all(np.isfinite(a).all() for a in arrays if isinstance(a, np.ndarray))


@pytest.mark.parametrize(
    "case",
    [
        {"law": "uniform"},
        {"law": "uniform", "centred": True},
        {"law": "gaussian-2d"},
        {"law": find_source("circles")},
    ],
)
def test_nothing_flips_or_spins_as_sigma_and_n_move(case):
    explorer, before = SpectrumExplorer(), None
    for step, sigma in enumerate(np.geomspace(0.7, 0.9, 8)):
        now = explorer.compute(SpectrumSettings(sigma=sigma, n=400 + 5 * step, **case)).pictures
        if before is not None:
            for old, new in ((before.true, now.true), (before.empirical, now.empirical)):
                for first, second in zip(old[:3], new[:3], strict=True):
                    assert np.vdot(first, second) > 0.97 * np.linalg.norm(first) * np.linalg.norm(
                        second
                    )
        before = now


def test_other_samples_are_drawn_once_for_the_same_settings():
    explorer, seen = SpectrumExplorer(), []
    settings = SpectrumSettings(law="two-bumps", n=30, resample=True)
    first = explorer.compute(settings)
    explorer.run(structs.replace(settings, page="values"), seen.append)
    assert [snapshot.is_finished for snapshot in seen] == [True]
    np.testing.assert_array_equal(seen[0].spread.functions, first.spread.functions)


def test_the_true_basis_gives_the_programme_over_the_true_functions():
    data = find_source("moons").load()
    model = fit_model(data, ModelSettings(dim=6, true_basis=True))
    true = by_quadrature(Gaussian(1.0), data.law, 64).basis
    signs, n = 2.0 * data.labels - 1, len(data.x)
    rows = np.column_stack([np.ones(n), true.evaluate(data.x, 6)]) * signs[:, None]
    bounds_ = [(None, None)] * 7 + [(0, None)] * n
    plain = linprog(
        [0] * 7 + [1 / n] * n, -np.hstack([rows, np.eye(n)]), -np.ones(n), bounds=bounds_
    )
    scores = model.predictor.scores(data.x)
    assert np.maximum(1 - signs * scores, 0).mean() == pytest.approx(plain.fun)
    np.testing.assert_allclose(model.basis.eigenvalues, true.eigenvalues)
    with pytest.raises(InputError, match="only for the 2-D generators"):
        fit_model(find_source("iris").load(), ModelSettings(true_basis=True))
