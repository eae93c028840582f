import json
from concurrent.futures import wait

import pytest

from kpm_engine.runtime.parallel import workers
from kpm_engine.runtime.parallel.processes import Processes
from kpm_gui.launch import main


@pytest.fixture
def eager(monkeypatch):
    """Processes start for any work, however short."""
    monkeypatch.setattr(workers, "SECONDS_ALONE", 0)
    monkeypatch.setattr(workers, "SECONDS_WORTH_SHARING", 0)


@pytest.fixture
def handed_out(eager, monkeypatch):
    """List the workers' futures. The caller waits for each, so it cannot outrun them."""
    futures, submit = [], Processes.submit

    def submit_and_wait(pool, work):
        futures.append(submit(pool, work))
        assert wait(futures, timeout=120).not_done == set()
        return futures[-1]

    monkeypatch.setattr(Processes, "width", lambda pool: 1)
    monkeypatch.setattr(Processes, "submit", submit_and_wait)
    return futures


@pytest.fixture
def ask(capsys):
    """A command's JSON, and what it wrote to standard error."""

    def ask(*arguments):
        status = main([*map(str, arguments), "--json"])
        output, remarks = capsys.readouterr()
        assert status == 0, remarks
        return json.loads(output), remarks

    return ask
