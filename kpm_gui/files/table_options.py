"""Build the preview's controls, one for each guess about the table."""

from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFormLayout, QWidget

from kpm_engine.data.formats.table import SEPARATORS, Reading
from kpm_engine.workspaces.explore.preview import Preview
from kpm_gui.widgets.inputs import Chooser, Option, check_box
from kpm_gui.widgets.labels import plain_label
from kpm_gui.widgets.number_control import NumberControl, Scale
from kpm_gui.widgets.side_panel import SidePanel, group

FROM_A_FILE, NO_LABEL = -1, -2
CUT = "cut"
TASKS = [("classes", "classification"), ("a number", "regression"), ("two by a cut", CUT)]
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
    "sheet": ("Sheet", "The sheet, the matrix or the file in the archive that holds the table", {}),
    "encoding": ("Encoding", "Change it if accented letters look wrong", ENCODINGS),
    "separator": ("Parted by", "What stands between the cells", SEPARATORS),
    "decimal": ("Decimals", "The mark in 1.234 or 1,234", {".": "point", ",": "comma"}),
    "header": ("First row", "Whether the table has headings", {True: "names", False: "values"}),
}


class TableOptions(SidePanel):
    reading_changed = Signal(str, object)
    source_changed = Signal(str, object)
    label_chosen = Signal(object)  # a column, FROM_A_FILE or NO_LABEL
    task_chosen = Signal(object)  # a task, or CUT
    hold_out_chosen = Signal(object)  # the column of groups and that of dates, or None for either
    test_chosen = Signal(object)  # NO_FILE, SAME_FILE or FROM_A_FILE

    def __init__(self, can_read_again: bool) -> None:
        super().__init__()
        self._reading = {field: Chooser(name, tip) for field, (name, tip, _) in READING.items()}
        for field, chooser in self._reading.items():
            chooser.chosen.connect(
                lambda value, field=field: self.reading_changed.emit(field, value)
            )
        self._skip = NumberControl(
            "Lines above the table",
            "Titles and notes to pass over",
            Scale.whole(0, 1),
            has_slider=False,
        )
        self._skip.field.setPlaceholderText("auto")
        self._skip.changed.connect(lambda count: self.reading_changed.emit("skip", count))
        self._label = Chooser(
            "Label", "The column to predict. With none, the table opens in Spectrum"
        )
        self._label.chosen.connect(self.label_chosen)
        self._task = Chooser("Predict", "What the label is taken for", TASKS)
        self._task.chosen.connect(self.task_chosen)
        tip = "Rows above this value are one class, and the others are the other"
        self._cut = NumberControl("Cut at", tip, Scale(0, 1, 1), has_slider=False)
        self._cut.changed.connect(lambda cut: self.source_changed.emit("cut", cut))
        self._cut.hide()
        treatments = [("use the mean", "impute"), ("drop the row", "drop")]
        self._missing = Chooser(
            "Missing", "Means are taken over the training rows only", treatments
        )
        self._missing.chosen.connect(
            lambda treatment: self.source_changed.emit("missing", treatment)
        )
        remedies = [("replace them", "replace"), ("keep them", "keep")]
        tip = "A few cells far from the rest of their column, such as 999999, would flatten it"
        self._strays = Chooser("Strays", tip, remedies)
        self._strays.chosen.connect(lambda treatment: self.source_changed.emit("strays", treatment))
        self._standardize = check_box(
            "Standardise features",
            "Give each feature mean 0 and variance 1 on the training rows",
            lambda is_on: self.source_changed.emit("standardize", is_on),
        )
        self._test = Chooser("Test on", "Rows that are kept out of training, to measure the error")
        self._test.chosen.connect(self.test_chosen)
        tip = (
            "Keep the rows of one subject together, or test only on later rows than are trained on"
        )
        self._hold_out = Chooser("Hold out", tip)
        self._hold_out.chosen.connect(self.hold_out_chosen)
        self._test_share = NumberControl(
            "Test share", "The share of rows kept for testing", Scale(0, 0.9, 18)
        )
        self._test_share.changed.connect(
            lambda share: self.source_changed.emit("test_share", share)
        )
        self._reading_form = _form(*self._reading.values())
        reading = group("Reading", self._reading_form, self._skip)
        label, cells = _form(self._label, self._task), _form(self._missing, self._strays)
        self._meaning = [
            group("Columns", label, self._cut, cells, self._standardize),
            group("Testing", _form(self._hold_out, self._test), self._test_share),
        ]
        self.fill([reading, *self._meaning])
        self._reading_group, self._can_read_again = reading, can_read_again

    def follow(self, asked: Reading, preview: Preview | None, can_add_labels: bool) -> None:
        table = preview.source.table if preview else None
        done = table.reading if table else asked
        is_text = table is None or done.separator is not None
        has_cells = is_text or (table is not None and table.is_workbook)
        is_shown = {
            "sheet": table is not None and len(table.sheets) > 1,
            "encoding": is_text,
            "separator": is_text,
        }
        layout = self._reading_form.layout()
        assert isinstance(layout, QFormLayout)
        for field, chooser in self._reading.items():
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
        self._skip.setVisible(has_cells)
        self._skip.show_value(asked.skip, can_reset=asked.skip is not None)
        self._reading_group.setVisible(self._can_read_again and (has_cells or is_shown["sheet"]))
        for section in self._meaning:
            section.setEnabled(preview is not None)
        if preview is not None:
            self._follow_meaning(preview, can_add_labels)

    def _follow_meaning(self, preview: Preview, can_add_labels: bool) -> None:
        source = preview.source
        columns: list[Option] = [(name, index) for index, name in enumerate(source.table.names)]
        others = [("From another file…", FROM_A_FILE)] if can_add_labels else []
        self._label.set_options([("No label", NO_LABEL), *columns, *others])
        has_label = source.task != "no label"
        self._label.set_value(preview.roles.label if has_label else NO_LABEL)
        self._task.set_value((source.task or preview.roles.task) if source.cut is None else CUT)
        self._cut.setVisible(source.cut is not None)
        self._cut.show_value(source.cut)
        for control in (self._task, self._meaning[1]):
            control.setEnabled(has_label)
        self._missing.set_value(source.missing)
        self._strays.set_value(source.strays)
        self._standardize.setChecked(source.standardize)
        self._hold_out.set_options(preview.hold_outs())
        self._hold_out.set_value((preview.group, preview.time))
        has_file = source.test_table is not None
        same = [(source.test_title, SAME_FILE)] if has_file else []
        self._test.set_options([("these rows", NO_FILE), *same, ("another file…", FROM_A_FILE)])
        self._test.set_value(SAME_FILE if has_file else NO_FILE)
        self._test_share.setVisible(not has_file)
        self._test_share.show_value(source.test_share)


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
