"""The window under many changes, and under many points."""

import threading

import numpy as np

from kpm_engine import KPMClassifier
from kpm_engine.machine import kpm
from kpm_engine.runtime.task import report
from kpm_engine.workspaces.explore.picture.large_data import PREVIEW_POINTS
from tests.gui.storm import Storm
from tests.gui.user import BOUNDARY, MORE


def test_a_storm_of_changes_ends_on_the_picture_of_a_fresh_computation(user, caplog):
    storm = Storm(user, seed=0)
    storm.blow(150)
    storm.check_final_picture()
    assert not caplog.records


def test_many_points_come_as_a_preview_that_can_be_kept_or_refined(user, monkeypatch):
    gate, build_basis = threading.Event(), kpm.build_basis

    def slow(data, *rest):
        while len(data.x) > 1_000 and not gate.wait(0.01):
            report("Computing the spectrum", 0.5)
        return build_basis(data, *rest)

    monkeypatch.setattr(kpm, "build_basis", slow)
    user.click(MORE)
    user.type("Largest D", "12")
    user.window.document.edit("source", size=12_000)
    user.wait_for(lambda: user.sees("Cancel"))
    plot = user.plot(BOUNDARY)
    assert plot.headline.text == f"preview, fitted on {PREVIEW_POINTS} of the 12,000 points"
    assert ("points" in plot.marks, plot.marks["density"].counts.sum()) == (False, 12_000)

    assert user.click("Cancel").is_preview
    gate.set()
    assert user.offers[0] == "Fit all the points"
    shown = user.click(user.offers[0])
    peer = KPMClassifier(sigma=shown.fit.spec.sigma, select="slope", max_dim=12).fit(
        shown.data.x, shown.data.labels
    )
    np.testing.assert_allclose(shown.risk, peer.risk_path_, atol=1e-6)
    assert not shown.is_preview
    assert user.plot("Eigenvalues").headline.text.startswith("approximate")
