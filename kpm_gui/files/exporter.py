"""Export what is on show as figures, numbers, data, a script or predictions."""

import io
from collections.abc import Callable
from functools import partial
from itertools import chain
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtCore import QObject, QTimer
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

from kpm_engine.data.dataset import count_rows
from kpm_engine.data.formats.writing import save_rows, write_rows
from kpm_engine.data.sources.data_file import DataFile
from kpm_engine.data.sources.sources import Source
from kpm_engine.plotting.figure_style import FigureStyle
from kpm_engine.plotting.marks import Listing
from kpm_engine.plotting.panel import DrawnPanel
from kpm_engine.results.stored.model import StoredModel
from kpm_engine.results.stored.prediction import Prediction, predict
from kpm_engine.runtime.files import check_target
from kpm_engine.workspaces.explore.saved import model_of
from kpm_engine.workspaces.export.animation import GIF, save_animation
from kpm_engine.workspaces.export.files import PICTURES, picture, save_data, save_parts
from kpm_engine.workspaces.export.report import PDF, save_report
from kpm_engine.workspaces.export.script import save_script
from kpm_engine.workspaces.export.targets import check_scene_target
from kpm_engine.workspaces.new_rows import Extension, answers_for, answers_without_model
from kpm_engine.workspaces.scenes.archive import ENDING, save_model
from kpm_engine.workspaces.scenes.scene import Scene
from kpm_engine.workspaces.scenes.worksheet import Worksheet
from kpm_gui import dialogs
from kpm_gui.benchmarks.workspace import BenchmarksWorkspace
from kpm_gui.dialogs import TABLES, Answers, ask_for_file, ask_for_text, ask_where_to_save, tell
from kpm_gui.explorer.session import ExploreSession
from kpm_gui.explorer.workspace import ExploreWorkspace
from kpm_gui.files.figure_dialog import FigureDialog
from kpm_gui.files.task_bar import TaskBar
from kpm_gui.history import History
from kpm_gui.spectrum.workspace import SpectrumWorkspace
from kpm_gui.widgets.card import Card
from kpm_gui.widgets.workspace import Workspace

CSV = {".csv": "CSV"}
POLL_MS = 50


