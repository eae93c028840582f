"""Run a plan of benchmarks on request, and publish its results as they come."""

from collections.abc import Callable
from dataclasses import dataclass

from kpm_engine.results.benchmark.plan import Plan, Results
from kpm_engine.results.benchmark.run import Run


@dataclass(frozen=True)
class BenchmarkSettings:
    plan: Plan
    is_started: bool = False  # until then, only the results so far are shown

    @property
    def subject(self) -> str:
        return self.plan.title


@dataclass(frozen=True, eq=False)
class BenchmarkSnapshot:
    settings: BenchmarkSettings
    results: Results  # of this plan and of the earlier ones
    is_finished: bool


class BenchmarkRunner:
    """Keeps every result, so that no split is run twice. Use it from one thread."""

    def __init__(self) -> None:
        self._results: Results = {}

    def run(
        self, settings: BenchmarkSettings, publish: Callable[[BenchmarkSnapshot], None]
    ) -> None:
        def show(is_finished: bool) -> None:
            publish(BenchmarkSnapshot(settings, dict(self._results), is_finished))

        if settings.is_started:
            show(False)
            Run(settings.plan, self._results).finish(lambda *_: show(False))
        show(True)
