"""The Spectrum workspace, and what it brings to Explore."""

import re

import numpy as np
import pytest
from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from kpm_engine.workspaces.explore.lower.true_functions import TRUE_FUNCTIONS
from kpm_engine.workspaces.explore.measures.held_out import TEST
from kpm_engine.workspaces.explore.picture.overlays import BAYES
from kpm_gui.widgets.labels import ElidedLabel
from tests.gui.finding import find
from tests.gui.user import BOUNDARY, IN_PICTURE, LEFT, MORE


@pytest.fixture
def spectrum(user):
    workspace = user.open_workspace("spectrum")
    user.wait_for(lambda: workspace.is_up_to_date)
    return workspace


def settled(user, spectrum):
    user.wait_for(lambda: spectrum.is_up_to_date)
    return spectrum.snapshot


def test_more_points_extend_the_sample_and_resampling_adds_a_band(user, spectrum):
    before, view = spectrum.snapshot.figures.points, find(spectrum, "Function 2")
    assert (user.window.width(), user.window.height()) == (1280, 720)
    user.type("Points n", "600")
    np.testing.assert_array_equal(settled(user, spectrum).figures.points[:500], before)
    user.click("Resample")
    settled(user, spectrum)
    band, true = view.plot.marks["band"], view.plot.marks["true"].y
    assert ((band.low <= true) & (true <= band.high)).mean() > 0.9

    user.click("Figure 6.1 of the thesis")
    assert settled(user, spectrum).settings.n == 500
    np.testing.assert_allclose(view.plot.marks["true"].y, np.sqrt(0.083269132) * true, rtol=1e-6)


def test_a_drag_keeps_the_axes_still(user, spectrum):
    slider, view = find(spectrum, "Width σ").slider, find(spectrum, "Function 1")
    user.hold(slider, 0.8)
    settled(user, spectrum)
    axis, curve = view.plot.y, view.plot.marks["true"].y
    user.hold(slider, 0.3)
    settled(user, spectrum)
    assert view.plot.y == axis
    assert view.plot.marks["density"].low[0] == axis.low
    assert not np.allclose(view.plot.marks["true"].y, curve)
    user.release(slider)
    assert view.plot.y != axis


def test_an_unsuited_kernel_is_explained_and_mended(user, spectrum):
    user.pick("Kernel", "Sobolev")
    user.wait_for(lambda: "[0, 1]" in user.verdict)
    assert settled(user, spectrum).settings.kernel == "gaussian"
    user.click("Use the uniform law")
    assert settled(user, spectrum).figures.true[1] == pytest.approx((2 * np.pi) ** -2)
    user.pick("Law", "Two bumps on a line")
    user.wait_for(lambda: user.offers[:1] == ["Use the Gaussian kernel"])
    user.click("Use the Gaussian kernel")
    assert settled(user, spectrum).settings.law == "two-bumps"


def test_the_matern_kernel_s_smoothness_is_set_here_too(user, spectrum):
    assert not user.sees("Smoothness ν")
    user.pick("Kernel", "Matérn")
    rough = settled(user, spectrum).figures.true
    QTest.keyClick(user.number("Smoothness ν").slider, Qt.Key.Key_Right)
    assert settled(user, spectrum).figures.true[7] < rough[7]
    assert user.reads("Smoothness ν") == "2.5"
    user.pick("Kernel", "Gaussian")
    assert settled(user, spectrum).settings.kernel == "gaussian"
    assert not user.sees("Smoothness ν")


def test_the_data_in_explore_get_a_reference(user):
    user.pick("Data", "Wine")
    spectrum = user.open_workspace("spectrum")
    user.pick("Law", "wine")
    assert settled(user, spectrum).truth_name == "reference"
    assert "from 178 points" in user.verdict
    user.click("Later eigenfunctions")
    settled(user, spectrum)
    caption = find(spectrum, "Empirical 1").parentWidget().findChild(ElidedLabel)
    assert caption.full_text.startswith("j = 5")


