"""Every panel by name, so that the window and a saved figure show the same things."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from kpm_engine.plotting.marks import Gallery, Plot
from kpm_engine.workspaces import any_curve_plots as any_curve
from kpm_engine.workspaces.explore.plots import confusion, dimension, studies, variants
from kpm_engine.workspaces.explore.plots.boundary import boundary_plot
from kpm_engine.workspaces.explore.plots.eigenfunctions import strip_gallery
from kpm_engine.workspaces.explore.settings import Show
from kpm_engine.workspaces.explore.snapshot import Snapshot
from kpm_engine.workspaces.labs.plots import bounds as lab_bounds
from kpm_engine.workspaces.labs.plots import examples, noise, validation
from kpm_engine.workspaces.spectrum.plots import bounds, functions, values


@dataclass(frozen=True)
class PanelKind:
    name: str
    title: str
    describe: Callable[..., Plot | Gallery]  # of a snapshot, and in Explore of `Show` too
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
SPECTRUM = _by_name(
    PanelKind("eigenfunctions", "Eigenfunctions", functions.gallery, "functions"),
    PanelKind("products", "Inner products", functions.mixing_plot, "functions"),
    PanelKind("errors", "L2 error", functions.error_plot, "functions"),
    PanelKind("eigenvalues", "Eigenvalues", values.eigenvalue_plot, "values"),
    PanelKind("sums", "Sums and tails", values.sum_plot, "values"),
    PanelKind("gaps", "Gaps", values.gap_plot, "values"),
    PanelKind("reconstruction", "Reconstruction error", values.reconstruction_plot, "values"),
    PanelKind("coordinates", "Kernel-PCA coordinates", values.coordinate_plot, "values"),
    PanelKind("convergence", "Against n", bounds.convergence_plot, "bounds"),
)
CURVE = _by_name(
    PanelKind("risk", "Risk by model", any_curve.curve_plot),
    PanelKind("penalty", "Complexity by penalty", any_curve.steps_plot),
)
LABS = _by_name(
    PanelKind("signal", "Signal and estimates", noise.signal_plot, "noise"),
    PanelKind("errors", "Their errors", noise.error_plot, "noise"),
    PanelKind("filters", "Filters", noise.filter_plot, "noise"),
    PanelKind("projection", "Projection", noise.projection_plot, "noise"),
    PanelKind("tikhonov", "Tikhonov", noise.tikhonov_plot, "noise"),
    PanelKind("winner", "Who wins", noise.winner_plot, "noise"),
    PanelKind("rates", "Rates", noise.rate_plot, "noise"),
    PanelKind("examples", "Move one example", examples.cut_plot, "stability"),
    PanelKind("curves", "Its curve", examples.curve_plot, "stability"),
    PanelKind("by-size", "More examples", lab_bounds.size_plot, "stability"),
    PanelKind("by-penalty", "More penalty", lab_bounds.penalty_plot, "stability"),
    PanelKind("by-grid", "A finer grid", lab_bounds.grid_plot, "stability"),
    PanelKind("risks", "Risk by penalty", validation.risk_plot, "generalisation"),
    PanelKind("left-out", "One example left out", examples.left_out_plot, "generalisation"),
    PanelKind("gap", "Generalisation gap", lab_bounds.gap_plot, "generalisation"),
)
KINDS = {"explore": EXPLORE, "spectrum": SPECTRUM, "curve": CURVE, "labs": LABS}
