"""Sweeps on a Dask cluster of the tests' own, on loopback."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from functools import partial

import pytest

from kpm_engine.runtime.messages import InputError
from kpm_engine.runtime.parallel import cluster
from kpm_engine.runtime.parallel.sweep import WorkItem, sweep
from kpm_engine.runtime.parallel.workers import using_workers
from kpm_gui.launch import main
from tests.support import ROOT, write_benchmarks

PRIVATE = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextmanager
def dask(folder, *arguments, engine=""):
    """In a folder of its own, with no way to the benchmarks."""
    variables = {"PYTHONPATH": str(engine), "KPM_DATA": "", "DASK_TEMPORARY_DIRECTORY": str(folder)}
    command = [sys.executable, "-m", "dask", *arguments, *PRIVATE]
    options = {"cwd": folder, "env": {**os.environ, **variables}, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def worker(folder, address):
    flags = ["--no-nanny", "--nthreads", "1"]
    return dask(folder, "worker", address, *flags, engine=ROOT / "engine")


@contextmanager
def scheduler(folder):
    """Yields the process and its address."""
    pytest.importorskip("distributed")
    card = folder / "scheduler.json"
    with dask(folder, "scheduler", "--port", "0", "--scheduler-file", card) as process:
        while not (card.exists() and card.read_text().rstrip().endswith("}")):
            assert process.poll() is None
            time.sleep(0.02)
        yield process, json.loads(card.read_text())["address"]


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    with scheduler(folder) as (_, address), worker(folder, address):
        yield address


def refusal(capsys, address):
    assert main(["benchmark", "iris", "--splits", "2", "--scheduler", address]) == 2
    return capsys.readouterr().err


def test_a_cluster_without_the_files_gives_the_same_results(ask, address, tmp_path, monkeypatch):
    write_benchmarks(tmp_path / "benchmarks.mat")
    (tmp_path / "rows.csv").write_text("\n".join(f"{k},{k % 7},{k % 2}" for k in range(40)))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KPM_DATA", ".")
    for command in (
        "benchmark heart rows.csv moons --select cv-dim --splits 2 --max-dim 5",
        "spectrum --repeats 2",
    ):
        here, _ = ask(*command.split(), "--jobs", 1)
        assert ask(*command.split(), "--scheduler", address)[0] == here


def test_a_killed_worker_loses_nothing(address, tmp_path):
    kept = []
    with ExitStack() as stack:
        doomed = stack.enter_context(worker(tmp_path, address))
        grave = tmp_path / "killed"

        def echo(number, doomed=doomed.pid):
            if os.getpid() == doomed or os.getppid() == doomed:  # Windows has a launcher between
                grave.touch()
                os._exit(9)
            deadline = time.monotonic() + 120
            while not grave.exists() and time.monotonic() < deadline:
                time.sleep(0.01)
            return number

        workers = stack.enter_context(using_workers(scheduler=address))
        while workers.pool.width() < 2:
            assert doomed.poll() is None
            time.sleep(0.02)
        sweep([WorkItem("Echoing", partial(echo, k), kept.append) for k in range(6)], 6)
    assert (sorted(kept), grave.exists()) == (list(range(6)), True)


def test_workers_with_other_code_are_refused(address, capsys, monkeypatch):
    monkeypatch.setattr(cluster._RunOnLoad, "__reduce__", lambda _: (check, ("other", b"")))
    check = cluster._run_if_same_engine
    assert "Install the same version" in refusal(capsys, address)


def test_a_scheduler_that_is_lost_is_reported(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "SECONDS_TO_CONNECT", 1)

    def tasks():
        yield WorkItem("Waiting", int, print)
        process.kill()
        yield WorkItem("Waiting", int, print)

    with (
        scheduler(tmp_path) as (process, address),
        pytest.raises(InputError, match="was lost"),
        using_workers(scheduler=address),
    ):
        sweep(tasks(), 2)


def test_an_address_with_no_scheduler_gets_one_line(capsys, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        (line,) = refusal(capsys, f"tcp://127.0.0.1:{deaf.getsockname()[1]}").splitlines()
    assert "No Dask scheduler answers" in line


def test_without_dask_it_says_what_to_install(capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    (line,) = refusal(capsys, "inproc://unused").splitlines()
    assert "pip install distributed" in line
    assert "needs an address" in refusal(capsys, " ")
