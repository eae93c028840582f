"""Turn a request into snapshots: a quick sketch first, then each slower part as it is ready."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from kpm_engine.data.sources.painted import Painted
from kpm_engine.runtime.cache import Cache
from kpm_engine.runtime.task import before_slow_work, report
from kpm_engine.workspaces.explore.panels import reads_curve
from kpm_engine.workspaces.explore.request import Request
from kpm_engine.workspaces.explore.run import Run
from kpm_engine.workspaces.explore.saved import (
    StoredRequest,
    UndrawnRequest,
    can_draw,
    difference_from_today,
)
from kpm_engine.workspaces.explore.settings import Saved, Settings
from kpm_engine.workspaces.explore.snapshot import (
    ALL_POINTS,
    TODAYS_FIT,
    Snapshot,
    Unfitted,
)


class Explorer:
    """Remembers results between requests. Use it from one thread."""

    def __init__(self, cache: Cache | None = None) -> None:
        self.cache = cache or Cache()
        self.latest: Snapshot | None = None
        self._compared: tuple[Saved, str] | None = None  # a stored model, and how today's differs
        self._begun: object = None  # the large problem whose preview is over

    def compute(self, settings: Settings, panels: Sequence[str] = ()) -> Snapshot:
        """Return the snapshot without those on the way: finished, or as far as the panels need."""
        snapshots: deque[Any] = deque(maxlen=1)
        self.run(settings, snapshots.append, panels)
        return snapshots[0]

    def run(
        self,
        settings: Settings,
        publish: Callable[[Snapshot | Unfitted], None],
        panels: Sequence[str] | None = None,
    ) -> None:
        """Publish ever more complete snapshots. For the `panels` of a figure, skip sketches."""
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
                request = self._with_stored_model(request, show, reads_curve(panels or ()))
            elif request.is_preview or not request.has_preview or panels is not None:
                self._begun = None  # or it would keep the last large data alive
            elif self._needs_preview(request):
                self._preview(settings, show)
                # The preview has trimmed the cache, so the data must be marked as in use again.
                request = Request(settings, self.cache)
                report("Computing the spectrum", 0.0)
            request.is_live, request.panels = panels is None, panels or ()
            Run(self.latest, request, show).finish()
        finally:
            self.cache.trim()

    def _with_stored_model(
        self, request: Request, show: Callable[[Snapshot], None], has_curve: bool
    ) -> Request:
        """Show the stored model at once. If today's fit is the same, that one takes its place."""
        settings, stored = request.settings, request.settings.stored
        assert settings.saved is not None
        assert stored is not None
        if not can_draw(stored, request.sample):
            return UndrawnRequest(settings, self.cache)
        if request.is_served_by_record(has_curve):
            return StoredRequest(settings, self.cache)
        if self._compared is None or self._compared[0] is not settings.saved:
            first = StoredRequest(settings, self.cache)
            run = Run(
                self.latest, first, lambda snapshot: show(replace(snapshot, filling=TODAYS_FIT))
            )
            run.decide()
            with before_slow_work(run.show):
                whole = Request(settings.changed("view", preview=False), self.cache)
                self._compared = settings.saved, difference_from_today(whole, stored)
        if difference := self._compared[1]:
            return StoredRequest(settings, self.cache, difference)
        return request

    def _needs_preview(self, request: Request) -> bool:
        """Note the large problem, and say whether its fit on all the points is not yet on show."""
        spec = request.spec(request.settings.model.by_rule())
        problem = (
            request.sample,
            spec.method,
            spec.basis,
            spec.basis_size,
            spec.loss,
            spec.tunings,
        )
        is_new, self._begun = problem != self._begun, problem
        return is_new or self.latest is None or self.latest.is_preview

    def _preview(self, settings: Settings, show: Callable[[Snapshot], None]) -> None:
        """Fit a subsample, to show while all the points are fitted."""
        small = Request(settings, self.cache, is_preview=True)
        run = Run(self.latest, small, lambda snapshot: show(replace(snapshot, filling=ALL_POINTS)))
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
