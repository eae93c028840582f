"""A workspace whose plots follow its part of the scene."""

from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QVBoxLayout

from kpm_engine.runtime.worker import Explorer
from kpm_gui.document import Document
from kpm_gui.history import History
from kpm_gui.session import Session
from kpm_gui.widgets.card import Shelf, splitter
from kpm_gui.widgets.status_line import Offer, StatusLine, explain
from kpm_gui.widgets.tabs import Tabs
from kpm_gui.widgets.workspace import Workspace


class LiveWorkspace(Workspace):
    def __init__(self, history: History, part: str, explorer: Explorer) -> None:
        super().__init__()
        self.document = Document(history, part)
        self.session = Session(self.document, explorer)
        self.status = StatusLine()

    @property
    def is_up_to_date(self) -> bool:
        return self.session.is_up_to_date

    def start(self) -> None:
        """Once the widgets are built."""
        self.session.updated.connect(self.refresh)
        self.session.status_changed.connect(self._report)
        self.session.start()
        self.refresh()
        self._report()

    def finish(self, seconds: float) -> bool:
        return self.session.close(seconds)

    def verdict(self, result: Any) -> tuple[str, str, list[Offer]]:
        """The status line's light, sentence and buttons."""
        raise NotImplementedError

    def fix_actions(self, settings: Any, error: Exception) -> list[Offer]:
        return []

    def cancel_actions(self) -> list[Offer]:
        return []

    def _report(self) -> None:
        session, status = self.session, self.status
        status.activity.setText("up to date" if self.is_up_to_date else "updating…")
        if (failure := session.failure) is not None:
            text = f"{explain(failure.error)} The last good result stays."
            status.say("bad", text, self.fix_actions(failure.settings, failure.error))
        elif (progress := session.progress) is not None:
            status.say(
                "busy", f"{progress.activity}… {progress.fraction:.0%}", self.cancel_actions()
            )
        elif session.result is None:
            status.say("busy", "Getting ready…")
        else:
            status.say(*self.verdict(session.result))


def paged(tabs: Tabs, pages: list[QSplitter]) -> QSplitter:
    """The tabs above their pages, of which the workspace shows one."""
    shelf = Shelf()
    column = QVBoxLayout(shelf)
    column.setContentsMargins(0, 0, 0, 0)
    column.setSpacing(3)
    column.addWidget(tabs)
    for page in pages:
        column.addWidget(page, stretch=1)
    return splitter(Qt.Orientation.Horizontal, (shelf, 1))
