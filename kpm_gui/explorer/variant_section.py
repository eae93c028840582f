"""Build the controls of the model's variants, which lie under More settings."""

from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QHBoxLayout, QLineEdit

from kpm_engine.data.dataset import MIN_POINTS
from kpm_engine.machine.settings import KERNELS, ModelSettings, entries_text, entry_of
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.explore.snapshot import Snapshot
from kpm_engine.workspaces.explore.variants.extra_kernels import TWO_SCALES
from kpm_engine.workspaces.explore.variants.norm_bound import NORM_BOUND
from kpm_engine.workspaces.explore.variants.semi_supervised import FEW_LABELS
from kpm_gui.explorer.document import ExploreDocument
from kpm_gui.explorer.model_sections import sigma_scale
from kpm_gui.explorer.section import Section
from kpm_gui.widgets.inputs import Chooser, push_button
from kpm_gui.widgets.labels import plain_label, plain_tooltip
from kpm_gui.widgets.number_control import NumberControl, Scale

BASES = [
    ("Not used", ""),
    ("Basis from them alone", "alone"),
    ("Pooled with the labelled", "pooled"),
]
COMBINATIONS = [
    ("One kernel", ""),
    ("Join them in one span", "join"),
    ("Choose one, with D", "choose"),
]
FIRST_SHARE_KNOWN = 0.1
FIRST_NARROWING = 4


