"""Build up one request's snapshot: the model on show, the curve of the machine, and the parts."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from time import monotonic
from typing import Any

from msgspec import structs

from kpm_engine.machine.kpm import ProjectionFit
from kpm_engine.machine.model import Fit
from kpm_engine.machine.selection.by_hand import FixedDimension, OneClass
from kpm_engine.machine.selection.selector import Choice, Rule
from kpm_engine.machine.selection.slope import SlopeAlone, SlopeHeuristic, longest_chord
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.machine.solvers.loss import HingeLoss
from kpm_engine.machine.solvers.path import RiskPath
from kpm_engine.machine.spec import Spec
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.task import before_slow_work, checkpoint, if_quick, report
from kpm_engine.workspaces.explore.lower import eigenfunctions
from kpm_engine.workspaces.explore.panels import (
    CURVE_PARTS,
    EARLY_PARTS,
    MODEL_PARTS,
    STUDIES,
    open_panels,
    reads_curve,
)
from kpm_engine.workspaces.explore.picture import boundary
from kpm_engine.workspaces.explore.picture.ghost import GHOSTS
from kpm_engine.workspaces.explore.picture.large_data import is_large
from kpm_engine.workspaces.explore.picture.planes import PLANES, plane_name
from kpm_engine.workspaces.explore.picture.resampled import RESAMPLED
from kpm_engine.workspaces.explore.request import Request
from kpm_engine.workspaces.explore.snapshot import (
    DECISION,
    MODEL,
    WHOLE_CURVE,
    Decision,
    Part,
    Snapshot,
)

FIRST_SKETCH_DIMENSION = 10
SECONDS_BETWEEN_UPDATES = 0.05
QUICK_CURVE = 2_000  # rows times classifiers; with more, another model's errors come before it


class Run:
    """Publishes the snapshot whenever slow work is about to begin.

    Nothing is published in between, so nothing flickers when every part is cached.
    """

    def __init__(
        self, latest: Snapshot | None, request: Request, publish: Callable[[Snapshot], None]
    ) -> None:
        self._latest, self._request, self._on_publish = latest, request, publish
        self._set_machine(request.settings.machine)
        self._own_spec = request.own_spec()
        self._own: Fit | None = None  # the model on show, if it is not the machine
        self._by_rule: ProjectionFit | None = None
        self._snapshot: Snapshot | None = None
        opened = [
            (STUDIES[one.page or ""], one.parts)
            for one in open_panels(request.view)
            if not request.panels or request.view.study or one.name in request.panels
        ]
        quick = [part for study, parts in opened if study.is_quick for part in parts]
        self._model_parts = quick + MODEL_PARTS
        self._has_curve = reads_curve(request.panels)
        of_curve = [*CURVE_PARTS, GHOSTS] if self._has_curve else []
        self._last_parts = [*of_curve, RESAMPLED, *(part for _, parts in opened for part in parts)]

    def finish(self) -> None:
        self.decide()
        with before_slow_work(self.show if self._request.is_live else checkpoint):
            self._compute(EARLY_PARTS)
            if self._own and not self._has_curve:
                self._compute([*self._model_parts, *self._last_parts])
                self._publish(self._current)
                return
            if self._by_rule is None:  # the model on show has not waited for the rule
                self._fill_curve()
                if (
                    self._own
                    and len(self._request.sample.x) * len(self._own.dimensions) > QUICK_CURVE
                ):
                    self._compute(self._model_parts)
                self._update(filling=DECISION)
                self._by_rule = self._request.project(self._rule_spec)
                self._take_decision()
                self._compute(EARLY_PARTS)
            self._fill_curve()
            self._compute([*self._last_parts[:1], *self._model_parts, *self._last_parts])
        self._publish(self._current)

    def decide(self) -> None:
        """Fit what the settings ask for. If that takes a while, sketch it in the meantime."""
        if self._own_spec is not None:
            self._fit_own(self._own_spec)
        by_rule = partial(self._request.project, self._rule_spec)
        self._by_rule = if_quick(by_rule)
        if self._by_rule is None and self._own is None and self._request.is_live:
            self._draw_sketches()
            self._by_rule = if_quick(by_rule)
        self._draw_nearest()
        with before_slow_work(self.show if self._request.is_live else checkpoint):
            if self._by_rule is None and self._own is None and not self._model.is_set_by_hand:
                self._by_rule = by_rule()
            if self._by_rule is not None or self._own is None:
                self._take_decision()

    def show(self) -> None:
        self._publish(self._current)
        checkpoint()

    @property
    def _current(self) -> Snapshot:
        if self._snapshot is None:
            self._snapshot = self._snapshot_of(self._sketch())
        return self._snapshot

    def _update(self, **fields: Any) -> None:
        self._snapshot = replace(self._current, **fields)

    def _publish(self, snapshot: Snapshot) -> None:
        self._latest = snapshot
        self._on_publish(snapshot)

    def _set_machine(self, model: ModelSettings) -> None:
        self._model, self._rule_spec = model, self._request.spec(model.by_rule())

    def _fit_own(self, spec: Spec) -> None:
        """Fit a model that is not the machine. Until then, any last picture stays."""
        request = self._request
        own = if_quick(partial(request.fit, spec))
        is_first = self._latest is None and request.is_live
        if own is None and is_first:
            self._publish(self._snapshot_of(self._sketch(is_tuned=False)))
        self._own = own or request.fit(spec)
        if self._own.spec.loss.balanced:
            self._set_machine(structs.replace(self._model, balanced=True))
        rule = self._rule_spec.selector
        if len(request.sample.x) > QUICK_CURVE and isinstance(rule, SlopeHeuristic):
            rule = SlopeAlone(rule.max_dim, rule.is_open_ended, rule.seed)
            self._rule_spec = replace(self._rule_spec, selector=rule)
        if len(self._own.dimensions) > 1 and isinstance(rule, Rule):
            self._rule_spec = replace(self._rule_spec, selector=OneClass(request.focus, rule))
        if is_first and self._latest is None and if_quick(self._sketch) is None:
            self._publish(self._snapshot_of(self._sketch(is_tuned=False)))  # the metric is slow

    def _draw_nearest(self) -> None:
        """While a costly D that is set by hand is solved, show the nearest that already is."""
        by_rule, wanted = self._by_rule, self._model.dim
        if not (by_rule and wanted and self._request.is_live):
            return
        if if_quick(partial(self._by_hand, self._model)) is not None:
            return
        if nearest := min(one.path.solved_up_to(wanted) for one in by_rule.problems):
            self._publish(
                self._snapshot_of(self._by_hand(structs.replace(self._model, dim=nearest)))
            )

    def _sketch(self, is_tuned: bool = True) -> ProjectionFit:
        """Fit the machine at the D on show, which needs one linear programme."""
        request, latest, spec = self._request, self._latest, self._rule_spec
        held = self._model.dim or (latest.dimension if latest else FIRST_SKETCH_DIMENSION)
        held = held if self._model.dim else min(held, spec.selector.max_dim)
        if spec.may_balance and latest and not self._model.is_set_by_hand:
            assert isinstance(spec.loss, HingeLoss)
            spec = replace(spec, loss=replace(spec.loss, balanced=latest.fit.spec.loss.balanced))
        held = 1 if self._own else held  # it is then needed only for its basis
        # Among many points, one D takes longer on its own than the path up to it does.
        selector = FixedDimension(held, held if is_large(request.sample) else 0)
        spec = spec.with_selector(FixedDimension(held, held), len(request.sample.x))
        tunings = spec.tunings if is_tuned else ()
        return request.project(replace(spec, selector=selector, tunings=tunings, may_balance=False))

    def _draw_sketches(self) -> None:
        """Draw the boundary at the D on show before anything else, then fill in the curve."""
        if self._latest is None and self._request.settings.learns_metric:
            self._publish(self._snapshot_of(self._sketch(is_tuned=False)))  # the metric is slow
        sketch, next_update = self._sketch(), 0.0
        path = sketch.problems[self._request.focus].path
        if len(path) < sketch.dimensions[0]:
            self._publish(self._snapshot_of(sketch, keeps_thumbnails=True))
            next_update = monotonic() + SECONDS_BETWEEN_UPDATES
        self._solve(path, self._length(sketch), next_update, lambda: self._snapshot_of(sketch))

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
        machine, before = self._by_rule, self._snapshot
        if machine is None or self._model.is_set_by_hand:
            machine = self._by_hand(self._model)
        self._snapshot = self._snapshot_of(machine).with_part(MODEL, None)
        self._snapshot = self._snapshot.with_part(DECISION, self._decision(machine))
        if self._own and before:  # what is known of another model does not depend on the machine
            for part in set(MODEL_PARTS) - before.pending:
                self._snapshot = self._snapshot.with_part(part, before.get(part))

    def _by_hand(self, model: ModelSettings) -> ProjectionFit:
        """Fit on the rule's own basis, so that the curve stays as it is when D is dragged."""
        spec, rule = (
            self._request.spec(model),
            self._by_rule.spec if self._by_rule else self._rule_spec,
        )
        return self._request.project(
            replace(spec, basis_size=max(spec.basis_size, rule.basis_size))
        )

    def _decision(self, machine: ProjectionFit) -> Decision:
        focus, model, by_rule = self._request.focus, self._model, self._by_rule
        choice = machine.choices[focus]
        if by_rule is None:  # a D set by hand does not wait for the curve
            own = None if model.dim else choice
            return Decision(choice, None, own, own)

        def without(*names: str) -> Choice:
            rest = structs.replace(model, **dict.fromkeys(names))
            return (self._by_hand(rest) if rest.is_set_by_hand else by_rule).choices[focus]

        measured = without("dim", "penalty")
        if measured.stretch is None:
            measured = self._request.cache(
                longest_chord, by_rule.problems[focus], len(measured.risk)
            )
        return Decision(choice, by_rule.choices[focus], without("dim"), measured)

    def _fill_curve(self) -> None:
        """Solve what the plot shows beyond what the choice needed."""
        snapshot = self._current
        path, length = (
            snapshot.machine.problems[snapshot.focus].path,
            self._length(snapshot.machine),
        )
        if len(snapshot.risk) < length:
            self._solve(
                path, length, 0.0, lambda: replace(snapshot, risk=path.risk(), filling=WHOLE_CURVE)
            )
            self._update(risk=self._risk(snapshot.machine))

    def _compute(self, parts: Sequence[Part[Any]]) -> None:
        for part in (one for one in parts if one in self._current.pending):
            self._compute(part.needs)
            value = None
            for value in part.compute(self._request, self._current):
                self._snapshot = self._current.with_part(part, value, is_filling=True)
            self._snapshot = self._current.with_part(part, value)

    def _largest_dimension(self) -> int:
        return (self._by_rule.spec if self._by_rule else self._rule_spec).selector.max_dim

    def _length(self, machine: ProjectionFit) -> int:
        """Say how far the risk curve is drawn: as far as the rule looks."""
        read = len(machine.choices[self._request.focus].risk)
        return min(max(read, self._largest_dimension()), machine.basis.size)

    def _risk(self, machine: ProjectionFit) -> Array:
        focus = self._request.focus
        path, needed = machine.problems[focus].path, len(machine.choices[focus].risk)
        return path.risk(max(self._affordable(path, self._length(machine)), needed))

    def _affordable(self, path: RiskPath, length: int) -> int:
        """Cut a length where the path becomes ill-conditioned, unless the user has set it."""
        return path.stable_length(length) if self._rule_spec.selector.is_open_ended else length

    def _snapshot_of(self, machine: ProjectionFit, keeps_thumbnails: bool = False) -> Snapshot:
        """Draw up a fit. To come sooner, a first sketch keeps the last eigenfunctions' pictures."""
        request, latest, basis = self._request, self._latest, machine.basis
        shown = self._own or machine
        last = max(self._largest_dimension(), machine.spec.selector.max_dim)
        last = min(last, len(machine.sample.x) if self._model.max_dim else basis.size)
        is_alike = latest is not None and latest.all_points.x.shape[1] == machine.sample.x.shape[1]
        if keeps_thumbnails and latest and is_alike and max(latest.thumbnails) <= basis.size:
            thumbnails = latest.thumbnails
        else:
            thumbnails = eigenfunctions.thumbnails(request, machine, last)
        name, view = plane_name(request.view.plane, machine), request.view
        if view.plane not in (None, name):  # bounds that were held for one plane suit no other
            view = structs.replace(view, bounds=None)
        plane, traced = PLANES[name].draw(request, view, shown, machine)
        earlier = self._snapshot or latest
        pending = {DECISION, *EARLY_PARTS, *self._model_parts, *self._last_parts}
        stale = earlier.parts if earlier else {}
        return Snapshot(
            settings=request.settings,
            fit=shown,
            machine=machine,
            focus=request.focus,
            data=request.data,
            default_sigma=request.default_sigma,
            labels_available=len(request.loaded.x),
            all_points=request.all_points,
            plane_name=name,
            plane=plane,
            risk=self._risk(machine),
            last_dimension=last,
            boundary=traced,
            density=boundary.density(request, plane, name, traced.bounds),
            enlarged=eigenfunctions.enlarged(request, shown, basis, plane, traced.bounds),
            thumbnails=thumbnails,
            parts={part: value for part, value in stale.items() if part in pending},
            pending=frozenset(pending if self._own else {MODEL, *pending}),
        )
