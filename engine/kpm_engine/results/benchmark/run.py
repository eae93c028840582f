"""Run a plan as a sweep, with one task for each split."""

from collections.abc import Callable, Iterator
from functools import partial

from kpm_engine.data.sources.sources import Source, split_of
from kpm_engine.results.benchmark.journal import Journal, keys_of
from kpm_engine.results.benchmark.methods import PILOT_SPLITS, Method, Outcome, Split
from kpm_engine.results.benchmark.plan import Plan, Results, Series, count_splits, set_name
from kpm_engine.runtime.identity import fingerprint
from kpm_engine.runtime.parallel.sweep import WorkItem, sweep
from kpm_engine.runtime.task import report

# The methods that each split of each set still needs.
Wanted = dict[tuple[Source, int], list[Method]]


class Run:
    """Adds what `results` lacks. They hold each series from split 1 with no gap, at any moment."""

    def __init__(self, plan: Plan, results: Results) -> None:
        self._plan, self._results = plan, results
        self._counts = count_splits(plan)
        self._early: dict[tuple[Series, int], Outcome] = {}  # ahead of an unfinished split
        self._journal: Journal | None = None
        self.total = sum(self._counts.values()) * len(plan.methods)

    @property
    def done(self) -> int:
        """The number of fits that are finished, out of `total`."""
        return self.total - sum(map(len, self._wanted().values()))

    def resume(self, tell: Callable[[str], None]) -> None:
        """Take up what the same run left in its journal, and keep one from here on."""
        methods = list(self._plan.methods)
        name = fingerprint([keys_of(self._split(source, 1), methods) for source in self._counts])
        self._journal = Journal(name, tell)
        before = self.done
        self._recall(self._journal, self._wanted_by_pilots())
        self._recall(self._journal, self._wanted())
        if self.done > before:
            tell(f"Resuming an interrupted run: {self.done:,} of {self.total:,} fits are done.")

    def finish(self, on_fits: Callable[[Source, int], None] = lambda source, count: None) -> None:
        """`on_fits` hears of each split as it ends, with the number of its fits."""
        pilots = self._wanted_by_pilots()
        sweep(self._tasks(pilots, "Preparing", lambda source, count: None), len(pilots))
        wanted = self._wanted()
        done = sum(self._counts.values()) - len(wanted)
        sweep(self._tasks(wanted, "Running", on_fits), len(wanted), done)
        if self._journal is not None:
            self._journal.retire()

    def _wanted(self) -> Wanted:
        return self._lacking(self._plan.methods, self._counts)

    def _wanted_by_pilots(self) -> Wanted:
        pilots = tuple(method.pilot for method in self._plan.methods if method.pilot is not None)
        return self._lacking(pilots, dict.fromkeys(self._counts, PILOT_SPLITS))

    def _lacking(self, methods: tuple[Method, ...], counts: dict[Source, int]) -> Wanted:
        wanted: Wanted = {}
        for source, count in counts.items():
            for number in range(1, count + 1):
                for method in methods:
                    series = self._plan.series(source, method)
                    is_early = (series, number) in self._early
                    if number > len(self._results.get(series, ())) and not is_early:
                        wanted.setdefault((source, number), []).append(method)
        return wanted

    def _split(self, source: Source, number: int) -> Split:
        return Split(set_name(source), split_of(source, number).load(), self._plan.model(source))

    def _pilot_outcomes(self, source: Source, method: Method) -> tuple[Outcome, ...]:
        if method.pilot is None:
            return ()
        return self._results.get(self._plan.series(source, method.pilot), ())[:PILOT_SPLITS]

    def _settled(self, source: Source, methods: list[Method]) -> list[Method]:
        return [method.after_pilot(self._pilot_outcomes(source, method)) for method in methods]

    def _recall(self, journal: Journal, wanted: Wanted) -> None:
        for done, ((source, number), methods) in enumerate(wanted.items()):
            if not journal.has_unclaimed:
                return
            report("Reading the journal", done / len(wanted))
            keys = keys_of(self._split(source, number), self._settled(source, methods))
            for method, key in zip(methods, keys, strict=True):
                if (outcome := journal.claim(key)) is not None:
                    self._file(self._plan.series(source, method), number, outcome)

    def _tasks(
        self, wanted: Wanted, verb: str, on_fits: Callable[[Source, int], None]
    ) -> Iterator[WorkItem]:
        def keep(source: Source, number: int, keys: list[str], outcomes: list[Outcome]) -> None:
            if self._journal is not None:
                self._journal.add(dict(zip(keys, outcomes, strict=True)))
            for method, outcome in zip(wanted[source, number], outcomes, strict=True):
                self._file(self._plan.series(source, method), number, outcome)
            on_fits(source, len(outcomes))

        for (source, number), methods in wanted.items():
            split, settled = self._split(source, number), self._settled(source, methods)
            keys = [] if self._journal is None else keys_of(split, settled)
            work = partial(split.outcomes, settled)
            yield WorkItem(f"{verb} {split.name}", work, partial(keep, source, number, keys))

    def _file(self, series: Series, number: int, outcome: Outcome) -> None:
        self._early[series, number] = outcome
        while (key := (series, len(self._results.get(series, ())) + 1)) in self._early:
            self._results[series] = (*self._results.get(series, ()), self._early.pop(key))
