"""The tabs under the risk curve, and the plots of each."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QVBoxLayout, QWidget

from kpm_engine.selection.rules import RULES
from kpm_engine.workspaces.explore.plots.variants import last_mapped_dimension, mapped_bound
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.explore.snapshot import Snapshot
from kpm_engine.workspaces.panels import EXPLORE
from kpm_gui.explore.document import ExploreDocument
from kpm_gui.widgets.card import Shelf, splitter
from kpm_gui.widgets.inputs import push_button
from kpm_gui.widgets.number_control import NumberControl, Scale
from kpm_gui.widgets.plot_panel import LABEL_ROOM, PlotPanel
from kpm_gui.widgets.plot_view import PlotView
from kpm_gui.widgets.tabs import Tabs

TABS = {
    "penalty": ("Penalty", "The D that each penalty would choose, and the eigenvalues"),
    "firmness": ("How firm", "Whether the rule keeps its D under another largest D or sample"),
    "rules": ("Every rule", "What each rule chooses on this curve"),
    "width": ("Width σ", "The penalised risk at every width and dimension"),
    "svm": ("SVM", "A support vector machine with the same kernel, at every C"),
    "errors": ("Errors", "Which classes are taken for which, and the balanced error"),
    "bound": ("Norm R", "The error at every dimension and bound on the norm"),
}
CONFUSION_TIP = (
    "A row for each true class, a column for each predicted one. The balanced error is the mean "
    "of the classes' own error rates"
)


class StudyArea(Shelf):
    def __init__(self, document: ExploreDocument) -> None:
        super().__init__()
        self._document = document
        self.tabs = Tabs("studies", "Study", TABS)
        self.tabs.chosen.connect(document.show_study)
        self._make_penalty_panels()
        self._make_firmness_panels()
        self._make_wide_panels()
        self._make_bound_panel()
        self.confusion = PlotPanel(EXPLORE["confusion"], CONFUSION_TIP)
        self.test_confusion = PlotPanel(EXPLORE["test-confusion"], CONFUSION_TIP)
        self.panels = [panel for panel in vars(self).values() if isinstance(panel, PlotPanel)]
        for panel in self.panels:
            panel.set_wanted(False)  # or the window would make room for all of them
        row: QWidget = splitter(Qt.Orientation.Horizontal, *((p, 50) for p in self.panels))
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(3)
        column.addWidget(self.tabs)
        column.addWidget(row, stretch=1)

    def follow(self, settings: Settings, snapshot: Snapshot | None) -> None:
        view, rival = settings.view, snapshot.rival if snapshot else None
        self._offer_map(view.study == "bound" or settings.model.norm_bound is not None)
        self.tabs.set_value(view.study)
        for panel in self.panels:
            kind = panel.kind
            is_shown = (
                kind.is_shown(snapshot, settings.show) if snapshot else kind.name != "weights"
            )
            panel.set_wanted(kind.page == view.study and is_shown)
        cost = view.svm_cost or (rival.validated_cost if rival else None)
        self.cost.show_value(cost, can_reset=view.svm_cost is not None)

    def _make_penalty_panels(self) -> None:
        self.staircase = PlotPanel(
            EXPLORE["penalty"],
            "The D that each penalty λ would choose. The slope heuristic doubles the λ of the "
            "tallest step. Drag to set λ yourself",
            PlotView(is_draggable=True),
        )
        self.staircase.view.dragged_to.connect(
            lambda penalty, _: self._document.choose(penalty=_rounded(penalty))
        )
        self.weights = PlotPanel(
            EXPLORE["weights"],
            "Each dimension's share of the automatic rule's vote",
            PlotView(),
        )
        self.eigenvalues = PlotPanel(
            EXPLORE["eigenvalues"],
            "How much of the kernel each eigenfunction carries. Drag to set D",
            PlotView(is_draggable=True),
        )

    def _make_firmness_panels(self) -> None:
        self.by_largest = PlotPanel(
            EXPLORE["by-largest"],
            "The rule's choice if the curve ended elsewhere. A firm choice lies on a long level "
            "stretch. Drag to set the largest D",
            PlotView(is_draggable=True),
        )
        self.by_largest.view.dragged_to.connect(
            lambda x, _: self._document.set_largest(max(round(x), 2))
        )
        self.by_resample = PlotPanel(
            EXPLORE["by-resample"],
            "How often the rule chooses each D on 30 samples, each of four fifths of the points",
            PlotView(),
        )

    def _make_wide_panels(self) -> None:
        document = self._document
        self.rules = PlotPanel(
            EXPLORE["rules"],
            "The D of each rule, also marked on the risk curve above",
            PlotView(is_clickable=True),
        )
        self.rules.view.clicked.connect(self._use_rule)
        self.widths = PlotPanel(
            EXPLORE["width"],
            "Over σ and D, with one penalty: yours, or else 2.5/n. The strongest purple is lowest. "
            "Click to set both σ and D",
            PlotView(is_clickable=True, label_room=LABEL_ROOM),
        )
        self.widths.view.clicked.connect(self._use_cell)
        self.search = push_button(
            "Choose σ for me",
            "Take the width with the fewest mistakes on training points left out",
            lambda: document.choose(sigma="auto"),
        )
        self.search.setObjectName("slim")
        self.widths.add_to_header(self.search, gap=8)
        self.svm = PlotPanel(
            EXPLORE["svm"],
            "On the scale of the risk by dimension. The ring is the cross-validated C. Drag to "
            "set C",
            PlotView(is_draggable=True, label_room=LABEL_ROOM),
        )
        self.svm.view.dragged_to.connect(lambda x, _: document.edit("view", svm_cost=_rounded(x)))
        self.cost = NumberControl(
            "C",
            "How dearly the SVM pays for a point inside its margin",
            Scale(0.1, 1_000, 160, is_log=True),
            in_one_row=True,
        )
        self.cost.setFixedWidth(230)
        self.cost.changed.connect(lambda cost: document.edit("view", svm_cost=cost))
        self.cost.dragging.connect(document.set_dragging)
        self.svm.add_to_header(self.cost)

    def _make_bound_panel(self) -> None:
        self.bounds = PlotPanel(
            EXPLORE["bound"],
            "D runs across. The strongest purple is the lowest error. Above the dashed line the "
            "bound does nothing, which is the KPM; the last column, with every function, is the "
            "SVM. Click to set both D and R",
            PlotView(is_clickable=True, label_room=LABEL_ROOM),
        )
        self.bounds.view.clicked.connect(self._use_bound)

    def _offer_map(self, is_offered: bool) -> None:
        """Its tab shows only while it is of use."""
        tabs, index = self.tabs, self.tabs.keys.index("bound")
        if tabs.isTabVisible(index) != is_offered:
            with QSignalBlocker(tabs):
                tabs.setTabVisible(index, is_offered)

    def _use_bound(self, x: float, height: float) -> None:
        plot = self.bounds.view.plot
        if plot is not None and not plot.message:
            dimension = min(max(round(x), 1), last_mapped_dimension(plot))
            bound = mapped_bound(plot, height)
            self._document.choose(dim=dimension, norm_bound=bound and _rounded(bound))

    def _use_rule(self, _: float, lane: float) -> None:
        self._document.choose(select=list(RULES)[min(max(round(lane), 0), len(RULES) - 1)])

    def _use_cell(self, x: float, sigma: float) -> None:
        plot = self.widths.view.plot
        if plot is not None and not plot.message:
            self._document.choose(
                dim=max(round(min(x, plot.x.high / 1.02)), 1), sigma=_rounded(sigma)
            )


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")
