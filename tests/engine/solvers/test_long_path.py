"""A long curve solves only some of its dimensions, and chooses only among those."""

from functools import partial

import numpy as np
import pytest

from kpm_engine.data.sources.sources import Generated
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.machine.solvers import path
from kpm_engine.runtime.parallel.threads import on_threads
from kpm_engine.runtime.parallel.workers import using_workers
from kpm_engine.runtime.task import Cancelled, Watcher, announce_slow_work, checkpoint, watching
from tests.support import fit_model


def test_a_skipping_path_is_exact_wherever_it_is_used(monkeypatch):
    monkeypatch.setattr(path, "MIN_SKIPPING_ENTRIES", 0)
    data = Generated(name="spirals", noise=0.2, size=300).load()
    whole, thin = (
        fit_model(data, ModelSettings(select="slope", sigma=0.4, max_dim=last))
        for last in (50, None)
    )
    dense, sparse = (one.problems[0].risk(50) for one in (whole, thin))
    solved = np.array([d for d in range(1, 51) if d < 18 or d in path.SOLVED_DIMENSIONS])
    assert len(solved) == 27
    np.testing.assert_allclose(
        sparse, np.interp(range(1, 51), solved, dense[solved - 1]), atol=1e-6
    )
    assert thin.dimensions[0] < 18 or thin.dimensions[0] in path.SOLVED_DIMENSIONS
    by_hand = thin.problems[0].path.solution_at(33)
    assert by_hand.clipped_risk == pytest.approx(dense[32], abs=1e-6)
    assert thin.problems[0].path.solved_up_to(33) == 31


def test_threads_keep_the_order_and_stop_when_cancelled():
    class Impatient(Watcher):
        def should_stop(self):
            return bool(begun)

    def slow(value):
        announce_slow_work()
        return value

    def endless():
        announce_slow_work()
        begun.append(1)
        while True:
            checkpoint()

    begun = []
    with using_workers(2):
        assert on_threads("", [partial(slow, k) for k in range(3)]) == [0, 1, 2]
        with watching(Impatient()), pytest.raises(Cancelled):
            on_threads("", [endless, endless])
