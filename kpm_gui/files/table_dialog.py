"""Preview a table, and let the user correct each guess about it before it is opened."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDialog, QFrame, QHBoxLayout, QLineEdit, QVBoxLayout, QWidget

from kpm_engine.data.columns.traits import is_text_column
from kpm_engine.data.formats.model_table import ModelTableError
from kpm_engine.data.formats.opening import open_table, open_test_table
from kpm_engine.data.formats.table import Reading, Role
from kpm_engine.data.sources.data_file import DataFile
from kpm_engine.runtime.job import Job
from kpm_engine.workspaces.explore.preview import Preview, middle_of_label, preview_of
from kpm_gui.dialogs import TABLES, ask_for_file, tell
from kpm_gui.files.background import Background
from kpm_gui.files.table_grid import ROLES, TableGrid
from kpm_gui.files.table_options import CUT, FROM_A_FILE, NO_FILE, NO_LABEL, TableOptions
from kpm_gui.widgets.card import GAP
from kpm_gui.widgets.inputs import Chooser, push_button
from kpm_gui.widgets.labels import ElidedLabel, plain_label, restyle
from kpm_gui.widgets.status_line import explain

SIZE = (1120, 620)


class TableDialog(QDialog):
    chosen = Signal(object)  # a `DataFile`
    models_found = Signal(object)  # a `DataFile` whose table is for the Any curve view

    def __init__(self, parent: QWidget, name: str, origin: Path | bytes | DataFile) -> None:
        """Start reading `origin`. A `DataFile` is read already, so only its use can change."""
        super().__init__(parent)
        self._preview: Preview | None = None
        self._name, self._origin = name, origin
        self._source = origin if isinstance(origin, DataFile) else None  # the latest, as edited
        self._reading = Reading()
        self._labels: Path | None = None
        self._is_read = self._source is not None  # as `_reading` now asks
        self._error: Exception | None = None
        self.background = Background(parent)  # outlives the dialog, as its thread may
        self.background.ticked.connect(self._report)
        self.setWindowTitle(f"Open {Path(name).name}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._build()
        self.resize(min(SIZE[0], parent.width() - 40), min(SIZE[1], parent.height() - 40))
        self._options.reading_changed.connect(self._read_as)
        self._options.source_changed.connect(lambda field, value: self._edit(**{field: value}))
        self._options.label_chosen.connect(self._choose_label)
        self._options.task_chosen.connect(self._choose_task)
        self._options.hold_out_chosen.connect(self._choose_hold_out)
        self._options.test_chosen.connect(self._choose_test)
        self._role.chosen.connect(lambda role: self._assign(self._grid.chosen_columns, role))
        self._grid.selectionModel().selectionChanged.connect(self._follow_selection)
        self.finished.connect(lambda: self.background.cancel())
        self._update()
        self._follow()

    def _build(self) -> None:
        self._options = TableOptions(can_read_again=not isinstance(self._origin, DataFile))
        self._grid, self._selection = TableGrid(), ElidedLabel("", right_aligned=True)
        uses = [(title, role) for role, title in ROLES.items()]
        self._role = Chooser(
            "Use",
            "How the selected columns are used. Text gets a 0/1 feature for each of its values, "
            "and a group keeps its rows together when rows are held out",
            uses,
        )
        self._role.setMinimumContentsLength(8)
        heading = QHBoxLayout()
        heading.addWidget(plain_label("Click a column to change its use", "note"))
        heading.addWidget(self._selection, stretch=1)
        heading.addWidget(self._role)
        card = QFrame()
        card.setObjectName("panel")
        inner = QVBoxLayout(card)
        inner.addLayout(heading)
        inner.addWidget(self._grid, stretch=1)
        top = QHBoxLayout()
        top.addWidget(self._options)
        top.addWidget(card, stretch=1)

        self._light, self._summary = plain_label("", "light"), ElidedLabel("verdict", lines=4)
        self._light.setFixedSize(12, 12)
        self._open_button = push_button("Open", "Fit the table as it is set here", self._accept)
        self._open_button.setObjectName("remedy")
        self._open_button.setDefault(True)
        self._cancel_button = push_button("Cancel", "Keep the data that are open", self.reject)
        bottom = QHBoxLayout()
        bottom.setContentsMargins(GAP, 0, 0, 0)
        for widget in (self._light, self._summary, self._cancel_button, self._open_button):
            bottom.addWidget(widget, stretch=int(widget is self._summary))
        column = QVBoxLayout(self)
        column.setSpacing(GAP)
        column.addLayout(top, stretch=1)
        column.addLayout(bottom)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and isinstance(
            self.focusWidget(), QLineEdit
        ):
            return  # Return has entered a number, and must not also press Open
        super().keyPressEvent(event)

    def _read_as(self, field: str, value: Any) -> None:
        self._reading, self._is_read = replace(self._reading, **{field: value}), False
        self._update()

    def _edit(self, **fields: Any) -> None:
        if self._source is not None:
            self._source = replace(self._source, **fields)
            self._update()

    def _choose_label(self, column: int) -> None:
        if column == NO_LABEL and self._source is not None:
            # A label of words is set aside to colour the rows by. Any other becomes a feature.
            uses = {index: role for index, role in self._source.roles if role != "label"}
            label = self._preview.roles.label if self._preview else None
            is_text = label is not None and is_text_column(self._source.table, label)
            aside = (*self._source.left_out, label) if is_text else self._source.left_out
            roles = tuple(sorted(uses.items()))
            no_test = {"test_share": 0.0, "test_name": "", "test_table": None}
            self._edit(
                task="no label", cut=None, roles=roles, classes=(), left_out=aside, **no_test
            )
        elif column != FROM_A_FILE:
            self._assign([column], "label")
        elif (path := self._ask("A file with one label for each row")) is not None:
            self._add(path, lambda source: self._read(source, path))

    def _choose_task(self, task: str) -> None:
        """Read the label as it is asked for. It stays the same column."""
        if self._source is None or (preview := self._preview) is None:
            return
        roles = dict(self._source.roles)
        if preview.roles.label is not None:
            roles[preview.roles.label] = "label"
        use = (
            {"task": None, "cut": middle_of_label(preview)}
            if task == CUT
            else {"task": task, "cut": None}
        )
        self._edit(roles=tuple(sorted(roles.items())), classes=(), **use)

    def _choose_hold_out(self, columns: tuple[int | None, int | None]) -> None:
        group, time = columns
        self._edit(by_groups=group is not None, by_time=time is not None, time=time)

    def _choose_test(self, choice: int) -> None:
        if choice == NO_FILE:
            self._edit(test_name="", test_table=None)
        elif choice == FROM_A_FILE and (path := self._ask("Rows to test on")) is not None:
            self._add(
                None,
                lambda s: replace(
                    s, test_name=str(path), test_table=open_test_table(path, s.table, self._reading)
                ),
            )

    def _ask(self, title: str) -> Path | None:
        path = ask_for_file(
            self, title, TABLES, self._origin if isinstance(self._origin, Path) else None
        )
        self._follow()
        return path

    def _add(self, labels: Path | None, change: Callable[[DataFile], DataFile]) -> None:
        """Add a file of labels or of test rows. If it cannot be read, keep the table as it was."""

        def end(job: Job) -> None:
            if isinstance(job.result, DataFile):
                self._source, self._labels = job.result, labels or self._labels
                self._update()
            elif job.error is not None:
                tell(self, explain(job.error))

        if self._source is not None:
            self.background.run(partial(change, self._source), end)
            self._report()

    def _assign(self, columns: list[int], role: Role) -> None:
        if self._source is None or self._preview is None or not columns:
            return
        roles, label = dict(self._source.roles), self._preview.roles.label
        is_single = role in ("label", "group")
        roles = {index: use for index, use in roles.items() if not (is_single and use == role)}
        if role != "label" and label is not None:
            roles[label] = "label"  # or it could be guessed anew
        roles |= dict.fromkeys(columns[:1] if is_single else columns, role)
        classes = () if role == "label" or label in columns else self._source.classes
        if role == "label":  # the new label's own values decide the task
            aside = () if self._source.task == "no label" else self._source.left_out
            self._source = replace(self._source, task=None, cut=None, left_out=aside)
        left_out = tuple(index for index in self._source.left_out if index not in columns)
        by_groups = role == "group" or self._source.by_groups
        self._edit(
            roles=tuple(sorted(roles.items())),
            classes=classes,
            left_out=left_out,
            by_groups=by_groups,
        )

    def _read(self, old: DataFile | None, labels: Path | None) -> DataFile:
        """Read the table, and keep the old choices that still apply. This runs in a thread."""
        assert not isinstance(self._origin, DataFile)
        table = open_table(self._origin, self._reading, labels)
        if old is None:
            return DataFile(name=self._name, table=table)
        if old.table.names == table.names:
            return replace(old, table=table)
        return replace(old, table=table, roles=(), time=None)

    def _update(self) -> None:
        source, labels, is_read = self._source, self._labels, self._is_read

        def work() -> Preview | DataFile:
            current = source if is_read and source else self._read(source, labels)
            try:
                return preview_of(current)
            except ModelTableError:
                return current

        self.background.cancel()
        self.background.run(work, self._show)
        self._report()

    def _show(self, job: Job) -> None:
        if isinstance(job.result, DataFile):
            self.models_found.emit(job.result)
            self.accept()
            return
        self._preview = job.result if isinstance(job.result, Preview) else None
        self._error = self._preview.error if self._preview else job.error
        if self._preview is not None:
            self._source, self._is_read = self._preview.source, True
        self._follow()

    def _follow(self) -> None:
        self._grid.show_preview(self._preview)
        self._options.follow(self._reading, self._preview, not isinstance(self._origin, DataFile))
        self._follow_selection()

    def _follow_selection(self) -> None:
        columns, preview = self._grid.chosen_columns, self._preview
        self._role.setEnabled(bool(columns))
        if preview is None or not columns:
            self._selection.set_text("")
            return
        name = preview.source.table.columns[columns[0]].name
        self._selection.set_text(
            f"Use {f'{len(columns):,} columns' if len(columns) > 1 else repr(name)} as"
        )
        self._role.set_value(preview.use_of(columns[0]))

    def _report(self) -> None:
        jobs, preview = self.background.jobs, self._preview
        if jobs:
            progress = jobs[-1].latest
            state, text = "busy", "Reading…" + (f" {progress.fraction:.0%}" if progress else "")
            text = text if progress or preview is None else self._summary.full_text
        elif self._error is not None or preview is None:
            state, text = "bad", explain(self._error) if self._error else ""
        else:
            state = "doubt" if preview.remarks else "good"
            text = " ".join([preview.summary, *preview.remarks])
        restyle(self._light, "state", state)
        self._summary.set_text(text)
        self._open_button.setEnabled(state in ("good", "doubt"))

    def _accept(self) -> None:
        if self._preview is not None:
            self.chosen.emit(self._preview.source)
            self.accept()
