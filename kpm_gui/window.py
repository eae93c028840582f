"""The main window: a top bar, the workspace and the status line."""

from PySide6.QtCore import QEvent, QTimer
from PySide6.QtGui import QCloseEvent, QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QMainWindow, QToolButton, QVBoxLayout, QWidget

from kpm_engine.pipeline.settings import Settings
from kpm_gui.document import Document
from kpm_gui.explore.workspace import ExploreWorkspace
from kpm_gui.session import Session
from kpm_gui.status import StatusLine
from kpm_gui.theme import apply_theme, is_dark
from kpm_gui.widgets.labels import plain_label


class MainWindow(QMainWindow):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.setWindowTitle("KPM Explorer")
        self.document = Document(settings)
        self.session = Session(self.document)
        top_bar = self._make_top_bar()
        self.explore = ExploreWorkspace(self.session)
        self.status = StatusLine(self.session)

        content = QWidget()
        layout = QVBoxLayout(content)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(top_bar)
        layout.addWidget(self.explore, stretch=1)
        layout.addWidget(self.status)
        self.setCentralWidget(content)
        content.setFocus()

        QShortcut(QKeySequence("Ctrl+Q"), self, self.close)
        QShortcut(QKeySequence("Ctrl+T"), self, self.theme_button.click)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if not event.spontaneous():
            # After the layout has settled, so that the first result has the plot's true shape.
            QTimer.singleShot(0, self.session, self.session.start)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.DevicePixelRatioChange:  # moved to another screen
            QTimer.singleShot(0, self, lambda: self.explore.refresh())
        return super().event(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.session.close()
        super().closeEvent(event)

    def _make_top_bar(self) -> QFrame:
        self.theme_button = QToolButton()
        self.theme_button.setToolTip("Switch between light and dark colours")
        self.theme_button.clicked.connect(self._switch_theme)
        self._name_theme_button()
        bar = QFrame()
        bar.setObjectName("topBar")
        bar.setFixedHeight(40)
        layout = QHBoxLayout(bar)
        layout.setContentsMargins(20, 0, 14, 0)
        layout.addWidget(plain_label("Explore", "workspace"))
        layout.addStretch()
        layout.addWidget(self.theme_button)
        return bar

    def _switch_theme(self) -> None:
        apply_theme(not is_dark())
        self._name_theme_button()
        self.explore.refresh()

    def _name_theme_button(self) -> None:
        self.theme_button.setText("Light theme" if is_dark() else "Dark theme")
