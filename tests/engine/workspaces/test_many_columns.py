"""The picture, the rows, the columns and the threshold of a table with many columns."""

import csv
import runpy

import numpy as np
import pytest
from msgspec.structs import replace
from sklearn import metrics
from sklearn.inspection import partial_dependence
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from kpm_engine import KPMClassifier
from kpm_engine.data.sources.sources import find_source
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.results.stored.prediction import predict
from kpm_engine.results.validation import folds_of
from kpm_engine.workspaces.explore.explorer import Explorer
from kpm_engine.workspaces.explore.lower.eigenfunctions import strip_gallery
from kpm_engine.workspaces.explore.lower.rows import describe_row
from kpm_engine.workspaces.explore.measures.errors import report_on
from kpm_engine.workspaces.explore.measures.held_out import TEST, TEST_CURVES
from kpm_engine.workspaces.explore.measures.row_scores import best_scores
from kpm_engine.workspaces.explore.measures.validated import VALIDATION
from kpm_engine.workspaces.explore.picture.boundary import boundary_plot, picture_agreement
from kpm_engine.workspaces.explore.picture.function_planes import score_at
from kpm_engine.workspaces.explore.saved import model_of
from kpm_engine.workspaces.explore.settings import Settings, View
from kpm_engine.workspaces.explore.tabs import columns
from kpm_engine.workspaces.explore.tabs.roc import RANKING
from kpm_engine.workspaces.export.script import save_script
from kpm_engine.workspaces.scenes.archive import load_scene, save_scene
from kpm_engine.workspaces.scenes.scene import Scene
from kpm_gui.launch import main
from tests.support import source_of, write_rare_class, write_wide_table

BY_HAND = ModelSettings(select="slope", dim=6, max_dim=12)


@pytest.fixture
def table(tmp_path):
    def settings(*flags, classes=2, model=BY_HAND, **view):
        source = source_of(write_wide_table(tmp_path / "wide.csv", classes), *flags)
        return Settings(source=source, model=model, view=View(**view))

    return settings


def shown(settings):
    return Explorer().compute(settings)


def peer_of(snapshot):
    return KPMClassifier(dim=6).fit(snapshot.sample.x, snapshot.sample.labels)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("select", ["auto", "slope", "cv-dim"])
def test_the_default_picture_has_each_point_at_its_score(table, classes, select):
    model = ModelSettings(select=select, max_dim=15, learn_metric=select == "auto")
    snapshot = shown(table("--test-share", 0.2, classes=classes, model=model))
    data, cloud = snapshot.sample, snapshot.plane.training
    peer = KPMClassifier(select=select, max_dim=15, learn_metric=model.learn_metric, random_state=1)
    peer.fit(data.x, data.labels)
    scores = peer.decision_function(data.x[cloud.rows])
    leads = scores if classes == 2 else scores[:, -1] - scores[:, :-1].max(axis=1)

    np.testing.assert_allclose([score_at(x) for x in cloud.coordinates[:, 0]], leads, atol=1e-5)
    is_given = peer.predict(data.x[cloud.rows]) == classes - 1
    np.testing.assert_array_equal(cloud.coordinates[:, 0] >= 0, is_given)
    assert picture_agreement(snapshot) == 1
    assert len(boundary_plot(snapshot).marks["held out"].x) == len(data.x_test)


def test_points_only_slide_sideways_as_d_changes_and_stay_upright_as_sigma_does():
    explorer, start = Explorer(), Settings(source=find_source("wdbc"), model=BY_HAND)
    first, *others = (explorer.compute(start.choosing(dim=d)) for d in (1, 2, 7, 12))
    for other in others:
        assert other.boundary.bounds == first.boundary.bounds
        heights = (one.plane.training.coordinates[:, 1] for one in (first, other))
        np.testing.assert_array_equal(*heights)
    widths = (explorer.compute(start.choosing(dim=6, sigma=s)) for s in np.geomspace(3, 8, 6))
    heights = [snapshot.plane.training.coordinates[:, 1] for snapshot in widths]
    assert np.corrcoef(heights).diagonal(1).min() > 0.9


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("plane", ["columns", "linear", "metric"])
def test_a_slice_says_how_many_points_agree_with_it(table, plane, classes):
    model = replace(BY_HAND, learn_metric=True)
    snapshot = shown(table("--test-share", 0.1, classes=classes, model=model, plane=plane))
    predictor, cloud = snapshot.fit.predictor, snapshot.plane.training
    projected = snapshot.plane.origin + cloud.coordinates @ snapshot.plane.directions
    share = np.mean(
        predictor.predict(projected) == predictor.predict(snapshot.sample.x[cloud.rows])
    )

    assert picture_agreement(snapshot) == pytest.approx(share, abs=0.03)
    plot = boundary_plot(snapshot)
    assert plot.headline.text.startswith("only a slice")
    assert "field" not in plot.marks
    assert plane != "metric" or plot.x.title.endswith("signal")


