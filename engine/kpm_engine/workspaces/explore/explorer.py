"""Turn a request into snapshots: a quick sketch first, then each slower part as it is ready."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from time import monotonic
from typing import Any

from msgspec import structs

from kpm_engine.data.sources.painted import Painted
from kpm_engine.machine.model import Fit
from kpm_engine.machine.selection.averaging import VoteAtOneDimension
from kpm_engine.machine.selection.by_hand import FixedDimension
from kpm_engine.machine.selection.selector import Selector
from kpm_engine.machine.solvers.loss import HingeLoss
from kpm_engine.machine.solvers.path import RiskPath
from kpm_engine.machine.tuning.class_balance import ClassBalance
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.cache import Cache
from kpm_engine.runtime.task import before_slow_work, checkpoint, report
from kpm_engine.workspaces.explore.lower import eigenfunctions
from kpm_engine.workspaces.explore.panels import EARLY_PARTS, LAST_PARTS, LATE_PARTS, STUDIES
from kpm_engine.workspaces.explore.picture import boundary
from kpm_engine.workspaces.explore.picture.large_data import is_large
from kpm_engine.workspaces.explore.picture.planes import PLANES, plane_name
from kpm_engine.workspaces.explore.request import Request
from kpm_engine.workspaces.explore.saved import (
    StoredRequest,
    UndrawnRequest,
    can_draw,
    difference_from_today,
)
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.explore.snapshot import (
    ALL_POINTS,
    DECISION,
    TODAYS_FIT,
    WHOLE_CURVE,
    Decision,
    Part,
    Snapshot,
    Unfitted,
)

FIRST_SKETCH_DIMENSION = 10
SKETCH_VOTERS = (20, 50)  # the least and the greatest D of a vote's sketch
SECONDS_BETWEEN_UPDATES = 0.05
CURVE_BUDGET = 200_000  # points times dimensions, for a curve that is only shown


class Explorer:
    """Remembers results between requests. Use it from one thread."""

    def __init__(self, cache: Cache | None = None) -> None:
        self.cache = cache or Cache()
        self.latest: Snapshot | None = None
        self._begun: object = None  # the large problem whose preview is over

    def compute(self, settings: Settings) -> Snapshot:
        """Return the finished snapshot, without those on the way."""
        snapshots: deque[Any] = deque(maxlen=1)
        self.run(settings, snapshots.append)
        return snapshots[0]

    def run(self, settings: Settings, publish: Callable[[Snapshot | Unfitted], None]) -> None:
        source, model = settings.source, settings.model
        if isinstance(source, Painted) and source.missing_message:
            model.check()
            self.latest = None
            publish(Unfitted(settings))
            return
        if self.latest is not None and _is_other(self.latest.settings, settings):
            self.latest = None  # other data's curves would mislead, even faded

        def show(snapshot: Snapshot) -> None:
            if snapshot is not self.latest:
                self.latest = snapshot
                publish(snapshot)

        try:
            report("Computing the spectrum", 0.0)
            request = Request(settings, self.cache)
            if settings.stored is not None:
                request = self._with_stored_model(request, show)
            elif request.is_preview or not request.has_preview:
                self._begun = None  # or it would keep the last large data alive
            elif self._needs_preview(request):
                self._preview(settings, show)
                # The preview has trimmed the cache, so the data must be marked as in use again.
                request = Request(settings, self.cache)
                report("Computing the spectrum", 0.0)
            _Run(self, request, show).finish()
        finally:
            self.cache.trim()

    def _with_stored_model(self, request: Request, show: Callable[[Snapshot], None]) -> Request:
        """Show the stored model at once. If today's fit is the same, that one takes its place."""
        settings, stored = request.settings, request.settings.stored
        assert settings.saved is not None
        assert stored is not None
        if not can_draw(stored, request.sample):
            return UndrawnRequest(settings, self.cache)
        if settings.saved.difference is None:
            first = StoredRequest(settings, self.cache)
            run = _Run(self, first, lambda snapshot: show(replace(snapshot, filling=TODAYS_FIT)))
            run.decide()
            with before_slow_work(run.show):
                whole = Request(settings.changed("view", preview=False), self.cache)
                settings.saved.difference = difference_from_today(whole, stored)
        if difference := settings.saved.difference:
            return StoredRequest(settings, self.cache, difference)
        return request

    def _needs_preview(self, request: Request) -> bool:
        """Note the large problem, and say whether its fit on all the points is not yet on show."""
        spec = request.spec(request.settings.model.by_rule())
        problem = (request.sample, spec.basis, spec.basis_size, spec.loss, spec.tunings)
        is_new, self._begun = problem != self._begun, problem
        return is_new or self.latest is None or self.latest.is_preview

    def _preview(self, settings: Settings, show: Callable[[Snapshot], None]) -> None:
        """Fit a subsample, to show while all the points are fitted."""
        small = Request(settings, self.cache, is_preview=True)
        run = _Run(self, small, lambda snapshot: show(replace(snapshot, filling=ALL_POINTS)))
        run.decide()
        run.show()
        self.cache.trim()  # the last large basis goes before the next one comes


