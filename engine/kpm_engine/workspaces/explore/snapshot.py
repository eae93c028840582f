"""What the worker tells the window."""

from dataclasses import dataclass
from functools import cached_property

from kpm_engine.basis.kernels import Kernel
from kpm_engine.datasets.dataset import Dataset
from kpm_engine.datasets.sources import Source, split_of
from kpm_engine.model.confusion import Confusion
from kpm_engine.model.decision import Decision
from kpm_engine.plotting.field import Boundary, Shades
from kpm_engine.plotting.plane import Plane
from kpm_engine.plotting.thumbnails import Outline, Thumbnail
from kpm_engine.runtime.arrays import Array, Indices, Mask, Numbers
from kpm_engine.runtime.messages import Diagnostic
from kpm_engine.theory.truth import Truth
from kpm_engine.workspaces.explore.findings import Finding, Rival, Variants
from kpm_engine.workspaces.explore.large_data import Counts
from kpm_engine.workspaces.explore.settings import Pin, Settings


@dataclass(frozen=True, eq=False)
class HeldOut:
    errors: Array  # on the test rows, from D = 1
    risks: Array  # clipped, likewise
    confusion: Confusion  # of the classifier on show
    on_own_basis: float | None = None  # with the true basis: the same fit on the sample's

    @property
    def error(self) -> float:
        return self.confusion.error


@dataclass(frozen=True, eq=False)
class Regions:
    """With more than two classes."""

    winners: Shades  # [v, u]: the class at each point of the grid
    line: Array
    predicted: Indices  # for the training rows


@dataclass(frozen=True, eq=False)
class Comparison:
    truth: Truth
    outlines: dict[int, Outline]


@dataclass(frozen=True, eq=False)
class Enlarged:
    """One eigenfunction over the boundary's plot."""

    index: int
    shades: Shades
    weight: float  # its coefficient; for a vote, the weighted mean
    share: float  # of the sum of the squared coefficients


@dataclass(frozen=True, eq=False)
class Bayes:
    line: Array
    test_error: float


@dataclass(frozen=True, eq=False, kw_only=True)
class Snapshot:
    """One consistent picture. The slow parts come last; until then they are named in `pending`,
    and hold what the previous snapshot had, or None. One that is `filling` is current, but
    incomplete."""

    settings: Settings
    default_sigma: float
    sigma: float  # the one in use
    kernel: Kernel  # the one chosen, or else the first
    labels_available: int  # before any are hidden
    whole: Dataset  # with all its classes
    data: Dataset  # as the two-class problem whose curves are shown
    plane: Plane
    eigenvalues: Array
    risk: Array  # as far as it is solved
    last_dimension: int  # where the axes of D end
    dimension: int
    boundary: Boundary
    regions: Regions | None
    density: Counts | None  # in place of the training points, if they are crowded
    eigenvalue_error: float | None  # estimated, up to this D; None if the basis is exact
    enlarged: Enlarged | None
    thumbnails: list[Thumbnail]
    diagnostics: tuple[Diagnostic, ...]

    decision: Decision | None
    held_out: HeldOut | None
    comparison: Comparison | None
    bayes: Bayes | None
    rival: Rival | None
    variants: Variants | None
    finding: Finding | None  # of the study on show
    pending: frozenset[str]
    filling: str | None = None

    @property
    def is_finished(self) -> bool:
        return not self.pending and self.filling is None

    @property
    def size(self) -> int:
        """How many training points there are. A preview is fitted on fewer."""
        return len(self.plane.training.rows)

    @property
    def is_preview(self) -> bool:
        return len(self.whole.x) < self.size

    @property
    def longest_curve(self) -> int:
        """A kernel of low rank may win a choice in which the others went further."""
        is_choice = self.variants is not None and self.settings.model.chooses_kernel
        others = self.variants.curves.values() if self.variants and is_choice else ()
        return max([len(self.eigenvalues), *map(len, others)])

    @property
    def origin(self) -> Source:
        """The source of which these data are one draw."""
        return split_of(self.settings.source, 1)

    @property
    def line(self) -> Array:
        return (self.regions or self.boundary).line

    @property
    def predicted(self) -> Indices:
        return self.regions.predicted if self.regions else self.data.labels ^ self.boundary.mistakes

    @property
    def mistakes(self) -> Mask:
        return self.predicted != self.whole.labels if self.regions else self.boundary.mistakes

    @cached_property
    def confusion(self) -> Confusion:
        return Confusion.of(self.whole.labels, self.predicted, len(self.whole.class_names))

    @property
    def class_looks(self) -> list[int]:
        """A painting's classes keep their colours when another is erased."""
        whole = self.whole
        names = whole.class_names if whole.frame is None else whole.all_classes
        return [names.index(name) for name in whole.class_names]

    def has_plane_of(self, pin: Pin) -> bool:
        return pin.axis_names == self.plane.axis_names

    def pin(self) -> Pin:
        sigma = getattr(self.kernel, "sigma", None)
        caption = f"D = {self.dimension}, " + (f"σ = {sigma:.3g}" if sigma else self.kernel.title)
        return Pin(
            line=Numbers(self.line.copy()), axis_names=self.plane.axis_names, caption=caption
        )


@dataclass(frozen=True)
class Unfitted:
    """In place of a snapshot, for a painting that lacks points or classes."""

    settings: Settings
    is_finished: bool = True
