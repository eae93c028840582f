"""Choose which of many classes to fit: all, one against the rest, a pair, or two groups."""

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFormLayout, QHBoxLayout, QScrollArea, QVBoxLayout, QWidget

from kpm_engine.data.sources.sources import Source
from kpm_engine.data.sources.tabular import Tabular
from kpm_engine.data.task import THE_REST, Groups
from kpm_engine.workspaces.explore.picture.classes import shown_name
from kpm_engine.workspaces.explore.snapshot import Snapshot
from kpm_gui.explorer.document import ExploreDocument
from kpm_gui.widgets.inputs import Chooser, Option, push_button
from kpm_gui.widgets.labels import plain_label

ALL, REST, GROUPS, GROUPED = range(4)  # beside the classes, whose values are their names
SIDES = [("orange", 0), ("blue", 1), ("left out", 2)]


class ClassRows(QWidget):
    def __init__(self, document: ExploreDocument) -> None:
        super().__init__()
        self._document = document
        self._names: tuple[str, ...] = ()
        self._groups: Groups = ()  # as shown: the positive side, then the negative
        self._mode: int | str = ALL
        self._positive = Chooser("Class", "The class to recognise, whose curves are shown")
        self._positive.chosen.connect(self._choose_positive)
        self._negative = Chooser("Against", "What to tell it from")
        self._negative.chosen.connect(self._choose_negative)
        form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        form.setVerticalSpacing(3)
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        form.addRow(plain_label("Class"), self._positive)
        form.addRow(plain_label("against"), self._negative)

    def follow(self, source: Source, snapshot: Snapshot | None) -> None:
        """Show the classes in use. `snapshot` is a fit of `source`, or None if there is none."""
        is_tabular = isinstance(source, Tabular)
        whole = snapshot.sample if snapshot else None
        self._names = (
            () if whole is None else whole.all_classes if is_tabular else whole.class_names
        )
        self.setVisible(len(self._names) > 2)
        if snapshot is None or len(self._names) <= 2:
            return
        self._groups = positive, negative = snapshot.data.members[::-1]
        asked = getattr(snapshot.settings.source, "classes", ())
        is_grouped = len(positive) > 1 or (len(asked) == 2 and len(negative) > 1)
        self._mode = (
            GROUPED if is_grouped else negative[0] if len(asked) == 2 else REST if asked else ALL
        )
        classes: list[Option] = [(shown_name(name), name) for name in self._names]
        joined = [[(title, GROUPED)] if is_grouped else [] for title in snapshot.data.class_names]
        self._positive.set_options(joined[1] + classes if len(positive) > 1 else classes)
        self._positive.set_value(GROUPED if len(positive) > 1 else positive[0])
        others = [option for option in classes if (option[1],) != positive]
        self._negative.set_options(
            [*joined[0], ("each, all shown", ALL), (THE_REST, REST), *others, ("Groups…", GROUPS)]
        )
        self._negative.set_value(self._mode)
        self._negative.setEnabled(is_tabular)

    def _choose_positive(self, name: int | str) -> None:
        if not isinstance(name, str):
            return
        if self._mode == ALL:
            self._document.edit("view", focus=name)
        elif isinstance(other := self._mode, str):
            self._set(((name,), self._groups[0] if other == name else (other,)))
        else:
            self._set(((name,),))

    def _choose_negative(self, choice: int | str) -> None:
        positive = self._groups[0]
        if choice == GROUPS:
            self._negative.set_value(self._mode)
            self._ask_for_groups()
        elif isinstance(choice, str):
            self._set((tuple(name for name in positive if name != choice), (choice,)))
        elif choice != GROUPED:
            self._set((positive,) if choice == REST else ())

    def _set(self, groups: Groups) -> None:
        settings = self._document.settings.changed("source", classes=groups)
        self._document.apply(replace(settings, thresholds=()))  # they belong to the old scores

    def _ask_for_groups(self) -> None:
        dialog, rows = QDialog(self), QWidget()
        dialog.setWindowTitle("Group the classes")
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        rows.setObjectName("scrolled")
        form, choosers = QFormLayout(rows), {}
        for name in self._names:
            choosers[name] = chooser = Chooser(name, "The side that this class is on", SIDES)
            chooser.setMinimumContentsLength(9)
            chooser.set_value(next((k for k, side in enumerate(self._groups) if name in side), 2))
            form.addRow(plain_label(shown_name(name)[:40]), chooser)

        def groups() -> Groups:
            return tuple(
                tuple(n for n, c in choosers.items() if c.currentIndex() == side) for side in (0, 1)
            )

        accept = push_button("Group", "Each side needs at least one class", dialog.accept)
        accept.setDefault(True)
        for chooser in choosers.values():
            chooser.chosen.connect(lambda _: accept.setEnabled(all(groups())))
        scroll, buttons = QScrollArea(widgetResizable=True), QHBoxLayout()
        scroll.setWidget(rows)
        buttons.addStretch()
        buttons.addWidget(push_button("Cancel", "Leave the classes as they are", dialog.reject))
        buttons.addWidget(accept)
        column = QVBoxLayout(dialog)
        column.addWidget(scroll)
        column.addLayout(buttons)
        dialog.accepted.connect(lambda: self._set(groups()))
        dialog.open()