def _is_other(old: Settings, new: Settings) -> bool:
    """Say whether the data are others, or are a table whose label is now read in another way."""
    readings = [
        [getattr(s.source, name, None) for name in ("task", "cut", "roles", "is_curve")]
        for s in (old, new)
    ]
    return old.subject != new.subject or readings[0] != readings[1]


class _SlowWorkError(Exception):
    """Abandons an attempt that was to be made only if it is quick."""


class _Run:
    """Builds up one request's snapshot, and publishes it whenever slow work is about to begin.

    Nothing is published in between, so nothing flickers when every part is cached.
    """

    def __init__(
        self, explorer: Explorer, request: Request, publish: Callable[[Snapshot], None]
    ) -> None:
        self._explorer, self._request, self._publish = explorer, request, publish
        self._model = request.settings.model
        self._rule_spec = request.spec(self._model.by_rule())
        self._by_rule: Fit | None = None
        self._sketch: Fit | None = None
        self._snapshot: Snapshot | None = None
        study = STUDIES[request.view.study]
        own = [study.part] if study.part else []
        self._late_parts = [
            *(own + LATE_PARTS if study.is_quick else LATE_PARTS + own),
            *LAST_PARTS,
        ]

    def finish(self) -> None:
        self.decide()
        with before_slow_work(self.show):
            self._compute(EARLY_PARTS)
            if self._by_rule is None:  # what is set by hand has not waited for the rule
                self._update(filling=DECISION)
                self._by_rule = self._request.fit(self._rule_spec)
                self._take_decision()
                self._compute(EARLY_PARTS)
            self._finish_curve()
            self._compute(self._late_parts)
        self._publish(self._current)

    def decide(self) -> None:
        """Fit what the settings ask for. If that takes a while, sketch it in the meantime."""
        self._by_rule = self._fit_by_rule_if_quick()
        if self._by_rule is None:
            self._draw_sketches()
            self._by_rule = self._fit_by_rule_if_quick()
        with before_slow_work(self.show):
            if self._by_rule is None and not self._model.is_set_by_hand:
                self._by_rule = self._request.fit(self._rule_spec)
            self._take_decision()

    def show(self) -> None:
        self._publish(self._current)
        checkpoint()

    @property
    def _current(self) -> Snapshot:
        if self._snapshot is None:
            self._snapshot = self._snapshot_of(self._sketch or self._fit_sketch())
        return self._snapshot

    def _update(self, **fields: Any) -> None:
        self._snapshot = replace(self._current, **fields)

    def _fit_by_rule_if_quick(self) -> Fit | None:
        def give_up() -> None:
            raise _SlowWorkError

        try:
            with before_slow_work(give_up):
                return self._request.fit(self._rule_spec)
        except _SlowWorkError:
            return None

    def _fit_sketch(self, is_tuned: bool = True) -> Fit:
        """Fit at the D on show, which needs one linear programme, or one D's voters."""
        request, latest, spec = self._request, self._explorer.latest, self._rule_spec
        held = self._model.dim or (latest.dimension if latest else FIRST_SKETCH_DIMENSION)
        held = held if self._model.dim else min(held, spec.selector.max_dim)
        if ClassBalance() in spec.tunings and latest and not self._model.is_set_by_hand:
            assert isinstance(spec.loss, HingeLoss)
            spec = replace(spec, loss=replace(spec.loss, balanced=latest.fit.spec.loss.balanced))
        # Among many points, one D takes longer on its own than the path up to it does.
        solved = held if is_large(request.sample) else 0
        spec = spec.with_selector(FixedDimension(held, held), len(request.sample.x))
        selector: Selector = FixedDimension(held, solved)
        if self._model.rule_name == "auto" and not self._model.is_set_by_hand:
            # The programme's boundary is so unlike a vote's that it would flicker in a drag.
            voters = min(max(held, SKETCH_VOTERS[0]), SKETCH_VOTERS[1])
            selector = VoteAtOneDimension(min(voters, self._rule_spec.selector.max_dim), True)
        tunings = tuple(tuning for tuning in spec.tunings if tuning != ClassBalance())
        self._sketch = request.fit(
            replace(spec, selector=selector, tunings=tunings if is_tuned else ())
        )
        return self._sketch

    def _draw_sketches(self) -> None:
        """Draw the boundary at the D on show before anything else, then fill in the curve."""
        if self._explorer.latest is None and self._request.settings.learns_metric:
            self._publish(self._snapshot_of(self._fit_sketch(is_tuned=False)))  # the metric is slow
        sketch, next_update = self._fit_sketch(), 0.0
        problem = sketch.problems[self._request.focus]
        if len(problem.path) < sketch.choices[0].dimension:
            self._publish(self._snapshot_of(sketch, keeps_thumbnails=True))
            next_update = monotonic() + SECONDS_BETWEEN_UPDATES
        is_voted = self._model.rule_name == "auto"  # the vote comes before most of the curve
        length = (
            self._rule_spec.selector.curve_length(problem) if is_voted else self._length(sketch)
        )
        self._solve(problem.path, length, next_update, lambda: self._snapshot_of(sketch))

    def _solve(
        self, path: RiskPath, length: int, next_update: float, so_far: Callable[[], Snapshot]
    ) -> None:
        try:
            while len(path) < self._affordable(path, length):
                if monotonic() >= next_update:
                    self._publish(so_far())
                    next_update = monotonic() + SECONDS_BETWEEN_UPDATES * (1 + len(path) // 50)
                report("Solving", len(path) / length)
                path.extend(len(path) + 1)
        finally:
            path.release_solver()

    def _take_decision(self) -> None:
        request, shown = self._request, self._by_rule
        if shown is None or self._model.is_set_by_hand:
            # On the rule's own basis, so that the curve stays as it is when D is dragged.
            spec, size = request.spec(self._model), (shown.spec if shown else self._rule_spec)
            shown = request.fit(replace(spec, basis_size=max(spec.basis_size, size.basis_size)))
        own = self._by_rule.choices[request.focus] if self._by_rule else None
        decision = Decision(shown.choices[request.focus], own)
        self._snapshot = self._snapshot_of(shown).with_part(DECISION, decision)

    def _finish_curve(self) -> None:
        """Solve what the plot shows beyond what the choice needed."""
        snapshot = self._current
        path, length = snapshot.fit.problems[snapshot.focus].path, self._length(snapshot.fit)
        if len(snapshot.risk) < length:
            self._solve(
                path, length, 0.0, lambda: replace(snapshot, risk=path.risk(), filling=WHOLE_CURVE)
            )
            self._update(risk=self._risk(snapshot.fit))

    def _compute(self, parts: list[Part[Any]]) -> None:
        for part in parts:
            value = None
            for value in part.compute(self._request, self._current):
                self._snapshot = self._current.with_part(part, value, is_filling=True)
            self._snapshot = self._current.with_part(part, value)

    def _largest_dimension(self) -> int:
        return (self._by_rule.spec if self._by_rule else self._rule_spec).selector.max_dim

    def _length(self, result: Fit) -> int:
        """Say how far the risk curve is drawn: as far as the rule looks, if that is affordable."""
        choice, n = result.choices[self._request.focus], len(result.sample.x)
        shown = self._largest_dimension()
        is_costly = self._model.rule_name == "auto" and not result.sample.is_regression
        if is_costly and self._model.max_dim is None:
            shown = min(shown, max(CURVE_BUDGET // n, 20))
        return min(max(len(choice.risk), shown), result.basis.size)

    def _risk(self, result: Fit) -> Array:
        focus = self._request.focus
        path, needed = result.problems[focus].path, len(result.choices[focus].risk)
        return path.risk(max(self._affordable(path, self._length(result)), needed))

    def _affordable(self, path: RiskPath, length: int) -> int:
        """Cut a length where the path becomes ill-conditioned, unless the user has set it."""
        return path.stable_length(length) if self._rule_spec.selector.is_open_ended else length

    def _snapshot_of(self, result: Fit, keeps_thumbnails: bool = False) -> Snapshot:
        """Draw up a fit. To come sooner, a first sketch keeps the last eigenfunctions' pictures."""
        request, latest, model = self._request, self._explorer.latest, self._model
        focus, basis = request.focus, result.basis
        last = max(self._largest_dimension(), result.spec.selector.max_dim)
        last = min(last, len(result.sample.x) if model.max_dim else basis.size)
        is_alike = latest is not None and latest.all_points.x.shape[1] == result.sample.x.shape[1]
        if keeps_thumbnails and latest and is_alike and latest.thumbnails[-1].index <= basis.size:
            thumbnails = latest.thumbnails
        else:
            thumbnails = eigenfunctions.thumbnails(request, result, last)
        name = plane_name(request.view.plane, result)
        # Bounds that were held for one plane mean nothing in another.
        view = (
            request.view
            if request.view.plane in (None, name)
            else structs.replace(request.view, bounds=None)
        )
        plane, traced = PLANES[name].draw(request, view, result)
        return Snapshot(
            settings=request.settings,
            fit=result,
            focus=focus,
            data=request.data,
            default_sigma=request.default_sigma,
            labels_available=len(request.loaded.x),
            all_points=request.all_points,
            plane_name=name,
            plane=plane,
            risk=self._risk(result),
            last_dimension=last,
            boundary=traced,
            density=boundary.density(request, plane, name, traced.bounds),
            enlarged=eigenfunctions.enlarged(request, result, plane, traced.bounds),
            thumbnails=thumbnails,
            parts=latest.parts if latest else {},
            pending=frozenset([DECISION, *EARLY_PARTS, *self._late_parts]),
        )
