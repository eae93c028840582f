"""Build Explore's column of controls: the few that matter most, and the rest folded away."""

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtWidgets import QToolButton

from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.explore.snapshot import Snapshot
from kpm_gui.explorer.data_section import DataSection
from kpm_gui.explorer.document import ExploreDocument
from kpm_gui.explorer.model_sections import DimensionSection, KernelSection
from kpm_gui.explorer.variant_section import VariantSection
from kpm_gui.theme import icon
from kpm_gui.widgets.labels import plain_tooltip
from kpm_gui.widgets.side_panel import SidePanel, group


class Sidebar(SidePanel):
    def __init__(self, document: ExploreDocument) -> None:
        super().__init__()
        self.data = DataSection(document)
        self.kernel = KernelSection(document)
        self.dimension = DimensionSection(document)
        variants = VariantSection(document)  # all of which is folded
        self._sections = (self.data, self.kernel, self.dimension, variants)
        self._in_use: set[str] = set()
        self.more_button = button = QToolButton()
        button.setText("More settings")
        button.setCheckable(True)
        button.setObjectName("fold")
        button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        button.setIconSize(QSize(12, 12))
        button.setToolTip(
            plain_tooltip("The seed, the penalty, the metric, and variants of the model")
        )
        button.toggled.connect(self._unfold)
        self._folded = group("", *(section.folded for section in self._sections))
        self._folded.setObjectName("folded")
        self._more = group("", button, self._folded, variants)
        self.fill([*self._sections[:3], self._more])
        self._unfold(False)

    def follow(self, settings: Settings, snapshot: Snapshot | None) -> None:
        for section in self._sections:
            section.follow(settings, snapshot)
        was_in_use, self._in_use = self._in_use, set(settings.model.variant_names())
        if self._in_use - was_in_use:  # its controls explain what is on show
            self.more_button.setChecked(True)

    def _unfold(self, is_open: bool) -> None:
        self.more_button.setIcon(icon("down" if is_open else "right"))
        self._folded.setVisible(is_open)
        if is_open and self.more_button.hasFocus():  # once the layout has made room
            QTimer.singleShot(0, self, lambda: self.reveal(self._more))
