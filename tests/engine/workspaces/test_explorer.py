import contextlib
import gc
import weakref

import numpy as np
import pytest
from msgspec.structs import replace

from kpm_engine import KPMClassifier
from kpm_engine.data.formats.reading import read_table
from kpm_engine.data.sources.data_file import DataFile
from kpm_engine.data.sources.sources import Generated, find_source
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.machine.solvers.hinge_lp import HingeLP
from kpm_engine.runtime.cache import Cache
from kpm_engine.runtime.task import Cancelled, Watcher, watching
from kpm_engine.workspaces.explore.choosing.risk import risk_plot
from kpm_engine.workspaces.explore.explorer import Explorer
from kpm_engine.workspaces.explore.measures.errors import report_on
from kpm_engine.workspaces.explore.measures.held_out import TEST, TEST_CURVES
from kpm_engine.workspaces.explore.picture.boundary import boundary_plot
from kpm_engine.workspaces.explore.settings import Settings, View
from kpm_engine.workspaces.explore.snapshot import DECISION
from tests.gui.tables import write_clouds
from tests.support import source_of

MOONS = Generated(name="moons", noise=0.3, size=150)


def request(source=MOONS, view=None, **model):
    return Settings(
        source=source, model=ModelSettings(**{"select": "slope", **model}), view=view or View()
    )


@pytest.mark.parametrize(
    ("source", "view", "model"),
    [
        (MOONS, None, {"select": "slope"}),
        (MOONS, None, {"select": "auto"}),
        (MOONS, None, {"kernel": "polynomial", "select": "auto"}),
        (MOONS, None, {"kernel": "laplacian", "dim": 9}),
        (find_source("wdbc"), View(plane="linear", axes=(2, 0)), {"select": "slope"}),
        (
            replace(find_source("wine"), classes=(("class_2",),)),
            View(plane="columns", axes=(11, 9)),
            {"dim": 6},
        ),
    ],
)
def test_the_picture_shows_the_estimators_classifier(source, view, model):
    snapshot = Explorer().compute(request(source, view, **model))
    data, plane = snapshot.data, snapshot.plane
    peer = KPMClassifier(sigma=snapshot.default_sigma, **model).fit(data.x, data.labels)

    assert snapshot.fit.dimensions == [peer.dim_]
    np.testing.assert_array_equal(snapshot.mistakes, peer.predict(data.x) != data.labels)
    assert snapshot.get(TEST).error == pytest.approx(1 - peer.score(data.x_test, data.labels_test))
    for curves, level in ((snapshot.boundary.line, 0), (snapshot.boundary.margins, 1)):
        points = plane.origin + curves[~np.isnan(curves[:, 0])] @ plane.directions
        if level == 0 or model.get("select") != "auto":
            assert np.median(np.abs(np.abs(peer.decision_function(points)) - level)) < 0.02


def test_a_plane_of_features_keeps_the_users_units_and_is_called_a_slice():
    snapshot = Explorer().compute(request(find_source("iris"), View(plane="columns", axes=(2, 0))))
    data, cloud = snapshot.data, snapshot.plane.training
    own_units = data.x * data.scale + data.offset

    np.testing.assert_allclose(cloud.coordinates, own_units[cloud.rows][:, [2, 0]])
    assert snapshot.plane.axis_names == ("petal length (cm)", "sepal length (cm)")
    assert "only a slice" in boundary_plot(snapshot).headline.text
    assert snapshot.get(TEST).error < 0.2


@pytest.mark.parametrize("row", ["{x}", "{x},5", "{x},5,5", "{x}e-30,1e30", "{x},{x},{x}"])
@pytest.mark.parametrize("standardize", [True, False])
def test_data_that_fill_no_plane_are_still_drawn(tmp_path, row, standardize):
    path = tmp_path / "thin.csv"
    path.write_text("".join(f"{row.format(x=round(x**1.1, 3))},{'ab'[x > 9]}\n" for x in range(20)))
    snapshot = Explorer().compute(
        request(DataFile(name=path.name, table=read_table(path), standardize=standardize), dim=2)
    )
    left, right, bottom, top = snapshot.boundary.bounds

    assert np.isfinite(snapshot.boundary.bounds).all()
    assert left < right
    assert bottom < top
    assert (snapshot.get(TEST), snapshot.get(TEST_CURVES)) == (None, None)


def test_the_boundary_comes_first_and_the_slow_parts_follow():
    explorer, snapshots = Explorer(), []
    before = explorer.compute(request(sigma=1.0, dim=15))
    explorer.run(request(sigma=0.7, dim=15), snapshots.append)
    first, last = snapshots[0], snapshots[-1]

    assert (len(first.risk), first.dimension) == (0, 15)
    np.testing.assert_allclose(first.boundary.shades, last.boundary.shades, atol=1)
    assert first.get(DECISION) is before.get(DECISION)
    assert DECISION in first.pending
    assert (len(last.risk), last.pending) == (50, frozenset())


def test_nothing_is_carried_over_from_other_data():
    explorer, snapshots = Explorer(), []
    explorer.compute(request())
    explorer.run(request(find_source("wdbc")), snapshots.append)
    assert not snapshots[0].parts


