"""A panel that draws one plot of each snapshot."""

from collections.abc import Callable

from kpm_engine.plots.marks import Plot
from kpm_gui.widgets.panel import Panel
from kpm_gui.widgets.plot_view import PlotView

LABEL_ROOM = "penalised "


class PlotPanel(Panel):
    def __init__(
        self, title: str, tooltip: str, describe: Callable[..., Plot], view: PlotView | None = None
    ) -> None:
        self.view, self._describe = view or PlotView(), describe
        super().__init__(title, tooltip, self.view)

    def draw(self, *subject: object, hold_axes: bool) -> None:
        """`subject` is what `describe` takes."""
        plot = self._describe(*subject)
        self.view.show_plot(plot, hold_axes)
        self.note.set_text(plot.note)
