"""Choose the axes of the main picture, or type the exact plane's threshold."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QWidget

from kpm_engine.plotting.plane import valid_axes
from kpm_engine.runtime.messages import InputError
from kpm_engine.workspaces.explore.measures.threshold import ThresholdScale, rates_note
from kpm_engine.workspaces.explore.picture.planes import PLANES
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.explore.snapshot import Snapshot
from kpm_gui.dialogs import tell
from kpm_gui.explorer.document import ExploreDocument
from kpm_gui.widgets.inputs import Chooser
from kpm_gui.widgets.labels import PhraseLabel
from kpm_gui.widgets.number_control import NumberControl, Scale


class PlaneChooser(QWidget):
    def __init__(self, document: ExploreDocument) -> None:
        super().__init__()
        self._document, self._axes, self._class_name = document, (0, 1), ""
        self._choosers = (
            Chooser("Horizontal axis", "What runs across the picture"),
            Chooser("Vertical axis", "What runs up the picture"),
        )
        self._threshold = NumberControl(
            "Threshold",
            "The probability from which this class is given, against its best rival",
            Scale(-1, 1, 2),
            has_slider=False,
        )
        self._threshold.field.set_digits(5)
        self._threshold.field.setAlignment(Qt.AlignmentFlag.AlignLeft)
        self._rates = PhraseLabel("small", right_aligned=True)
        self._scale: ThresholdScale | None = None
        self._threshold.changed.connect(self._set_probability)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(6, 0, 2, 0)
        layout.setSpacing(4)
        for which, chooser in enumerate(self._choosers):
            chooser.setObjectName("slim")
            chooser.chosen.connect(lambda index, which=which: self._set_axis(which, index))
            layout.addWidget(chooser, stretch=20)
        layout.addWidget(self._threshold)
        layout.addWidget(self._rates, stretch=1)
        self.follow(document.settings, None)

    def follow(self, settings: Settings, snapshot: Snapshot | None) -> None:
        names: tuple[str, ...] = ()
        if snapshot is not None:
            names = PLANES[snapshot.plane_name].axis_names(snapshot.machine)
            self._class_name = snapshot.focus_name
        self._axes = valid_axes(settings.view.axes, len(names))
        for chooser, axis in zip(self._choosers, self._axes, strict=True):
            chooser.setVisible(len(names) > 1)
            chooser.set_options([(name, index) for index, name in enumerate(names)])
            chooser.set_value(axis)
        is_exact = (
            snapshot is not None and snapshot.plane_name == "exact" and bool(self._class_name)
        )
        self._scale = ThresholdScale.of(snapshot) if snapshot else None
        for widget in (self._threshold, self._rates):
            widget.setVisible(is_exact)
        if snapshot is not None and is_exact and self._scale is not None:
            self._threshold.label.setText(f"{self._scale.title} ≥")
            can_reset = self._class_name in dict(settings.thresholds)
            self._threshold.show_value(self._scale.probability(settings), can_reset=can_reset)
            self._rates.set_text(rates_note(snapshot))

    def _set_probability(self, probability: float | None) -> None:
        try:
            if self._scale is not None:
                self._document.apply(self._scale.set(self._document.settings, probability))
        except InputError as error:
            tell(self, f"The {error}")

    def set_threshold(self, threshold: float | None) -> None:
        self._document.apply(self._document.settings.with_threshold(self._class_name, threshold))

    def _set_axis(self, which: int, index: int) -> None:
        axes = list(self._axes)
        if axes[1 - which] == index:
            axes.reverse()
        axes[which] = index
        self._document.edit("view", axes=tuple(axes))