def test_two_kernel_components_are_exact_for_a_model_of_two(table):
    snapshot = shown(table("--test-share", 0.1, model=replace(BY_HAND, dim=2), plane="kernel"))
    x, cloud = snapshot.sample.x, snapshot.plane.training
    gram = metrics.pairwise.rbf_kernel(x, gamma=0.5 / snapshot.fit.spec.sigma**2)
    values, vectors = np.linalg.eigh(gram)
    components = (vectors * np.sqrt(values.clip(0)))[cloud.rows, :-3:-1]
    np.testing.assert_allclose(np.abs(cloud.coordinates), np.abs(components), atol=1e-6)
    assert picture_agreement(snapshot) > 0.97


@pytest.mark.parametrize("classes", [2, 3])
def test_rows_have_the_scores_of_cross_validation_and_the_curves_follow(table, classes):
    snapshot = shown(table(classes=classes, study="errors"))
    data, scores = snapshot.sample, best_scores(snapshot)
    folds = PredefinedSplit(np.argmax([held for _, held in folds_of(data)], axis=0))
    peer = make_pipeline(StandardScaler(), KPMClassifier(dim=6))
    expected = cross_val_predict(peer, data.x, data.labels, cv=folds, method="decision_function")

    np.testing.assert_allclose(scores.scores, expected, atol=1e-5)
    wrong = np.count_nonzero(scores.is_wrong)
    assert wrong / len(data.x) == snapshot.get(VALIDATION).assessment.error
    assert scores.is_wrong[scores.worst_first].tolist() == [True] * wrong + [False] * (90 - wrong)
    leads = expected if classes == 2 else expected[:, -1] - expected[:, :-1].max(axis=1)
    is_own, ranking = data.labels == classes - 1, snapshot.get(RANKING)
    assert ranking.roc.area == pytest.approx(metrics.roc_auc_score(is_own, leads))
    for alarms, recall, threshold in zip(
        ranking.roc.x, ranking.roc.y, ranking.roc.thresholds, strict=True
    ):
        is_given = scores.leads(classes - 1) >= threshold
        assert (is_given[~is_own].mean(), is_given[is_own].mean()) == pytest.approx(
            (alarms, recall)
        )


def test_a_row_is_named_by_its_line_and_id_whatever_is_held_out_or_hidden(table):
    settings = table("--classes", "c", "a", classes=3, model=replace(BY_HAND, known_labels=30))
    snapshot = shown(settings)
    lines = settings.source.table.texts(1, slice(None))
    for row in (0, 7, 29):
        where, label, *_ = describe_row(snapshot, row)
        k = int(where.partition("=p")[2])
        assert (where, label) == (f"line {k + 3}, id =p{k}", f"class {'abc'[k % 3]}")
        assert snapshot.sample.in_units(snapshot.sample.x)[row, 0] == pytest.approx(float(lines[k]))


@pytest.mark.parametrize("classes", [2, 3])
def test_a_threshold_moves_every_prediction_and_is_saved(table, tmp_path, classes, capsys):
    settings = table("--test-share", 0.4, classes=classes).with_threshold("b", 1.25)
    save_scene(Scene(explore=settings), tmp_path / "s.kpm")
    snapshot = shown(settings := load_scene(tmp_path / "s.kpm").explore)
    data, peer = snapshot.sample, peer_of(snapshot)

    def expected(x):
        scores = peer.decision_function(x)
        return (scores >= 1.25) * 1 if classes == 2 else (scores - [0, 1.25, 0]).argmax(axis=1)

    assert (expected(data.x) != peer.predict(data.x)).any()
    np.testing.assert_array_equal(snapshot.fit.predicted, expected(data.x))
    error = np.mean(expected(data.x_test) != data.labels_test)
    assert snapshot.get(TEST).error == pytest.approx(error)
    assert snapshot.get(TEST_CURVES).losses[5] == pytest.approx(error)
    assert picture_agreement(snapshot) == 1
    given = np.array(predict(model_of(settings), tmp_path / "wide.csv").predictions, dtype=object)
    assert given[given != None][data.rows[1]].tolist() == ["abc"[k] for k in expected(data.x_test)]  # noqa: E711
    save_script(snapshot, tmp_path / "fit.py")
    runpy.run_path(str(tmp_path / "fit.py"))["data"].close()
    assert float(capsys.readouterr().out.split()[-1]) == pytest.approx(error)


