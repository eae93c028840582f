"""The close-up of the risk, the eigenfunctions' truth, and the two experiments on fresh samples."""

import matplotlib.figure
import numpy as np
import pytest
from msgspec.structs import replace

from kpm_engine import KPMClassifier, KPMRegressor, RiskDisplay
from kpm_engine.data.sources.benchmarks import BENCHMARKS
from kpm_engine.data.sources.sources import Generated, find_source
from kpm_engine.machine.compilation import compile_settings
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.plotting.risk_marks import STRETCH_OPACITY
from kpm_engine.workspaces.explore.choosing.risk import risk_plot
from kpm_engine.workspaces.explore.explorer import Explorer
from kpm_engine.workspaces.explore.lower.eigenfunctions import strip_plots
from kpm_engine.workspaces.explore.picture.boundary import boundary_plot
from kpm_engine.workspaces.explore.picture.resampled import RESAMPLED
from kpm_engine.workspaces.explore.settings import OPENING, Settings, View, opening_settings
from kpm_engine.workspaces.explore.snapshot import DECISION
from kpm_engine.workspaces.explore.tabs import why_twice

NO_TRUTH = View(lower_panel="rows")  # which spares the quadrature


def share_of_axis(axis, heights):
    return np.ptp(axis.shares(heights).clip(0, 1))


@pytest.mark.parametrize("name", BENCHMARKS)
def test_the_slope_fills_a_quarter_of_the_axis_and_no_named_curve_is_lost(
    official_benchmarks, name
):
    explorer, opened = Explorer(), replace(opening_settings(find_source(name)), view=NO_TRUTH)
    for settings in (opened, opened.choosing(stretch=(3, 8))):
        plot = risk_plot(explorer.compute(settings))
        assert share_of_axis(plot.y, plot.marks["slope"].y) >= 1 / 4
        assert share_of_axis(plot.y, plot.marks["stretch"].y) >= 1 / 5
        assert {"training", "penalised"} <= {line.label for line in plot.named_lines()}
        assert plot.marks["test risk"].label or "test: " in plot.headline.text
        assert plot.y.low < np.min(plot.marks["penalised"].y) < plot.y.high
        for frame in (plot, plot.lane):
            for line in frame.named_lines():
                assert (abs(frame.y.shares(line.y) - 0.5) < 0.5).any(), line.label


@pytest.mark.parametrize("name", ["flare-solar", "heart"])
def test_the_display_of_an_estimator_is_as_close_up(official_benchmarks, name):
    data, axes = find_source(name).load(), matplotlib.figure.Figure().add_subplot()
    model = KPMClassifier(select="slope", sigma=data.sigma, max_dim=32).fit(data.x, data.labels)
    RiskDisplay.from_estimator(model, data.x, data.labels, ax=axes)
    (thick,) = (line for line in axes.lines if line.get_alpha() == STRETCH_OPACITY)
    (low, high), heights = thick.get_xdata(), thick.get_ydata()
    np.testing.assert_allclose(heights, model.risk_path_[[int(low) - 1, int(high) - 1]], atol=1e-6)
    assert np.ptp(heights) >= np.ptp(axes.get_ylim()) / 4


def test_the_opening_line_lies_along_its_curve_and_each_axis_holds_one_quantity():
    snapshot = Explorer().compute(replace(OPENING, view=NO_TRUTH))
    plot, data = risk_plot(snapshot), snapshot.sample
    line, risk = plot.marks["stretch"], snapshot.risk
    along = np.arange(line.x[0], line.x[-1] + 1)
    assert len(along) > 15
    assert np.abs(np.interp(along, line.x, line.y) - risk[along - 1]).max() < np.ptp(line.y) / 5

    peer = KPMClassifier(sigma=1.0, dim=24).fit(data.x, data.labels)
    margins = (2 * data.labels_test - 1) * peer.decision_function(data.x_test)
    assert plot.marks["test risk"].y[23] == pytest.approx((1 - margins).clip(0, 2).mean())
    assert plot.lane.marks["test"].y[23] == pytest.approx(np.mean(margins < 0))
    assert (plot.y.title, plot.lane.y.title) == ("clipped hinge risk", "error")


def test_an_old_curve_is_faded_while_the_one_for_a_new_width_is_solved():
    explorer, snapshots = Explorer(), []
    settings = Settings(source=Generated(name="moons", noise=0.3, size=80), view=NO_TRUTH)
    explorer.compute(settings.choosing(dim=5))
    explorer.run(settings.choosing(dim=5, sigma=0.5), snapshots.append)
    first, last = (risk_plot(snapshot) for snapshot in (snapshots[0], snapshots[-1]))
    assert all(line.opacity < 1 for plot in (first, first.lane) for line in plot.named_lines())
    assert {line.opacity for line in last.named_lines()} == {1}


