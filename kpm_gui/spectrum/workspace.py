"""Lay out the Spectrum view, and draw each snapshot in it."""

from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import QSignalBlocker, Qt

from kpm_engine.basis.unit_kernels import UnsuitedKernel
from kpm_engine.theory.bounds import LEGEND
from kpm_engine.theory.settings import REPEATS_AT_A_TIME, SpectrumSettings
from kpm_engine.workspaces.panels import SPECTRUM
from kpm_engine.workspaces.scenes.scene import Scene
from kpm_engine.workspaces.spectrum.explorer import SpectrumExplorer, SpectrumSnapshot
from kpm_engine.workspaces.spectrum.plots import bounds
from kpm_gui.history import History
from kpm_gui.live_workspace import LiveWorkspace, paged
from kpm_gui.spectrum.controls import Controls
from kpm_gui.spectrum.gallery import Gallery
from kpm_gui.widgets.card import Card, splitter
from kpm_gui.widgets.inputs import push_button
from kpm_gui.widgets.labels import plain_label
from kpm_gui.widgets.plot_panel import PlotPanel
from kpm_gui.widgets.plot_view import PlotView
from kpm_gui.widgets.sheet import Sheet
from kpm_gui.widgets.status_line import Offer
from kpm_gui.widgets.tabs import Tabs

PAGES = {
    "functions": ("Eigenfunctions", "Empirical functions against true ones"),
    "values": ("Eigenvalues", "Eigenvalues, gaps and reconstruction errors"),
    "bounds": ("Bounds", "What the theorems promise, against what is observed"),
}


