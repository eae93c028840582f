"""The kernel matrix, the bump around a point, the hinge loss and the support vectors."""

import numpy as np
import pytest
from msgspec.structs import replace
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from kpm_engine import KPMClassifier
from kpm_engine.data.sources.sources import find_source
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.workspaces.explore.explorer import Explorer
from kpm_engine.workspaces.explore.picture.boundary import boundary_plot
from kpm_engine.workspaces.explore.settings import Settings, Show, View
from kpm_engine.workspaces.explore.tabs import gram
from kpm_engine.workspaces.explore.tabs.hinge import hinge_plot


def snapshot_of(data, size=None, study="matrix", error_panel=None, **model):
    source = find_source(data) if size is None else replace(find_source(data), size=size)
    view = View(study=study, svm_cost=3.0, error_panel=error_panel)
    model = ModelSettings(**{"sigma": 0.8, "dim": 5, "max_dim": 6, "select": "slope"} | model)
    return Explorer().compute(Settings(source=source, model=model, view=view, show=Show(point=7)))


@pytest.mark.parametrize(("data", "size"), [("moons", 80), ("iris", None), ("smooth", 50)])
def test_the_matrix_is_scikit_learns_and_its_rebuilding_is_the_best_of_that_rank(data, size):
    snapshot = snapshot_of(data, size)
    found, sample = snapshot.get(gram.GRAM), snapshot.sample
    expected = rbf_kernel(sample.x[found.rows], gamma=1 / (2 * 0.8**2))
    left, singular, right = np.linalg.svd(expected)
    assert sorted(found.rows) == list(range(len(sample.x)))
    assert sample.is_regression or (np.diff(sample.labels[found.rows]) >= 0).all()
    np.testing.assert_allclose(found.values, expected, atol=1e-12)
    np.testing.assert_allclose(found.rebuilt, left[:, :5] * singular[:5] @ right[:5], atol=1e-7)
    assert found.difference == pytest.approx(
        np.linalg.norm(singular[5:]) / np.linalg.norm(singular)
    )
    assert "bump" in boundary_plot(snapshot).marks
    assert gram.gram_plot(snapshot).colour_bar.ticks[-1] == (1, "1")


def test_the_bump_and_the_marked_row_are_those_of_the_point():
    snapshot = snapshot_of("moons", 80)
    bump, point = boundary_plot(snapshot).marks["bump"], snapshot.sample.x[7]
    x, y = (np.linspace(*ends, len(bump.shades)) for ends in np.reshape(bump.bounds, (2, 2)))
    expected = np.exp(-((x - point[0]) ** 2 + (y[:, None] - point[1]) ** 2) / (2 * 0.8**2))
    np.testing.assert_allclose(bump.shades / 127.5 - 1, expected, atol=0.01)
    plot = gram.gram_plot(snapshot)
    height = np.nanmean(plot.marks["row"].y)
    assert gram.STUDY.panels[0].hover(Settings(), plot, 1, height).show.point == 7


def test_many_points_are_sampled_and_joined_kernels_are_not_rebuilt():
    snapshot = snapshot_of("moons", 600, extra_kernels=("linear",))
    assert gram.gram_plot(snapshot).note == "500 of 600 points"
    assert "Joined" in gram.rebuilt_plot(snapshot).message


def test_the_rings_are_on_the_support_vectors():
    snapshot = snapshot_of("moons", 80, study="svm")
    x, labels = snapshot.sample.x, snapshot.sample.labels
    rings = boundary_plot(snapshot).marks["support vectors"]
    peer = SVC(C=3.0, gamma=1 / (2 * 0.8**2)).fit(x, labels)
    np.testing.assert_allclose(np.sort(rings.x), np.sort(peer.support_vectors_[:, 0]))


def test_the_hinge_panel_draws_the_worst_loss_in_full_and_marks_the_points_on_the_margin():
    snapshot = snapshot_of("moons", 120, study="errors", dim=10, max_dim=10, error_panel="hinge")
    x, labels = snapshot.sample.x, snapshot.sample.labels
    margins = (2 * labels - 1) * KPMClassifier(sigma=0.8, dim=10).fit(x, labels).decision_function(
        x
    )
    plot = hinge_plot(snapshot)
    np.testing.assert_allclose(
        np.sort(plot.marks["points"].y), np.sort(1 - margins).clip(0), atol=1e-6
    )
    assert 3.2 < 1 - margins.min() < plot.y.high
    marked = boundary_plot(snapshot).marks["on the margin"]
    np.testing.assert_allclose(np.sort(marked.x), np.sort(x[abs(margins - 1) < 1e-6, 0]))
    assert len(marked.x) == len(plot.marks["on the margin"].x) == 11  # one for each coefficient
