import dataclasses

import numpy as np
import pytest
from msgspec.structs import replace
from sklearn.svm import SVC

from kpm_engine.data.sources.sources import Generated, find_source
from kpm_engine.machine.settings import WAYS, ModelSettings
from kpm_engine.results.assessment import on_test_rows
from kpm_engine.runtime.task import Cancelled, Watcher, watching
from kpm_engine.workspaces.explore.choosing.verdict import judge
from kpm_engine.workspaces.explore.explorer import Explorer
from kpm_engine.workspaces.explore.measures.held_out import TEST
from kpm_engine.workspaces.explore.panels import PANELS
from kpm_engine.workspaces.explore.settings import Settings, View
from kpm_engine.workspaces.explore.snapshot import DECISION
from kpm_engine.workspaces.explore.tabs.baseline import BASELINE
from kpm_engine.workspaces.explore.tabs.every_rule import VERDICTS_BY_RULE
from kpm_engine.workspaces.explore.tabs.firmness import FIRMNESS
from kpm_engine.workspaces.explore.tabs.width_map import WIDTH_MAP
from tests.support import fit_model, source_of

MOONS = Generated(name="moons", noise=0.3, size=100)
MODEL = ModelSettings(select="slope", max_dim=15)


def stream(view=None, explorer=None, **model):
    snapshots = []
    settings = Settings(source=MOONS, model=replace(MODEL, **model), view=view or View())
    (explorer or Explorer()).run(settings, snapshots.append)
    assert [s.is_finished for s in snapshots] == [False] * (len(snapshots) - 1) + [True]
    return snapshots


def fit(**model):
    return fit_model(MOONS.load(), replace(MODEL, **model))


def test_every_rule_is_shown_as_it_would_choose():
    last = stream(View(study="trust", panels=("rules",)), dim=3)[-1]
    assert set(last.get(VERDICTS_BY_RULE)) == set(WAYS)
    assert last.get(FIRMNESS) is None  # as its panels are closed
    for name, verdict in last.get(VERDICTS_BY_RULE).items():
        model = fit(select=name)
        assert verdict.dimension == model.dimensions[0]
        assert verdict.error == on_test_rows(model).error


def test_firmness_looks_beyond_the_largest_dimension():
    found = stream(View(study="trust", panels=("by-largest",)))[-1].get(FIRMNESS)
    assert (found.present, found.cuts[-1], len(found.by_draw)) == (15, 30, 30)
    assert found.by_cut[::7] == [fit(max_dim=c).choices[0].dimension for c in found.cuts[::7]]
    assert len(set(found.by_draw)) > 1


def test_one_of_many_classes_is_resampled_under_the_metric_on_show():
    model = replace(MODEL, max_dim=8, learn_metric=True)
    view = View(study="trust", panels=("by-largest",), focus="versicolor")
    snapshot = Explorer().compute(Settings(source=find_source("iris"), model=model, view=view))
    found = snapshot.get(FIRMNESS)
    assert found.by_cut[found.cuts.index(8)] == found.chosen == snapshot.dimension
    far = snapshot.with_part(FIRMNESS, dataclasses.replace(found, chosen=40))
    assert judge(far).text.startswith("The rule's D = 40 is not firm")


def test_the_map_fills_in_with_the_penalised_risk():
    maps = [s.get(WIDTH_MAP) for s in stream(View(study="width")) if WIDTH_MAP not in s.pending]
    solved = [np.isfinite(found.values[:, 0]).sum() for found in maps]
    assert solved == list(range(16))
    risk = fit(sigma=maps[-1].widths[6]).choices[0].risk
    np.testing.assert_allclose(maps[-1].values[6], risk + 0.025 * np.arange(1, 16), atol=1e-6)


def test_test_errors_of_many_functions_are_those_of_the_fit():
    last = stream(sigma=0.3, max_dim=70, dim=70)[-1]
    expected = on_test_rows(fit(sigma=0.3, max_dim=70, dim=70)).error
    assert last.get(TEST).error == pytest.approx(expected)


def test_the_svm_is_scikit_learns():
    last = stream(View(study="svm", svm_cost=3.0))[-1]
    data, rival = last.data, last.get(BASELINE)
    for score in (rival.score, *rival.curve[::4]):
        peer = SVC(C=score.machine.cost, gamma=0.5).fit(data.x, data.labels)
        error = 1 - peer.score(data.x_test, data.labels_test)
        assert score.test_loss == pytest.approx(error, abs=1e-3)
    line = rival.line[~np.isnan(rival.line[:, 0])]
    assert np.abs(SVC(C=3, gamma=0.5).fit(data.x, data.labels).decision_function(line)).max() < 0.05
    assert rival.validated_cost == rival.curve[np.argmin(rival.held_out)].machine.cost


def test_a_dimension_set_by_hand_does_not_wait_for_a_slow_rule():
    *early, last = stream(select="cv-dim", dim=4)
    tested = next(snapshot for snapshot in early if snapshot.get(TEST))
    assert (tested.get(DECISION).rule_choice, tested.dimension) == (None, 4)
    assert tested.get(TEST).error == last.get(TEST).error
    assert last.get(DECISION).rule_choice.dimension == fit(select="cv-dim").choices[0].dimension


@pytest.mark.parametrize("panel", ["by-resample", "rules", "width"])
def test_an_interrupted_study_resumes_to_the_same_result_and_then_costs_nothing(panel):
    class Impatient(Watcher):
        reports = 0

        def progress(self, activity, fraction):
            self.reports += 1

        def should_stop(self):
            return self.reports > 30

    explorer, view = Explorer(), View(study=PANELS[panel].page, panels=(panel,))
    with pytest.raises(Cancelled), watching(Impatient()):
        stream(view, explorer)
    resumed, fresh = stream(view, explorer)[-1], stream(view)[-1]
    found = [snapshot.get(PANELS[panel].parts[0]) for snapshot in (resumed, fresh)]
    np.testing.assert_equal(*(one if isinstance(one, dict) else vars(one) for one in found))
    assert not any(snapshot.filling for snapshot in stream(view, explorer, dim=5))


def test_a_validated_choice_is_doubted_if_the_slope_mostly_gives_another(shared_data):
    source = source_of(shared_data("files/heart_disease.tab"))
    view = View(study="trust", panels=("by-largest",))
    verdict = judge(Explorer().compute(Settings(source=source, view=view)))
    assert verdict.is_doubted
    assert "other values mostly give D = 3" in verdict.text
