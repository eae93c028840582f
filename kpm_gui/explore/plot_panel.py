"""A panel that draws one plot of each snapshot."""

from collections.abc import Callable

from kpm_engine.pipeline.settings import Show
from kpm_engine.pipeline.snapshot import Snapshot
from kpm_engine.plots.marks import Plot
from kpm_gui.widgets.panel import Panel
from kpm_gui.widgets.plot_view import PlotView

LABEL_ROOM = "penalised "


class PlotPanel(Panel):
    def __init__(
        self, title: str, tooltip: str, describe: Callable[[Snapshot, Show], Plot], view: PlotView
    ) -> None:
        super().__init__(title, tooltip, view)
        self.view = view
        self._describe = describe

    def show_snapshot(self, snapshot: Snapshot, show: Show, hold_axes: bool) -> None:
        plot = self._describe(snapshot, show)
        self.view.show_plot(plot, hold_axes)
        self.note.set_text(plot.note)
