import pickle
import sys
import tracemalloc

import numpy as np
import pytest

from kpm_engine import KPMClassifier
from kpm_engine.basis import eigenfunctions as basis
from kpm_engine.data.sources.sources import Generated
from kpm_engine.machine.settings import WAYS
from kpm_engine.machine.spec import KernelPCA
from kpm_engine.machine.tuning import width
from kpm_engine.runtime import memory
from kpm_engine.runtime.messages import InputError
from tests.support import warning_codes

SIZE = basis.MAX_EXACT_POINTS + 1_000


@pytest.fixture(scope="module")
def moons():
    return Generated(name="moons", noise=0.3, size=SIZE).load()


@pytest.mark.parametrize("select", WAYS)
def test_every_rule_works_on_a_low_rank_basis(select, moons):
    model = KPMClassifier(sigma=1.5, select=select, max_dim=12, random_state=0)
    model = pickle.loads(pickle.dumps(model.fit(moons.x, moons.labels)))
    assert model.score(moons.x_test, moons.labels_test) > 0.83
    assert not {"approximate-basis", "not-optimal"} & set(warning_codes(model))


def test_several_weighted_classes_and_a_search_for_the_width(moons, monkeypatch):
    monkeypatch.setattr(width, "MAX_POINTS", 150)
    labels = np.where(moons.x[:, 0] > 1.2, 2, moons.labels)
    model = KPMClassifier(sigma="auto", class_weight="balanced", max_dim=12).fit(moons.x, labels)
    assert model.score(moons.x, labels) > 0.85


def test_a_pickled_estimator_holds_little_more_than_what_predicts():
    data = Generated(name="moons", noise=0.3, size=20_000).load()
    model = KPMClassifier(sigma=0.7071, dim=15).fit(data.x, data.labels)
    stored = pickle.dumps(model)
    again = pickle.loads(stored)
    assert len(stored) < 200_000
    assert again.predict(data.x_test).tolist() == model.predict(data.x_test).tolist()
    assert again.score(data.x_test, data.labels_test) > 0.9
    margins = (2 * data.labels - 1) * again.decision_function(data.x)
    assert len(again.risk_path_) == 15
    assert again.risk_path_[-1] == pytest.approx(np.mean(1 - margins.clip(-1, 1)), abs=1e-6)


def test_a_slow_decay_is_reported_and_no_square_matrix_is_made(moons):
    model = KPMClassifier(kernel="laplacian", sigma=0.3, select="slope", max_dim=20)
    tracemalloc.start()
    try:
        model.fit(moons.x, moons.labels).predict(moons.x)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 8 * SIZE**2 / 15
    assert "approximate-basis" in warning_codes(model)


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"select": "slope", "max_dim": 5_000}, "lower the largest D"),
        ({"select": "cv-dim", "max_dim": 300}, "rule"),
        ({}, "other programs"),
    ],
)
def test_a_fit_too_large_for_the_memory_is_refused_beforehand(settings, advice, moons, monkeypatch):
    monkeypatch.setattr(memory, "available_memory", lambda: 150e6)
    monkeypatch.setattr(KernelPCA, "build", None)
    with pytest.raises(InputError, match=rf"0\.1 GB is available. Train on [\d,]+ .*{advice}"):
        KPMClassifier(**settings).fit(moons.x, moons.labels)


def test_a_container_s_limit_counts(tmp_path, monkeypatch):
    if sys.platform != "linux":
        pytest.skip("control groups belong to Linux")
    monkeypatch.setattr(memory, "CONTROL_GROUPS", tmp_path)
    (tmp_path / "memory.stat").write_text("anon 1000\nanon_thp 5\nfile 9000\n")
    (tmp_path / "memory.max").write_text("max\n")
    assert 1e6 < memory.available_memory() < np.inf
    (tmp_path / "memory.max").write_text("5000\n")
    assert memory.available_memory() == 4000
