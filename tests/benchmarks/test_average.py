"""The average against a cross-validated SVM, in time and on data it was not tuned on."""

from statistics import median

import numpy as np
from msgspec.structs import replace
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

from kpm_engine import KPMClassifier
from kpm_engine.basis.kernels import natural_width
from kpm_engine.data.sources.benchmarks import BENCHMARKS
from kpm_engine.data.sources.generators import GENERATORS
from kpm_engine.data.sources.sources import Benchmark, find_source, split_of
from tests.benchmarks.timing import seconds


def contenders(sigma):
    search = GridSearchCV(SVC(gamma=0.5 / sigma**2), {"C": np.geomspace(0.1, 1000, 9)}, cv=5)
    return KPMClassifier(sigma=sigma), search


def error(model, data):
    return 100 * (1 - model.fit(data.x, data.labels).score(data.x_test, data.labels_test))


def test_it_takes_no_longer_than_the_svms_search(official_benchmarks, show):
    ratios = {}
    for name in BENCHMARKS:
        splits = [Benchmark(name=name, split=split).load() for split in range(1, 6)]
        times = [
            [seconds(model.fit, data.x, data.labels) for model in contenders(data.sigma)]
            for data in splits
        ]
        ratios[name] = median(ours / theirs for ours, theirs in times)
    show("auto's time over the SVM search's:", *(f"{n} {r:.2f}," for n, r in ratios.items()))
    assert median(ratios.values()) <= 1


def test_it_keeps_up_on_other_data(show):
    flat = [find_source(name) for name in GENERATORS if not name.startswith("breiman")]
    sources = [*flat, *(replace(source, size=100) for source in flat)]
    sources += [find_source(name) for name in ("wdbc", "digits")]
    sources += [replace(find_source("wine"), classes=(("class_1",),))]
    sources += [replace(find_source("iris"), classes=(("versicolor",),))]
    means = []
    for source in sources:
        draws = [split_of(source, seed).load() for seed in range(101, 111)]
        errors = [[error(m, data) for m in contenders(natural_width(data.x))] for data in draws]
        means.append(np.mean(errors, axis=0))
        show(f"{source.name:<14}{len(draws[0].x):>5}", *means[-1].round(2))
    ours, theirs = np.mean(means, axis=0)
    show(f"mean test error: auto {ours:.2f}, SVM {theirs:.2f}")
    assert ours <= theirs + 0.25


def test_the_search_for_sigma_costs_little(official_benchmarks, show):
    costs = []
    for name, published in BENCHMARKS.items():
        splits = [Benchmark(name=name, split=k + 1).load() for k in range(published.splits // 5)]
        searched = [error(KPMClassifier(sigma="auto"), data.standardized()) for data in splits]
        given = [error(KPMClassifier(sigma=data.sigma), data) for data in splits]
        costs.append(np.mean(searched) - np.mean(given))
        show(f"{name:<14}{np.mean(searched):6.2f}{np.mean(given):6.2f}")
    show(f"mean cost of the search: {np.mean(costs):.2f} points")
    assert np.mean(costs) <= 0.5