def test_a_new_dimension_or_penalty_solves_nothing_and_comes_in_one_piece(monkeypatch):
    explorer, snapshots = Explorer(), []
    explorer.run(request(), lambda _: None)
    own = explorer.latest.dimension
    monkeypatch.delattr(HingeLP, "solve_after")
    explorer.run(request(dim=40), snapshots.append)
    explorer.run(request(penalty=5.0), snapshots.append)

    assert [snapshot.dimension for snapshot in snapshots] == [40, 1]
    assert [snapshot.get(DECISION).rule_choice.dimension for snapshot in snapshots] == [own, own]


SPIRALS = Generated(name="spirals", noise=0.1, size=150)


@pytest.mark.parametrize(
    "final",
    [
        request(select="auto", sigma=0.6),
        request(SPIRALS, sigma=0.4),
        request(SPIRALS, sigma=0.4, dim=12),
        request(replace(find_source("iris"), test_share=0.5), select="cv-dim"),
    ],
)
def test_the_result_does_not_depend_on_what_was_asked_before(final):
    explorer = Explorer()
    for earlier in (
        {"max_dim": 70},
        {"balanced": True},
        {"select": "slope", "dim": 7, "max_dim": None},
    ):
        explorer.compute(final.changed("model", **{"max_dim": 12, **earlier}))
    used, fresh = explorer.compute(final), Explorer().compute(final)

    assert report_on(used)["dimension"] == report_on(fresh)["dimension"]
    assert report_on(used)["test_confusion"] == report_on(fresh)["test_confusion"]
    np.testing.assert_allclose(used.risk, fresh.risk, atol=1e-9)
    np.testing.assert_allclose(used.boundary.line, fresh.boundary.line, atol=1e-7)


class Impatient(Watcher):
    def __init__(self, checkpoints):
        self.checkpoints = checkpoints

    def should_stop(self):
        self.checkpoints -= 1
        return self.checkpoints < 0


@pytest.mark.parametrize(
    "model",
    [
        {"select": "cv-dim", "max_dim": 12},
        {"select": "auto", "max_dim": 12},
        {"extra_kernels": (0.3,), "combine": "choose", "max_dim": 12},
    ],
)
def test_a_fit_that_is_interrupted_again_and_again_holds_no_solver_and_ends_the_same(
    model, monkeypatch
):
    explorer, settings, resumed = Explorer(), request(replace(MOONS, size=80), **model), None
    solvers, make = weakref.WeakSet(), HingeLP.__init__
    monkeypatch.setattr(HingeLP, "__init__", lambda *given: solvers.add(given[0]) or make(*given))
    for checkpoints in (5 * 2**doubling for doubling in range(20)):
        with contextlib.suppress(Cancelled), watching(Impatient(checkpoints)):
            resumed = explorer.compute(settings)
        if resumed is not None:
            break
        assert not solvers
    fresh = Explorer().compute(settings)
    assert checkpoints > 5
    assert (resumed.dimension, resumed.fit.kernel) == (fresh.dimension, fresh.fit.kernel)
    np.testing.assert_allclose(resumed.risk, fresh.risk, atol=1e-7)


def test_data_too_large_for_the_cache_stay_while_they_are_on_show_and_then_go():
    explorer, snapshots = Explorer(Cache(capacity=100_000)), []
    large = request(replace(MOONS, size=3_500), max_dim=8)
    explorer.run(large, snapshots.append)
    assert (snapshots[0].is_preview, snapshots[-1].is_preview) == (True, False)
    sample, basis = weakref.ref(snapshots[-1].sample), weakref.ref(snapshots[-1].fit.basis)
    snapshots.clear()

    explorer.run(large.choosing(dim=3), snapshots.append)
    assert [snapshot.fit.basis is basis() for snapshot in snapshots] == [True]

    snapshots.clear()
    explorer.compute(request(max_dim=8))
    gc.collect()
    assert (sample(), basis()) == (None, None)


WINE = replace(find_source("wine"), test_share=0.6)


@pytest.mark.parametrize(
    ("source", "model"),
    [
        (MOONS, {"select": "auto"}),
        (MOONS, {"select": "auto", "dim": 2}),
        (MOONS, {"penalty": 0.05}),
        (WINE, {"select": "auto"}),
        (WINE, {"select": "cv-dim", "max_dim": 12}),
        (WINE, {"select": "auto", "dim": 2}),
    ],
)
def test_the_header_and_the_test_curve_are_of_the_model_on_show(source, model):
    snapshot, data = Explorer().compute(request(source, **model)), source.load()
    peer = KPMClassifier(sigma=data.sigma, **{"select": "slope", **model})
    error = 1 - peer.fit(data.x, data.labels).score(data.x_test, data.labels_test)

    drawn = risk_plot(snapshot).lane.marks["test" if snapshot.is_on_path else "model"]
    assert drawn.y[snapshot.dimension - 1] == pytest.approx(error)
    assert f"test {error:.1%}" in boundary_plot(snapshot).note


def test_a_table_is_drawn_at_every_stage_from_the_plain_preview_on(tmp_path):
    path, snapshots = write_clouds(tmp_path / "t.csv", no=(600, 0), yes=(450, 2)), []
    settings = Settings(
        source=source_of(path, "--test-share", 0.02), model=ModelSettings(max_dim=5)
    )
    Explorer().run(settings, snapshots.append)
    stages = [(one.is_preview, one.machine.kernel.has_metric) for one in snapshots]
    assert list(dict.fromkeys(stages)) == [(True, False), (True, True), (False, True)]
    assert ["mistakes" in boundary_plot(one).marks for one in snapshots] == [
        not is_preview for is_preview, _ in stages
    ]
