"""The main window: a top bar, and one workspace at a time."""

from functools import partial
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtCore import QEvent, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import (
    QFrame,
    QHBoxLayout,
    QMainWindow,
    QStackedWidget,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from kpm_engine.data.model_table import ModelTableError
from kpm_engine.pipeline.settings import Settings
from kpm_engine.pipeline.snapshot import Failure
from kpm_gui.benchmarks.workspace import BenchmarksWorkspace
from kpm_gui.curve.workspace import CurveWorkspace
from kpm_gui.document import BY_HAND, Document
from kpm_gui.explore.workspace import ExploreWorkspace
from kpm_gui.labs.workspace import LabsWorkspace
from kpm_gui.session import Session
from kpm_gui.spectrum.workspace import SpectrumWorkspace
from kpm_gui.theme import apply_theme, is_dark
from kpm_gui.widgets.tabs import Tabs
from kpm_gui.widgets.workspace import Workspace

WORKSPACES = {
    "explore": ("Explore", "One data set, live"),
    "spectrum": ("Spectrum", "Empirical against true eigenfunctions, and the bounds between them"),
    "benchmarks": ("Benchmarks", "Many splits, and the thesis's tables"),
    "curve": ("Any curve", "The slope heuristic on a table of models from any method"),
    "labs": ("Labs", "Projection against Tikhonov, and the stability of ridge regression"),
}


class MainWindow(QMainWindow):
    ready = Signal(object)  # what was asked for is on show; or the error, if it cannot be

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.setWindowTitle("KPM Explorer")
        self.document = Document(settings)
        self.session = Session(self.document)
        top_bar = self._make_top_bar()
        self.explore = ExploreWorkspace(self.session)
        # The others are built when first shown, so that they do not delay the first picture.
        self._workspaces: dict[str, Workspace] = {"explore": self.explore}
        self._stack = QStackedWidget()
        self._stack.addWidget(self.explore)

        content = QWidget()
        layout = QVBoxLayout(content)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(top_bar)
        layout.addWidget(self._stack, stretch=1)
        self.setCentralWidget(content)
        content.setFocus()

        self.session.settled.connect(self._announce_explore)
        self.session.failed.connect(self._handle_failure)
        QShortcut(QKeySequence("Ctrl+Q"), self, self.close)
        QShortcut(QKeySequence("Ctrl+T"), self, self.theme_button.click)
        for number, name in enumerate(WORKSPACES, 1):
            QShortcut(QKeySequence(f"Ctrl+{number}"), self, partial(self.switch_to, name))

    @property
    def workspace(self) -> Workspace:
        return self._workspaces[self.tabs.keys[self.tabs.currentIndex()]]

    def switch_to(self, name: str) -> Workspace:
        if name not in self._workspaces:
            self._workspaces[name] = self._build(name)
            self._stack.addWidget(self._workspaces[name])
        workspace, shown = self._workspaces[name], self.session.snapshot
        if isinstance(workspace, BenchmarksWorkspace) and shown is not None:
            model = replace(shown.settings.model, select="auto", **BY_HAND)
            workspace.controls.offer(shown.origin, model)
        if isinstance(workspace, SpectrumWorkspace) and shown is not None:
            workspace.controls.offer(shown.origin)
        self.tabs.set_value(name)
        self._stack.setCurrentWidget(workspace)
        workspace.refresh()
        return workspace

    def finish(self, seconds: float) -> bool:
        """Stop all work. Returns whether it ended in time."""
        return sum(not w.finish(seconds) for w in self._workspaces.values()) == 0

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if not event.spontaneous():
            # After the layout has settled, so that the first result has the plot's true shape.
            QTimer.singleShot(0, self.session, self.session.start)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.DevicePixelRatioChange:  # moved to another screen
            QTimer.singleShot(0, self, lambda: self.workspace.refresh())
        return super().event(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.finish(0)
        super().closeEvent(event)

    def _build(self, name: str) -> Workspace:
        if name == "spectrum":
            return SpectrumWorkspace()
        if name == "labs":
            return LabsWorkspace()
        if name == "curve":
            curve = CurveWorkspace()
            curve.settled.connect(self.ready)
            return curve
        benchmarks = BenchmarksWorkspace()
        benchmarks.split_opened.connect(self._open_in_explore)
        return benchmarks

    def _open_in_explore(self, settings: Settings) -> None:
        now = self.document.settings
        view = replace(settings.view, aspect=now.view.aspect)
        self.document.apply(replace(settings, view=view, show=now.show))
        self.switch_to("explore")

    def _announce_explore(self) -> None:
        if self.workspace is self.explore:
            self.ready.emit(None)

    def _handle_failure(self, failure: Failure) -> None:
        if not isinstance(failure.error, ModelTableError):
            self.ready.emit(failure.error)
        elif isinstance(curve := self.switch_to("curve"), CurveWorkspace):
            curve.open(Path(failure.settings.source.name))

    def _make_top_bar(self) -> QFrame:
        self.tabs = Tabs("workspaces", "Workspace", WORKSPACES)
        self.tabs.chosen.connect(self.switch_to)
        self.theme_button = QToolButton()
        self.theme_button.setToolTip("Switch between light and dark colours")
        self.theme_button.clicked.connect(self._switch_theme)
        self._name_theme_button()
        bar = QFrame()
        bar.setObjectName("topBar")
        bar.setFixedHeight(40)
        layout = QHBoxLayout(bar)
        layout.setContentsMargins(14, 0, 14, 0)
        layout.addWidget(self.tabs)
        layout.addStretch()
        layout.addWidget(self.theme_button)
        return bar

    def _switch_theme(self) -> None:
        apply_theme(not is_dark())
        self._name_theme_button()
        self.workspace.refresh()

    def _name_theme_button(self) -> None:
        self.theme_button.setText("Light theme" if is_dark() else "Dark theme")
