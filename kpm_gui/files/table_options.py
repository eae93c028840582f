"""The preview's controls, one for each guess."""

from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFormLayout, QWidget

from kpm_engine.tables.table import SEPARATORS, Reading
from kpm_engine.workspaces.explore.preview import Preview
from kpm_gui.widgets.inputs import Chooser, Option, check_box
from kpm_gui.widgets.labels import plain_label
from kpm_gui.widgets.number_control import NumberControl, Scale
from kpm_gui.widgets.side_panel import SidePanel, group

FROM_A_FILE = -1
NO_FILE, SAME_FILE = 0, 1
ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western",
    "cp1250": "Windows Central",
    "cp1251": "Windows Cyrillic",
    "mac-roman": "Mac Western",
    "shift-jis": "Shift JIS",
    "gb18030": "GB 18030",
}
READING: dict[str, tuple[str, str, dict[Any, str]]] = {
    "sheet": ("Sheet", "The sheet, or the matrix, that holds the table", {}),
    "encoding": ("Encoding", "Change it if accented letters look wrong", ENCODINGS),
    "separator": ("Parted by", "What stands between the cells", SEPARATORS),
    "decimal": ("Decimals", "The mark in 1.234 or 1,234", {".": "point", ",": "comma"}),
    "header": ("First row", "Whether the table has headings", {True: "names", False: "values"}),
}


class TableOptions(SidePanel):
    reading_changed = Signal(str, object)
    source_changed = Signal(str, object)
    label_chosen = Signal(object)  # a column, or FROM_A_FILE
    test_chosen = Signal(object)  # NO_FILE, SAME_FILE or FROM_A_FILE

    def __init__(self, can_read_again: bool) -> None:
        super().__init__()
        self.reading = {field: Chooser(name, tip) for field, (name, tip, _) in READING.items()}
        for field, chooser in self.reading.items():
            chooser.chosen.connect(
                lambda value, field=field: self.reading_changed.emit(field, value)
            )
        self.skip = NumberControl(
            "Lines above the table",
            "Titles and notes to pass over",
            Scale.whole(0, 1),
            has_slider=False,
        )
        self.skip.field.setPlaceholderText("auto")
        self.skip.changed.connect(lambda count: self.reading_changed.emit("skip", count))
        self.label = Chooser("Label", "The column that holds the classes")
        self.label.chosen.connect(self.label_chosen)
        fates = [("use the mean", "impute"), ("drop the row", "drop")]
        self.missing = Chooser("Missing", "Means are taken over the training rows only", fates)
        self.missing.chosen.connect(lambda fate: self.source_changed.emit("missing", fate))
        remedies = [("replace them", "replace"), ("keep them", "keep")]
        tip = "A few cells far from the rest of their column, such as 999999, would flatten it"
        self.strays = Chooser("Strays", tip, remedies)
        self.strays.chosen.connect(lambda fate: self.source_changed.emit("strays", fate))
        self.standardize = check_box(
            "Standardise features",
            "Give each feature mean 0 and variance 1 on the training rows",
            lambda is_on: self.source_changed.emit("standardize", is_on),
        )
        self.test = Chooser("Test on", "Rows that are kept out of training, to measure the error")
        self.test.chosen.connect(self.test_chosen)
        self.test_share = NumberControl(
            "Test share", "The share of rows kept for testing", Scale(0, 0.9, 18)
        )
        self.test_share.changed.connect(lambda share: self.source_changed.emit("test_share", share))
        self._reading_form = _form(*self.reading.values())
        reading = group("Reading", self._reading_form, self.skip)
        meaning = _form(self.label, self.missing, self.strays)
        self._meaning = [
            group("Columns", meaning, self.standardize),
            group("Testing", _form(self.test), self.test_share),
        ]
        self.fill([reading, *self._meaning])
        self._reading_group, self._can_read_again = reading, can_read_again

    def follow(self, asked: Reading, preview: Preview | None, can_add_labels: bool) -> None:
        table = preview.source.table if preview else None
        done = table.reading if table else asked
        is_text = table is None or done.separator is not None
        has_cells = is_text or (table is not None and table.format == "Excel")
        is_shown = {
            "sheet": table is not None and len(table.sheets) > 1,
            "encoding": is_text,
            "separator": is_text,
        }
        layout = self._reading_form.layout()
        assert isinstance(layout, QFormLayout)
        for field, chooser in self.reading.items():
            value = getattr(done, field)
            names = (
                {name: name for name in table.sheets}
                if table and field == "sheet"
                else READING[field][2]
            )
            names = names if value is None or value in names else {**names, value: repr(value)}
            chooser.set_options([(name, key) for key, name in names.items()])
            chooser.set_value(value)
            layout.setRowVisible(chooser, is_shown.get(field, has_cells))
        self.skip.setVisible(has_cells)
        self.skip.show_value(asked.skip, can_reset=asked.skip is not None)
        self._reading_group.setVisible(self._can_read_again and (has_cells or is_shown["sheet"]))
        for section in self._meaning:
            section.setEnabled(preview is not None)
        if preview is not None:
            self._follow_meaning(preview, can_add_labels)

    def _follow_meaning(self, preview: Preview, can_add_labels: bool) -> None:
        source = preview.source
        columns: list[Option] = [(name, index) for index, name in enumerate(source.table.names)]
        self.label.set_options(columns + [("From another file…", FROM_A_FILE)] * can_add_labels)
        self.label.set_value(preview.roles.label)
        self.missing.set_value(source.missing)
        self.strays.set_value(source.strays)
        self.standardize.setChecked(source.standardize)
        has_file = source.test_table is not None
        same = [(source.test_title, SAME_FILE)] * has_file
        self.test.set_options([("these rows", NO_FILE), *same, ("another file…", FROM_A_FILE)])
        self.test.set_value(SAME_FILE if has_file else NO_FILE)
        self.test_share.setVisible(not has_file)
        self.test_share.show_value(source.test_share)


def _form(*choosers: Chooser) -> QWidget:
    holder = QWidget()
    form = QFormLayout(holder)
    form.setContentsMargins(0, 0, 0, 0)
    form.setVerticalSpacing(4)
    form.setHorizontalSpacing(4)
    form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for chooser in choosers:
        label = plain_label(chooser.accessibleName())
        label.setMinimumWidth(62)
        form.addRow(label, chooser)
    return holder
