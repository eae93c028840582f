"""Turn the Labs workspace's settings into snapshots, computing only the page on show."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace

from kpm_engine.basis.kernels import Gaussian
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.cache import Cache
from kpm_engine.theory.labs.guarantees import Guarantees
from kpm_engine.theory.labs.ridge import best_penalty
from kpm_engine.theory.labs.stability import (
    Experiment,
)
from kpm_engine.workspaces.labs.curve_data import load_curves
from kpm_engine.workspaces.labs.generalisation import (
    edge_diagnostics,
    generalisation_studies,
    validate,
    validation_summary,
)
from kpm_engine.workspaces.labs.noise import noise_snapshot
from kpm_engine.workspaces.labs.oracle.experiment import OracleExperiment
from kpm_engine.workspaces.labs.settings import (
    LabSettings,
)
from kpm_engine.workspaces.labs.snapshot import (
    LabSnapshot,
    StabilitySnapshot,
    Study,
)
from kpm_engine.workspaces.labs.stability import stability_studies
from kpm_engine.workspaces.labs.swap import swap_effect, swap_summary


class LabExplorer:
    """Computes snapshots, and reuses results between requests. Use it from one thread."""

    def __init__(self) -> None:
        self.cache = Cache()
        self._oracle = OracleExperiment(self.cache)
        self._studies: dict[str, Array] = {}  # the latest of each, shown until it is replaced

    def compute(self, settings: LabSettings) -> LabSnapshot:
        latest: deque[LabSnapshot] = deque(maxlen=1)
        self.run(settings, latest.append)
        return latest[0]

    def run(self, settings: LabSettings, publish: Callable[[LabSnapshot], None]) -> None:
        settings.check()
        try:
            if settings.page == "noise":
                publish(noise_snapshot(settings, self.cache))
            elif settings.page == "oracle":
                self._oracle.run(settings, publish)
            else:
                for snapshot in self._ridge_snapshots(settings):
                    publish(snapshot)
        finally:
            self.cache.trim()

    def _ridge_snapshots(self, settings: LabSettings) -> Iterator[StabilitySnapshot]:
        lab, cache = settings.stability, self.cache
        data = load_curves(lab, cache)
        m = len(lab.table.rows) if lab.table else lab.m
        experiment = Experiment(data.law, Gaussian(lab.sigma), lab.operator, lab.seed)
        ridge = cache(experiment.ridge, m)
        penalty = lab.penalty or best_penalty(cache(ridge.left_out_risks))
        effect = swap_effect(lab, data, experiment, ridge, penalty)
        if settings.page == "stability":
            guarantees, validation = Guarantees(effect.largest_norm, m, penalty), None
            summary = swap_summary(effect, guarantees)
            studies = stability_studies(experiment, m, penalty)
        else:
            guarantees = Guarantees(data.law.largest_norm, m, penalty)
            validation = validate(data.law, ridge, penalty, effect.row, cache)
            summary = validation_summary(validation, guarantees, lab.penalty is None)
            studies = generalisation_studies(experiment, penalty)
        diagnostics = edge_diagnostics(penalty) if lab.penalty is None else ()
        snapshot = StabilitySnapshot(
            settings, summary, diagnostics, penalty, guarantees, effect, validation
        )
        yield from self._with_studies(snapshot, studies)

    def _with_studies(
        self, snapshot: StabilitySnapshot, studies: dict[str, Study]
    ) -> Iterator[StabilitySnapshot]:
        """Yield the snapshot before each study that must be computed, and when all are done."""
        pending = {name for name, s in studies.items() if not self.cache.holds(s.func, *s.args)}
        for name in sorted(studies, key=pending.__contains__):  # cached ones first
            if name in pending:
                yield replace(snapshot, studies=dict(self._studies), pending=frozenset(pending))
            self._studies[name] = self.cache(studies[name].func, *studies[name].args)
            pending.discard(name)
        yield replace(snapshot, studies=dict(self._studies))
