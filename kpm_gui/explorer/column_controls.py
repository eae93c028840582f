"""Choose the column whose effect is shown, leave it out, or put columns back."""

from kpm_engine.runtime.messages import quoted_list
from kpm_engine.workspaces.explore.snapshot import Snapshot
from kpm_engine.workspaces.explore.tabs import columns
from kpm_gui.explorer.document import ExploreDocument
from kpm_gui.widgets.card import Card
from kpm_gui.widgets.inputs import Chooser, push_button
from kpm_gui.widgets.labels import plain_tooltip

ARROW_PIXELS, LIST_PIXELS = 24, 240


class ColumnControls:
    def __init__(self, document: ExploreDocument, importance: Card, dependence: Card) -> None:
        self._document, self._dependence = document, dependence
        self._snapshot: Snapshot | None = None
        self._chooser = Chooser("Column", "The column whose effect on the score is shown")
        self._chooser.chosen.connect(lambda name: document.edit("view", column=name))
        self._leave_button = push_button("Leave out", "Fit without this column", self._leave_out)
        self._back_button = push_button(
            "Put back", "", lambda: document.edit("source", left_out=())
        )
        for control in (self._chooser, self._leave_button, self._back_button):
            control.setObjectName("slim")
        self._chooser.setFixedWidth(ARROW_PIXELS)  # the plot's axis has the room for the name
        self._chooser.view().setMinimumWidth(LIST_PIXELS)
        dependence.add_to_header(self._chooser)
        dependence.add_to_header(self._leave_button)
        importance.add_to_header(self._back_button)

    def follow(self, snapshot: Snapshot | None) -> None:
        if not self._dependence.is_wanted:
            return
        self._snapshot, found = snapshot, snapshot.get(columns.COLUMNS) if snapshot else None
        self._chooser.setVisible(found is not None)
        if found is not None:
            self._chooser.set_options([(name, name) for name in found.shares])
            self._chooser.set_value(found.chosen)
        self._leave_button.setVisible(bool(snapshot and found and columns.can_leave_out(snapshot)))
        self._leave_button.setEnabled(self._chosen() is not None)
        left_out = columns.left_out_names(self._document.settings.source)
        self._back_button.setVisible(bool(left_out))
        self._back_button.setToolTip(plain_tooltip(f"Use {quoted_list(left_out)} again"))

    def _chosen(self) -> str | None:
        """Return the column on show, unless it belongs to data that have been changed since."""
        snapshot = self._snapshot
        if snapshot is None or snapshot.settings.source != self._document.settings.source:
            return None
        found = snapshot.get(columns.COLUMNS)
        return found.chosen if found and found.chosen in snapshot.sample.encoding.names else None

    def _leave_out(self) -> None:
        if self._snapshot is not None and (name := self._chosen()) is not None:
            settings = self._document.settings
            self._document.apply(columns.without_column(settings, self._snapshot.sample, name))
