"""List every panel by name, so that the window and a saved figure show the same things."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from kpm_engine.plotting.marks import Gallery, Plot
from kpm_engine.plotting.panel import Panel
from kpm_engine.workspaces import any_curve, labs, spectrum
from kpm_engine.workspaces.explore.plots import confusion, dimension, studies, variants
from kpm_engine.workspaces.explore.plots.boundary import boundary_plot
from kpm_engine.workspaces.explore.plots.eigenfunctions import strip_gallery
from kpm_engine.workspaces.explore.settings import Show
from kpm_engine.workspaces.explore.snapshot import Snapshot


@dataclass(frozen=True)
class PanelKind:
    name: str
    title: str
    plot: Callable[..., Plot | Gallery]  # of a snapshot, and in Explore of `Show` too
    page: str | None = None  # the tab that it is under
    is_shown: Callable[..., bool] = lambda *_: True


def _by_name(*kinds: PanelKind) -> dict[str, PanelKind]:
    return {kind.name: kind for kind in kinds}


def _risk_plot(snapshot: Snapshot, show: Show) -> Plot:
    plot = variants.add_kernel_curves(dimension.risk_plot(snapshot, show), snapshot)
    return studies.mark_rules(plot, snapshot)


def _has_vote(snapshot: Snapshot, _: Any) -> bool:
    return dimension.shown_vote(snapshot) is not None


EXPLORE = _by_name(
    PanelKind("boundary", "Decision boundary", boundary_plot),
    PanelKind("risk", "Risk by dimension", _risk_plot),
    PanelKind(
        "penalty",
        "Dimension by penalty",
        dimension.staircase_plot,
        "penalty",
        lambda *s: not _has_vote(*s),
    ),
    PanelKind("weights", "Weights along D", dimension.weight_plot, "penalty", _has_vote),
    PanelKind("eigenvalues", "Eigenvalues", dimension.eigenvalue_plot, "penalty"),
    PanelKind("by-largest", "D by largest D", studies.by_largest_plot, "firmness"),
    PanelKind("by-resample", "D over resamples", studies.by_resample_plot, "firmness"),
    PanelKind("rules", "Every rule's choice", studies.rules_plot, "rules"),
    PanelKind("width", "Penalised risk", studies.width_plot, "width"),
    PanelKind("bound", "Error by D and R", variants.bound_plot, "bound"),
    PanelKind("svm", "SVM's risk by C", studies.svm_plot, "svm"),
    PanelKind(
        "confusion",
        "Training confusion",
        confusion.training_plot,
        "errors",
        confusion.shows_training,
    ),
    PanelKind(
        "test-confusion", "Test confusion", confusion.test_plot, "errors", confusion.shows_test
    ),
    PanelKind("eigenfunctions", "Eigenfunctions", strip_gallery),
)
KINDS: dict[str, Mapping[str, PanelKind | Panel[Any, Any]]] = {
    "explore": EXPLORE,
    "spectrum": spectrum.PANELS,
    "curve": any_curve.PANELS,
    "labs": labs.PANELS,
}