class VariantSection(Section):
    def __init__(self, document: ExploreDocument) -> None:
        super().__init__("", document)
        self._snapshot: Snapshot | None = None
        self.fold_the_rest()
        self._balanced = self.add_check_box(
            "Weigh classes equally",
            "Make the rarer class's mistakes count as much in total as the other's",
            "model",
            "balanced",
        )
        self._true_basis = self.add_check_box(
            "True eigenfunctions",
            "Build the classifier on them, to see what estimating them costs",
            "model",
            "true_basis",
        )
        self._add_unlabelled_controls()
        self._add_kernel_controls()
        self._add_bound_controls()

    def follow(self, settings: Settings, snapshot: Snapshot | None) -> None:
        model, self._snapshot = settings.model, snapshot
        is_unset = model.balanced is None and snapshot is not None
        balanced = snapshot.model.balanced if snapshot and is_unset else bool(model.balanced)
        self._balanced.setChecked(bool(balanced))
        for control in (self._balanced, self._bound):  # these are for classes
            control.setEnabled(snapshot is None or bool(snapshot.sample.class_names))
        self._true_basis.setChecked(model.true_basis)
        self._true_basis.setVisible(snapshot is not None and snapshot.data.has_planar_law)
        self._basis.set_value(model.semi_supervised or "")
        scale = None
        if snapshot is not None:
            most = max(snapshot.labels_available, MIN_POINTS + 1)
            scale = Scale(MIN_POINTS, most, 60, is_log=True, is_whole=True)
        known = model.known_labels or (snapshot.labels_available if snapshot else None)
        self._known.show_value(known, scale, can_reset=model.known_labels is not None)
        self._follow_kernels(model)
        self._bound.show_value(model.norm_bound, can_reset=model.norm_bound is not None)
        if model.norm_bound is None:
            with QSignalBlocker(self._bound.slider):  # no bound is the loosest one
                self._bound.slider.setValue(self._bound.slider.maximum())

    def _add_title(self, title: str, example: Settings, tooltip: str) -> None:
        button = push_button("Example", tooltip, partial(self._open_example, example))
        button.setObjectName("slim")
        button.setAccessibleName(f"Example: {title}")
        label = plain_label(title, "strong")
        self.column.addSpacing(5)
        row = self.add_row(label, button).layout()
        assert isinstance(row, QHBoxLayout)
        row.setStretchFactor(label, 1)

    def _add_unlabelled_controls(self) -> None:
        tooltip = "Open the moons with a handful of labels"
        self._add_title("Unlabelled", FEW_LABELS, tooltip)
        tooltip = "Take the eigenfunctions from the grey points, which show where the data lie"
        self._basis = self.add_chooser(
            Chooser("Unlabelled points", tooltip, BASES), self._set_basis
        )
        tooltip = "How many training points keep their labels. The others turn grey"
        self._known = self.add_number(
            NumberControl("Known labels", tooltip, Scale.whole(MIN_POINTS, 400)),
            self.setter("model", "known_labels"),
        )

    def _add_kernel_controls(self) -> None:
        tooltip = "Open data with structure at two scales, under a wide and a narrow kernel"
        self._add_title("Kernels", TWO_SCALES, tooltip)
        tooltip = "Let the kernels' eigenfunctions take turns, or let one penalty pick a kernel"
        self._combination = self.add_chooser(
            Chooser("Several kernels", tooltip, COMBINATIONS), self._set_combination
        )
        self._second = self.add_number(
            NumberControl("Second σ", "The width of the second kernel", sigma_scale(1.0)),
            self._set_second_width,
        )
        self._others = QLineEdit(alignment=Qt.AlignmentFlag.AlignRight)
        self._others.setObjectName("number")
        self._others.setAccessibleName("Other kernels")
        tooltip = "The further kernels, by width or by name. For instance: 0.2 linear laplacian:1"
        self._others.setToolTip(plain_tooltip(tooltip))
        self._others.editingFinished.connect(self._read_others)
        self._others_row = self.add_row(plain_label("Other kernels"), self._others)

    def _add_bound_controls(self) -> None:
        tooltip = "Open a fit whose D is far too large, and which the bound keeps smooth"
        self._add_title("Norm", NORM_BOUND, tooltip)
        tooltip = "The largest RKHS norm that the classifier may have. Smaller is smoother"
        self._bound = self.add_number(
            NumberControl("Bound R", tooltip, Scale(1, 10_000, 160, is_log=True)),
            self.setter("model", "norm_bound"),
        )
        self._bound.field.setPlaceholderText("none")

    def _follow_kernels(self, model: ModelSettings) -> None:
        extras = model.extra_kernels
        self._combination.set_value(model.combine if extras else "")
        self._others_row.setVisible(bool(extras))
        if not self._others.isModified():
            self._others.setText(entries_text(extras))
        width = extras[0] if extras and not isinstance(extras[0], str) else None
        self._second.setVisible(width is not None)
        snapshot = self._snapshot
        self._second.show_value(width, sigma_scale(snapshot.default_sigma) if snapshot else None)

    def _open_example(self, example: Settings) -> None:
        view = replace(example.view, aspect=self.document.settings.view.aspect)
        self.document.apply(replace(example, view=view))

    def _set_basis(self, mode: str) -> None:
        """Set how unlabelled points are used. If there are none, hide most labels to make some."""
        known, snapshot = self.document.settings.model.known_labels, self._snapshot
        if mode and snapshot is not None and not len(snapshot.sample.x_unlabelled):
            fewest = max(MIN_POINTS, len(snapshot.sample.class_names))
            known = max(round(FIRST_SHARE_KNOWN * snapshot.labels_available), fewest)
        self.document.edit("model", semi_supervised=mode or None, known_labels=known)

    def _set_combination(self, combination: str) -> None:
        model = self.document.settings.model
        extras = model.extra_kernels if combination else ()
        if combination and not extras:
            sigma = self._snapshot.fit.spec.sigma if self._snapshot else 1.0
            has_width = "sigma" in KERNELS[model.kernel_name].parameters()
            extras = (float(f"{sigma / FIRST_NARROWING:.2g}") if has_width else "gaussian",)
        self.document.edit("model", extra_kernels=extras, combine=combination or model.combine)

    def _set_second_width(self, sigma: float) -> None:
        others = self.document.settings.model.extra_kernels[1:]
        self.document.edit("model", extra_kernels=(sigma, *others))

    def _read_others(self) -> None:
        if self._others.isModified():
            self._others.setModified(False)
            words = [word.rstrip(",;") for word in self._others.text().lower().split()]
            self.document.edit("model", extra_kernels=tuple(map(entry_of, filter(None, words))))
