import threading

import pytest

from kpm_engine.machine.settings import ModelSettings
from kpm_engine.runtime import worker as worker_module
from kpm_engine.runtime.messages import InputError
from kpm_engine.runtime.task import checkpoint
from kpm_engine.runtime.worker import Worker
from kpm_engine.workspaces.explore.settings import Settings

PATIENCE = 60


class GatedExplorer:
    """Waits at a gate, then publishes a preview and a refinement, with checkpoints between."""

    def __init__(self):
        self.started, self.gate = threading.Event(), threading.Event()

    def run(self, settings, publish):
        self.started.set()
        assert self.gate.wait(PATIENCE)
        if settings.model.dim == 13:
            raise InputError("unlucky")
        for stage in ("preview", "refined"):
            checkpoint()
            publish((stage, settings.model.dim))


@pytest.fixture
def rig(monkeypatch):
    monkeypatch.setattr(worker_module, "PREVIEW_GRACE_SECONDS", PATIENCE)
    monkeypatch.setattr(worker_module, "THOROUGH_SECONDS", 0)
    events, explorer = [], GatedExplorer()
    worker = Worker(events.append, explorer)
    yield worker, explorer, events
    explorer.gate.set()
    assert worker.close(PATIENCE)


def ask(worker, dim):
    worker.request(Settings(model=ModelSettings(dim=dim)))


def test_a_preview_finishes_a_refinement_gives_way_and_only_the_newest_request_waits(rig):
    worker, explorer, events = rig
    ask(worker, 1)
    assert explorer.started.wait(PATIENCE)
    ask(worker, 2)
    ask(worker, 3)
    explorer.gate.set()
    assert worker.wait_until_idle(PATIENCE)
    assert events == [("preview", 1), ("preview", 3), ("refined", 3)]


def test_now_and_then_a_job_may_finish_although_a_newer_one_waits(rig, monkeypatch):
    worker, explorer, events = rig
    monkeypatch.setattr(worker_module, "THOROUGH_SECONDS", PATIENCE)
    ask(worker, 1)
    assert explorer.started.wait(PATIENCE)
    ask(worker, 2)
    explorer.gate.set()
    assert worker.wait_until_idle(PATIENCE)
    assert events[:3] == [("preview", 1), ("refined", 1), ("preview", 2)]


def test_a_failure_is_delivered_and_the_worker_goes_on(rig):
    worker, explorer, events = rig
    explorer.gate.set()
    for dim in (13, 2):
        ask(worker, dim)
        assert worker.wait_until_idle(PATIENCE)
    assert (str(events[0].error), events[-1]) == ("unlucky", ("refined", 2))


def test_a_replaced_request_passes_its_preparation_on(rig):
    worker, explorer, events = rig
    ask(worker, 1)
    assert explorer.started.wait(PATIENCE)
    worker.request(Settings(), prepare=lambda: events.append("prepared"))
    ask(worker, 3)
    explorer.gate.set()
    assert worker.wait_until_idle(PATIENCE)
    assert events == [("preview", 1), "prepared", ("preview", 3), ("refined", 3)]


def test_closing_stops_even_a_preview_and_delivers_nothing_more(rig):
    worker, explorer, events = rig
    ask(worker, 1)
    assert explorer.started.wait(PATIENCE)
    assert not worker.close(0)
    explorer.gate.set()
    assert worker.close(PATIENCE)
    assert events == []