def test_columns_are_ranked_and_their_effect_is_scikit_learns(table):
    snapshot = shown(table("--test-share", 0.1, study="columns"))
    found, data, peer = snapshot.get(columns.COLUMNS), snapshot.sample, peer_of(snapshot)
    assert (found.chosen, found.shares) == ("signal", report_on(snapshot)["importances"])

    def effect(feature, values):
        grid = {feature: (values - data.offset[feature]) / data.scale[feature]}
        options = {"custom_values": grid, "response_method": "decision_function"}
        return partial_dependence(peer, data.x, [feature], **options)["average"][0]

    means = found.dependence.scores.mean(axis=1)
    np.testing.assert_allclose(means, effect(0, found.dependence.values), atol=1e-6)
    colour = shown(snapshot.settings.changed("view", column="colour")).get(columns.COLUMNS)
    assert sorted(colour.dependence.categories) == ["<b>blue", "red"]
    means = colour.dependence.scores.mean(axis=1)
    np.testing.assert_allclose(means, effect(3, np.array([0.0, 1.0])), atol=1e-6)


def test_a_column_of_a_bundled_set_is_left_out():
    settings = Settings(source=find_source("wine"), model=BY_HAND)
    whole = settings.source.load()
    fewer = columns.without_column(settings, whole, "ash")
    np.testing.assert_allclose(fewer.source.load().x, np.delete(whole.x, 2, axis=1))
    assert columns.left_out_names(fewer.source) == ("ash",)


def test_a_column_that_is_put_back_has_the_use_that_it_was_given(table):
    settings = table("--text", "other", plane="columns", axes=(0, 2))
    whole = settings.source.load()
    fewer = columns.without_column(settings, whole, "noise")
    assert fewer.source.load().feature_names[fewer.view.axes[1]] == whole.feature_names[2]
    fewest = columns.without_column(fewer, fewer.source.load(), "other")
    assert fewest.source.load().feature_names == ("signal", "colour = red")
    assert fewest.changed("source", left_out=()).source == settings.source


def test_a_constant_model_has_no_ranking_of_columns(tmp_path):
    source = source_of(write_rare_class(tmp_path / "rare.csv"), "--test-share", 0.1)
    snapshot = shown(
        Settings(source=source, model=replace(BY_HAND, dim=1), view=View(study="columns"))
    )
    assert columns.importance_plot(snapshot).message == columns.CONSTANT


def test_the_strip_has_each_functions_values_by_class_and_its_change_of_risk(table):
    snapshot = shown(table("--test-share", 0.1, classes=3, first_function=1))
    values, labels = snapshot.fit.basis.values, snapshot.sample.labels
    for number, profile in snapshot.thumbnails.items():
        centres = profile.densities @ profile.values / profile.densities.sum(axis=1)
        means = [values[labels == code, number - 1].mean() for code in range(3)]
        np.testing.assert_allclose(centres, means, atol=0.05)
    changes = np.diff(peer_of(snapshot).risk_path_[2])
    assert f"risk −{-changes.min():.3f}" in strip_gallery(snapshot).captions[changes.argmin() + 1]


def test_each_new_panel_exports(table, tmp_path):
    save_scene(
        Scene(explore=table(classes=3, model=replace(BY_HAND, max_dim=6))), tmp_path / "s.kpm"
    )

    def numbers(panel):
        assert main(["figure", str(tmp_path / "s.kpm"), "--panel", panel, "-o", str(out)]) == 0
        return list(csv.DictReader(out.read_text("utf-8-sig").splitlines()))

    out = tmp_path / "out.csv"
    rows = numbers("rows")
    assert sorted(row["id"] for row in rows) == sorted(f"'=p{k}" for k in range(90))
    wrong = [row for row in rows if row["class"] == "b" != row["prediction"]]
    summary = {row["series"]: row for row in numbers("classes")}
    assert float(summary["error of b"]["y"]) == pytest.approx(100 * len(wrong) / 30)
    assert summary["D of b"]["value"] == "6"
    bars = [row for row in numbers("importance") if row["series"] == "importance"]
    assert (bars[0]["y"], sum(float(row["x"]) for row in bars)) == ("signal", pytest.approx(100))
    for panel, series in (
        ("dependence", "mean for a"),
        ("roc", "curve"),
        ("precision-recall", "curve"),
    ):
        assert series in {row["series"] for row in numbers(panel)}
