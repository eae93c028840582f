"""Lay out any workspace: controls on the left, panels beside them, and a status line."""

from collections.abc import Sequence

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtWidgets import QHBoxLayout, QSplitter, QVBoxLayout, QWidget

from kpm_gui.widgets.card import GAP, Card, Shelf
from kpm_gui.widgets.labels import restyle


class Workspace(QWidget):
    KEEPS_TABS = True  # while only some panels are shown
    CONTROLS: tuple[str, ...] | None = None  # the controls that a presenter keeps; None for all
    PRINCIPAL: tuple[str, ...] = ()  # the panels that a presenter keeps; none for all

    def lay_out(
        self, controls: QWidget, content: QSplitter, panels: Sequence[Card], status: QWidget
    ) -> None:
        self.side_panel, self._content, self._panels = controls, content, panels
        self.zoomed: Card | None = None
        self._named: Sequence[str] = ()
        self._turned: dict[QSplitter, QByteArray] = {}  # splitters laid sideways, and their states
        for panel in panels:
            panel.zoom_toggled.connect(self.toggle_zoom)
        plot_area = QWidget()
        plot_area.setObjectName("plotArea")
        self._plot_area = QVBoxLayout(plot_area)
        self._plot_area.setContentsMargins(0, 0, 0, 0)
        self._plot_area.setSpacing(GAP)
        self._plot_area.addWidget(content, stretch=1)
        row = QHBoxLayout()
        row.setContentsMargins(GAP, GAP, GAP, 0)
        row.setSpacing(GAP)
        row.addWidget(controls)
        row.addWidget(plot_area, stretch=1)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addLayout(row, stretch=1)
        column.addWidget(status)

    @property
    def is_up_to_date(self) -> bool:
        return True

    @property
    def panels(self) -> Sequence[Card]:
        return self._panels

    @property
    def drawn_panels(self) -> list[Card]:
        """Return the visible cards that have a plot."""
        return [panel for panel in self._panels if panel.isVisibleTo(self) and panel.part()]

    @property
    def panels_in_use(self) -> tuple[str, ...]:
        return self.PRINCIPAL

    def put_above(self, widget: QWidget) -> None:
        if not self.isAncestorOf(widget):
            self._plot_area.insertWidget(0, widget)

    def put_below(self, widget: QWidget) -> None:
        if not self.isAncestorOf(widget):
            self._plot_area.addWidget(widget)

    def toggle_zoom(self, panel: Card | None) -> None:
        self.zoomed = None if panel is self.zoomed else panel
        self._place_panels()

    def show_only(self, names: Sequence[str], watched: str | None) -> None:
        """Show only the named panels, or all if none is named, and highlight `watched`."""
        for panel in self._panels:
            restyle(panel, "watched", True if panel.name == watched else None)
        if names != self._named:
            self._named, self.zoomed = names, None
            self._place_panels()

    def refresh(self) -> None:
        """Draw again although the results are the same, as for a new theme."""
        raise NotImplementedError

    def finish(self, seconds: float) -> bool:
        """Stop any work, and return whether it ended within that time."""
        raise NotImplementedError

    def _place_panels(self) -> None:
        shown = [self.zoomed] if self.zoomed else self._included_panels()
        holders = (*self._content.findChildren(Shelf), *self._content.findChildren(QSplitter))
        for holder in holders:
            holder.setVisible(any(holder.isAncestorOf(panel) for panel in shown))
        for panel in self._panels:
            panel.take_place(panel in shown, panel is self.zoomed)
        self.refresh()
        self._set_side_by_side([panel for panel in shown if panel.is_wanted])

    def _set_side_by_side(self, panels: list[Card]) -> None:
        """Put two panels side by side if they are alone, as screens are wide."""
        while self._turned:
            split, state = self._turned.popitem()
            split.restoreState(state)
            split.blockSignals(False)
        if not self._named or len(panels) != 2:
            return
        holder = panels[0].parentWidget()
        while holder is not None and not holder.isAncestorOf(panels[1]):
            holder = holder.parentWidget()
        if isinstance(holder, QSplitter) and holder.orientation() == Qt.Orientation.Vertical:
            self._turned[holder] = holder.saveState()
            holder.blockSignals(True)  # so that this temporary layout is not saved
            holder.setOrientation(Qt.Orientation.Horizontal)
            shares, parts = iter([5_300, 4_700]), map(holder.widget, range(holder.count()))
            is_used = [part is not None and any(map(part.isAncestorOf, panels)) for part in parts]
            holder.setSizes([next(shares) if used else 0 for used in is_used])

    def _included_panels(self) -> list[Card]:
        """Return the named panels. If tabs stay on show, add the panels of the other tabs."""
        named = [p for p in self._panels if p.name in self._named or not self._named]
        pages = {panel.page for panel in named if self.KEEPS_TABS} - {None}
        return named + [p for p in self._panels if pages and p.page not in (None, *pages)]
