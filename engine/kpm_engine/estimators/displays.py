"""Explore's plots of a fitted estimator, on Matplotlib's axes, in scikit-learn's manner."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self, cast

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_consistent_length, column_or_1d

from kpm_engine.data.dataset import Dataset
from kpm_engine.data.sources.sources import Source
from kpm_engine.data.task import Amounts, Classes
from kpm_engine.estimators.base import KPMEstimator
from kpm_engine.plotting.axes import draw_plot
from kpm_engine.plotting.marks import Gallery, Plot
from kpm_engine.plotting.scripts import set_fonts
from kpm_engine.results.stored.model import StoredModel
from kpm_engine.runtime.messages import InputError, require_one_of, require_whole
from kpm_engine.workspaces.explore.explorer import Explorer
from kpm_engine.workspaces.explore.panels import PANELS
from kpm_engine.workspaces.explore.picture.planes import PLANES
from kpm_engine.workspaces.explore.settings import Settings, View
from kpm_engine.workspaces.explore.snapshot import Snapshot


class _Display:
    """Holds the description of a panel. After `plot`, `ax_` and `figure_` hold its drawing."""

    panel: ClassVar[str]
    inches: ClassVar[tuple[float, float]]

    def __init__(self, snapshot: Snapshot) -> None:
        self._content = PANELS[self.panel].plot(snapshot)

    def plot(self, ax: Any = None) -> Self:
        """Draw on those axes, or on a new figure."""
        import matplotlib.pyplot as plt

        if ax is None:
            ax = plt.figure(figsize=self.inches, layout="constrained").add_subplot()
        self.figure_, self.ax_ = ax.figure, ax
        box = ax.get_window_extent().transformed(ax.figure.dpi_scale_trans.inverted())
        self._draw(ax, (box.width, box.height))
        set_fonts(ax)
        return self

    def _draw(self, ax: Any, inches: tuple[float, float]) -> None:
        assert isinstance(self._content, Plot)
        draw_plot(ax, self._content, inches)
        if self._content.headline is not None:
            ax.set_title(" ", loc="right")  # a layout leaves room for a title, but not for this


class BoundaryDisplay(_Display):
    """The main picture: the boundary or the fitted curve, or for many features the exact plane."""

    panel, inches = "boundary", (5.6, 4.8)

    @classmethod
    def from_estimator(
        cls, estimator: Any, X: ArrayLike, y: ArrayLike, *, plane: str | None = None, ax: Any = None
    ) -> Self:
        """`plane` is "exact", "columns", "kernel", "metric" or "linear"."""
        if plane is not None:
            require_one_of("plane", plane, list(PLANES))
        view = View(plane=cast(Any, plane))
        return cls(_snapshot(estimator, X, y, view, cls.panel)).plot(ax)


class RiskDisplay(_Display):
    """The risk by dimension, close up, with its slope and the chosen D."""

    panel, inches = "risk", (6.4, 3.8)

    @classmethod
    def from_estimator(cls, estimator: Any, X: ArrayLike, y: ArrayLike, *, ax: Any = None) -> Self:
        return cls(_snapshot(estimator, X, y, View(), cls.panel)).plot(ax)


class EigenfunctionDisplay(_Display):
    """Eight eigenfunctions in a row. `axes_` holds the axes of each."""

    panel, inches = "eigenfunctions", (12.0, 2.0)

    @classmethod
    def from_estimator(
        cls, estimator: Any, X: ArrayLike, y: ArrayLike, *, first: int = 1, ax: Any = None
    ) -> Self:
        """`first` is the number, from 1, of the first function that is drawn."""
        require_whole("first", first, 1)
        return cls(_snapshot(estimator, X, y, View(first_function=first), cls.panel)).plot(ax)

    def _draw(self, ax: Any, inches: tuple[float, float]) -> None:
        gallery = self._content
        assert isinstance(gallery, Gallery)
        ax.set_axis_off()
        count, self.axes_ = len(gallery.plots), []
        for index, (name, plot) in enumerate(zip(gallery.names, gallery.plots, strict=True)):
            self.axes_.append(own := ax.inset_axes([index / count, 0, 0.94 / count, 0.86]))
            draw_plot(own, plot, (inches[0] / count, inches[1]), has_axes=False)
            own.set_title(name, fontsize="small")


@dataclass(frozen=True, eq=False)
class _Given:
    """Points that are at hand, in the place of a source."""

    data: Dataset
    name: str = "X"

    def load(self) -> Dataset:
        return self.data


def _snapshot(estimator: Any, X: Any, y: ArrayLike, view: View, panel: str) -> Snapshot:
    """Explore those rows. If they do not give the estimator's model again, that one is shown."""
    names = getattr(X, "columns", None)
    while isinstance(estimator := getattr(estimator, "best_estimator_", estimator), Pipeline):
        steps, estimator = estimator[:-1], estimator[-1]
        X, names = (steps.transform(X), None) if len(steps) else (X, names)
    if not isinstance(estimator, KPMEstimator):
        raise InputError(
            "A display needs a KPMClassifier or KPMRegressor, or a pipeline or search with one."
        )
    data = _rows_of(estimator, X, y, names)
    kept = (estimator._predictor, estimator.method_, np.ravel(estimator.dim_).tolist())
    stored = replace(StoredModel.of(data, *kept, estimator._calibration), record=estimator._record)
    model = replace(estimator._fitted_settings, semi_supervised=None)
    settings = Settings(source=cast(Source, _Given(data)), model=model, view=view)
    return Explorer().compute(settings.with_stored(stored), [panel])


def _rows_of(estimator: KPMEstimator, X: Any, y: ArrayLike, names: Any) -> Dataset:
    points, targets = estimator._new_points(X), column_or_1d(y)
    check_consistent_length(points, targets)
    names = tuple(map(str, names)) if names is not None and len(names) == points.shape[1] else None
    if (classes := getattr(estimator, "classes_", None)) is None:
        known = ~np.isnan(targets := targets.astype(float))
        return Dataset.of(points[known], targets[known], Amounts(), names)
    known = np.isin(targets, classes)
    labels = np.searchsorted(classes, targets[known])
    if len(set(labels.tolist())) < len(classes):
        raise InputError("A display needs rows of every class that the estimator has learnt.")
    return Dataset.of(points[known], labels, Classes(tuple(map(str, classes))), names)
