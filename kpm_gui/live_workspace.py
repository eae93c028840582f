"""Define the base of every workspace, whose plots follow its settings as those change."""

from typing import Generic

from kpm_engine.runtime.events import ResultT, SettingsT
from kpm_gui.session import Session
from kpm_gui.widgets.status_line import Light, Offer, StatusLine, explain
from kpm_gui.widgets.workspace import Workspace


class LiveWorkspace(Workspace, Generic[SettingsT, ResultT]):
    """Connect a session to its widgets.

    A subclass builds its widgets, calls `lay_out` and `follow_session`, and defines `refresh` and
    `verdict`. One with a status line of its own passes it here, and overrides `report` instead.
    """

    def __init__(
        self, session: Session[SettingsT, ResultT], status: StatusLine | None = None
    ) -> None:
        super().__init__()
        self.session, self.document = session, session.document
        self.status = status or StatusLine()

    @property
    def settings(self) -> SettingsT:
        return self.document.settings

    @property
    def snapshot(self) -> ResultT | None:
        """Return the latest result, which may be of earlier settings."""
        return self.session.result

    @property
    def is_up_to_date(self) -> bool:
        return self.session.is_up_to_date

    def follow_session(self) -> None:
        """Show the session's state, now and after each change. This does not start its worker."""
        self.session.updated.connect(self.follow_update)
        self.session.status_changed.connect(self.report)
        self.refresh()
        self.report()

    def follow_update(self) -> None:
        """Respond to new settings or a new result."""
        self.refresh()

    def finish(self, seconds: float) -> bool:
        return self.session.close(seconds)

    def verdict(self, result: ResultT) -> tuple[Light, str, list[Offer]]:
        """Return the status line's light, sentence and buttons for a result."""
        raise NotImplementedError

    def fix_actions(self, settings: SettingsT, error: Exception) -> list[Offer]:
        """Return the buttons that would repair settings that failed."""
        return []

    def cancel_actions(self) -> list[Offer]:
        """Return the buttons that would stop the work in progress."""
        return []

    def report(self) -> None:
        """Show the failure, the progress or the verdict in the status line."""
        session, status = self.session, self.status
        status.activity.setText("up to date" if self.is_up_to_date else "updating…")
        if (failure := session.failure) is not None:
            text = f"{explain(failure.error)} The last good result stays."
            status.say(Light.BAD, text, self.fix_actions(failure.settings, failure.error))
        elif (progress := session.progress) is not None:
            text = f"{progress.activity}… {progress.fraction:.0%}"
            status.say(Light.BUSY, text, self.cancel_actions())
        elif session.result is None:
            status.say(Light.BUSY, "Getting ready…")
        else:
            status.say(*self.verdict(session.result))
