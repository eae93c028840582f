"""Choose the axes of the main picture, or type the exact plane's threshold."""

from PySide6.QtWidgets import QHBoxLayout, QWidget

from kpm_engine.plotting.plane import valid_axes
from kpm_engine.workspaces.explore.choosing.verdict import threshold_title
from kpm_engine.workspaces.explore.picture.planes import PLANES
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.explore.snapshot import Snapshot
from kpm_gui.explorer.document import ExploreDocument
from kpm_gui.widgets.inputs import Chooser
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
            "The score from which this class is given. It is saved with the model",
            Scale(-1, 1, 2),
            has_slider=False,
        )
        self._threshold.field.set_digits(6)
        self._threshold.changed.connect(self.set_threshold)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(6, 0, 2, 0)
        layout.setSpacing(4)
        layout.addStretch()
        for which, chooser in enumerate(self._choosers):
            chooser.setObjectName("slim")
            chooser.chosen.connect(lambda index, which=which: self._set_axis(which, index))
            layout.addWidget(chooser, stretch=20)
        layout.addWidget(self._threshold)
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
        threshold = dict(settings.thresholds).get(self._class_name, 0.0)
        is_exact = snapshot is not None and snapshot.plane_name == "exact"
        self._threshold.setVisible(is_exact and bool(self._class_name))
        if snapshot is not None and self._class_name:
            self._threshold.label.setText(threshold_title(snapshot))
        self._threshold.show_value(threshold, can_reset=bool(threshold))

    def set_threshold(self, threshold: float | None) -> None:
        self._document.apply(self._document.settings.with_threshold(self._class_name, threshold))

    def _set_axis(self, which: int, index: int) -> None:
        axes = list(self._axes)
        if axes[1 - which] == index:
            axes.reverse()
        axes[which] = index
        self._document.edit("view", axes=tuple(axes))
