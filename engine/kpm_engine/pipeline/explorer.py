"""Turn a request into snapshots: a quick preview first, then each slower part as it is ready."""

from collections.abc import Callable
from dataclasses import replace
from time import monotonic
from typing import Any

from kpm_engine.core.task import checkpoint, report
from kpm_engine.machine.classifier import Classifier
from kpm_engine.machine.path import HingePath
from kpm_engine.model.decision import decide, extent, solve
from kpm_engine.model.fitting import default_sigma
from kpm_engine.pipeline.cache import Cache
from kpm_engine.pipeline.settings import Settings
from kpm_engine.pipeline.snapshot import Snapshot
from kpm_engine.pipeline.stages import Stages

SLOW_PARTS = ("decision", "held_out", "comparison", "rival")
FIRST_PREVIEW_DIMENSION = 10
SECONDS_BETWEEN_UPDATES = 0.05

Publish = Callable[[Snapshot], None]


class Explorer:
    """Remembers results between requests. Use it from one thread."""

    def __init__(self, cache: Cache | None = None) -> None:
        self.cache = cache or Cache()
        self._latest: Snapshot | None = None
        self._warm_path: HingePath | None = None

    def compute(self, settings: Settings) -> Snapshot:
        """The finished snapshot, without those on the way."""
        snapshots: list[Snapshot] = []
        self.run(settings, snapshots.append)
        return snapshots[-1]

    def run(self, settings: Settings, publish: Publish) -> None:
        def show(snapshot: Snapshot) -> None:
            self._latest = snapshot
            publish(snapshot)

        try:
            report("Computing the spectrum", 0.0)
            stages = Stages(settings, self.cache)
            if self._warm_path is not None and self._warm_path is not stages.path:
                self._warm_path.release_solver()
            self._warm_path = stages.path
            self._solve(settings, stages, show)
            self._refine(settings, stages, show)
        finally:
            self.cache.trim()

    def _solve(self, settings: Settings, stages: Stages, show: Publish) -> None:
        """Draw the boundary as soon as the D on show is solved, then fill in the curve."""
        path, model = stages.path, stages.model
        held = model.dim or (self._latest.dimension if self._latest else FIRST_PREVIEW_DIMENSION)
        next_update = 0.0
        for solved in solve(path, model):
            total = extent(path, model)
            report("Solving", solved / total)
            if held <= solved < total and monotonic() >= next_update:
                show(self._snapshot(settings, stages, Classifier.at(path, held), held))
                next_update = monotonic() + SECONDS_BETWEEN_UPDATES

    def _refine(self, settings: Settings, stages: Stages, show: Publish) -> None:
        decision = decide(stages.path, stages.model)
        snapshot = self._snapshot(settings, stages, decision.classifier, decision.dimension)
        snapshot = replace(
            _settled(snapshot, "decision", decision), notices=snapshot.notices + decision.notices
        )

        def pause() -> None:
            # Only before slow work, so that nothing flickers when every part is cached.
            show(snapshot)
            checkpoint()

        snapshot = _settled(snapshot, "held_out", stages.held_out(decision, pause))
        comparison = stages.comparison(snapshot.thumbnails, snapshot.last_dimension, pause)
        snapshot = _settled(snapshot, "comparison", comparison)
        show(_settled(snapshot, "rival", stages.rival(pause)))

    def _snapshot(
        self, settings: Settings, stages: Stages, classifier: Classifier, dimension: int
    ) -> Snapshot:
        model, latest = stages.model, self._latest
        if latest is not None and latest.settings.source.name != settings.source.name:
            latest = None  # other data's curves would mislead, even faded
        needed = extent(stages.path, model)
        if model.max_dim is not None or model.rule.needs_max_dim:
            last_dimension = min(model.ceiling(len(stages.data.x)), len(stages.data.x))
        elif len(stages.path) >= needed:
            last_dimension = needed
        else:  # the rule has yet to say where it stops
            last_dimension = max(len(stages.path), latest.last_dimension if latest else 0)
        return Snapshot(
            settings=settings,
            default_sigma=default_sigma(stages.data),
            data=stages.data,
            plane=stages.plane,
            eigenvalues=stages.basis.eigenvalues[:last_dimension],
            risk=stages.path.risk(needed),
            last_dimension=last_dimension,
            dimension=dimension,
            boundary=stages.boundary(classifier),
            thumbnails=stages.thumbnails(dimension, last_dimension),
            notices=stages.notices(),
            decision=latest.decision if latest else None,
            held_out=latest.held_out if latest else None,
            comparison=latest.comparison if latest else None,
            rival=latest.rival if latest else None,
            pending=frozenset(SLOW_PARTS),
        )


def _settled(snapshot: Snapshot, part: str, value: Any) -> Snapshot:
    return replace(snapshot, pending=snapshot.pending - {part}, **{part: value})
