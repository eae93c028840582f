"""Each kind of sweep on two cores against one, with the workers' start-up included."""

from time import perf_counter

import joblib
import pytest

from kpm_engine.data.dataset import MAX_TRAINING_POINTS
from kpm_engine.data.sources.sources import Generated
from kpm_engine.machine.compilation import compile_settings
from kpm_engine.machine.kpm import build_basis, problems_of
from kpm_engine.machine.selection.problem import FoldPlan
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.runtime.cache import Cache
from kpm_engine.runtime.parallel.workers import using_workers
from tests.support import run_main

POINTS = min(100_000, MAX_TRAINING_POINTS)

pytestmark = pytest.mark.skipif(joblib.cpu_count() < 2, reason="needs two cores")


@pytest.fixture
def compare(show):
    def compare(title, work):
        seconds, results = [], []
        for jobs in (1, 2):
            start = perf_counter()
            results.append(work(jobs))
            seconds.append(perf_counter() - start)
        one, two = seconds
        show(f"{title}: {one:.1f} s on one core, {two:.1f} s on two, {one / two:.2f}×")
        assert results[0] == results[1]
        assert two <= 1.5 * one

    return compare


@pytest.mark.parametrize("command", ["benchmark --table 6.3", "spectrum --repeats 500"])
def test_a_whole_command(official_benchmarks, compare, tmp_path, command):
    def output(jobs):
        finished = run_main(*command.split(), "--json", "--jobs", jobs, XDG_CACHE_HOME=tmp_path)
        assert finished.returncode == 0, finished.stderr
        return finished.stdout

    compare(command, output)


def test_the_path_and_its_five_folds(compare):
    data = Generated(name="moons", noise=0.3, size=POINTS).load()
    sample, spec = compile_settings(ModelSettings(select="cv-dim", sigma=0.7071, max_dim=50), data)
    basis = build_basis(sample, spec, Cache())
    problems = {jobs: problems_of(sample, basis, spec.loss, Cache())[0] for jobs in (1, 2)}

    def mistakes(jobs):
        with using_workers(jobs):
            return [
                trial.mistakes.tolist()
                for trial in problems[jobs].trials(FoldPlan(5, 5, 1, 50, stops_early=False))
            ]

    compare(f"cross-validation, n = {POINTS:,}", mistakes)