def test_the_bounds_follow_the_confidence_and_the_experiment_can_be_cancelled(user, spectrum):
    user.window.history.record(spectrum=replace(spectrum.settings, repeats=10_000))
    user.click_tab(find(spectrum, "Page"), "bounds")
    user.wait_for(lambda: spectrum.snapshot.curves and user.offers)
    QTest.mouseClick(find(spectrum, "Cancel"), LEFT)
    assert 0 < settled(user, spectrum).curves[0].repeats < 10_000
    view = find(spectrum, "Bound against n")
    assert view.plot.headline.text == "Theorem 3.3.2 is vacuous until n = 718,000"
    assert "That is vacuous" in user.verdict
    assert (user.window.width(), user.sees("Constant K")) == (1280, False)

    user.click("Are the eigenvalues too small?")
    settled(user, spectrum)
    assert "at most 0.064, with 95% confidence" in user.verdict
    theorems = find(spectrum, "Theorem")
    QTest.keyClick(theorems, Qt.Key.Key_Right)
    assert settled(user, spectrum).settings.bound == 3
    assert view.plot.headline.text.startswith("Theorem 3.3.4")
    assert user.sees("Constant K")
    user.click_tab(theorems, "1")
    user.type("Confidence", "0.5")
    user.wait_for(lambda: spectrum.snapshot.settings.confidence == 0.5)
    assert spectrum.snapshot.bound.value == pytest.approx(np.sqrt(np.log(6) / 1000))


def test_a_clicked_eigenfunction_is_set_beside_its_truth_with_the_match_of_spectrum(user):
    shown = user.session.snapshot
    weights = np.abs(shown.fit.predictor.classifiers[0].coefficients[1:])
    for number in (2, 7):
        plot = user.plot(f"Eigenfunction {number}")
        length = plot.x.share(plot.marks["weight"].x[1])
        assert length == pytest.approx(weights[number - 1] / weights.max())

    user.click(user.view("Eigenfunction 4").viewport())
    plots = estimate, truth, difference = [
        user.plot(n) for n in ("Estimate", "Truth", "Difference")
    ]
    assert (user.sees(BOUNDARY), truth.title) == (False, "True function 4")
    assert all(plot.colour_bar for plot in plots)
    own, true, gap = (plot.marks["field"].shades - 127.5 for plot in plots)
    is_unclipped = np.abs([own, true, gap]).max(axis=0) < 127
    np.testing.assert_allclose(gap[is_unclipped], 4 * (own - true)[is_unclipped], atol=5)
    assert user.offers == ["Back to the boundary"]
    user.click_plot("Estimate", estimate.x.value_at(0.5), estimate.y.value_at(0.5))
    assert (user.sees(BOUNDARY), user.sees("Truth")) == (True, False)

    spectrum = user.open_workspace("spectrum")
    user.pick("Law", "Banana-like mixture")
    settled(user, spectrum)
    caption = find(spectrum, "Empirical 1").parentWidget().findChild(ElidedLabel)
    assert re.fullmatch(r"match 9\d\.\d%", difference.note)
    assert re.fullmatch(r"j = 1    match 9\d\.\d%", caption.full_text)


def test_the_bayes_boundary_and_the_true_basis(user):
    user.pick("Data", "Two Gaussians")
    snapshot = user.choose(IN_PICTURE, "Bayes")
    assert snapshot.get(BAYES).test_error == pytest.approx(0.1218, abs=0.01)  # Φ(−√1.36)
    line = snapshot.get(BAYES).line[~np.isnan(snapshot.get(BAYES).line[:, 0])]
    assert np.abs(snapshot.data.law.unstandardized(line) @ [1, 0.6]).max() < 1e-6

    own = snapshot.get(TEST).error
    user.click(MORE)
    snapshot = user.click("True eigenfunctions")
    assert f"test error {own:.1%}" in user.plot(BOUNDARY).headline.text
    assert (snapshot.get(TRUE_FUNCTIONS).comparison.matches[:8] > 0.999).all()
    assert not user.pick("Data", "Iris").settings.model.true_basis
    assert "Bayes's boundary" not in user.items(IN_PICTURE)
