"""Say in the status line what was chosen, whether to trust it, and what would help."""

from functools import partial

from msgspec.structs import replace

from kpm_engine.data.sources.benchmarks import BenchmarksUnavailable
from kpm_engine.data.sources.data_file import DataFile
from kpm_engine.data.sources.painted import Painted
from kpm_engine.machine.settings import kernel_parameters
from kpm_engine.runtime.events import Failure
from kpm_engine.runtime.messages import InputError, Remedy, SettingError
from kpm_engine.workspaces.explore.choosing.verdict import judge, summary
from kpm_engine.workspaces.explore.lower.large_function import is_large
from kpm_engine.workspaces.explore.measures.errors import held_out_errors
from kpm_engine.workspaces.explore.saved import STORED_MODEL
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.explore.snapshot import DECISION, Snapshot
from kpm_gui.dialogs import ask_for_benchmarks
from kpm_gui.explorer.session import ExploreSession
from kpm_gui.widgets.inputs import push_button
from kpm_gui.widgets.status_line import Light, Offer, StatusLine, explain

LONG_VERDICT = 180  # characters; it then needs the second button's room
CONTROL_NAMES = {
    "size": "Points",
    "sigma": "σ",
    "dim": "D",
    "penalty": "λ",
    "max_dim": "Largest D",
    "known_labels": "Known labels",
    "extra_kernels": "Other kernels",
    "norm_bound": "R",
    **{name: parameter.title for name, parameter in kernel_parameters().items()},
}


class ExploreStatus(StatusLine):
    def __init__(self, session: ExploreSession) -> None:
        super().__init__()
        self._session = session
        self._cancel_button = push_button("Cancel", "Give up the slow computation", self._cancel)
        self.row.addWidget(self._cancel_button)

    def refresh(self) -> None:
        session, failure = self._session, self._session.failure
        snapshot, progress = session.snapshot, session.progress
        has_verdict = snapshot is not None and snapshot.is_settled
        activity = "up to date" if session.is_up_to_date else "updating…"
        doing = f"{progress.activity}… {progress.fraction:.0%}" if progress else ""
        if failure is not None:
            text, offers = self._explain(failure)
            if not offers and snapshot is not None and has_verdict:
                offers = self._judge(snapshot)[2]
            self.say(Light.BAD, text, offers)
        elif (
            isinstance(source := session.document.settings.source, Painted)
            and source.missing_message
        ):
            self.say(Light.BUSY, source.missing_message)
        elif doing and not (has_verdict and session.shows_current_fit):
            self.say(Light.BUSY, doing)
        elif snapshot is None:
            self.say(Light.BUSY, "Getting ready…")
        elif has_verdict:
            self.say(*self._judge(snapshot))
            activity = doing if doing and not snapshot.is_finished else activity
        else:
            text = f"Showing D = {snapshot.dimension} until one is chosen."
            self.say(Light.BUSY, text, self.offers)
        self.activity.setText(activity)
        is_waiting = bool(doing) and not session.document.is_dragging
        self._cancel_button.setVisible(is_waiting and session.can_cancel)

    def _cancel(self) -> None:
        self.setFocus()
        self._session.cancel()

    def _judge(self, snapshot: Snapshot) -> tuple[Light, str, list[Offer]]:
        document = self._session.document
        decision = snapshot.get(DECISION) if snapshot.shows_machine else None
        if not document.settings.show.model:
            reveal = partial(document.edit, "show", model=True)
            return (
                Light.NO_VERDICT,
                "Only the data are on show.",
                [Offer("Show the classifier", reveal)],
            )
        if not document.settings.show.choice:
            reveal = partial(document.edit, "show", choice=True)
            text = f"The model has dimension D = {snapshot.dimension}."
            return Light.NO_VERDICT, text, [Offer("Show what a rule would choose", reveal)]
        if snapshot.is_preview:
            share = f"{len(snapshot.sample.x):,} of the {snapshot.size:,}"
            refine = Offer("Fit all the points", partial(document.edit, "view", preview=False))
            text = f"Preview on {share} points. {summary(snapshot)}"
            return Light.BUSY, text, [refine] if snapshot.settings.view.preview else []
        found = judge(snapshot.with_show(document.settings.show))
        offers = [Offer(remedy.text, partial(self._apply, remedy)) for remedy in found.remedies]
        if snapshot.fit.predictor.thresholds.any():
            offers.insert(0, Offer("Reset the threshold", self._reset_thresholds))
        if is_stored := any(note.code == STORED_MODEL for note in snapshot.fit.spec.notes):
            offers = [Offer("Refit", lambda: document.apply(document.settings.with_stored(None)))]
        elif decision is not None and decision.advice not in (
            None,
            decision.choice,
            decision.rule_choice,
        ):
            assert decision.advice is not None
            back = partial(document.choose, dim=None)
            offers = [Offer(f"Back to the lowest, D = {decision.advice.dimension}", back), *offers]
        elif document.settings.model.is_set_by_hand and document.settings.model.rule_name == "auto":
            offers = [Offer("Back to the average", document.choose), *offers]
        elif decision is not None and not decision.follows_rule:
            own, text = decision.rule_choice, "Back to the rule"
            if own and not snapshot.has_many_classes and own.dimension != snapshot.dimension:
                text += f"'s D = {own.dimension}"
            offers = [Offer(text, document.choose), *offers]
        if is_large(snapshot):
            shrink = partial(document.edit, "view", function=None, compares=False)
            offers.insert(0, Offer("Back to the boundary", shrink))
        # No rule has checked a D or a λ that is set by hand, so the light is not green.
        is_judged = decision is None or decision.follows_rule or decision.choice.stretch is not None
        light = Light.GOOD if is_judged else Light.NO_VERDICT
        if snapshot.sample.is_table and held_out_errors(snapshot)[2] in snapshot.pending:
            light = Light.NO_VERDICT  # it may yet turn out no better than guessing
        light = Light.DOUBT if found.is_doubted or is_stored else light
        return light, found.text, offers[:1] if len(found.text) > LONG_VERDICT else offers

    def _reset_thresholds(self) -> None:
        document = self._session.document
        document.apply(replace(document.settings, thresholds=()))

    def _apply(self, remedy: Remedy) -> None:
        self._session.document.choose(**{remedy.setting: remedy.value})

    def _explain(self, failure: Failure[Settings]) -> tuple[str, list[Offer]]:
        error = failure.error
        if isinstance(error, BenchmarksUnavailable):
            return str(error), [Offer("Use a copy I have…", partial(self._ask_for_copy, failure))]
        if isinstance(error, InputError):
            return f"{_in_the_windows_words(failure)} The last good result stays.", []
        return explain(error), []

    def _ask_for_copy(self, failure: Failure[Settings]) -> None:
        if (copy := ask_for_benchmarks(self)) is not None:
            self._session.retry_with_benchmarks(failure.settings, copy)


def _in_the_windows_words(failure: Failure[Settings]) -> str:
    error = failure.error
    if isinstance(error, SettingError):
        return f"{CONTROL_NAMES.get(error.name, error.name.capitalize())} {error.demand}"
    source = failure.settings.source
    prefix = f"{source.title}: " if isinstance(source, DataFile) else ""
    return prefix + explain(error).removeprefix(prefix)
