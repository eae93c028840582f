import numpy as np
import pytest

from kpm_engine.data.sources.sources import Generated
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.plotting.marks import Axis
from kpm_engine.plotting.ticks import names_up, ticks
from kpm_engine.workspaces.explore.choosing.risk import risk_plot
from kpm_engine.workspaces.explore.explorer import Explorer
from kpm_engine.workspaces.explore.lower.eigenvalues import eigenvalue_plot
from kpm_engine.workspaces.explore.picture.boundary import boundary_plot
from kpm_engine.workspaces.explore.settings import Settings, Show
from kpm_engine.workspaces.explore.tabs.penalty import staircase_plot

PLOTS = (boundary_plot, risk_plot, staircase_plot, eigenvalue_plot)


@pytest.mark.parametrize(
    ("axis", "labels"),
    [
        (Axis(-0.25, 0.45), ["−0.2", "0.0", "0.2", "0.4"]),
        (Axis(0, 2.2, is_whole=True), ["0", "1", "2"]),
        (Axis(1e-7, 2, is_log=True), ["10⁻⁶", "10⁻⁴", "10⁻²", "1"]),
        (Axis(0, 4e-9), ["0", "1e−9", "2e−9", "3e−9", "4e−9"]),
        (Axis(0, 8e9), ["0", "2e9", "4e9", "6e9", "8e9"]),
    ],
)
def test_ticks_are_round_numbers(axis, labels):
    assert [label for _, label in ticks(axis, 5)] == labels


def test_the_slope_line_passes_through_both_ends_of_the_shaded_stretch():
    snapshot = Explorer().compute(Settings())
    marks = risk_plot(snapshot).marks
    ends = np.array([marks["band"].low, marks["band"].high])
    on_line = np.interp(ends, marks["slope"].x, marks["slope"].y)
    np.testing.assert_allclose(on_line, snapshot.risk[ends - 1], atol=1e-12)
    assert np.argmin(marks["penalised"].y) + 1 == marks["current"].x == snapshot.dimension

    steps = staircase_plot(snapshot).marks
    assert steps["current"].x == pytest.approx(2 * steps["jump"].x[0])


@pytest.mark.parametrize(
    "model",
    [
        {"sigma": 1e-9},
        {"sigma": 1e9},
        {"kernel": "linear"},
        {"max_dim": 1},
        {"penalty": 0.0},
        {"penalty": 1e6},
        {"dim": 500},
        {"select": "auto", "dim": 45, "max_dim": 3},
    ],
)
def test_every_snapshot_of_an_extreme_setting_has_sound_axes(model):
    source = Generated(name="xor", noise=0.0, size=60, balance=0.2)
    snapshots = []
    Explorer().run(
        Settings(source=source, model=ModelSettings(**{"select": "slope", **model})),
        snapshots.append,
    )
    for snapshot in snapshots:
        for plot in (describe(snapshot.with_show(Show(test_points=True))) for describe in PLOTS):
            for axis in (plot.x, plot.y):
                assert -np.inf < axis.low < axis.high < np.inf
                assert ticks(axis, 8)


@pytest.mark.parametrize(("most", "count"), [(1, 2), (2.5, 5)])
def test_a_low_lane_has_two_numbers_or_more_as_its_room_allows(most, count):
    assert len(ticks(Axis(0.055, 0.145, is_percent=True), most)) == count


@pytest.mark.parametrize("letters", [5, 12, 16])
def test_names_that_are_cut_stay_distinct(letters):
    names = ["Customer did renew the plan", "Customer did not renew the plan", "class_1", "class_2"]
    labels = [label for _, label in names_up(Axis.lanes(names), 10, letters)]
    assert (len(set(labels)), max(map(len, labels))) == (4, letters)
