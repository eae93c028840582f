"""The status line: what was chosen, whether to trust it, and one button that helps."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QHBoxLayout, QInputDialog, QPushButton, QWidget

from kpm_engine.core.messages import InputError, SettingError
from kpm_engine.data.benchmarks import BenchmarksUnavailable
from kpm_engine.data.csv_file import LabelError
from kpm_engine.data.sources import CsvFile
from kpm_engine.pipeline.snapshot import Failure, Snapshot
from kpm_gui.session import Session
from kpm_gui.widgets.labels import ElidedLabel, plain_label, restyle

CONTROL_NAMES = {
    "size": "Points",
    "sigma": "σ",
    "dim": "D",
    "penalty": "λ",
    "max_dim": "Largest D",
}


@dataclass(frozen=True)
class Remedy:
    text: str
    act: Callable[[], None]


class StatusLine(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._remedy: Remedy | None = None
        self.light = plain_label("", "light")
        self.light.setFixedSize(12, 12)
        self.verdict = ElidedLabel("verdict", lines=2)
        self.remedy_button = QPushButton()
        self.remedy_button.setObjectName("remedy")
        self.remedy_button.clicked.connect(self._apply_remedy)
        self.activity = plain_label("", "note")
        self.activity.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.activity.setMinimumWidth(84)

        self.setFixedHeight(44)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(18, 2, 18, 2)
        layout.setSpacing(9)
        layout.addWidget(self.light)
        layout.addWidget(self.verdict, stretch=1)
        layout.addWidget(self.remedy_button)
        layout.addWidget(self.activity)
        session.status_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        session = self._session
        snapshot, progress = session.snapshot, session.progress
        has_verdict = snapshot is not None and "decision" not in snapshot.pending
        if session.failure is not None:
            text, remedy = self._explain(session.failure)
            if remedy is None and snapshot is not None and has_verdict:
                remedy = self._judge(snapshot)[2]
            self._show("bad", text, remedy)
        elif progress is not None and not (has_verdict and session.shows_current_fit):
            self._show("busy", f"{progress.activity}… {progress.fraction:.0%}", None)
        elif snapshot is None:
            self._show("busy", "Getting ready…", None)
        elif has_verdict:
            self._show(*self._judge(snapshot))
        else:
            text = f"Showing D = {snapshot.dimension} while the risk curve fills in."
            self._show("busy", text, self._remedy)
        self.activity.setText("up to date" if session.is_up_to_date else "updating…")

    def _show(self, state: str, text: str, remedy: Remedy | None) -> None:
        restyle(self.light, "state", state)
        self.verdict.set_text(text)
        self._remedy = remedy
        self.remedy_button.setVisible(remedy is not None)
        self.remedy_button.setText(remedy.text if remedy else "")

    def _judge(self, snapshot: Snapshot) -> tuple[str, str, Remedy | None]:
        decision, document = snapshot.decision, self._session.document
        assert decision is not None
        remarks = [notice.message for notice in snapshot.notices]
        if not remarks and decision.follows_rule:
            remarks = [decision.choice.evidence]
        remedy = None
        if not decision.follows_rule:
            remedy = Remedy(f"Back to the rule's D = {decision.choice.dimension}", document.choose)
        elif decision.choice.notices:
            remedy = Remedy("Use the automatic rule", lambda: document.choose(select="auto"))
        return (
            "doubt" if snapshot.notices else "good",
            " ".join([decision.summary, *remarks]),
            remedy,
        )

    def _explain(self, failure: Failure) -> tuple[str, Remedy | None]:
        error = failure.error
        if isinstance(error, BenchmarksUnavailable):
            return str(error), Remedy("Use a copy I have…", lambda: self._ask_for_copy(failure))
        if isinstance(error, LabelError):
            columns = error.columns
            return str(error), Remedy(
                "Choose the label…", lambda: self._ask_label(failure, columns)
            )
        if isinstance(error, InputError):
            return f"{_in_the_windows_words(failure)} The last good result stays.", None
        return f"The computation failed unexpectedly: {error!r}", None

    def _apply_remedy(self) -> None:
        if self._remedy is not None:
            self._remedy.act()

    def _ask_for_copy(self, failure: Failure) -> None:
        title, kinds = "Your copy of benchmarks.mat", "MATLAB files (*.mat);;All files (*)"
        name, _ = QFileDialog.getOpenFileName(self, title, "", kinds)
        if name:
            self._session.retry_with_benchmarks(failure.settings, Path(name))

    def _ask_label(self, failure: Failure, columns: tuple[str, ...]) -> None:
        question = "Which column holds the classes?"
        label, is_chosen = QInputDialog.getItem(self, "Label", question, columns, editable=False)
        source = failure.settings.source
        if is_chosen and isinstance(source, CsvFile):
            self._session.document.open(replace(source, label=label, classes=()))


def _in_the_windows_words(failure: Failure) -> str:
    error = failure.error
    if isinstance(error, SettingError):
        return f"{CONTROL_NAMES.get(error.name, error.name.capitalize())} {error.demand}"
    source = failure.settings.source
    prefix = f"{Path(source.name).name}: " if isinstance(source, CsvFile) else ""
    return prefix + str(error).removeprefix(prefix)
