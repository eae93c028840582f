"""The settings that say which data to use. Each kind of source loads itself."""

from dataclasses import replace
from math import sqrt

import numpy as np
from msgspec import Struct, structs

from kpm_engine.data.dataset import MAX_TRAINING_POINTS, SIGN_NAMES, Dataset
from kpm_engine.data.schemes import Fold
from kpm_engine.data.sources import benchmark_file
from kpm_engine.data.sources.benchmarks import BENCHMARKS, read_benchmark
from kpm_engine.data.sources.bundled import BUNDLED, load_bundled
from kpm_engine.data.sources.data_file import DataFile
from kpm_engine.data.sources.functions import FUNCTIONS
from kpm_engine.data.sources.generators import GENERATORS
from kpm_engine.data.sources.law import Law
from kpm_engine.data.sources.painted import Painted
from kpm_engine.data.sources.tabular import USUAL_TEST_SHARE, Tabular
from kpm_engine.data.task import Amounts, Classes
from kpm_engine.runtime.messages import InputError, require_number, require_one_of, require_whole

TEST_SIZE = 10_000
FUNCTION_SIZE = 300
LARGEST_NOISE = 100.0


class Generated(Struct, frozen=True, kw_only=True, tag=True):
    name: str
    noise: float
    size: int = 400
    balance: float = 0.5
    seed: int = 1

    def load(self) -> Dataset:
        require_whole("size", self.size, 1, MAX_TRAINING_POINTS)
        require_number("noise", self.noise, 0, LARGEST_NOISE)
        require_number("balance", self.balance, 0, 1)
        require_whole("seed", self.seed, 0)
        if self.name in FUNCTIONS:
            return self._load_function()
        generator = GENERATORS[self.name]
        law = Law(generator.pieces, self.noise, self.balance)
        # One test sample serves every seed, so that errors of different draws compare fairly.
        x_test, labels_test = law.sample(TEST_SIZE, (0, 1))
        return replace(
            Dataset.of(*law.sample(self.size, (self.seed, 0, 1)), Classes(SIGN_NAMES)),
            x_test=x_test,
            labels_test=labels_test,
            title=generator.title,
            law=law,
            seed=self.seed,
            sigma=sqrt(law.n_features / 2),  # the "scale" rule, on the law's unit variances
        )

    def _load_function(self) -> Dataset:
        function = replace(FUNCTIONS[self.name], noise=self.noise)
        x_test, targets_test = function.sample(TEST_SIZE, (0, 1))
        names = ("x",) if function.n_features == 1 else None
        return replace(
            Dataset.of(*function.sample(self.size, (self.seed, 0, 1)), Amounts(), names),
            x_test=x_test,
            labels_test=targets_test,
            title=function.title,
            function=function,
            seed=self.seed,
            sigma=function.sigma,
        )


class Benchmark(Struct, frozen=True, kw_only=True, tag=True):
    name: str
    split: int = 1

    def load(self) -> Dataset:
        published = BENCHMARKS[self.name]
        require_whole("split", self.split, 1, published.splits)
        stored = read_benchmark(benchmark_file.locate(), self.name)
        require_whole("split", self.split, 1, len(stored.train))
        train, test = stored.train[self.split - 1], stored.test[self.split - 1]
        return replace(
            Dataset.of(stored.x[train], stored.labels[train], Classes(SIGN_NAMES)),
            x_test=stored.x[test],
            labels_test=stored.labels[test],
            title=f"{self.name}, split {self.split}",
            sigma=published.sigma,
            max_dim=published.max_dim,
            seed=None,
            is_official=True,
        )


class Bundled(Tabular, frozen=True, kw_only=True):
    test_share: float = USUAL_TEST_SHARE
    left_out: tuple[str, ...] = ()  # the names of features

    def load(self, fold: Fold | None = None) -> Dataset:
        """Load the set, or only one fold of its training rows."""
        whole = load_bundled(self.name)
        scheme = whole.scheme if self.test_share else None
        parts = self._divide(whole.labels, whole.task, scheme, fold)
        for name in self.left_out:
            require_one_of("A column that is left out", name, list(whole.feature_names))
        if not (names := tuple(n for n in whole.feature_names if n not in self.left_out)):
            raise InputError("Every column is left out.")
        x = whole.x[:, np.isin(whole.feature_names, names)].copy()
        data = replace(
            Dataset.of(x[parts.training], parts.labels[parts.training], parts.task, names),
            x_test=x[parts.test],
            labels_test=parts.labels[parts.test],
            all_classes=whole.class_names,
            left_out=self.left_out,
            rows=(parts.training, parts.test),
        )
        return self._finished(data, BUNDLED[self.name].title, scheme)


Source = Generated | Benchmark | Bundled | DataFile | Painted


def split_of(source: Source, number: int) -> Source:
    """Select the official split of that number, or else the draw with that seed.

    A table is given test rows.
    """
    if isinstance(source, Benchmark):
        return structs.replace(source, split=number)
    if isinstance(source, DataFile):
        source = structs.replace(source, test_table=None, test_name="")
    if isinstance(source, Tabular) and not source.test_share:
        source = structs.replace(source, test_share=USUAL_TEST_SHARE)
    return structs.replace(source, seed=number)


def makes_numbers(source: Source) -> bool:
    """Say whether a generator or a painting is for regression. A table must be loaded to know."""
    is_function = isinstance(source, Generated) and source.name in FUNCTIONS
    return is_function or (isinstance(source, Painted) and source.is_curve)


def title_of(source: Source) -> str:
    return source.title if isinstance(source, DataFile) else source.name


def is_built_in(name: str) -> bool:
    return name in GENERATORS or name in FUNCTIONS or name in BENCHMARKS or name in BUNDLED


def find_source(name: str) -> Source:
    """Return the built-in data of that name, with their default settings."""
    if name in GENERATORS:
        return Generated(name=name, noise=GENERATORS[name].noise)
    if name in FUNCTIONS:
        return Generated(name=name, noise=FUNCTIONS[name].noise, size=FUNCTION_SIZE)
    if name in BENCHMARKS:
        return Benchmark(name=name)
    if name in BUNDLED:
        groups = tuple((member,) for member in BUNDLED[name].classes)
        return Bundled(name=name, classes=groups, standardize=BUNDLED[name].standardize)
    known = ", ".join([*GENERATORS, *FUNCTIONS, *BUNDLED, *BENCHMARKS])
    raise InputError(f"There is no file or data set {name!r}. The data sets are {known}.")
