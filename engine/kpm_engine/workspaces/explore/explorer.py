"""Turn a request into snapshots: a quick sketch first, then each slower part as it is ready."""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import replace
from time import monotonic
from typing import Any

from kpm_engine.datasets.painted import Painted
from kpm_engine.model.decision import Decision, decide, extent, reach, solve
from kpm_engine.runtime.cache import Cache
from kpm_engine.runtime.task import checkpoint, report
from kpm_engine.solvers.classifier import Classifier
from kpm_engine.solvers.path import HingePath
from kpm_engine.workspaces.explore.held_out import bayes, error_on_own_basis, measure_held_out
from kpm_engine.workspaces.explore.large_data import is_large
from kpm_engine.workspaces.explore.regions import Contest
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.explore.snapshot import HeldOut, Snapshot, Unfitted
from kpm_engine.workspaces.explore.stages import Stages
from kpm_engine.workspaces.explore.studies import STUDIES
from kpm_engine.workspaces.explore.svm_baseline import rival
from kpm_engine.workspaces.explore.variants import variants

SLOW_PARTS = ("decision", "held_out", "variants", "comparison", "bayes", "rival", "finding")
FIRST_PREVIEW_DIMENSION = 10
SECONDS_BETWEEN_UPDATES = 0.05
QUICK_VOTE = 600  # points
CURVE_BUDGET = 400_000  # points times dimensions

Publish = Callable[[Snapshot], None]


