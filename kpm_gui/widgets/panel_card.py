"""Show a panel's plot in a card, and pass drags and clicks on to the settings."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Generic

from kpm_engine.plotting.marks import Plot
from kpm_engine.plotting.panel import Chosen, DrawnPanel, Panel, Result
from kpm_gui.document import Document
from kpm_gui.widgets.card import Card
from kpm_gui.widgets.plot_view import PlotView

LABEL_ROOM = "penalised↑ "  # as wide as the margin for the names of curves


class PanelCard(Card, Generic[Result, Chosen]):
    def __init__(
        self,
        panel: Panel[Result, Chosen],
        document: Document[Chosen] | None,
        view: PlotView | None = None,
        *,
        label_room: str = LABEL_ROOM,
        note_on_left: bool = False,
    ) -> None:
        """Build the card. With no document, it passes on no gestures."""
        self.panel = panel
        self.view = view or PlotView(
            is_draggable=panel.drag is not None,
            is_clickable=panel.click is not None,
            label_room=label_room if panel.has_side_labels else "",
        )
        super().__init__(panel.title, panel.help, self.view, note_on_left)
        self.name, self.page = panel.name, panel.page
        if document is None:
            return
        self._document = document
        self.view.dragging.connect(document.set_dragging)
        if panel.drag is not None:
            self.view.dragged_to.connect(partial(self._point_at, panel.drag, document.apply))
        if panel.click is not None:
            self.view.clicked.connect(partial(self._point_at, panel.click, document.apply))
        if panel.grip is not None:
            self.view.grip_dragged.connect(partial(self._point_at, panel.grip, document.apply))
        if panel.hover is not None:
            self.view.hovered.connect(partial(self._point_at, panel.hover, document.restore))

    def part(self) -> DrawnPanel | None:
        part = super().part()
        return part and replace(part, is_wide=self.panel.is_wide)

    def draw(self, result: Result, hold_axes: bool = False) -> None:
        plot = self.panel.plot(result)
        assert isinstance(plot, Plot)
        self.show_plot(plot, hold_axes)

    def show_plot(self, plot: Plot, hold_axes: bool = False) -> None:
        self.view.show_plot(plot, hold_axes)
        if (title := plot.title or self.panel.title) != self.title:
            self.title = title
            self.heading.set_text(title)
        self.note.set_text(f"{plot.note}    {plot.hint}".strip())

    def _point_at(
        self,
        gesture: Callable[..., Chosen],
        change: Callable[[Chosen], None],
        *place: float | str,
    ) -> None:
        if (plot := self.view.plot) is not None and not plot.message:
            change(gesture(self._document.settings, plot, *place))
