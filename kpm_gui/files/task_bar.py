"""Run reading, saving and exporting in the background, and show their progress."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QHBoxLayout, QWidget

from kpm_engine.runtime.job import Job
from kpm_gui.dialogs import tell
from kpm_gui.files.background import Background
from kpm_gui.widgets.inputs import push_button
from kpm_gui.widgets.labels import ElidedLabel
from kpm_gui.widgets.status_line import explain

REMARK_MS = 12_000


class TaskBar(QWidget):
    idle = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.background = Background(self)
        self.background.ticked.connect(self._refresh)
        self._remark = ""
        self._activities: dict[Job, str] = {}
        self._fading = QTimer(self, singleShot=True, interval=REMARK_MS)
        self._fading.timeout.connect(lambda: self.remark(""))
        self._label = ElidedLabel("note", right_aligned=True)
        self._cancel_button = push_button("Cancel", "Give this up", self._cancel)
        self._cancel_button.setObjectName("slim")
        self._cancel_button.hide()
        row = QHBoxLayout(self)
        row.setContentsMargins(12, 0, 8, 0)
        row.addWidget(self._label, stretch=1)
        row.addWidget(self._cancel_button)

    @property
    def is_busy(self) -> bool:
        return bool(self.background.jobs)

    def run(
        self,
        activity: str,
        work: Callable[[], Any],
        then: Callable[[Any], object],
        on_error: Callable[[Exception], None] | None = None,
    ) -> None:
        def end(job: Job) -> None:
            if job.error is None:
                then(job.result)
            else:
                (on_error or self.show_error)(job.error)

        self._activities[self.background.run(work, end)] = activity
        self._refresh()

    def show_error(self, error: Exception) -> None:
        tell(self, explain(error))

    def remark(self, text: str) -> None:
        self._remark = text
        if text:
            self._fading.start()
        self._refresh()

    def _cancel(self) -> None:
        self.window().setFocus()
        self.background.jobs[-1].cancel()
        self.remark("Cancelled.")

    def _refresh(self) -> None:
        was_busy, jobs = bool(self._activities), self.background.jobs
        self._activities = {job: self._activities.get(job, "") for job in jobs}
        self._cancel_button.setVisible(bool(jobs))
        if jobs:
            progress = jobs[-1].latest
            done = f" {progress.fraction:.0%}" if progress and progress.fraction else ""
            self._label.set_text(f"{self._activities[jobs[-1]]}…{done}")
        else:
            self._label.set_text(self._remark)
            if was_busy:
                self.idle.emit()
