"""Run the oracle experiment on ever more samples, and publish its averages as they settle."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from time import monotonic
from typing import Any

import numpy as np

from kpm_engine.machine.solvers.classifier import Classifier
from kpm_engine.results.baselines import scores_of
from kpm_engine.runtime.cache import Cache
from kpm_engine.runtime.messages import Diagnostic
from kpm_engine.runtime.parallel.sweep import WorkItem, sweep
from kpm_engine.theory.labs.margin_law import MarginLaw, true_basis
from kpm_engine.workspaces.labs.drawing import figure
from kpm_engine.workspaces.labs.oracle.results import (
    MARGINS,
    SCALED_PENALTIES,
    ByPenalty,
    BySize,
    OneSample,
    penalty_of,
)
from kpm_engine.workspaces.labs.oracle.settings import OracleSettings
from kpm_engine.workspaces.labs.oracle.trials import (
    KpmTrial,
    best_svm,
    kpm_trial,
    largest_dimension,
    solve_path,
    svm_trial,
)
from kpm_engine.workspaces.labs.settings import LabSettings
from kpm_engine.workspaces.labs.snapshot import OracleSnapshot

SECONDS_BETWEEN_UPDATES = 0.4
MIN_SAMPLES_TO_JUDGE = 5  # with fewer, the range of good penalties is mostly chance


@dataclass(eq=False)
class _Series:
    """Keeps the results of one kind of trial, by the number of the sample."""

    trial: Callable[[int], Any]
    n: int
    results: dict[int, Any] = field(default_factory=dict)

    @property
    def length(self) -> int:
        """Count the results before the first gap, as workers finish in any order."""
        return next(number for number in count() if number not in self.results)

    @property
    def nbytes(self) -> int:
        return len(self.results) * (1_000 + 16 * largest_dimension(self.n))


def _kpm_series(law: MarginLaw, n: int, seed: int) -> _Series:
    return _Series(partial(kpm_trial, law, n, seed), n)


def _svm_series(law: MarginLaw, n: int, order: int, seed: int) -> _Series:
    return _Series(partial(svm_trial, law, n, order, seed), n)


@dataclass(frozen=True, eq=False)
class _Plan:
    """Lists the series that each panel averages. The cache keeps them for other settings."""

    lab: OracleSettings
    here: _Series
    by_margin: list[_Series]
    by_size: list[_Series]
    svm_by_size: list[_Series]

    @classmethod
    def of(cls, lab: OracleSettings, cache: Cache) -> "_Plan":
        law, seed = MarginLaw(lab.margin, lab.jumps), lab.seed
        return cls(
            lab,
            cache(_kpm_series, law, lab.n, seed),
            [cache(_kpm_series, replace(law, margin=margin), lab.n, seed) for margin in MARGINS],
            [cache(_kpm_series, law, n, seed) for n in lab.sizes],
            [cache(_svm_series, law, n, lab.order, seed) for n in lab.sizes],
        )

    def missing(self, repeats: int, with_svm: bool = True) -> list[tuple[_Series, int]]:
        """List the trials to run: one sample for every panel, and then the cheap panels first."""
        groups = [[self.here], self.by_size, self.by_margin]
        if with_svm:
            groups.append(self.svm_by_size)
        turns = sorted(
            (
                (number * sum(series.n for series in group), place, number, group)
                for place, group in enumerate(groups)
                for number in range(repeats)
            ),
            key=lambda turn: turn[:2],
        )
        trials = dict.fromkeys((series, number) for *_, number, group in turns for series in group)
        return [(series, number) for series, number in trials if number not in series.results]

    def finished(self, group: list[_Series]) -> list[list[Any]] | None:
        """Return equally many results of each series, or None if one of them has none."""
        length = min(series.length for series in group)
        numbers = range(min(length, self.lab.repeats or length))
        return [[series.results[k] for k in numbers] for series in group] if length else None


class OracleExperiment:
    """Keeps its last snapshot, whose panels stay on show until they have new results."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._last: OracleSnapshot | None = None

    def run(self, settings: LabSettings, publish: Callable[[OracleSnapshot], None]) -> None:
        lab, cache = settings.oracle, self._cache
        plan = _Plan.of(lab, cache)
        sample = _fit_first_sample(plan, cache)
        if self._last is None:  # so that no panel waits for scikit-learn to be imported
            self._run_trials(plan.missing(1, with_svm=False), settings, plan, sample, publish)
            publish(self._snapshot(settings, plan, sample))
        sample = _with_svm(sample, lab, cache)
        self._run_trials(plan.missing(max(lab.repeats, 1)), settings, plan, sample, publish)
        publish(replace(self._snapshot(settings, plan, sample), is_finished=True))

    def _run_trials(
        self,
        missing: list[tuple[_Series, int]],
        settings: LabSettings,
        plan: _Plan,
        sample: OneSample,
        publish: Callable[[OracleSnapshot], None],
    ) -> None:
        next_update = 0.0

        def show_now_and_then() -> None:
            nonlocal next_update
            if monotonic() >= next_update:
                publish(self._snapshot(settings, plan, sample))
                next_update = monotonic() + SECONDS_BETWEEN_UPDATES

        def keep(series: _Series, number: int, result: object) -> None:
            series.results[number] = result
            show_now_and_then()

        if missing:
            show_now_and_then()
        tasks = (
            WorkItem("Fitting more samples", partial(series.trial, k), partial(keep, series, k))
            for series, k in missing
        )
        sweep(tasks, len(missing))

    def _snapshot(self, settings: LabSettings, plan: _Plan, sample: OneSample) -> OracleSnapshot:
        lab, last = plan.lab, self._last
        (trials,) = plan.finished([plan.here]) or []
        here = ByPenalty.of(trials, lab, lab.margin, lab.n)
        by_size, by_margin = _by_size(plan), _by_margin(plan)
        pending = {"size": by_size is None, "margin": by_margin is None}
        self._last = OracleSnapshot(
            settings,
            _summary(lab, here),
            _diagnose(by_size),
            sample,
            here,
            by_size or (last.by_size if last else None),
            by_margin or (last.by_margin if last else None),
            frozenset(name for name in pending if pending[name]),
        )
        return self._last


