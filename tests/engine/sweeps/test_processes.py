"""Sweeps on this machine's cores."""

import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from kpm_engine.data.sources.sources import find_source
from kpm_engine.machine.selection.problem import FoldPlan
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.runtime.messages import SettingError, require_whole
from kpm_engine.runtime.parallel import processes, workers
from kpm_engine.runtime.parallel.sweep import WorkItem, sweep
from kpm_engine.runtime.parallel.workers import available_workers, using_workers
from kpm_engine.runtime.task import Cancelled, Watcher, checkpoint, watching
from tests.support import ROOT, SOURCES, fit_model, run


def results_of(works):
    kept = {}
    tasks = [
        WorkItem("Working", work, partial(kept.__setitem__, k)) for k, work in enumerate(works)
    ]
    sweep(tasks, len(tasks))
    return [kept[k] for k in range(len(tasks))]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        checkpoint()
        time.sleep(0.01)


@pytest.mark.parametrize(
    "command",
    [
        "benchmark moons iris --select cv-dim,slope --splits 3 --max-dim 6",
        "spectrum --law moons --sigma 1 --repeats 3",
    ],
)
def test_results_do_not_depend_on_the_number_of_workers(ask, handed_out, command):
    alone, _ = ask(*command.split(), "--jobs", 1)
    assert not handed_out
    assert ask(*command.split(), "--jobs", 2)[0] == alone
    assert handed_out
    assert multiprocessing.active_children() == []


def test_folds_come_back_from_workers_and_are_not_solved_again(handed_out):
    data = find_source("moons").load()
    (alone,), (helped,) = (fit_model(data, ModelSettings(dim=1)).problems for _ in range(2))
    with using_workers(1):
        expected = alone.trials(FoldPlan(5, 5, 1, 8, stops_early=False))
    with using_workers(2):
        trials = helped.trials(FoldPlan(5, 5, 1, 8, stops_early=False))
        count = len(handed_out)
        helped.trials(FoldPlan(5, 5, 1, 6, stops_early=False))
    assert 0 < count == len(handed_out)
    assert (len(alone.path), len(helped.path)) == (8, 8)  # the whole path is solved beside them
    for trial, other in zip(trials, expected, strict=True):
        np.testing.assert_equal(vars(trial), vars(other))


def test_a_worker_starts_with_the_variable_that_limits_apples_blas(handed_out, monkeypatch):
    monkeypatch.setenv("VECLIB_MAXIMUM_THREADS", "4")
    with using_workers(2):
        assert "1" in results_of([lambda: os.environ["VECLIB_MAXIMUM_THREADS"]] * 3)


def test_a_task_has_one_blas_thread_and_no_workers_of_its_own(handed_out, monkeypatch):
    def look():
        threads = {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}
        return os.getpid(), threads - {1}, available_workers()

    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    with threadpool_limits(2, "blas"):
        before = look()
        with using_workers(2):
            seen = results_of([look] * 3)
        assert look() == before
    assert len({pid for pid, *_ in seen}) == 2
    assert [rest for _, *rest in seen] == [[set(), None]] * 3


@pytest.mark.parametrize("is_every_worker_killed", [False, True])
def test_a_killed_worker_loses_nothing(handed_out, monkeypatch, tmp_path, is_every_worker_killed):
    monkeypatch.setattr(workers, "MAX_LOSSES", 2)
    caller, grave = os.getpid(), tmp_path / "killed"

    def square(number):
        if os.getpid() != caller and (is_every_worker_killed or not grave.exists()):
            grave.touch()
            os._exit(9)
        return number**2

    def outlast_two_pools():
        wait_for(lambda: len(handed_out) > 2)
        return 0

    with using_workers(2):
        squares = results_of([outlast_two_pools, *(partial(square, k) for k in range(1, 8))])
    assert squares == [k**2 for k in range(8)]
    assert grave.exists()
    assert (handed_out[-1].exception() is not None) == is_every_worker_killed


def test_a_workers_refusal_reaches_the_caller_whole(handed_out):
    with pytest.raises(SettingError, match="size must be"), using_workers(2):
        results_of([os.getpid, partial(require_whole, "size", 0, 1)])


