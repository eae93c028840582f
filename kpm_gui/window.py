"""Build the main window: a top bar, and one workspace at a time."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtGui import (
    QCloseEvent,
    QContextMenuEvent,
    QDragEnterEvent,
    QDropEvent,
    QShowEvent,
)
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QVBoxLayout, QWidget

from kpm_engine.data.columns.label_guess import LabelError
from kpm_engine.data.sources.data_file import DataFile
from kpm_engine.runtime.events import Failure
from kpm_engine.workspaces.any_curve import CurveSettings
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.scenes.archive import is_scene
from kpm_engine.workspaces.scenes.course import lessons
from kpm_engine.workspaces.scenes.scene import Scene
from kpm_gui import keys
from kpm_gui.benchmarks.workspace import BenchmarksWorkspace
from kpm_gui.curve.workspace import CurveWorkspace
from kpm_gui.explorer.document import ExploreDocument
from kpm_gui.explorer.session import ExploreSession
from kpm_gui.explorer.workspace import ExploreWorkspace
from kpm_gui.files import menus
from kpm_gui.files.background import Background
from kpm_gui.files.exporter import Exporter
from kpm_gui.files.opener import Opener, contents_of
from kpm_gui.files.saved_file import SavedFile
from kpm_gui.files.scene_file import SceneFile
from kpm_gui.files.task_bar import TaskBar
from kpm_gui.history import History
from kpm_gui.labs.workspace import LabsWorkspace
from kpm_gui.live_workspace import LiveWorkspace
from kpm_gui.menu_bar import fill_menu_bar
from kpm_gui.preferences import Preferences
from kpm_gui.session import Session
from kpm_gui.spectrum.workspace import SpectrumWorkspace
from kpm_gui.systems import NAME
from kpm_gui.teaching.lesson_controller import LessonController
from kpm_gui.teaching.menus import lessons_menu, play_menu
from kpm_gui.teaching.player import Player
from kpm_gui.teaching.presentation import Presentation
from kpm_gui.theme import apply_sheet, apply_theme, is_dark
from kpm_gui.top_bar import TopBar
from kpm_gui.view_menu import view_menu
from kpm_gui.widgets.inputs import new_action
from kpm_gui.widgets.rows_card import RowsCard
from kpm_gui.widgets.tabs import Tabs
from kpm_gui.widgets.workspace import Workspace
from kpm_gui.zooms import keep_zooms

WORKSPACES = {
    "explore": ("Explore", "One data set, live"),
    "spectrum": ("Spectrum", "Empirical against true eigenfunctions, and the bounds between them"),
    "benchmarks": ("Benchmarks", "Many splits, and the thesis's tables"),
    "labs": ("Labs", "Projection against Tikhonov, and the stability of ridge regression"),
    "curve": ("Any curve", "The slope heuristic on a table of models from any method"),
}


class MainWindow(QMainWindow):
    ready = Signal(object)  # what was asked for is on show; or the error, if it cannot be

    def __init__(
        self, scene: Scene, preferences: Preferences | None = None, asks_on_closing: bool = True
    ) -> None:
        super().__init__()
        self._asks_on_closing = asks_on_closing
        self.preferences = preferences or Preferences()
        self.history = History(scene)
        self.document = ExploreDocument(self.history)
        self.session = ExploreSession(self.document)
        self._may_close = self._is_opening = False
        self.task_bar = TaskBar()
        self.scene_file = SceneFile(self.history, self.task_bar, lambda: self.session.snapshot)
        self._opener = Opener(self, self.scene_file)
        self._exporter = Exporter(self.task_bar, self.history, self.session, lambda: self.workspace)
        self.lesson_controller = LessonController(
            self, self.history, self.session, self.scene_file, self.task_bar
        )
        self.player = Player(self.session)
        self._make_top_bar()
        self.explore = ExploreWorkspace(self.session)
        self._adopt("explore", self.explore)
        self._presentation = Presentation(
            self,
            self.explore,
            lambda: self.workspace,
            lambda: self.workspace_name,
            self.lesson_controller,
            self.player,
        )
        # The others are built when first shown, so that they do not delay the first picture.
        self._workspaces: dict[str, Workspace] = {"explore": self.explore}
        self._stack = QStackedWidget()
        self._stack.addWidget(self.explore)

        content = QWidget()
        layout = QVBoxLayout(content)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self._top_bar)
        layout.addWidget(self._stack, stretch=1)
        self.setCentralWidget(content)
        self.setAcceptDrops(True)
        content.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        content.setFocus()
        sidebar = self.explore.sidebar
        for earlier, later in pairwise(
            (content, sidebar.dimension.dimension.slider, sidebar.kernel.sigma.slider)
        ):
            self.setTabOrder(earlier, later)
        self._connect()
        self._follow_scene()
        self._retitle()
        apply_sheet(self)  # last, since widgets are built faster without it

    @property
    def workspace_name(self) -> str:
        return self._tabs.keys[self._tabs.currentIndex()]

    @property
    def workspace(self) -> Workspace:
        return self._workspaces[self.workspace_name]

    def switch_to(self, name: str) -> Workspace:
        if name not in self._workspaces:
            self._workspaces[name] = self._build(name)
            self._stack.addWidget(self._workspaces[name])
            self._adopt(name, self._workspaces[name])
        workspace, shown = self._workspaces[name], self.session.snapshot
        has_classes = shown is not None and not shown.sample.is_regression
        if isinstance(workspace, BenchmarksWorkspace) and shown is not None and has_classes:
            model = replace(shown.settings.model.by_rule(), select="auto")
            workspace.controls.offer(shown.origin, model)
        if isinstance(workspace, SpectrumWorkspace) and shown is not None:
            workspace.controls.offer(shown.origin)
        self._tabs.show_only(
            [
                one
                for one in WORKSPACES
                if one != "curve" or name == one or self.history.scene.curve.table
            ]
        )
        self._tabs.set_value(name)
        self.player.stop()
        self._presentation.arrange()
        self._stack.setCurrentWidget(workspace)
        if name in Scene.__struct_fields__:
            self.history.amend(workspace=name)
        workspace.refresh()
        return workspace

    def open_at_launch(self, path: Path, read: Callable[[], Scene]) -> None:
        """Open a file named on the command line. Preview a table only if its label is unclear."""

        def work() -> tuple[Scene, SavedFile | None]:
            file = SavedFile.before_opening(path) if is_scene(path) else None
            return read(), file

        def refuse(error: Exception) -> None:
            self.ready.emit(error)
            if is_scene(path) or not isinstance(error, LabelError):
                self.task_bar.show_error(error)
            else:
                self._opener.open(path)

        self._is_opening = True
        self.task_bar.idle.connect(self._start, Qt.ConnectionType.SingleShotConnection)
        self.task_bar.run(
            f"Reading {path.name}", work, lambda found: self.scene_file.show(*found), refuse
        )

    def finish(self, seconds: float) -> bool:
        """Stop all work, and return whether it ended in time."""
        unfinished = sum(not w.finish(seconds) for w in self._workspaces.values())
        return all([unfinished == 0, *(b.cancel(seconds) for b in self.findChildren(Background))])

    @property
    def is_at_rest(self) -> bool:
        is_busy = any(background.jobs for background in self.findChildren(Background))
        return self.workspace.is_up_to_date and not is_busy

    def close_unasked(self) -> None:
        """Close without asking to save, and keep any unsaved work for recovery."""
        self.scene_file.finish(keeps_work=True)
        self._close()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if not event.spontaneous() and not self._is_opening:
            # After the layout has settled, so that the first result has the plot's true shape.
            QTimer.singleShot(0, self, self._start)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.DevicePixelRatioChange:  # moved to another screen
            QTimer.singleShot(0, self, lambda: self.workspace.refresh())
        return super().event(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._may_close and self.task_bar.is_busy and not self._is_opening:
            self.task_bar.idle.connect(self.close, Qt.ConnectionType.SingleShotConnection)
            event.ignore()
        elif not self._may_close and self._asks_on_closing and self.history.is_modified:
            self.scene_file.after_asking(self._close)
            event.ignore()
        else:
            self.player.stop()
            self.preferences.geometry = self._presentation.usual_geometry()
            if self._presentation.is_presenting:
                self._presentation.toggle()
            self.scene_file.finish(keeps_work=False)
            self.finish(0)
            super().closeEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if contents_of(event.mimeData()) is not None:
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        QTimer.singleShot(0, self, partial(self._opener.take, contents_of(event.mimeData())))

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        child = self.childAt(event.pos())
        for panel in self.workspace.drawn_panels:
            if child is not None and panel.isAncestorOf(child):
                menu = menus.panel_menu(self, self._exporter, panel)
                menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
                menu.popup(event.globalPos())

    def _start(self) -> None:
        self._is_opening = False
        self.session.start()
        self.scene_file.offer_recovery()

    def _close(self) -> None:
        self._may_close = True
        self.close()

    def _make_top_bar(self) -> None:
        self._tabs = Tabs("workspaces", "Workspace", WORKSPACES)
        self._tabs.show_only([name for name in WORKSPACES if name != "curve"])
        self._top_bar = bar = TopBar(self._tabs, self.task_bar, self.history)
        self._file_menu = menus.file_menu(self, self._opener, self.scene_file, self._open_curve)
        self._export_menu = menus.export_menu(self, self._exporter, lambda: self.workspace)
        bar.add_menu("File", "Open tables and scenes, and save this scene", self._file_menu)
        bar.add_menu("Export", "Figures, numbers, data and predictions", self._export_menu)
        self._lessons_menu = lessons_menu(
            self, self.lesson_controller, self.history, self.task_bar, lambda: self.workspace
        )
        bar.add_menu("Lessons", "A short course, and lessons of your own", self._lessons_menu)
        self._play_menu = play_menu(self, self.player, self._exporter, self._show_explore)
        self._view_menu = view_menu(
            self, lambda: self.workspace, self._play_menu, self._switch_theme
        )
        bar.add_menu(
            "View", "Play a sweep, enlarge a panel, dark colours and the keys", self._view_menu
        )
        self.history.changed.connect(
            lambda: self._play_menu.setEnabled(not self.history.scene.shows_no_label)
        )
        self._present_button = bar.add_command(
            "Present",
            "Full screen and large type",
            lambda: self._presentation.toggle(),
            keys.keys_for("present"),
        )
        self._present_button.setCheckable(True)
        workspaces = [
            new_action(self, title, partial(self.switch_to, name), f"Ctrl+{number}")
            for number, (name, (title, _)) in enumerate(WORKSPACES.items(), 1)
        ]
        if keys.SYSTEM == "darwin":
            fill_menu_bar(self.menuBar(), bar, workspaces)

    def _connect(self) -> None:
        self._tabs.chosen.connect(self.switch_to)
        self.history.changed.connect(self._retitle)
        self.history.jumped.connect(self._follow_scene)
        self.scene_file.renamed.connect(self._retitle)
        self.explore.sidebar.data.open_clicked.connect(self._opener.ask)
        self.explore.sidebar.data.columns_clicked.connect(self._opener.revise)
        self._export_from(self.explore.lower_area.rows)
        self._opener.table_opened.connect(self._open_table)
        self._opener.table_changed.connect(self._revise_table)
        self._opener.models_opened.connect(self._open_models)
        self.scene_file.replaced.connect(lambda _: self.player.stop())
        self._opener.lesson_chosen.connect(self.lesson_controller.open)
        self._presentation.changed.connect(self._follow_look)
        self.lesson_controller.handed_in.connect(self._exporter.save_report)
        self._watch(self.session)
        if not self.preferences.has_invited:
            self.preferences.has_invited = True
            first = partial(self.lesson_controller.open, next(iter(lessons().values())))
            ends = (self.lesson_controller.changed, self._stack.currentChanged)
            self._top_bar.invite("Take the first lesson", first, *ends)

    def _export_from(self, rows: RowsCard) -> None:
        rows.copy_clicked.connect(self._exporter.copy_listing)
        rows.export_clicked.connect(self._exporter.save_listing)

    def _watch(self, session: Session[Any, Any]) -> None:
        def announce() -> None:
            if self.history.scene.workspace == session.document.part and session.failure is None:
                self.ready.emit(None)

        session.settled.connect(announce)
        session.settled.connect(self._presentation.follow_controls)
        session.failed.connect(self._handle_failure)

    def _build(self, name: str) -> Workspace:
        if name == "benchmarks":
            benchmarks = BenchmarksWorkspace()
            benchmarks.split_opened.connect(self._open_in_explore)
            return benchmarks
        workspace: LiveWorkspace[Any, Any]
        if name == "spectrum":
            workspace = spectrum = SpectrumWorkspace(self.history)
            spectrum.controls.columns_clicked.connect(self._revise_spectrum_table)
            self._export_from(spectrum.table_page.rows)
        else:
            workspace = (LabsWorkspace if name == "labs" else CurveWorkspace)(
                self.history, self.task_bar
            )
        self._watch(workspace.session)
        return workspace

    def _adopt(self, name: str, workspace: Workspace) -> None:
        self.preferences.watch(name, workspace)
        if name in Scene.__struct_fields__:
            keep_zooms(self.history, name, workspace)

    def _open_curve(self, is_example: bool) -> None:
        self.lesson_controller.leave()
        workspace = self.switch_to("curve")
        assert isinstance(workspace, CurveWorkspace)
        (workspace.show_example if is_example else workspace.ask)()

    def _follow_scene(self) -> None:
        if self.workspace is not self._workspaces.get(name := self.history.scene.workspace):
            self.switch_to(name)

    def _retitle(self) -> None:
        path = self.scene_file.path
        star = "*" if self.history.is_modified else ""
        self.setWindowTitle(
            f"{path.name if path else 'Untitled'}{star} – {NAME}" if path or star else NAME
        )

    def _show_explore(self) -> None:
        if self.workspace is not self.explore:
            self.switch_to("explore")

    def _open_table(self, source: DataFile) -> None:
        self.lesson_controller.leave()
        if source.task == "no label":
            self.switch_to("spectrum")
            self.history.record(spectrum=self.history.scene.spectrum.for_table(source))
        else:
            self.switch_to("explore")
            self.document.open(source)

    def _revise_table(self, source: DataFile) -> None:
        """Apply changes to how a table is read. Giving or taking its label moves it elsewhere."""
        is_in_explore, spectrum = self.workspace is self.explore, self.history.scene.spectrum
        if is_in_explore == (source.task == "no label"):
            self._open_table(source)
        elif is_in_explore:
            self.document.revise(source)
        else:
            self.history.record(spectrum=replace(spectrum, law=source))

    def _revise_spectrum_table(self) -> None:
        if isinstance(table := self.history.scene.spectrum.law, DataFile):
            self._opener.revise(table)

    def _open_models(self, source: DataFile) -> None:
        self.lesson_controller.leave()
        self.switch_to("curve")
        self.history.record(curve=CurveSettings(name=source.name, table=source.table))

    def _open_in_explore(self, settings: Settings) -> None:
        now = self.document.settings
        view = replace(settings.view, aspect=now.view.aspect)
        self.switch_to("explore")
        self.document.apply(replace(settings, view=view, show=replace(now.show, pin=None)))

    def _handle_failure(self, failure: Failure[Any]) -> None:
        self.scene_file.detach()
        self.ready.emit(failure.error)

    def _switch_theme(self) -> None:
        apply_theme(not is_dark())
        apply_sheet(self)
        self.preferences.theme = "dark" if is_dark() else "light"
        self._follow_look()

    def _follow_look(self) -> None:
        self._present_button.setChecked(self._presentation.is_presenting)
        self.lesson_controller.refresh()
        self.workspace.refresh()
