"""Choose what to run."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QGridLayout, QWidget

from kpm_engine.data.sources.benchmarks import BENCHMARKS
from kpm_engine.data.sources.sources import Benchmark, Source
from kpm_engine.machine.settings import WAYS, ModelSettings
from kpm_engine.results.benchmark.methods import METHODS
from kpm_engine.results.benchmark.plan import DRAWN_SPLITS, MAX_SPLITS, Plan, set_title
from kpm_engine.results.benchmark.thesis import SETS, TABLES
from kpm_gui.widgets.inputs import Chooser, Option, check_box, push_button
from kpm_gui.widgets.labels import plain_label
from kpm_gui.widgets.number_control import NumberControl, Scale
from kpm_gui.widgets.side_panel import SidePanel, group

OWN = ""  # in place of a table's number
NAME_PIXELS = 180


class BenchmarkControls(SidePanel):
    changed = Signal()
    run_clicked = Signal()
    export_clicked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._table = "6.3"
        self._splits: int | None = None
        tables = [(f"{number}  {table.subject}", number) for number, table in TABLES.items()]
        options: list[Option] = [
            ("The thesis's tables", None),
            *tables,
            ("Any sets and rules", None),
            ("Your own comparison", OWN),
        ]
        self.table = Chooser("Table", "A table of the thesis, or a comparison of yours", options)
        self.table.chosen.connect(self._set_table)
        self._sets = {
            name: self._box(name, f"Rätsch's {name} benchmark", name in SETS) for name in BENCHMARKS
        }
        self._explored: dict[Source, tuple[ModelSettings, QCheckBox]] = {}
        self._explored_group = group("", plain_label("From Explore", "note"))
        self._rules = {
            name: self._box(
                method.title,
                WAYS[name].description if name in WAYS else "Nine values of C, five folds",
                name in ("slope", "auto"),
            )
            for name, method in METHODS.items()
        }
        self.splits = NumberControl(
            "Splits",
            "How many splits of each set to run. By default all the official ones, and "
            f"{DRAWN_SPLITS} random ones of other data",
            Scale.whole(1, 100),
        )
        self.splits.changed.connect(self._set_splits)
        self.run = push_button(
            "Run", "Run the splits that are still missing", self.run_clicked.emit
        )
        self.run.setObjectName("remedy")
        self.export = push_button(
            "Export…", "Save the table as CSV, Markdown or LaTeX", self.export_clicked.emit
        )
        self._rules_group = group("Rules", *self._rules.values())
        self.fill(
            [
                group("Table", self.table, self.splits, _grid([self.run, self.export])),
                group("Data sets", _grid([*self._sets.values()]), self._explored_group),
                self._rules_group,
            ]
        )
        self._follow()

    @property
    def plan(self) -> Plan:
        names = [name for name, box in self._sets.items() if box.isChecked() and not box.isHidden()]
        sources: list[Source] = [Benchmark(name=name) for name in names]
        if self._table != OWN:
            return Plan(
                tuple(sources), TABLES[self._table].methods, self._splits, table=self._table
            )
        models = {
            source: model for source, (model, box) in self._explored.items() if box.isChecked()
        }
        methods = tuple(METHODS[name] for name, box in self._rules.items() if box.isChecked())
        return Plan(tuple(dict.fromkeys([*models, *sources])), methods, self._splits, models)

    def offer(self, source: Source, model: ModelSettings) -> None:
        """List the data on show in Explore, as set there. Earlier ones stay if they are ticked."""
        was_ticked = source in self._explored and self._explored[source][1].isChecked()
        for other, (_, box) in list(self._explored.items()):
            if other == source or not box.isChecked():
                del self._explored[other]
                box.hide()
                box.deleteLater()
        title = set_title(source, model)
        text = self.fontMetrics().elidedText(title, Qt.TextElideMode.ElideRight, NAME_PIXELS)
        tip = f"{title}, with the settings that it has in Explore"
        self._explored[source] = model, self._box(text.replace("&", "&&"), tip, was_ticked)
        column = self._explored_group.layout()
        assert column is not None
        column.addWidget(self._explored[source][1])

    def _box(self, text: str, tooltip: str, is_checked: bool) -> QCheckBox:
        box = check_box(text, tooltip, lambda _: self.changed.emit())
        box.setChecked(is_checked)
        return box

    def _set_table(self, table: str) -> None:
        self._table = table
        self._follow()

    def _set_splits(self, splits: int | None) -> None:
        self._splits = None if splits is None else min(max(splits, 1), MAX_SPLITS)
        self._follow()

    def _follow(self) -> None:
        is_own = self._table == OWN
        self.table.set_value(self._table)
        for name, box in self._sets.items():
            box.setVisible(is_own or name in SETS)
        self._explored_group.setVisible(is_own)
        self._rules_group.setVisible(is_own)
        self.splits.show_value(self._splits or 100, can_reset=self._splits is not None)
        if self._splits is None:
            self.splits.field.show_text("all")
        self.changed.emit()


def _grid(widgets: list[QWidget]) -> QWidget:
    holder = QWidget()
    grid = QGridLayout(holder)
    grid.setContentsMargins(0, 0, 0, 0)
    grid.setSpacing(4)
    for position, widget in enumerate(widgets):
        grid.addWidget(widget, *divmod(position, 2))
    return holder
