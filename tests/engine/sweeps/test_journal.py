"""An interrupted benchmark resumes, and never from results that no longer hold."""

import os

import numpy as np
import pytest

from kpm_engine.data.sources import benchmark_file
from kpm_engine.data.sources.sources import find_source
from kpm_engine.results.benchmark import journal
from kpm_engine.results.benchmark.methods import Split
from kpm_engine.runtime.identity import fingerprint
from kpm_gui.launch import main

FLAGS = ["--select", "slope,svm", "--max-dim", "5", "--splits", "3", "--jobs", "1"]


@pytest.fixture
def table(tmp_path):
    data = find_source("moons").load()
    rows = np.column_stack([data.x, data.labels])[:40]
    np.savetxt(tmp_path / "rows.csv", rows, delimiter=",")
    return tmp_path / "rows.csv"


@pytest.fixture
def splits_run(monkeypatch):
    """Counts the splits that are computed. Ctrl+C is pressed at the third."""
    calls, outcomes = [], Split.outcomes

    def counted(split, methods):
        calls.append(split)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return outcomes(split, methods)

    monkeypatch.setattr(Split, "outcomes", counted)
    return calls


@pytest.fixture
def interrupted(table, splits_run, capsys):
    assert main(["benchmark", str(table), *FLAGS]) == 130
    capsys.readouterr()
    (path,) = journals()
    return path


def journals():
    return list(benchmark_file.cache_folder().rglob("*.jsonl"))


def test_it_resumes_with_the_same_results_and_then_tidies_up(ask, table, interrupted, splits_run):
    resumed, remarks = ask("benchmark", table, *FLAGS)
    assert "Resuming an interrupted run: 4 of 6 fits are done." in remarks
    assert (len(splits_run), journals()) == (4, [])
    fresh, remarks = ask("benchmark", table, *FLAGS)
    assert resumed == fresh
    assert "Resuming" not in remarks


def test_a_damaged_line_costs_only_its_own_fit(ask, table, interrupted):
    interrupted.write_bytes(b'\xff\x00\n[]\n{"key": 1}' + interrupted.read_bytes()[:-20])
    resumed, remarks = ask("benchmark", table, *FLAGS)
    assert "3 of 6" in remarks
    assert resumed == ask("benchmark", table, *FLAGS)[0]


def test_a_shorter_run_leaves_the_longer_ones_fits(ask, table, interrupted):
    assert "2 of 2" in ask("benchmark", table, *FLAGS, "--splits", 1)[1]
    assert "4 of 6" in ask("benchmark", table, *FLAGS)[1]


@pytest.mark.parametrize("change", ["data", "setting", "code", "library"])
def test_nothing_is_resumed_after_a_change(ask, table, interrupted, monkeypatch, change):
    # Even from the same journal: each line answers for itself.
    monkeypatch.setattr("kpm_engine.results.benchmark.run.fingerprint", lambda _: interrupted.stem)
    if change == "data":
        before = table.stat()
        table.write_text(table.read_text().replace("e-01", "e-02", 1))
        os.utime(table, ns=(before.st_atime_ns, before.st_mtime_ns))
    elif change == "code":
        monkeypatch.setattr(journal, "engine_fingerprint", lambda: "edited")
    elif change == "library":
        monkeypatch.setattr(journal, "_library_versions", lambda: ["0"])
    flags = ["--sigma", 2] * (change == "setting")
    assert "Resuming" not in ask("benchmark", table, *FLAGS, *flags)[1]


def test_a_generators_split_has_the_same_fingerprint_each_time_it_is_drawn():
    first, second = (find_source("moons").load() for _ in range(2))
    assert fingerprint(first) == fingerprint(second)
    second.x_test[5_000, 0] += 1e-12
    assert fingerprint(first) != fingerprint(second)


def test_old_journals_are_removed(ask, table, interrupted):
    for number in range(2 * journal.MAX_JOURNALS):
        interrupted.with_name(f"{number}.jsonl").touch()
    ask("benchmark", table, *FLAGS)
    assert 0 < len(journals()) <= journal.MAX_JOURNALS
    for path in journals():
        os.utime(path, (1e9, 1e9))
    ask("benchmark", table, *FLAGS)
    assert journals() == []


def test_a_cache_that_cannot_be_written_is_mentioned_once(ask, table):
    benchmark_file.cache_folder().write_text("a file in the folder's place")
    rows, remarks = ask("benchmark", table, *FLAGS)
    assert (rows[0]["splits"], remarks.count("cannot resume")) == (3, 1)
