"""Build the controls that choose the data."""

from PySide6.QtCore import Signal

from kpm_engine.data.dataset import count_rows
from kpm_engine.data.sources.benchmarks import BENCHMARKS
from kpm_engine.data.sources.bundled import BUNDLED
from kpm_engine.data.sources.data_file import DataFile
from kpm_engine.data.sources.functions import FUNCTIONS
from kpm_engine.data.sources.generators import GENERATORS
from kpm_engine.data.sources.painted import Painted
from kpm_engine.data.sources.sources import Benchmark, Generated, Source, find_source, title_of
from kpm_engine.data.sources.tabular import Tabular
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.explore.snapshot import Snapshot
from kpm_gui.explorer.class_rows import ClassRows
from kpm_gui.explorer.document import ExploreDocument
from kpm_gui.explorer.section import Section
from kpm_gui.keys import with_keys
from kpm_gui.widgets.inputs import Chooser, Option, push_button
from kpm_gui.widgets.labels import ElidedLabel
from kpm_gui.widgets.number_control import NumberControl, Scale

BUILT_IN: list[Option] = [
    ("Generators", None),
    *((generator.title, name) for name, generator in GENERATORS.items()),
    ("Regression", None),
    *((function.title, name) for name, function in FUNCTIONS.items()),
    ("Real data", None),
    *((bundled.title, name) for name, bundled in BUNDLED.items()),
    ("Rätsch's benchmarks", None),
    *((f"{name.capitalize()} (benchmark)", name) for name in BENCHMARKS),
]