def test_cancelling_ends_a_worker_that_never_reaches_a_checkpoint(eager, tmp_path):
    begun = tmp_path / "begun"

    class OnceBegun(Watcher):
        def should_stop(self):
            return begun.exists()

    def stall():
        begun.touch()
        time.sleep(600)

    with pytest.raises(Cancelled), watching(OnceBegun()), using_workers(2):
        results_of([partial(wait_for, lambda: False), stall])
    assert multiprocessing.active_children() == []


def test_a_system_that_allows_no_processes_still_gets_its_results(eager, monkeypatch):
    def refuse(*arguments, **options):
        raise OSError("no semaphores")

    monkeypatch.setattr(processes, "ProcessPoolExecutor", refuse)
    with using_workers(2):
        assert results_of([os.getpid] * 3) == [os.getpid()] * 3


def test_by_default_a_sweep_stays_in_the_process(handed_out):
    assert results_of([os.getpid] * 3) == [os.getpid()] * 3


def test_short_work_imports_neither_joblib_nor_dask():
    code = (
        "import sys, kpm_gui.launch, kpm_engine.cli.commands\n"
        "from kpm_engine.runtime.parallel import sweep, workers\n"
        "with workers.using_workers(): sweep.sweep([sweep.WorkItem('', int, int)] * 2, 2)\n"
        "print({'joblib', 'dask', 'cloudpickle'} & set(sys.modules))"
    )
    assert run(sys.executable, "-c", code, PYTHONPATH=SOURCES).stdout.strip() == "set()"


@pytest.mark.skipif(sys.platform != "linux", reason="needs process groups and XDG_CACHE_HOME")
@pytest.mark.parametrize("ending", ["Ctrl+C", "kill"])
def test_an_ended_command_leaves_a_journal_and_no_process(tmp_path, ending):
    environment = {**os.environ, "XDG_CACHE_HOME": str(tmp_path), "PYTHONPATH": ""}
    environment["TMPDIR"] = str(tmp_path)
    arguments = ["benchmark", "moons", "--select", "slope", "--splits", "1000", "--jobs", "2"]

    def has_worker():
        return any("LokyProcess" in " ".join(child.cmdline()) for child in command.children())

    def is_gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    with psutil.Popen(
        [sys.executable, ROOT / "main.py", *arguments],
        cwd=tmp_path,
        env=environment,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        start_new_session=True,
        preexec_fn=partial(signal.signal, signal.SIGINT, signal.SIG_DFL),
    ) as command:
        try:
            wait_for(lambda: any(tmp_path.rglob("*.jsonl")) and has_worker())
            children = command.children()
        finally:
            if ending == "kill":
                command.kill()
            else:
                os.killpg(command.pid, signal.SIGINT)  # as a terminal does
        remarks = command.communicate(timeout=120)[1]
    wait_for(lambda: all(map(is_gone, children)))
    assert any(tmp_path.rglob("*.jsonl"))
    assert not any(tmp_path.glob("kpm-sweep-*"))
    if ending == "Ctrl+C":
        assert command.returncode == 130
        assert "Traceback" not in remarks
        assert "Warning" not in remarks


def test_large_tasks_and_results_leave_no_file_or_thread(handed_out, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    large, threads = np.arange(300_000), set(threading.enumerate())
    with using_workers(2):
        results = results_of([large.copy] * 3)
    assert handed_out
    np.testing.assert_array_equal(results, [large] * 3)
    assert not any(tmp_path.glob("kpm-sweep-*"))
    wait_for(lambda: set(threading.enumerate()) <= threads)


def test_the_folder_is_private_and_waits_for_a_worker_that_can_remove_it(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with closing(processes.Processes(1)) as pool:
        wait_for(pool.width)
        assert not any(tmp_path.glob("kpm-sweep-*"))
        assert pool.result(pool.submit(int)) == 0
        (folder,) = tmp_path.glob("kpm-sweep-*")
        assert sys.platform == "win32" or folder.stat().st_mode & 0o077 == 0


def test_a_full_disk_leaves_the_tasks_to_the_caller(handed_out, monkeypatch):
    def refuse(path, contents):
        raise OSError("No space left on device")

    monkeypatch.setattr(Path, "write_bytes", refuse)
    with using_workers(2):
        assert results_of([os.getpid] * 3) == [os.getpid()] * 3
    assert handed_out
