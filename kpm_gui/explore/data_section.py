"""The controls that choose the data."""

from pathlib import Path

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QWidget

from kpm_engine.data.benchmarks import BENCHMARKS
from kpm_engine.data.bundled import BUNDLED
from kpm_engine.data.dataset import Dataset
from kpm_engine.data.generators import GENERATORS
from kpm_engine.data.sources import Benchmark, CsvFile, Generated, Source, Table, find_source
from kpm_engine.pipeline.settings import Settings
from kpm_engine.pipeline.snapshot import Snapshot
from kpm_gui.dialogs import TABLES, ask_for_file
from kpm_gui.document import Document
from kpm_gui.explore.section import Section
from kpm_gui.widgets.inputs import Chooser, Option, push_button
from kpm_gui.widgets.labels import ElidedLabel, plain_label
from kpm_gui.widgets.number_control import NumberControl, Scale

BUILT_IN: list[Option] = [
    ("Generators", None),
    *((generator.title, name) for name, generator in GENERATORS.items()),
    ("Real data", None),
    *((bundled.title, name) for name, bundled in BUNDLED.items()),
    ("Rätsch's benchmarks", None),
    *((f"{name.capitalize()} (benchmark)", name) for name in BENCHMARKS),
]
THE_REST = ""  # no class has an empty name