def _fit_first_sample(plan: _Plan, cache: Cache) -> OneSample:
    lab = plan.lab
    law = MarginLaw(lab.margin, lab.jumps)
    path = cache(solve_path, law, lab.n, lab.seed, 0)
    trial = plan.here.results[0] = cache(KpmTrial.of, path, law)
    dimension = int(trial.staircase.at(np.array(penalty_of(trial, lab, lab.margin, lab.n))))
    nodes = law.quadrature()[0]
    classifier = Classifier(path.solution_at(dimension).coefficients)
    scores = classifier.scores(true_basis(nodes, dimension).values)
    return OneSample(
        path.basis.points[:, 0],
        path.targets,
        nodes[:, 0],
        law.bayes(nodes),
        dimension,
        scores.clip(-1, 1),
        float(trial.excess[dimension - 1]),
    )


def _with_svm(sample: OneSample, lab: OracleSettings, cache: Cache) -> OneSample:
    svm, excess = cache(best_svm, MarginLaw(lab.margin, lab.jumps), lab.n, lab.order, lab.seed, 0)
    scores = cache(scores_of, [svm], sample.nodes[:, None])[:, 0]
    return replace(sample, svm=scores.clip(-1, 1), svm_excess=excess)


def _by_size(plan: _Plan) -> BySize | None:
    if (results := plan.finished(plan.by_size)) is None:
        return None
    lab, svm = plan.lab, plan.finished(plan.svm_by_size)
    kpm = [ByPenalty.of(results[k], lab, lab.margin, n) for k, n in enumerate(lab.sizes)]
    means = None if svm is None else np.mean(svm, axis=1)
    return BySize(
        np.array(lab.sizes, float),
        kpm,
        means,
        lab.order,
        min(len(results[0]), len((svm or results)[0])),
    )


def _by_margin(plan: _Plan) -> list[ByPenalty] | None:
    if (results := plan.finished(plan.by_margin)) is None:
        return None
    pairs = zip(results, MARGINS, strict=True)
    return [ByPenalty.of(trials, plan.lab, margin, plan.lab.n) for trials, margin in pairs]


def _summary(lab: OracleSettings, here: ByPenalty) -> str:
    """Return the sentences that compare the selected D with the best, and judge the penalty."""
    comparison = (
        f"At n = {lab.n:,} the selected D has an excess risk of {figure(here.selected)}, "
        f"against {figure(here.best)} for the best D."
    )
    if here.samples < MIN_SAMPLES_TO_JUDGE:
        return f"{comparison} Average more samples to judge the penalty."
    low, high = here.good_range
    if low == SCALED_PENALTIES[0]:
        good = "any nλ" if high == SCALED_PENALTIES[-1] else f"any nλ up to {figure(high)}"
    elif high == SCALED_PENALTIES[-1]:
        good = f"any nλ from {figure(low)} up"
    else:
        good = f"nλ from {figure(low)} to {figure(high)}"
    yours = "The slope's median is" if lab.rule == "slope" else "Your penalty has"
    return f"{comparison} {yours} nλ = {figure(here.scaled_penalty)}, and {good} does well."


def _diagnose(by_size: BySize | None) -> tuple[Diagnostic, ...]:
    """Warn if the path is too short to hold the best D of most samples."""
    pairs = zip(by_size.sizes, by_size.kpm, strict=True) if by_size else ()
    if (n := next((n for n, one in pairs if one.share_at_end > 0.5), None)) is None:
        return ()
    message = f"At n = {n:,.0f} the best D may lie beyond {largest_dimension(n)}, the last tried."
    return (Diagnostic("short-path", message),)