class SpectrumWorkspace(LiveWorkspace):
    PRINCIPAL = ("eigenfunctions", "eigenvalues", "reconstruction")

    def __init__(self, history: History) -> None:
        super().__init__(history, "spectrum", SpectrumExplorer())
        self.controls = Controls()
        self.tabs = Tabs("studies", "Page", PAGES)
        self._make_panels()
        self._arrange()
        self.tabs.chosen.connect(lambda page: self.edit(page=page))
        self.controls.edited.connect(lambda fields: self.edit(**fields))
        self.controls.dragging.connect(self.document.set_dragging)
        figure = replace(Scene().spectrum, in_rkhs=True)
        self.controls.preset_clicked.connect(lambda: self.document.apply(figure))
        self.gallery.turned.connect(lambda first: self.edit(first=first))
        self.gallery.reshaped.connect(self.refresh, Qt.ConnectionType.QueuedConnection)
        self.sheet.itemSelectionChanged.connect(self._choose_bound)
        self.start()

    @property
    def settings(self) -> SpectrumSettings:
        return self.document.settings

    @property
    def snapshot(self) -> SpectrumSnapshot | None:
        return self.session.result

    def edit(self, **fields: Any) -> None:
        if "law" in fields and fields["law"] != self.settings.law:
            fields = {"first": 1, "sigma": None, "scale": 1.0} | fields
        if not fields.keys() & {
            "page",
            "repeats",
            "n",
            "bound",
        }:  # these leave the experiment as it is
            fields["repeats"] = REPEATS_AT_A_TIME
        self.document.apply(replace(self.settings, **fields))

    def refresh(self) -> None:
        self._follow_settings()
        snapshot = self.snapshot
        if snapshot is None or snapshot.settings.page != self.settings.page:
            return
        if self.settings.page == "bounds":
            with QSignalBlocker(self.sheet):
                self.sheet.show_lines(bounds.bound_lines(snapshot))
                self.sheet.setCurrentCell(min(self.settings.bound, self.sheet.rowCount() - 1), 0)
        for panel in self._pages[self.settings.page]:
            if isinstance(panel, PlotPanel | Gallery):
                panel.draw(snapshot, hold_axes=self.document.is_dragging)

    def verdict(self, result: SpectrumSnapshot) -> tuple[str, str, list[Offer]]:
        doubts = [*(diagnostic.message for diagnostic in result.diagnostics), result.no_bounds]
        return "doubt" if any(doubts) else "good", " ".join([result.summary, *doubts]).strip(), []

    def fix_actions(self, settings: SpectrumSettings, error: Exception) -> list[Offer]:
        """Keep what the user has just chosen, and change the other."""
        if not isinstance(error, UnsuitedKernel):
            return []
        if settings.law == self.settings.law:
            text, mended = "Use the uniform law", replace(settings, law="uniform")
        else:
            text, mended = "Use the Gaussian kernel", replace(settings, kernel="gaussian")
        return [Offer(text, lambda: self.document.apply(mended))]

    def cancel_actions(self) -> list[Offer]:
        field, off = ("repeats", 0) if self.settings.page == "bounds" else ("resample", False)
        return [Offer("Cancel", lambda: self.edit(**{field: off}))] * bool(
            getattr(self.settings, field)
        )

    def _make_panels(self) -> None:
        self.gallery = Gallery()
        self.sheet = Sheet(text_columns=(0, 1, 2, 6), row_height=21)
        table = Card(
            "Bounds",
            "Each row is a theorem: what it promises for this sample, what is observed, and how "
            "many times larger the promise is. Select one to see it against n",
            self.sheet,
        )
        legend = plain_label(LEGEND, "small")
        legend.setWordWrap(True)
        legend.setContentsMargins(8, 0, 0, 0)
        table.body.addWidget(legend)
        self.convergence = PlotPanel(
            SPECTRUM["convergence"],
            "The selected bound against the sample's size, and the quantile of what it bounds at "
            "the same confidence. Parallel lines mean that the theorem has the right rate",
            PlotView(label_room="key observed, slope −0.50 "),
        )
        tooltip = f"Draw {REPEATS_AT_A_TIME} more samples of each size"
        self.run_button = push_button("Run more", tooltip, self._run_more)
        self.run_button.setObjectName("slim")
        self.convergence.add_to_header(self.run_button, gap=8)
        self._pages: dict[str, list[Card]] = {
            "functions": [
                self.gallery,
                PlotPanel(
                    SPECTRUM["products"],
                    "How much of each true function is in each empirical one, as a cosine. A "
                    "perfect sample would colour only the diagonal. Colour beside it shows close "
                    "eigenvalues mixing",
                ),
                PlotPanel(
                    SPECTRUM["errors"],
                    "How far each empirical function is from its true partner, on average over the "
                    "law. It grows with j, and shrinks as n grows",
                ),
            ],
            "values": [
                PlotPanel(
                    SPECTRUM["eigenvalues"],
                    "The eigenvalues of the kernel matrix over n, against the true ones of the "
                    "operator. A sample finds the large ones well, and the small ones too small",
                ),
                PlotPanel(
                    SPECTRUM["sums"],
                    "The sum of the first d eigenvalues, and of the rest. On average a sample "
                    "overrates the first and underrates the second",
                    PlotView(label_room="sum "),
                ),
                PlotPanel(
                    SPECTRUM["gaps"],
                    "The fall from each eigenvalue to the next. Where it is small, the space of "
                    "the first d functions changes from sample to sample",
                ),
                PlotPanel(
                    SPECTRUM["reconstruction"],
                    "What is lost by keeping d empirical functions, on the sample and on new "
                    "points. The true functions lose the least that any d can",
                ),
                PlotPanel(
                    SPECTRUM["coordinates"],
                    "Each point of the sample, placed by its values on the first two empirical "
                    "functions: the picture that kernel PCA gives of the data",
                ),
            ],
            "bounds": [table, self.convergence],
        }

    def _arrange(self) -> None:
        across, down = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
        (gallery, *side), plots, (table, convergence) = self._pages.values()
        rows = [splitter(across, *((p, 1) for p in row)) for row in (plots[:3], plots[3:])]
        layouts = [
            splitter(across, (gallery, 72), (splitter(down, *((p, 1) for p in side)), 28)),
            splitter(down, *((row, 1) for row in rows)),
            splitter(down, (table, 66), (convergence, 34)),
        ]
        gallery.page, table.page = "functions", "bounds"
        self._shelves = dict(zip(PAGES, layouts, strict=True))
        panels = [panel for page in self._pages.values() for panel in page]
        self.lay_out(self.controls, paged(self.tabs, layouts), panels, self.status)

    def _follow_settings(self) -> None:
        settings, snapshot = self.settings, self.snapshot
        self.tabs.set_value(settings.page)
        for page, shelf in self._shelves.items():
            for panel in self._pages[page]:
                panel.set_wanted(page == settings.page)
            shelf.setVisible(page == settings.page)
        self.controls.follow(settings, snapshot.law_scale if snapshot else 1.0)

    def _run_more(self) -> None:
        snapshot = self.snapshot
        courses = snapshot.courses if snapshot and not snapshot.has_old_courses else None
        self.edit(repeats=(courses[0].repeats if courses else 0) + REPEATS_AT_A_TIME)

    def _choose_bound(self) -> None:
        if self.sheet.currentRow() >= 0:
            self.edit(bound=self.sheet.currentRow())