class Explorer:
    """Remembers results between requests. Use it from one thread."""

    def __init__(self, cache: Cache | None = None) -> None:
        self.cache = cache or Cache()
        self._latest: Snapshot | None = None
        self._warm_path: HingePath | None = None

    def compute(self, settings: Settings) -> Snapshot:
        """The finished snapshot, without those on the way."""
        snapshots: deque[Snapshot] = deque(maxlen=1)
        self.run(settings, snapshots.append)
        return snapshots[0]

    def run(self, settings: Settings, publish: Callable[[Any], None]) -> None:
        if isinstance(settings.source, Painted) and settings.source.lack:
            settings.model.check()
            self._latest = None
            publish(Unfitted(settings))
            return
        is_voted = settings.model.select == "auto" and not settings.model.is_set_by_hand
        is_small_painting = (
            isinstance(settings.source, Painted) and len(settings.source.points) <= QUICK_VOTE
        )

        def show(snapshot: Snapshot) -> None:
            # Under the brush, a first sketch between votes would make the boundary flicker.
            if is_voted and is_small_painting and "decision" in snapshot.pending:
                return
            if snapshot is not self._latest:
                self._latest = snapshot
                publish(snapshot)

        try:
            report("Computing the spectrum", 0.0)
            stages = Stages(settings, self.cache)
            if is_large(stages.whole) and not stages.is_begun:
                self._preview(settings, Stages(settings, self.cache, is_preview=True), show)
            self._solve(settings, stages, show)
            self._refine(settings, stages, show)
        finally:
            self.cache.before_slow_work = None
            self.cache.trim()

    def _preview(self, settings: Settings, stages: Stages, show: Publish) -> None:
        def marked(snapshot: Snapshot) -> None:
            show(replace(snapshot, filling="points"))

        self._solve(settings, stages, marked)
        marked(self._decide(settings, stages)[0])
        self.cache.trim()  # the last large basis goes before the next one comes
        report("Computing the spectrum", 0.0)

    def _held_dimension(self, stages: Stages) -> int:
        """The D to show until one is chosen."""
        before = self._latest.dimension if self._latest else FIRST_PREVIEW_DIMENSION
        return stages.model.dim or before

    def _solve(self, settings: Settings, stages: Stages, show: Publish) -> None:
        """Draw the boundary at the D on show before anything else, then fill in the curve."""
        path, model, held = stages.path, stages.model, self._held_dimension(stages)
        if self._warm_path is not None and self._warm_path is not path:
            self._warm_path.release_solver()
        self._warm_path, next_update = path, 0.0
        if len(path) < held < extent(path, model) and not is_large(stages.whole):
            show(self._snapshot(settings, stages, Classifier.at(path, held), held, is_sketch=True))
            next_update = monotonic() + SECONDS_BETWEEN_UPDATES
        for solved in solve(path, model):
            total = extent(path, model)
            report("Solving", solved / total)
            if held <= solved < total and monotonic() >= next_update:
                show(self._snapshot(settings, stages, Classifier.at(path, held), held))
                next_update = monotonic() + SECONDS_BETWEEN_UPDATES

    def _decide(
        self, settings: Settings, stages: Stages
    ) -> tuple[Snapshot, Decision, Contest | None]:
        """What is set by hand does not wait for a slow rule."""
        model = stages.model
        is_deferred = model.is_set_by_hand and model.rule.is_slow
        decision = decide(stages.problem, model, None if is_deferred else stages.choice_for(model))
        contest = Contest.of(stages, None) if stages.has_many_classes else None
        snapshot = self._snapshot(
            settings, stages, decision.classifier, decision.dimension, contest
        )
        diagnostics = snapshot.diagnostics + decision.diagnostics
        return (
            replace(_settled(snapshot, "decision", decision), diagnostics=diagnostics),
            decision,
            contest,
        )

    def _refine(self, settings: Settings, stages: Stages, show: Publish) -> None:
        model = stages.model
        snapshot: Snapshot | None = None

        def pause() -> None:
            # Only before slow work, so that nothing flickers when every part is cached.
            nonlocal snapshot
            if snapshot is None:
                held = min(self._held_dimension(stages), extent(stages.path, model))
                snapshot = self._snapshot(settings, stages, Classifier.at(stages.path, held), held)
            show(snapshot)
            checkpoint()

        self.cache.before_slow_work = pause
        snapshot, decision, contest = self._decide(settings, stages)

        def held_out(length: int) -> HeldOut | None:
            measured = measure_held_out(stages, decision.classifier, length)
            return (
                replace(measured, confusion=contest.on_test_rows())
                if contest and measured
                else measured
            )

        snapshot = _settled(snapshot, "held_out", held_out(len(snapshot.risk)))
        snapshot = _settled(snapshot, "variants", variants(stages, decision))
        comparison = stages.comparison(snapshot.thumbnails, snapshot.last_dimension)
        snapshot = _settled(snapshot, "comparison", comparison)
        snapshot = _settled(snapshot, "bayes", bayes(stages))
        if decision.rule_choice is None:
            snapshot = replace(snapshot, filling="decision")
            decision = replace(decision, rule_choice=stages.choice_for(model))
            snapshot = replace(snapshot, decision=decision, filling=None)

        snapshot = _with_whole_curve(snapshot, stages, held_out, show)
        if model.true_basis and snapshot.held_out is not None:
            measured, snapshot = snapshot.held_out, replace(snapshot, filling="held_out")
            measured = replace(measured, on_own_basis=error_on_own_basis(stages))
            snapshot = replace(snapshot, held_out=measured, filling=None)

        study = STUDIES.get(settings.view.study)
        sequences: dict[str, Iterable[Any]] = {
            "rival": rival(stages) if stages.has_rival else [None],
            "finding": study(stages) if study else [None],
        }
        for part, values in sequences.items():
            for value in values:
                snapshot = replace(_settled(snapshot, part, value), filling=part)
            snapshot = replace(snapshot, filling=None)
        show(snapshot)

    def _snapshot(
        self,
        settings: Settings,
        stages: Stages,
        classifier: Classifier,
        dimension: int,
        contest: Contest | None = None,
        is_sketch: bool = False,
    ) -> Snapshot:
        """A sketch keeps the last pictures of the eigenfunctions, to come sooner."""
        if contest is None and stages.has_many_classes:
            contest = Contest.of(stages, dimension)
        model, latest = stages.model, self._latest
        if latest is not None and latest.settings.source.name != settings.source.name:
            latest = None  # other data's curves would mislead, even faded
        last_dimension = min(model.ceiling(len(stages.data.x)), len(stages.data.x))
        if model.max_dim is None and not model.rule.needs_max_dim:
            last_dimension = min(last_dimension, stages.basis.size)
        is_kept = (
            is_sketch and latest is not None and latest.thumbnails[-1].index <= stages.basis.size
        )
        return Snapshot(
            settings=settings,
            default_sigma=stages.default_sigma,
            sigma=float(model.sigma or 0),
            kernel=stages.kernel,
            labels_available=stages.labels_available,
            whole=stages.whole,
            data=stages.data,
            plane=stages.plane,
            eigenvalues=stages.basis.eigenvalues[:last_dimension],
            risk=stages.path.risk(_shown_length(stages)),
            last_dimension=last_dimension,
            dimension=dimension,
            boundary=stages.boundary(classifier),
            regions=contest.regions() if contest else None,
            density=stages.density(),
            eigenvalue_error=stages.basis.eigenvalue_error(dimension),
            enlarged=stages.enlarged(classifier),
            thumbnails=latest.thumbnails
            if is_kept and latest
            else stages.thumbnails(dimension, last_dimension),
            diagnostics=stages.diagnostics(),
            decision=latest.decision if latest else None,
            held_out=latest.held_out if latest else None,
            comparison=latest.comparison if latest else None,
            bayes=latest.bayes if latest else None,
            rival=latest.rival if latest else None,
            variants=latest.variants if latest else None,
            finding=latest.finding if latest else None,
            pending=frozenset(SLOW_PARTS),
        )


def _shown_length(stages: Stages) -> int:
    """A vote needs little of the risk curve, but the plot goes as far as the voters."""
    path, model = stages.path, stages.model
    return max(extent(path, model), min(reach(path, model), CURVE_BUDGET // len(path.signs)))


def _with_whole_curve(
    snapshot: Snapshot, stages: Stages, held_out: Callable[[int], HeldOut | None], show: Publish
) -> Snapshot:
    path, length, next_update = stages.path, _shown_length(stages), 0.0
    if len(snapshot.risk) >= length:
        return snapshot
    while len(path) < length:
        if monotonic() >= next_update:
            show(replace(snapshot, risk=path.risk(), filling="risk"))
            next_update = monotonic() + 4 * SECONDS_BETWEEN_UPDATES
        report("Solving", len(path) / length)
        path.extend(len(path) + 1)
    return replace(snapshot, risk=path.risk(length), held_out=held_out(length))


def _settled(snapshot: Snapshot, part: str, value: Any) -> Snapshot:
    return replace(snapshot, pending=snapshot.pending - {part}, **{part: value})
