"""What to run."""

from dataclasses import dataclass, field

from kpm_engine.data.sources import benchmark_file
from kpm_engine.data.sources.benchmarks import BENCHMARKS, read_benchmark
from kpm_engine.data.sources.sources import Benchmark, Source, split_of, title_of
from kpm_engine.machine.compilation import compile_settings
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.results.benchmark.methods import Method, Outcome
from kpm_engine.results.benchmark.thesis import SETS, TABLES
from kpm_engine.runtime.messages import InputError, require_one_of, require_whole

DRAWN_SPLITS = 20  # for data with no official ones
MAX_SPLITS = 1_000


@dataclass(frozen=True)
class Series:
    """One method on one set, split after split."""

    source: Source
    method: Method
    model: ModelSettings


# Each series' outcomes from split 1. They outlast a plan, so that nothing is run twice.
Results = dict[Series, tuple[Outcome, ...]]


@dataclass(frozen=True)
class Plan:
    sources: tuple[Source, ...]
    methods: tuple[Method, ...]
    splits: int | None = None  # None for all the official ones
    models: dict[Source, ModelSettings] = field(default_factory=dict)  # where not the default
    table: str | None = None

    @classmethod
    def of_table(cls, table: str, names: list[str], splits: int | None) -> "Plan":
        for name in names:
            require_one_of(f"A set of Table {table}", name, list(SETS))
        sources = tuple(Benchmark(name=name) for name in names or SETS)
        return cls(sources, TABLES[table].methods, splits, table=table)

    @property
    def title(self) -> str:
        if self.table is None:
            return "Test error (%)"
        table = TABLES[self.table]
        measure = "splits won" if table.counts_wins else "test error (%)"
        return f"Table {self.table}, {table.subject}: {measure}"

    def model(self, source: Source) -> ModelSettings:
        return self.models.get(source, ModelSettings())

    def expected_splits(self, source: Source) -> int:
        if isinstance(source, Benchmark):
            return min(self.splits or MAX_SPLITS, BENCHMARKS[source.name].splits)
        return self.splits or DRAWN_SPLITS

    def series(self, source: Source, method: Method) -> Series:
        return Series(source, method, self.model(source))

    def outcomes(self, results: Results, source: Source, method: Method) -> tuple[Outcome, ...]:
        return results.get(self.series(source, method), ())[: self.expected_splits(source)]


def set_name(source: Source) -> str:
    return title_of(source)


def set_title(source: Source, model: ModelSettings) -> str:
    """So that a variant never passes for the benchmark itself."""
    changes = model.changes()
    return f"{set_name(source)} ({', '.join(changes)})" if changes else set_name(source)


def count_splits(plan: Plan) -> dict[Source, int]:
    """Reads every set, so that a damaged file is reported at once, not minutes in."""
    return {source: _count_splits(plan, source) for source in plan.sources}


def _count_splits(plan: Plan, source: Source) -> int:
    most = plan.expected_splits(source)
    if isinstance(source, Benchmark):
        return len(read_benchmark(benchmark_file.locate(), source.name).train[:most])
    require_whole("splits", most, 1, MAX_SPLITS)
    data = split_of(source, 1).load()
    try:
        if data.is_regression:
            raise InputError("Benchmarks compare classifiers, and this target is a number.")
        data = compile_settings(plan.model(source), data)[0]
        if len(set(data.labels_test.tolist())) < 2:
            raise InputError("A class has too few rows to hold any out for testing.")
        for method in plan.methods:
            method.check(data)
    except InputError as error:
        raise InputError(f"{set_name(source)}, once split: {error}") from None
    return most
