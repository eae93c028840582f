"""Explore's status: what was chosen, whether to trust it, and what would help."""

from functools import partial

from kpm_engine.datasets.benchmarks import BenchmarksUnavailable
from kpm_engine.datasets.data_file import DataFile
from kpm_engine.datasets.painted import Painted
from kpm_engine.runtime.events import Failure
from kpm_engine.runtime.messages import InputError, Remedy, SettingError
from kpm_engine.workspaces.explore.plots.variants import variant_remarks
from kpm_engine.workspaces.explore.snapshot import Snapshot
from kpm_gui.dialogs import ask_for_benchmarks
from kpm_gui.explore.session import ExploreSession
from kpm_gui.widgets.inputs import push_button
from kpm_gui.widgets.status_line import Offer, StatusLine, explain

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
}


class ExploreStatus(StatusLine):
    def __init__(self, session: ExploreSession) -> None:
        super().__init__()
        self._session = session
        self.cancel_button = push_button("Cancel", "Give up the slow computation", self._cancel)
        self.row.addWidget(self.cancel_button)
        session.status_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        session, failure = self._session, self._session.failure
        snapshot, progress = session.snapshot, session.progress
        has_verdict = snapshot is not None and "decision" not in snapshot.pending
        activity = "up to date" if session.is_up_to_date else "updating…"
        doing = f"{progress.activity}… {progress.fraction:.0%}" if progress else ""
        if failure is not None:
            text, offers = self._explain(failure)
            if not offers and snapshot is not None and has_verdict:
                offers = self._judge(snapshot)[2]
            self.say("bad", text, offers)
        elif isinstance(source := session.document.settings.source, Painted) and source.lack:
            self.say("busy", source.lack)
        elif doing and not (has_verdict and session.shows_current_fit):
            self.say("busy", doing)
        elif snapshot is None:
            self.say("busy", "Getting ready…")
        elif has_verdict:
            self.say(*self._judge(snapshot))
            activity = doing if doing and snapshot.filling else activity
        else:
            self.say("busy", f"Showing D = {snapshot.dimension} until one is chosen.", self.offers)
        self.activity.setText(activity)
        is_waiting = bool(doing) and not session.document.is_dragging
        self.cancel_button.setVisible(is_waiting and session.can_cancel)

    def _cancel(self) -> None:
        self.setFocus()
        self._session.cancel()

    def _judge(self, snapshot: Snapshot) -> tuple[str, str, list[Offer]]:
        decision, document = snapshot.decision, self._session.document
        assert decision is not None
        if not document.settings.show.choice:
            reveal = Offer(
                "Show what a rule would choose", partial(document.edit, "show", choice=True)
            )
            return "good", f"The classifier has dimension D = {snapshot.dimension}.", [reveal]
        # How a file was read comes last: it is seen in the preview, and casts no doubt on D.
        doubts = [
            diagnostic
            for diagnostic in snapshot.diagnostics
            if diagnostic not in snapshot.whole.diagnostics
        ]
        remarks = [diagnostic.message for diagnostic in doubts]
        remarks = [*remarks, *variant_remarks(snapshot)] or [decision.choice.evidence]
        notes = [diagnostic.message for diagnostic in snapshot.whole.diagnostics]
        remarks += notes[:1] + ["Columns has more notes on the file."] * (len(notes) > 1)
        subject = f"{snapshot.data.class_names[1]} against the rest:" if snapshot.regions else ""
        remedies = dict.fromkeys(r for diagnostic in doubts for r in diagnostic.remedies)
        offers = [Offer(remedy.text, partial(self._apply, remedy)) for remedy in remedies]
        if not decision.follows_rule:
            own = decision.rule_choice
            text = "Back to the rule"
            if own and own.dimension != snapshot.dimension:
                text += f"'s D = {own.dimension}"
            offers = [Offer(text, document.choose), *offers]
        state = "doubt" if doubts else "good"
        if snapshot.is_preview:
            state, remarks = "busy", []
            share = f"{len(snapshot.whole.x):,} of the {snapshot.size:,}"
            subject = f"Preview on {share} points. {subject}".strip()
            refine = Offer("Fit all the points", partial(document.edit, "view", preview=False))
            offers = [refine] * snapshot.settings.view.preview
        text = " ".join([subject, decision.choice.summary, *remarks]).strip()
        return state, text, offers[:1] if len(text) > LONG_VERDICT else offers

    def _apply(self, remedy: Remedy) -> None:
        self._session.document.choose(**{remedy.setting: remedy.value})

    def _explain(self, failure: Failure) -> tuple[str, list[Offer]]:
        error = failure.error
        if isinstance(error, BenchmarksUnavailable):
            return str(error), [Offer("Use a copy I have…", partial(self._ask_for_copy, failure))]
        if isinstance(error, InputError):
            return f"{_in_the_windows_words(failure)} The last good result stays.", []
        return explain(error), []

    def _ask_for_copy(self, failure: Failure) -> None:
        if (copy := ask_for_benchmarks(self)) is not None:
            self._session.retry_with_benchmarks(failure.settings, copy)


def _in_the_windows_words(failure: Failure) -> str:
    error = failure.error
    if isinstance(error, SettingError):
        return f"{CONTROL_NAMES.get(error.name, error.name.capitalize())} {error.demand}"
    source = failure.settings.source
    prefix = f"{source.title}: " if isinstance(source, DataFile) else ""
    return prefix + explain(error).removeprefix(prefix)
