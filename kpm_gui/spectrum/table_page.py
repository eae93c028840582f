"""Lay out and draw the page for a table with no label."""

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout

from kpm_engine.workspaces.row_list import mark_selected
from kpm_engine.workspaces.spectrum import SpectrumSettings, table
from kpm_engine.workspaces.spectrum.table import TableSnapshot
from kpm_gui.document import Document
from kpm_gui.widgets.card import splitter
from kpm_gui.widgets.inputs import Chooser, Option
from kpm_gui.widgets.labels import plain_label
from kpm_gui.widgets.lasso_view import LassoView
from kpm_gui.widgets.panel_card import PanelCard
from kpm_gui.widgets.point_picker import Located, PointPicker
from kpm_gui.widgets.rows_card import RowsCard
from kpm_gui.widgets.selection import Selection

NO_COLOUR = -1


class TablePage:
    def __init__(self, document: Document[SpectrumSettings]) -> None:
        self._document, self._selection, view = document, Selection(), LassoView()
        self._snapshot: TableSnapshot | None = None
        coordinates, eigenvalues, stability, reconstruction, rows = table.PANELS
        self._picture = PanelCard(coordinates, document, view)
        self._plots = [PanelCard(one, document) for one in (eigenvalues, stability, reconstruction)]
        self.rows = RowsCard(rows, self._selection)
        self.cards = (self._picture, *self._plots, self.rows)
        view.can_pick = True
        PointPicker(view, self._selection, self._located, self._describe)
        self._selection.changed.connect(self._draw_picture)
        self._add_choosers()
        across, down = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
        pair = splitter(across, (self._plots[1], 1), (self._plots[2], 1))
        top = splitter(
            across, (self._picture, 50), (splitter(down, (self._plots[0], 1), (pair, 1)), 50)
        )
        self.layout = splitter(down, (top, 75), (self.rows, 25))

    def draw(self, snapshot: TableSnapshot) -> None:
        self._snapshot, settings = snapshot, self._document.settings
        self._selection.follow(snapshot.data)
        self._draw_picture()
        for card in self._plots:
            card.draw(snapshot, hold_axes=self._document.is_dragging)
        self.rows.show_rows(table.row_list(snapshot), "")
        for chooser, axis in zip(self._axes, snapshot.axes, strict=True):
            chooser.set_options([(f"PC {j + 1}", j) for j in range(len(snapshot.component_names))])
            chooser.set_value(axis)
        names = snapshot.data.origins[0].table.names
        columns: list[Option] = [(name, index) for index, name in enumerate(names)]
        self._colour.set_options([("none", NO_COLOUR), *columns])
        self._colour.set_value(NO_COLOUR if settings.colour is None else settings.colour)

    def _add_choosers(self) -> None:
        self._axes = (
            Chooser("Horizontal axis", "The component that runs across the picture"),
            Chooser("Vertical axis", "The component that runs up the picture"),
        )
        self._colour = Chooser("Colour", "The column that colours the rows")
        self._colour.chosen.connect(lambda k: self._edit(colour=None if k == NO_COLOUR else k))
        row = QHBoxLayout()
        row.setContentsMargins(8, 0, 0, 0)
        for which, chooser in enumerate(self._axes):
            chooser.chosen.connect(lambda index, which=which: self._set_axis(which, index))
            chooser.setMinimumContentsLength(6)
        for name, chooser in zip(
            ("across", "up", "colour"), (*self._axes, self._colour), strict=True
        ):
            chooser.setObjectName("slim")
            row.addWidget(plain_label(name, "note"))
            row.addWidget(chooser, stretch=int(chooser is self._colour))
            row.addSpacing(8)
        self._picture.body.addLayout(row)

    def _edit(self, **fields: object) -> None:
        self._document.apply(replace(self._document.settings, **fields))

    def _set_axis(self, which: int, index: int) -> None:
        axes = list(self._snapshot.axes if self._snapshot else (0, 1))
        if axes[1 - which] == index:
            axes.reverse()
        axes[which] = index
        self._edit(axes=tuple(axes))

    def _draw_picture(self) -> None:
        if (snapshot := self._snapshot) is not None:
            plot, cloud = table.coordinate_plot(snapshot), snapshot.cloud
            mark_selected(plot, cloud.rows, cloud.coordinates, self._selection.rows)
            self._picture.show_plot(plot)

    def _located(self) -> Located | None:
        cloud = self._snapshot.cloud if self._snapshot else None
        return (cloud.rows, cloud.coordinates) if cloud else None

    def _describe(self, row: int) -> list[str]:
        return table.describe_row(self._snapshot, row) if self._snapshot else []
