"""The tabs under the risk curve, and the plots of each."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QVBoxLayout, QWidget

from kpm_engine.pipeline.settings import Settings
from kpm_engine.pipeline.snapshot import Snapshot
from kpm_engine.plots import studies
from kpm_engine.plots.dimension import eigenvalue_plot, shown_vote, staircase_plot, weight_plot
from kpm_engine.selection.rules import RULES
from kpm_gui.document import Document
from kpm_gui.widgets.inputs import push_button
from kpm_gui.widgets.number_control import NumberControl, Scale
from kpm_gui.widgets.panel import Shelf, splitter
from kpm_gui.widgets.plot_panel import LABEL_ROOM, PlotPanel
from kpm_gui.widgets.plot_view import PlotView
from kpm_gui.widgets.tabs import Tabs

TABS = {
    "penalty": ("Penalty", "The D that each penalty would choose, and the eigenvalues"),
    "firmness": ("How firm", "Whether the rule keeps its D under another largest D or sample"),
    "rules": ("Every rule", "What each rule chooses on this curve"),
    "width": ("Width σ", "The penalised risk at every width and dimension"),
    "svm": ("SVM", "A support vector machine with the same kernel, at every C"),
}


class StudyArea(Shelf):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.tabs = Tabs("studies", "Study", TABS)
        self.tabs.chosen.connect(document.show_study)
        self._make_penalty_panels()
        self._make_firmness_panels()
        self._make_wide_panels()
        self._pages = {
            "penalty": (self.staircase, self.weights, self.eigenvalues),
            "firmness": (self.by_largest, self.by_resample),
            "rules": (self.rules,),
            "width": (self.widths,),
            "svm": (self.svm,),
        }
        self.panels = [panel for page in self._pages.values() for panel in page]
        row: QWidget = splitter(Qt.Orientation.Horizontal, *((p, 50) for p in self.panels))
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(3)
        column.addWidget(self.tabs)
        column.addWidget(row, stretch=1)

    def follow(self, settings: Settings, snapshot: Snapshot | None) -> None:
        view, rival = settings.view, snapshot.rival if snapshot else None
        self.tabs.set_value(view.study)
        unused = self.staircase if snapshot and shown_vote(snapshot) else self.weights
        for panel in self.panels:
            panel.set_wanted(panel in self._pages[view.study] and panel is not unused)
        cost = view.svm_cost or (rival.validated_cost if rival else None)
        self.cost.show_value(cost, can_reset=view.svm_cost is not None)

    def _make_penalty_panels(self) -> None:
        self.staircase = PlotPanel(
            "Dimension by penalty",
            "The D that each penalty λ would choose. The slope heuristic doubles the λ of the "
            "tallest step. Drag to set λ yourself",
            staircase_plot,
            PlotView(is_draggable=True),
        )
        self.staircase.view.dragged_to.connect(
            lambda penalty, _: self._document.choose(penalty=_rounded(penalty))
        )
        self.weights = PlotPanel(
            "Weights along D",
            "Each dimension's share of the automatic rule's vote",
            weight_plot,
            PlotView(),
        )
        self.eigenvalues = PlotPanel(
            "Eigenvalues",
            "How much of the kernel each eigenfunction carries. Drag to set D",
            eigenvalue_plot,
            PlotView(is_draggable=True),
        )

    def _make_firmness_panels(self) -> None:
        self.by_largest = PlotPanel(
            "D by largest D",
            "The rule's choice if the curve ended elsewhere. A firm choice lies on a long level "
            "stretch. Drag to set the largest D",
            studies.by_largest_plot,
            PlotView(is_draggable=True),
        )
        self.by_largest.view.dragged_to.connect(
            lambda x, _: self._document.set_largest(max(round(x), 2))
        )
        self.by_resample = PlotPanel(
            "D over resamples",
            "How often the rule chooses each D on 30 samples, each of four fifths of the points",
            studies.by_resample_plot,
            PlotView(),
        )

    def _make_wide_panels(self) -> None:
        document = self._document
        self.rules = PlotPanel(
            "Every rule's choice",
            "The D of each rule, also marked on the risk curve above",
            studies.rules_plot,
            PlotView(is_clickable=True),
        )
        self.rules.view.clicked.connect(self._use_rule)
        self.widths = PlotPanel(
            "Penalised risk",
            "Over σ and D, with one penalty: yours, or else 2.5/n. The strongest purple is lowest. "
            "Click to set both σ and D",
            studies.width_plot,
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
            "SVM's risk by C",
            "On the scale of the risk by dimension. The ring is the cross-validated C. Drag to "
            "set C",
            studies.svm_plot,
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
