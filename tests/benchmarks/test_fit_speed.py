"""Whole fits, with D chosen by the slope heuristic, from 400 points to a million."""

import json
import sys
from statistics import median
from time import perf_counter

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog
from sklearn.svm import SVC

from kpm_engine import KPMClassifier
from kpm_engine.basis.kernels import Gaussian
from kpm_engine.data.sources.sources import Generated
from kpm_engine.machine.selection.staircase import best_dimension, staircase
from kpm_gui.launch import main
from tests.support import ROOT, run

SIGMA = 0.7071
MAX_DIM = 50

needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")


def moons(size):
    return Generated(name="moons", noise=0.3, size=size).load()


def our_fit(data):
    return KPMClassifier(sigma=SIGMA, select="slope", max_dim=MAX_DIM).fit(data.x, data.labels).dim_


def svc_fit(data):
    return SVC(C=1, gamma=0.5 / SIGMA**2).fit(data.x, data.labels)


def textbook_fit(data):
    """`eigh`, then a fresh primal programme for each D."""
    n, signs = len(data.x), 2.0 * data.labels - 1
    vectors = np.linalg.eigh(Gaussian(SIGMA)(data.x, data.x) / n)[1][:, ::-1]
    risk = []
    for dimension in range(1, MAX_DIM + 1):
        rows = signs[:, None] * np.column_stack([np.ones(n), n**0.5 * vectors[:, :dimension]])
        solution = linprog(
            np.concatenate([np.zeros(dimension + 1), np.ones(n)]),
            A_ub=-sparse.hstack([sparse.csr_array(rows), sparse.eye_array(n)]),
            b_ub=-np.ones(n),
            bounds=[(None, None)] * (dimension + 1) + [(0, None)] * n,
        )
        risk.append(np.mean(1 - np.clip(rows @ solution.x[: dimension + 1], -1, 1)))
    return best_dimension(np.array(risk), 2 * staircase(np.array(risk)).longest_jump().slope)


def seconds(fit, data):
    start = perf_counter()
    fit(data)
    return perf_counter() - start


def by_turns(rounds, *contenders):
    """The median time of each fit on its data."""
    times = [[seconds(*contender) for contender in contenders] for _ in range(rounds)]
    return [median(column) for column in zip(*times, strict=True)]


def in_a_fresh_process(size):
    """The seconds of one fit, and the most bytes that the whole process held."""
    result = run(sys.executable, __file__, size, PYTHONPATH=f"{ROOT}:{ROOT / 'engine'}")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


@pytest.fixture
def show(capsys):
    our_fit(moons(3_000))  # pays for the imports

    def write(line):
        with capsys.disabled():
            print(f"\n{line}")

    return write


def test_400_points_against_the_textbook_method(show):
    data = moons(400)
    assert our_fit(data) == textbook_fit(data)
    ours, theirs = by_turns(5, (our_fit, data), (textbook_fit, data))
    show(f"n = 400: {ours:.3f} s, textbook {theirs:.2f} s: {theirs / ours:.1f}× (target 17×)")
    assert theirs / ours >= 17


def test_50_000_points_against_one_svc(show):
    data = moons(50_000)
    ours, theirs = by_turns(1, (our_fit, data), (svc_fit, data))
    show(f"n = 50,000: {ours:.1f} s, SVC {theirs:.1f} s: {theirs / ours:.1f}× (target 2.5×)")
    assert theirs / ours >= 2.5


def test_200_000_points_against_20_000(show):
    small, large = by_turns(3, (our_fit, moons(20_000)), (our_fit, moons(200_000)))
    show(f"n = 200,000: {large:.1f} s, 20,000 {small:.2f} s: {large / small:.1f}× (at most 13×)")
    assert large / small <= 13


@needs_linux
@pytest.mark.parametrize(("size", "most"), [(200_000, 1.5e9), (1_000_000, 5 * 1.5e9)])
def test_memory(size, most, show):
    time, peak = in_a_fresh_process(size)
    show(f"n = {size:,}: {time:.1f} s and {peak / 1e6:.0f} MB (under {most / 1e6:.0f} MB)")
    assert peak < most


if __name__ == "__main__":
    from pathlib import Path

    taken = seconds(our_fit, moons(int(sys.argv[1])))
    # Not `getrusage`, whose figure starts at the parent's.
    status = Path("/proc/self/status").read_text(encoding="ascii")
    print(json.dumps([taken, 1024 * int(status.partition("VmHWM:")[2].split()[0])]))


def test_predicting_from_a_scene_against_its_fit(shared_data, tmp_path, capsys):
    def seconds(*arguments):
        start = perf_counter()
        assert main([*map(str, arguments)]) == 0
        return perf_counter() - start

    ratios = {}
    for name in ("classes/pima", "classes/splice", "numbers/concrete", "telco-churn"):
        table, scene, rows = (
            shared_data(f"tables/{name}.csv"),
            tmp_path / "s.kpm",
            tmp_path / "n.csv",
        )
        header, *lines = table.read_text("utf-8").splitlines()
        rows.write_text("\n".join([header, *(3 * lines)[:2_000]]), "utf-8")
        fit = seconds("fit", table, "--save", scene, "--jobs", 1)
        ratios[name] = median(seconds("predict", scene, rows) for _ in range(3)) / fit
    with capsys.disabled():
        print("\npredicting 2,000 rows over fitting:", {n: round(r, 3) for n, r in ratios.items()})
    assert max(ratios.values()) < 0.1
