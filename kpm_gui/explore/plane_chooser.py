"""Choose the plane on which data with more than two features are shown."""

from PySide6.QtWidgets import QHBoxLayout, QWidget

from kpm_engine.plotting.plane import axis_choices
from kpm_engine.workspaces.explore.settings import View
from kpm_engine.workspaces.explore.snapshot import Snapshot
from kpm_gui.explore.document import ExploreDocument
from kpm_gui.widgets.inputs import Chooser
from kpm_gui.widgets.labels import plain_label


class PlaneChooser(QWidget):
    def __init__(self, document: ExploreDocument) -> None:
        super().__init__()
        self._document = document
        self._kind = Chooser(
            "Plane",
            "The classifier uses every feature; the picture is its slice along this plane",
            [("Principal components", True), ("Two features", False)],
        )
        self._kind.setMinimumContentsLength(16)
        self._kind.chosen.connect(
            lambda value: document.edit("view", components=value, axes=(0, 1))
        )
        self._across = Chooser("Horizontal axis", "What runs across the picture")
        self._across.chosen.connect(lambda index: self._set_axis(0, index))
        self._up = Chooser("Vertical axis", "What runs up the picture")
        self._up.chosen.connect(lambda index: self._set_axis(1, index))
        layout = QHBoxLayout(self)
        layout.setContentsMargins(8, 0, 2, 3)
        layout.addWidget(self._kind)
        for name, chooser in (("across", self._across), ("up", self._up)):
            layout.addWidget(plain_label(name, "note"))
            layout.addWidget(chooser, stretch=1)

    def follow(self, view: View, snapshot: Snapshot | None) -> None:
        self.setVisible(snapshot is not None and snapshot.data.x.shape[1] > 2)
        if snapshot is None:
            return
        self._kind.set_value(view.components)
        names = axis_choices(snapshot.data, view.components)
        for chooser, axis in zip((self._across, self._up), view.axes, strict=True):
            chooser.set_options([(name, index) for index, name in enumerate(names)])
            chooser.set_value(axis)

    def _set_axis(self, which: int, index: int) -> None:
        axes = list(self._document.settings.view.axes)
        if axes[1 - which] == index:
            axes.reverse()
        axes[which] = index
        self._document.edit("view", axes=tuple(axes))