class DataSection(Section):
    open_clicked = Signal()
    columns_clicked = Signal(object)  # with the `DataFile`
    paint_clicked = Signal(bool)

    def __init__(self, document: ExploreDocument) -> None:
        super().__init__("Data", document)
        self._file: DataFile | None = None  # the last one, which stays on the list
        self._own: list[Source] = []
        self._last_draw: tuple[Source | None, int] = (None, 0)
        self._sizes = ElidedLabel("small", right_aligned=True)
        self.heading.addWidget(self._sizes, stretch=1)
        self.source = self.add_chooser(Chooser("Data", "The points to learn from"), self._choose)
        self._add_buttons()
        self._add_main_controls()
        self.fold_the_rest()
        self._add_folded_controls()

    def _add_buttons(self) -> None:
        tooltip = with_keys("Read a table or a scene. You can also drop or paste one", "Ctrl+O")
        self._open_button = push_button("Open…", tooltip, self.open_clicked.emit)
        self.paint_button = push_button(
            "Paint",
            with_keys("Add, move and erase points, on these data if they lie in a plane", "Ctrl+B"),
            lambda: self.paint_clicked.emit(self.paint_button.isChecked()),
        )
        self.paint_button.setCheckable(True)
        self.resample_button = push_button(
            "Resample", "Draw other training points: the next seed or split", self._resample
        )
        self._columns_button = push_button(
            "Columns…",
            "Change the label, the features, the missing values or the test file",
            lambda: self.columns_clicked.emit(self.document.settings.source),
        )
        buttons = (self._open_button, self.paint_button, self.resample_button)
        for button in buttons:
            button.setObjectName("narrow")
        self.add_row(*buttons)
        self.column.addWidget(self._columns_button)

    def _add_main_controls(self) -> None:
        sizes = Scale(20, 200_000, 160, is_log=True, is_whole=True)
        self.points = self.add_number(
            NumberControl("Points", "How many training points to draw", sizes),
            self.setter("source", "size"),
        )
        self.noise = self.add_number(
            NumberControl("Noise", "How far the points scatter from their shape", Scale(0, 1, 100)),
            self.setter("source", "noise"),
        )
        tooltip = "Which of the official divisions into training and test points"
        self._split = self.add_number(
            NumberControl("Split", tooltip, Scale.whole(1, 100), suffix="of 100"),
            self.setter("source", "split"),
        )
        self._classes = ClassRows(self.document)
        self.column.addWidget(self._classes)

    def _add_folded_controls(self) -> None:
        self.seed = self.add_number(
            NumberControl(
                "Seed", "The same seed gives the same points", Scale.whole(0, 1), has_slider=False
            ),
            self.setter("source", "seed"),
        )
        self._balance = self.add_number(
            NumberControl("Balance", "The chance that a point is +1", Scale(0.05, 0.95, 90)),
            self.setter("source", "balance"),
        )
        self._test_share = self.add_number(
            NumberControl("Test share", "The share of rows kept for testing", Scale(0, 0.9, 18)),
            self.setter("source", "test_share"),
        )
        tooltip = "Give each feature mean 0 and variance 1 on the training rows"
        self._standardize = self.add_check_box("Standardise", tooltip, "source", "standardize")

    def follow(self, settings: Settings, snapshot: Snapshot | None) -> None:
        source = settings.source
        is_shown = snapshot is not None and snapshot.settings.source.name == source.name
        if isinstance(source, DataFile) and is_shown:
            self._file = source
        file = source if isinstance(source, DataFile) else self._file
        painting, shelved = source if isinstance(source, Painted) else None, self.document.shelved
        self._own = [own for own in (file, painting, shelved) if own is not None]
        yours: list[Option] = [(title_of(own), place) for place, own in enumerate(self._own)]
        self.source.set_options([("Your own", None), *yours, *BUILT_IN] if yours else BUILT_IN)
        self.source.set_value(
            next((k for k, own in enumerate(self._own) if own is source), source.name)
        )

        for control in (self.points, self.noise):
            control.setEnabled(isinstance(source, Generated))
            if not isinstance(source, Painted):  # or the first stroke would move the rest
                control.setVisible(isinstance(source, Generated))
        self._balance.setVisible(isinstance(source, Generated) and source.name in GENERATORS)
        if isinstance(source, Generated):
            self.points.show_value(source.size)
            usual = (GENERATORS.get(source.name) or FUNCTIONS[source.name]).noise
            self.noise.show_value(source.noise, Scale(0, 2.5 * usual, 100))
            self._balance.show_value(source.balance)
        self._split.setVisible(isinstance(source, Benchmark))
        if isinstance(source, Benchmark):
            splits = BENCHMARKS[source.name].splits
            self._split.show_value(source.split, Scale.whole(1, splits))
            self._split.suffix.setText(f"of {splits}")
        has_file = isinstance(source, DataFile) and source.test_table is not None
        self._columns_button.setVisible(isinstance(source, DataFile))
        self._classes.follow(source, snapshot if is_shown else None)
        self._test_share.setVisible(isinstance(source, Tabular) and not has_file)
        self._standardize.setVisible(isinstance(source, Tabular))
        if isinstance(source, Tabular):
            self._test_share.show_value(source.test_share)
            self._standardize.setChecked(source.standardize)

        is_fixed = isinstance(source, Tabular) and (has_file or not source.test_share)
        is_fixed = (is_fixed or isinstance(source, Painted)) and not settings.model.uses_folds
        self.resample_button.setEnabled(not is_fixed)
        self.seed.setEnabled(not is_fixed)
        self.seed.setVisible(not isinstance(source, Benchmark))
        if not isinstance(source, Benchmark):
            self.seed.show_value(source.seed)
        self._sizes.set_text(_counts(snapshot) if snapshot and is_shown else "")

    def _choose(self, choice: str | int) -> None:
        present = self.document.settings.source
        if isinstance(choice, int) and self._own[choice] is not present:
            self.document.open(self._own[choice])
        elif isinstance(choice, str) and (choice != present.name or present in self._own):
            self.document.open(find_source(choice))

    def _resample(self) -> None:
        source = self.document.settings.source
        if isinstance(source, Benchmark):
            self.document.edit("source", split=source.split % BENCHMARKS[source.name].splits + 1)
        else:
            # If the last draw was refused, the source is back where it was: go on past that seed.
            origin, seed = self._last_draw
            self._last_draw = (source, (seed if origin == source else source.seed) + 1)
            self.document.edit("source", seed=self._last_draw[1])


def _counts(snapshot: Snapshot) -> str:
    test = len(snapshot.sample.x_test)
    return f"{snapshot.size:,} + {test:,} test" if test else count_rows(snapshot.size)
