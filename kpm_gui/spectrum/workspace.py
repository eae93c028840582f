"""Lay out the Spectrum workspace, and draw each snapshot in it."""

from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter

from kpm_engine.workspaces.spectrum import (
    PANELS,
    REPEATS_AT_A_TIME,
    TABS,
    SpectrumSettings,
    UnsuitedKernel,
)
from kpm_engine.workspaces.spectrum.bound_plot import describe_bound
from kpm_engine.workspaces.spectrum.explorer import AnySnapshot, SpectrumExplorer
from kpm_engine.workspaces.spectrum.snapshot import SpectrumSnapshot
from kpm_engine.workspaces.spectrum.table import TableSnapshot
from kpm_gui.document import SceneDocument
from kpm_gui.history import History
from kpm_gui.live_workspace import LiveWorkspace
from kpm_gui.session import Session
from kpm_gui.spectrum.bound_card import BoundCard
from kpm_gui.spectrum.controls import SpectrumControls
from kpm_gui.spectrum.gallery import EigenfunctionCard
from kpm_gui.spectrum.table_page import TablePage
from kpm_gui.widgets.card import splitter
from kpm_gui.widgets.pages import Pages
from kpm_gui.widgets.panel_card import LABEL_ROOM, PanelCard
from kpm_gui.widgets.status_line import Light, Offer

LABEL_ROOMS = {"sums": "sum "}
KEEP_REPEATS = {"page", "repeats", "n", "bound"}  # editing these leaves the experiment as it is

SpectrumCard = EigenfunctionCard | PanelCard[SpectrumSnapshot, SpectrumSettings]


class SpectrumWorkspace(LiveWorkspace[SpectrumSettings, AnySnapshot]):
    CONTROLS = ("Law", "Width σ", "Points n")
    PRINCIPAL = (
        "eigenfunctions",
        "eigenvalues",
        "reconstruction",
        "table-coordinates",
        "table-eigenvalues",
    )

    def __init__(self, history: History) -> None:
        document = SceneDocument[SpectrumSettings](history, "spectrum")
        super().__init__(Session(document, SpectrumExplorer()))
        self.controls = SpectrumControls()
        self.table_page = TablePage(document)
        self._make_cards()
        self._arrange()
        self._pages.tabs.chosen.connect(lambda page: self.edit(page=page))
        self.controls.edited.connect(lambda fields: self.edit(**fields))
        self.controls.dragging.connect(document.set_dragging)
        figure = replace(document.default_settings, in_rkhs=True)
        self.controls.preset_clicked.connect(lambda: document.apply(figure))
        self._gallery.turned.connect(lambda first: self.edit(first=first))
        self._gallery.reshaped.connect(self.refresh, Qt.ConnectionType.QueuedConnection)
        self._bound.chosen.connect(lambda bound: self.edit(bound=bound))
        self._bound.more_clicked.connect(self._run_more)
        self.session.start()
        self.follow_session()

    def edit(self, **fields: Any) -> None:
        if "law" in fields and fields["law"] != self.settings.law:
            fields = {"first": 1, "sigma": None, "scale": 1.0} | fields
        if not fields.keys() & KEEP_REPEATS:
            fields["repeats"] = REPEATS_AT_A_TIME
        self.document.apply(replace(self.settings, **fields))

    def refresh(self) -> None:
        settings, snapshot = self.settings, self.snapshot
        page = settings.shown_page
        self._pages.tabs.show_only(
            [name for name in TABS if (name == "table") == settings.is_table]
        )
        self._pages.tabs.setHidden(settings.is_table)
        self._pages.turn_to(page)
        self.controls.follow(settings, snapshot.suitable_width if snapshot else 1.0)
        self._bound.follow(settings)
        if snapshot is None or snapshot.settings.shown_page != page:
            return
        if isinstance(snapshot, TableSnapshot):
            self.table_page.draw(snapshot)
            return
        for card in self._cards.values():
            if card.page == page:
                card.draw(snapshot, hold_axes=self.document.is_dragging)

    def verdict(self, result: AnySnapshot) -> tuple[Light, str, list[Offer]]:
        if isinstance(result, TableSnapshot):
            notes = [diagnostic.message for diagnostic in result.data.diagnostics[:1]]
            light = Light.GOOD if result.spectrum.trusted else Light.DOUBT
            return light, " ".join([result.summary, *notes]), []
        doubts = [*(diagnostic.message for diagnostic in result.diagnostics), result.no_bounds]
        light = Light.DOUBT if any(doubts) else Light.GOOD
        summary = describe_bound(result) if result.bound else result.summary
        return light, " ".join([summary, *doubts]).strip(), []

    def fix_actions(self, settings: SpectrumSettings, error: Exception) -> list[Offer]:
        """Offer to change the law to suit a new kernel, or the kernel to suit a new law."""
        if not isinstance(error, UnsuitedKernel):
            return []
        if settings.law == self.settings.law:
            text, fixed = "Use the uniform law", replace(settings, law="uniform")
        else:
            text, fixed = "Use the Gaussian kernel", replace(settings, kernel="gaussian")
        return [Offer(text, lambda: self.document.apply(fixed))]

    def cancel_actions(self) -> list[Offer]:
        field, off = ("repeats", 0) if self.settings.page == "bounds" else ("resample", False)
        cancel = Offer("Cancel", lambda: self.edit(**{field: off}))
        return [cancel] if getattr(self.settings, field) and not self.settings.is_table else []

    def _make_cards(self) -> None:
        self._gallery = EigenfunctionCard(PANELS["eigenfunctions"])
        self._bound = BoundCard()
        special: dict[str, SpectrumCard] = {
            "eigenfunctions": self._gallery,
            "convergence": self._bound,
        }
        self._cards = {
            name: special.get(name)
            or PanelCard(panel, self.document, label_room=LABEL_ROOMS.get(name, LABEL_ROOM))
            for name, panel in PANELS.items()
        }

    def _arrange(self) -> None:
        across, down = Qt.Orientation.Horizontal, Qt.Orientation.Vertical

        def evenly(direction: Qt.Orientation, *names: str) -> QSplitter:
            return splitter(direction, *((self._cards[name], 1) for name in names))

        layouts = {
            "functions": splitter(
                across, (self._gallery, 72), (evenly(down, "products", "errors"), 28)
            ),
            "values": splitter(
                down,
                (evenly(across, "eigenvalues", "sums", "gaps"), 1),
                (evenly(across, "reconstruction", "coordinates"), 1),
            ),
            "table": self.table_page.layout,
            "bounds": evenly(down, "convergence"),
        }
        cards = [*self._cards.values(), *self.table_page.cards]
        self._pages = Pages(cards, TABS, layouts)
        self.lay_out(self.controls, self._pages.content, cards, self.status)

    def _run_more(self) -> None:
        snapshot = self.snapshot if isinstance(self.snapshot, SpectrumSnapshot) else None
        curves = snapshot.curves if snapshot and not snapshot.has_old_curves else None
        self.edit(repeats=(curves[0].repeats if curves else 0) + REPEATS_AT_A_TIME)
