"""How long a clean CSV takes to become points, against numpy.loadtxt and against its own size."""

import tracemalloc
from statistics import median

import numpy as np

from kpm_engine.data.columns.roles import assign_roles
from tests.benchmarks.timing import seconds
from tests.support import source_of


def write(path, rows):
    random = np.random.default_rng(0)
    block = np.column_stack([random.normal(size=(100_000, 19)), random.integers(2, size=100_000)])
    np.savetxt(path, block, fmt=["%.6f"] * 19 + ["%d"], delimiter=",")
    header = ",".join([*(f"x{k}" for k in range(19)), "label"]) + "\n"
    path.write_text(header + path.read_text() * (rows // 100_000))
    return path


def load(path):
    assign_roles.cache_clear()
    return source_of(path).load()


def peak_bytes(path):
    tracemalloc.start()
    load(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def test_against_loadtxt_and_at_ten_times_the_rows(tmp_path, show):
    small, large = write(tmp_path / "small.csv", 100_000), write(tmp_path / "large.csv", 1_000_000)
    rounds = [
        (
            seconds(np.loadtxt, small, delimiter=",", skiprows=1),
            seconds(load, small),
            seconds(load, large),
        )
        for _ in range(5)
    ]
    peer, ours, tenfold = map(median, zip(*rounds, strict=True))
    growth = peak_bytes(large) / peak_bytes(small)
    show(f"100,000 × 20: {ours:.2f} s, {ours / peer:.2f} times loadtxt")
    show(f"ten times the rows: {tenfold / ours:.1f}× the time, {growth:.1f}× the memory")
    assert ours <= 10 * peer  # which finds no layout, types, roles or copies
    assert max(tenfold / ours, growth) <= 20