class Exporter(QObject):
    def __init__(
        self,
        task_bar: TaskBar,
        history: History,
        session: ExploreSession,
        workspace: Callable[[], Workspace],
    ) -> None:
        super().__init__()
        self._task_bar, self._session, self._workspace = task_bar, session, workspace
        self._history, self._folder = history, Path()
        self._style = FigureStyle()
        self._data_files: set[str] = set()  # all so far: a painting drops its file's name
        session.document.changed.connect(self._note_data_files)
        self._note_data_files()

    @property
    def data_on_show(self) -> Source | None:
        """The source of the points in view. A table with no label exports its Rows instead."""
        scene = self._history.scene
        if isinstance(self._workspace(), ExploreWorkspace):
            return scene.explore.source
        law, is_spectrum = scene.spectrum.law, isinstance(self._workspace(), SpectrumWorkspace)
        return law if is_spectrum and not (isinstance(law, str) or scene.shows_no_label) else None

    @property
    def has_report(self) -> bool:
        """Whether a scene holds what is in view, or answers. It holds no benchmark's results."""
        is_kept = not isinstance(self._workspace(), BenchmarksWorkspace)
        return is_kept or self._history.scene.worksheet.open_sheet is not None

    @property
    def has_fit(self) -> bool:
        return (
            isinstance(self._workspace(), ExploreWorkspace) and self._session.snapshot is not None
        )

    @property
    def can_predict(self) -> bool:
        is_kept = not isinstance(self._workspace(), BenchmarksWorkspace)
        return self.has_fit or (is_kept and answers_without_model(self._history.scene))

    def save_figure(self, panel: Card | None = None, kinds: dict[str, str] = PICTURES) -> None:
        """Save one panel as a figure, or all the panels on show if none is given."""

        def save(path: Path) -> None:
            self._with_parts(
                panel, lambda parts: self._save(path, partial(save_parts, parts, path, self._style))
            )

        self._ask("view" if panel is None else panel.name, kinds, save)

    def save_numbers(self, panel: Card | None = None) -> None:
        self.save_figure(panel, CSV)

    def copy_figure(self, panel: Card | None = None) -> None:
        def copy(image: QImage) -> None:
            QApplication.clipboard().setImage(image)
            self._task_bar.remark("Copied the figure.")

        def draw(parts: list[DrawnPanel]) -> None:
            style = self._style
            self._task_bar.run(
                "Drawing", lambda: QImage.fromData(picture(parts, "png", style)[0]), copy
            )

        self._with_parts(panel, draw)

    def ask_for_style(self) -> None:
        dialog = FigureDialog(self._task_bar, self._style)
        dialog.chosen.connect(lambda style: setattr(self, "_style", style))
        dialog.open()

    def save_listing(self, listing: Listing) -> None:
        def save(path: Path) -> None:
            self._save(path, lambda: save_rows(path, chain([listing.header], listing.records())))

        self._ask("rows", CSV, save)

    def copy_listing(self, listing: Listing) -> None:
        def write() -> str:
            write_rows(text := io.StringIO(), chain([listing.header], listing.records()), "\t")
            return text.getvalue()

        def copy(text: str) -> None:
            QApplication.clipboard().setText(text)
            self._task_bar.remark("Copied the rows.")

        self._task_bar.run("Copying", write, copy)

    def save_animation(self, sweep: str) -> None:
        save = partial(
            save_animation, Scene(explore=self._session.document.settings), sweep, style=self._style
        )
        self._ask(
            "sweep", {GIF: "Animated GIF"}, lambda path: self._save(path, partial(save, path))
        )

    def save_report(self) -> None:
        """Save the report, after asking whose any answers are, and whether they are its subject."""
        history, worksheet = self._history, self._history.scene.worksheet

        def save(scene: Scene) -> None:
            self._ask(
                "report", {PDF: "PDF"}, lambda to: self._save(to, partial(save_report, scene, to))
            )

        def sign(name: str) -> None:
            history.set_worksheet(replace(history.scene.worksheet, name=name.strip()))
            save(history.scene)

        question = "Your name, to print above your answers:"
        answers = partial(ask_for_text, self._task_bar, question, worksheet.name, sign)
        if not worksheet.answered:
            save(history.scene)
        elif worksheet.open_sheet is not None:
            answers()
        else:
            view = partial(save, replace(history.scene, worksheet=Worksheet()))
            choices: Answers = {"My answers": answers, "This view": view, "Cancel": None}
            dialogs.ask(self._task_bar, "What should the report be about?", choices)

    def save_data(self) -> None:
        def save(source: Source, path: Path) -> None:
            self._save(path, lambda: save_data(source.load(), path))

        if (source := self.data_on_show) is not None:
            self._ask("data", CSV, partial(save, source), is_data_export=True)

    def save_script(self) -> None:
        def save(path: Path) -> None:
            if (snapshot := self._session.snapshot) is not None:
                self._task_bar.run(
                    f"Saving {path.name}",
                    partial(save_script, snapshot, path),
                    lambda _: self._task_bar.remark(
                        f"Saved {path.name}, its model and its points."
                    ),
                )

        def save_when_ready(path: Path) -> None:
            self._once(lambda: self._session.is_up_to_date, partial(save, path))

        self._ask("fit", {".py": "Python"}, save_when_ready)

    def predict(self) -> None:
        def save(prediction: Prediction | Extension, path: Path) -> None:
            self._task_bar.run(
                f"Saving {path.name}",
                lambda: save_rows(path, prediction.rows()),
                lambda _: tell(self._task_bar, _summary(prediction, path)),
            )

        def ask(rows: Path, prediction: Prediction | Extension) -> None:
            self._ask(f"{rows.stem}-predicted", CSV, partial(save, prediction), rows)

        def answer(rows: Path) -> Prediction | Extension:
            return (
                answers_for(scene, rows) if answers_without_model(scene) else predict(model(), rows)
            )

        model, scene = self._model(), self._history.scene
        if (rows := ask_for_file(self._task_bar, "Rows to label", TABLES)) is not None:
            self._task_bar.run(f"Labelling {rows.name}", partial(answer, rows), partial(ask, rows))

    def save_model(self) -> None:
        def write(path: Path) -> str:
            save_model(stored := model(), path)
            return f"Saved {path.name}. {stored.sharing_note}"

        def save(path: Path) -> None:
            title = f"Saving {path.name}"
            self._task_bar.run(title, partial(write, path), partial(tell, self._task_bar))

        model = self._model()
        self._ask("model", {ENDING: "KPM Explorer model"}, save)

    def _model(self) -> Callable[[], StoredModel]:
        """Return a function that gives the model now on show. It may be slow."""
        return partial(model_of, self._session.document.settings, self._session.snapshot)

    def _note_data_files(self) -> None:
        if isinstance(source := self._session.document.settings.source, DataFile):
            self._data_files |= {source.name, source.test_name}

    def _ask(
        self,
        stem: str,
        kinds: dict[str, str],
        save: Callable[[Path], None],
        *inputs: Path,
        is_data_export: bool = False,
    ) -> None:
        """Ask for a name, and save under it unless that file holds the data."""
        suggested = self._folder / f"{stem}{next(iter(kinds))}"
        if (path := ask_where_to_save(self._task_bar, "Export", kinds, suggested)) is None:
            return
        files, scenes = [*inputs, *map(Path, self._data_files)], self._history.scenes

        def check() -> None:
            check_target(path, kinds, files)
            check_scene_target(path, scenes, is_data_export)

        self._folder = path.parent
        self._task_bar.run(f"Saving {path.name}", check, lambda _: save(path))

    def _save(self, path: Path, work: Callable[[], object]) -> None:
        """Do the work in the background. If it returns a note, show that."""

        def end(note: object) -> None:
            self._task_bar.remark(f"Saved {path.name}.")
            if note:
                tell(self._task_bar, str(note))

        self._task_bar.run(f"Saving {path.name}", work, end)

    def _with_parts(self, panel: Card | None, act: Callable[[list[DrawnPanel]], None]) -> None:
        workspace = self._workspace()

        def gather() -> None:
            panels = workspace.drawn_panels if panel is None else [panel]
            if parts := [part for shown in panels if (part := shown.part()) is not None]:
                act(parts)
            else:
                tell(self._task_bar, "There is no plot on show to export.")

        self._once(lambda: workspace.is_up_to_date, gather)

    def _once(self, is_ready: Callable[[], bool], act: Callable[[], None]) -> None:
        """Act as soon as `is_ready` holds, so that no export has a half-finished curve."""
        if is_ready():
            act()
        else:
            self._task_bar.remark("The export waits for the view to be up to date.")
            QTimer.singleShot(POLL_MS, self, partial(self._once, is_ready, act))


def _summary(prediction: Prediction | Extension, path: Path) -> str:
    if isinstance(prediction, Extension):
        sentences = [f"Saved the rows with their {prediction.key} as {path.name}."]
    else:
        sentences = [f"Labelled {count_rows(prediction.count)}, and saved them as {path.name}."]
        sentences += [] if prediction.error is None else [f"{prediction.error_sentence}."]
    return " ".join([*sentences, *(diagnostic.message for diagnostic in prediction.diagnostics)])