class DataSection(Section):
    def __init__(self, document: Document) -> None:
        super().__init__("Data", document)
        self._file: CsvFile | None = None  # the last one read, which stays on the list
        self._classes = (THE_REST, THE_REST)
        self._last_draw: tuple[Source | None, int] = (None, 0)
        self.source = self.add_chooser(Chooser("Data", "The points to learn from"), self._choose)
        self._add_generator_controls()
        self.split = self.add_number(
            NumberControl(
                "Split",
                "Which of the official divisions into training and test points",
                Scale.whole(1, 100),
                suffix="of 100",
            ),
            self.setter("source", "split"),
        )
        self._add_table_controls()
        self.seed = self.add_number(
            NumberControl(
                "Seed", "The same seed gives the same points", Scale.whole(0, 1), has_slider=False
            ),
            self.setter("source", "seed"),
        )
        self.counts = ElidedLabel("small", right_aligned=True)
        self.heading.addWidget(self.counts, stretch=1)
        self.open_button = push_button("Open…", "Read a CSV file with a label column", self._open)
        self.open_button.setShortcut(QKeySequence(QKeySequence.StandardKey.Open))
        self.resample_button = push_button(
            "Resample", "Draw other training points: the next seed or split", self._resample
        )
        self.resample_button.setShortcut(QKeySequence("Ctrl+R"))
        self.add_row(self.open_button, self.resample_button)

    def _add_generator_controls(self) -> None:
        sizes = Scale(20, 2_000, 100, is_log=True, is_whole=True)
        self.points = self.add_number(
            NumberControl("Points", "How many training points to draw", sizes),
            self.setter("source", "size"),
        )
        self.noise = self.add_number(
            NumberControl("Noise", "How far the points scatter from their shape", Scale(0, 1, 100)),
            self.setter("source", "noise"),
        )
        self.balance = self.add_number(
            NumberControl("Balance", "The chance that a point is +1", Scale(0.05, 0.95, 90)),
            self.setter("source", "balance"),
        )

    def _add_table_controls(self) -> None:
        self.label = Chooser("Label column", "The column that holds the classes")
        self.label.chosen.connect(lambda name: self.document.edit("source", label=name, classes=()))
        self.positive = Chooser("Class", "The class to recognise, drawn as orange triangles")
        self.positive.chosen.connect(lambda name: self._set_classes(name, self._classes[1]))
        self.negative = Chooser("Against", "The class to tell it from, drawn as blue dots")
        self.negative.chosen.connect(lambda name: self._set_classes(self._classes[0], name))
        self._label_row = self._add_named("Label", self.label)
        self._class_rows = [
            self._add_named("Class", self.positive),
            self._add_named("against", self.negative),
        ]
        self.test_share = self.add_number(
            NumberControl("Test share", "The share of rows kept for testing", Scale(0, 0.9, 18)),
            self.setter("source", "test_share"),
        )
        self.standardize = self.add_check_box(
            "Standardise features",
            "Give each feature mean 0 and variance 1 on the training rows",
            "source",
            "standardize",
        )

    def _add_named(self, name: str, chooser: Chooser) -> QWidget:
        label = plain_label(name)
        label.setMinimumWidth(52)
        return self.add_row(label, chooser)

    def follow(self, settings: Settings, snapshot: Snapshot | None) -> None:
        source = settings.source
        shown = snapshot.settings.source if snapshot else None
        data = snapshot.data if snapshot and shown and shown.name == source.name else None
        if isinstance(source, CsvFile) and data is not None:
            self._file = source
        file = source if isinstance(source, CsvFile) else self._file
        yours = [("Your file", None), (Path(file.name).name, Path(file.name))] if file else []
        self.source.set_options([*yours, *BUILT_IN])
        self.source.set_value(Path(source.name) if isinstance(source, CsvFile) else source.name)

        for control in (self.points, self.noise, self.balance):
            control.setVisible(isinstance(source, Generated))
        if isinstance(source, Generated):
            self.points.show_value(source.size)
            self.noise.show_value(source.noise, Scale(0, 2.5 * GENERATORS[source.name].noise, 100))
            self.balance.show_value(source.balance)
        self.split.setVisible(isinstance(source, Benchmark))
        if isinstance(source, Benchmark):
            splits = BENCHMARKS[source.name].splits
            self.split.show_value(source.split, Scale.whole(1, splits))
            self.split.suffix.setText(f"of {splits}")
        self._follow_table(source, data)

        is_fixed = isinstance(source, Table) and not source.test_share
        is_fixed = is_fixed and not settings.model.rule.resamples
        self.resample_button.setEnabled(not is_fixed)
        self.seed.setEnabled(not is_fixed)
        self.seed.setVisible(not isinstance(source, Benchmark))
        if not isinstance(source, Benchmark):
            self.seed.show_value(source.seed)
        self.counts.set_text(f"{len(data.x):,} training, {len(data.x_test):,} test" if data else "")

    def _follow_table(self, source: Source, data: Dataset | None) -> None:
        self.test_share.setVisible(isinstance(source, Table))
        self.standardize.setVisible(isinstance(source, Table))
        self._label_row.setVisible(bool(data and data.columns))
        for row in self._class_rows:
            row.setVisible(data is not None and len(data.all_classes) > 2)
        if not isinstance(source, Table):
            return
        self.test_share.show_value(source.test_share)
        self.standardize.setChecked(source.standardize)
        if data is None:
            return
        self.label.set_options([(name, name) for name in data.columns])
        self.label.set_value(data.label_column)
        chosen = data.class_names[::-1][: max(len(source.classes), 1)]
        self._classes = (chosen[0], chosen[1] if len(chosen) > 1 else THE_REST)
        classes = [(name, name) for name in data.all_classes]
        self.positive.set_options(classes)
        self.positive.set_value(chosen[0])
        self.negative.set_options(
            [("the rest", THE_REST), *(c for c in classes if c[1] != chosen[0])]
        )
        self.negative.set_value(self._classes[1])

    def _choose(self, choice: str | Path) -> None:
        if isinstance(choice, str) and choice != self.document.settings.source.name:
            self.document.open(find_source(choice))
        elif (
            isinstance(choice, Path) and self._file and self._file != self.document.settings.source
        ):
            self.document.open(self._file)

    def _set_classes(self, positive: str, negative: str) -> None:
        if positive == negative:
            negative = self._classes[0]
        self.document.edit("source", classes=(positive, negative) if negative else (positive,))

    def _open(self) -> None:
        beside = Path(self._file.name) if self._file else None
        if (path := ask_for_file(self, "Open a table", TABLES, beside)) is not None:
            self.document.open(CsvFile.at(path))

    def _resample(self) -> None:
        source = self.document.settings.source
        if isinstance(source, Benchmark):
            self.document.edit("source", split=source.split % BENCHMARKS[source.name].splits + 1)
        else:
            # If the last draw was refused, the source is back where it was: go on past that seed.
            origin, seed = self._last_draw
            self._last_draw = (source, (seed if origin == source else source.seed) + 1)
            self.document.edit("source", seed=self._last_draw[1])
