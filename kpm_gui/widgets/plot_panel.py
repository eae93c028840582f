"""A panel that draws one plot of each snapshot."""

from kpm_engine.plotting.marks import Plot
from kpm_engine.workspaces.panels import PanelKind
from kpm_gui.widgets.card import Card
from kpm_gui.widgets.plot_view import PlotView

LABEL_ROOM = "penalised "


class PlotPanel(Card):
    def __init__(self, kind: PanelKind, explanation: str, view: PlotView | None = None) -> None:
        self.kind, self.view = kind, view or PlotView()
        super().__init__(kind.title, explanation, self.view)
        self.name, self.page = kind.name, kind.page

    def draw(self, *subject: object, hold_axes: bool) -> None:
        """`subject` is what the kind's `plot` takes."""
        plot = self.kind.plot(*subject)
        assert isinstance(plot, Plot)
        self.show_plot(plot, hold_axes)

    def show_plot(self, plot: Plot, hold_axes: bool = False) -> None:
        self.view.show_plot(plot, hold_axes)
        self.note.set_text(f"{plot.note}    {plot.hint}".strip())
