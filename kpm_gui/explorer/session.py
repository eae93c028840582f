"""Run Explore's computations, skip changes that need none, and cancel slow ones."""

from msgspec.structs import replace

from kpm_engine.workspaces.explore.explorer import Explorer
from kpm_engine.workspaces.explore.measures.validated import VALIDATED_CURVE
from kpm_engine.workspaces.explore.panels import open_panels
from kpm_engine.workspaces.explore.settings import Settings, opening_rule
from kpm_engine.workspaces.explore.snapshot import ALL_POINTS, DECISION, Snapshot, Unfitted
from kpm_gui.explorer.document import ExploreDocument
from kpm_gui.session import Session


class ExploreSession(Session[Settings, Snapshot | Unfitted]):
    document: ExploreDocument

    def __init__(self, document: ExploreDocument) -> None:
        super().__init__(document, Explorer())
        self._last_rule = (
            document.settings.source,
            Settings().model.select,
        )  # the last that finished

    @property
    def snapshot(self) -> Snapshot | None:
        return self.result if isinstance(self.result, Snapshot) else None

    @property
    def shows_current_fit(self) -> bool:
        """Return whether the snapshot, finished or not, is of the present data and model."""
        if self.result is None:
            return False
        shown, asked = self.result.settings, self.document.settings
        return (shown.source, shown.model) == (asked.source, asked.model)

    @property
    def can_cancel(self) -> bool:
        return self._without_slow_work() != self.document.settings

    def cancel(self) -> None:
        """Withdraw the slow request that is being worked on. What it has solved stays cached."""
        self.document.apply(self._without_slow_work())

    def forget(self) -> None:
        """Take the last picture away, unless it is of the present settings."""
        if not self.shows_current_fit:
            self.result = None
            self.updated.emit()

    def _without_slow_work(self) -> Settings:
        settings, snapshot = self.document.settings, self.snapshot
        model, view = settings.model, settings.view
        if model.seeks_sigma and not self.shows_current_fit:
            before = (
                snapshot.fit.spec.sigma
                if snapshot and snapshot.settings.source == settings.source
                else None
            )
            return replace(settings, model=replace(model, sigma=before))
        if snapshot is None or not self.shows_current_fit:
            return settings
        is_refining = snapshot.filling is ALL_POINTS or not snapshot.is_settled
        if snapshot.has_preview and is_refining and not view.preview:
            return replace(settings, view=replace(view, preview=True))
        if not snapshot.is_settled or (snapshot.shows_machine and snapshot.filling is DECISION):
            is_known = self._last_rule[0] == settings.source and self._last_rule[1] != model.select
            select = self._last_rule[1] if is_known else opening_rule(settings.source)
            return replace(settings, model=replace(model, select=select))
        if view.validated_curve and VALIDATED_CURVE in snapshot.pending:
            return replace(settings, view=replace(view, validated_curve=False))
        if view.study and any(snapshot.filling in one.parts for one in open_panels(view)):
            return replace(settings, view=view.with_tab(view.lower_panel))
        return settings

    def _is_same_work(self, first: Settings, second: Settings) -> bool:
        return replace(first, show=second.show) == second

    def _take(self, result: Snapshot | Unfitted) -> None:
        super()._take(result)
        if isinstance(result, Snapshot):
            if result.is_settled and not (result.shows_machine and result.filling is DECISION):
                self._last_rule = (result.settings.source, result.settings.model.select)
                settings, is_weighted = result.settings, result.fit.spec.loss.balanced
                is_rebalanced = is_weighted and settings.model.balanced is None
                self.document.rebalanced = settings.source if is_rebalanced else None
            # Other unfinished snapshots keep the progress, so that its percentage does not blink.
            if not result.is_settled and not result.filling:
                self.progress = None

    def _last_good_settings(self) -> Settings:
        good, now = super()._last_good_settings(), self.document.settings
        view = replace(good.view, aspect=now.view.aspect, bounds=None)
        pin = now.show.pin if good.subject == now.subject else good.show.pin
        return replace(good, view=view, show=replace(now.show, pin=pin))

    def _follow_drag(self, is_dragging: bool) -> None:
        held = self.snapshot.boundary.bounds if is_dragging and self.snapshot else None
        self.document.adjust_view(bounds=held)
        super()._follow_drag(is_dragging)