def test_the_true_lines_and_their_frame_ignore_the_sample():
    explorer = Explorer()
    first, *others = (
        strip_plots(explorer.compute(OPENING.changed("source", **change).choosing(dim=3)), 1.0)
        for change in ({"size": 100}, {"size": 100, "seed": 5}, {"size": 40})
    )
    assert list(first) == list(range(1, 9))
    for other in others:
        for one, two in zip(first.values(), other.values(), strict=True):
            assert (one.x, one.y) == (two.x, two.y)
            assert (one.marks["field"].shades != two.marks["field"].shades).any()
            assert np.isfinite(one.marks["above"].x).any()
            for name in ("above", "below"):
                np.testing.assert_array_equal(one.marks[name].x, two.marks[name].x)
                np.testing.assert_array_equal(one.marks[name].y, two.marks[name].y)


def test_the_gain_and_the_loss_have_their_reference_values():
    """Those are means over 24 samples of the moons, of which one varies by 0.01 to 0.02."""
    source, found = Generated(name="moons", noise=0.3, size=400), []
    for seed in range(6):
        sample, spec = compile_settings(
            ModelSettings(select="slope", sigma=0.7, dim=1, max_dim=30),
            replace(source, seed=seed).load(),
        )
        fresh = replace(source, seed=100 + seed, size=why_twice.FRESH_POINTS).load()
        found.append(why_twice.gain_and_loss(sample, spec, fresh, 30)[:, [9, 14, 19, 29]])
    expected = [[0.016, 0.019, 0.023, 0.036], [0.007, 0.011, 0.016, 0.039]]
    np.testing.assert_allclose(np.mean(found, axis=0), expected, atol=0.012)


def test_the_experiment_fills_in_and_in_a_regression_each_part_is_the_noise_over_n():
    source, snapshots = replace(find_source("smooth"), size=200), []
    settings = Settings(source=source, view=View(study="why-twice")).with_largest(30)
    Explorer().run(settings, snapshots.append)
    counts = {
        len(found) for one in snapshots if (found := one.get(why_twice.EXPERIMENT)) is not None
    }
    assert counts == set(range(1, why_twice.SAMPLES + 1))
    marks = why_twice.why_twice_plot(snapshots[-1]).marks
    theory = source.noise**2 * 21 / 200  # for 20 functions and the constant
    assert [marks[name].y[19] for name in ("gain", "loss")] == pytest.approx([theory] * 2, rel=0.35)
    np.testing.assert_allclose(marks["sum"].y, marks["gain"].y + marks["loss"].y)
    assert marks["penalty"].y[19] == pytest.approx(20 * snapshots[-1].get(DECISION).penalty)


def test_the_fits_of_fresh_samples_fill_in_and_scatter_as_the_dimension_grows():
    explorer, snapshots, source = Explorer(), [], replace(find_source("smooth"), size=150)
    settings = Settings(source=source, view=replace(NO_TRUTH, resampled=True)).with_largest(35)
    explorer.run(settings.choosing(dim=12), snapshots.append)
    assert len({len(one.get(RESAMPLED) or ()) for one in snapshots}) == 21
    few, many = (
        np.array(one.get(RESAMPLED))
        for one in (snapshots[-1], explorer.compute(settings.choosing(dim=35)))
    )
    inside = abs(few[0, :, 0] - 0.5) < 0.4
    spreads = [np.median(lines[:, inside, 1].std(axis=0)) for lines in (few, many)]
    assert spreads[1] > 1.3 * spreads[0] > 0

    data = replace(source, seed=1_000_003 * (source.seed + 1)).load()
    peer = KPMRegressor(sigma=snapshots[-1].model.sigma, dim=12).fit(data.x, data.labels)
    drawn = boundary_plot(snapshots[-1]).marks["sample 1"]
    np.testing.assert_allclose(drawn.y, peer.predict(drawn.x[:, None]), atol=1e-6)
    assert explorer.compute(replace(settings, view=NO_TRUTH)).get(RESAMPLED) is None


@pytest.mark.parametrize("name", ["banana-like", "smooth", "wdbc"])
def test_the_lane_shows_its_valley_and_the_caption_avoids_the_slope(name):
    opened = opening_settings(find_source(name)).choosing(select="slope")
    plot = risk_plot(Explorer().compute(replace(opened, view=NO_TRUTH)))
    for line in plot.lane.named_lines():
        assert plot.lane.y.low <= np.min(line.y) < plot.lane.y.high
    line, caption = plot.marks["stretch"], plot.marks["slope text 0"]
    across = np.linspace(line.x[0], line.x[-1])
    left = plot.x.share(caption.x) - plot.x.shares(across)
    below = plot.y.share(caption.y) - plot.y.shares(np.interp(across, line.x, line.y))
    assert not ((left > 0) & (left < 0.45) & (below > 0) & (below < 0.15)).any()
