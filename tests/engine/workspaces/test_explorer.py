import numpy as np
import pytest
from msgspec.structs import replace

from kpm_engine import KPMClassifier
from kpm_engine.datasets.sources import DataFile, Generated, find_source
from kpm_engine.runtime.cache import Cache
from kpm_engine.settings import ModelSettings
from kpm_engine.solvers.hinge_lp import HingeLP
from kpm_engine.tables.reading import read_table
from kpm_engine.workspaces.explore.explorer import Explorer
from kpm_engine.workspaces.explore.settings import Settings, View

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
        (find_source("wdbc"), View(axes=(2, 0)), {"select": "slope"}),
        (
            replace(find_source("wine"), classes=(("class_2",),)),
            View(components=False, axes=(11, 9)),
            {"dim": 6},
        ),
    ],
)
def test_the_picture_shows_the_estimators_classifier(source, view, model):
    snapshot = Explorer().compute(request(source, view, **model))
    data, plane = snapshot.data, snapshot.plane
    peer = KPMClassifier(sigma=snapshot.default_sigma, **model).fit(data.x, data.labels)

    assert snapshot.dimension == peer.dim_
    np.testing.assert_array_equal(snapshot.boundary.mistakes, peer.predict(data.x) != data.labels)
    assert snapshot.held_out.error == pytest.approx(1 - peer.score(data.x_test, data.labels_test))
    for curves, level in ((snapshot.boundary.line, 0), (snapshot.boundary.margins, 1)):
        points = plane.origin + curves[~np.isnan(curves[:, 0])] @ plane.directions
        if level == 0 or model.get("select") != "auto":
            assert np.median(np.abs(np.abs(peer.decision_function(points)) - level)) < 0.02


def test_a_plane_of_features_keeps_the_users_units_and_is_called_a_slice():
    snapshot = Explorer().compute(request(find_source("iris"), View(components=False, axes=(2, 0))))
    data, cloud = snapshot.data, snapshot.plane.training
    own_units = data.x * data.scale + data.offset

    np.testing.assert_allclose(cloud.coordinates, own_units[cloud.rows][:, [2, 0]])
    assert snapshot.plane.axis_names == ("petal length (cm)", "sepal length (cm)")
    assert "slice" in snapshot.plane.caption
    assert snapshot.held_out.error < 0.2


@pytest.mark.parametrize("row", ["{x}", "{x},5", "{x},5,5", "{x}e-30,1e30", "{x},{x},{x}"])
@pytest.mark.parametrize("standardize", [True, False])
def test_data_that_fill_no_plane_are_still_drawn(tmp_path, row, standardize):
    path = tmp_path / "thin.csv"
    path.write_text("".join(f"{row.format(x=x)},{'ab'[x > 9]}\n" for x in range(20)))
    snapshot = Explorer().compute(
        request(DataFile(name=path.name, table=read_table(path), standardize=standardize), dim=2)
    )
    left, right, bottom, top = snapshot.boundary.bounds

    assert np.isfinite(snapshot.boundary.bounds).all()
    assert left < right
    assert bottom < top
    assert (snapshot.held_out, snapshot.comparison) == (None, None)


def test_the_boundary_comes_first_and_the_slow_parts_follow():
    explorer, snapshots = Explorer(), []
    before = explorer.compute(request(sigma=1.0, dim=15))
    explorer.run(request(sigma=0.7, dim=15), snapshots.append)
    first, last = snapshots[0], snapshots[-1]

    assert (len(first.risk), first.dimension) == (0, 15)
    np.testing.assert_allclose(first.boundary.shades, last.boundary.shades, atol=1)
    assert first.decision is before.decision
    assert "decision" in first.pending
    assert (len(last.risk), last.pending) == (50, frozenset())


def test_nothing_is_carried_over_from_other_data():
    explorer, snapshots = Explorer(), []
    explorer.compute(request())
    explorer.run(request(find_source("wdbc")), snapshots.append)
    assert (snapshots[0].decision, snapshots[0].comparison) == (None, None)


def test_a_new_dimension_or_penalty_solves_nothing_and_comes_in_one_piece(monkeypatch):
    explorer, snapshots = Explorer(), []
    own = explorer.compute(request()).dimension
    monkeypatch.delattr(HingeLP, "solve_after")
    explorer.run(request(dim=40), snapshots.append)
    explorer.run(request(penalty=5.0), snapshots.append)

    assert [snapshot.dimension for snapshot in snapshots] == [40, 1]
    assert [snapshot.decision.rule_choice.dimension for snapshot in snapshots] == [own, own]
    assert 40 in [thumbnail.index for thumbnail in snapshots[0].thumbnails]


def test_the_result_does_not_depend_on_what_was_asked_before():
    explorer, final = Explorer(), request(select="auto", sigma=0.6)
    for earlier in (request(sigma=0.6, max_dim=100), request(sigma=0.6, balanced=True), request()):
        explorer.compute(earlier)
    used, fresh = explorer.compute(final), Explorer().compute(final)

    np.testing.assert_allclose(used.risk, fresh.risk, atol=1e-9)
    np.testing.assert_allclose(used.boundary.line, fresh.boundary.line, atol=1e-7)


def test_the_cache_drops_the_oldest_but_spares_what_is_in_use():
    cache, computed = Cache(capacity=250_000), []

    def use(key, entries=12_000):
        cache.get(key, lambda: computed.append(key) or np.zeros(entries))
        cache.trim()

    for key in "abacab":
        use(key)
    assert computed == ["a", "b", "c", "b"]
    assert cache.nbytes <= cache.capacity
    use("huge", 100_000)
    use("huge", 100_000)
    assert computed.count("huge") == 1
