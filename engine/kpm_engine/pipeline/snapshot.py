"""What the worker tells the window."""

from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from kpm_engine.core.arrays import Array
from kpm_engine.core.messages import Notice
from kpm_engine.data.dataset import Dataset
from kpm_engine.data.sources import Source, split_of
from kpm_engine.model.decision import Decision
from kpm_engine.pipeline.field import Boundary, Shades
from kpm_engine.pipeline.findings import Finding, Rival
from kpm_engine.pipeline.plane import Plane
from kpm_engine.pipeline.settings import Settings
from kpm_engine.pipeline.thumbnails import Outline, Thumbnail
from kpm_engine.theory.truth import Truth


@dataclass(frozen=True, eq=False)
class HeldOut:
    errors: Array  # on the test rows, from D = 1
    risks: Array  # clipped, likewise
    error: float  # of the classifier on show
    on_own_basis: float | None = None  # with the true basis: the same fit on the sample's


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
    data: Dataset
    plane: Plane
    eigenvalues: Array
    risk: Array  # as far as it is solved
    last_dimension: int  # where the axes of D end
    dimension: int
    boundary: Boundary
    enlarged: Enlarged | None
    thumbnails: list[Thumbnail]
    notices: tuple[Notice, ...]

    decision: Decision | None
    held_out: HeldOut | None
    comparison: Comparison | None
    bayes: Bayes | None
    rival: Rival | None
    finding: Finding | None  # of the study on show
    pending: frozenset[str]
    filling: str | None = None

    @property
    def is_finished(self) -> bool:
        return not self.pending and self.filling is None

    @property
    def origin(self) -> Source:
        """The source of which these data are one draw, with the classes that are on show."""
        source = self.settings.source
        if isinstance(source, Table) and not source.classes and len(self.data.all_classes) > 2:
            source = replace(source, classes=self.data.class_names[-1:])
        return split_of(source, 1)

    @property
    def train_error(self) -> float:
        return float(self.boundary.mistakes.mean())


@dataclass(frozen=True)
class Progress:
    activity: str
    fraction: float


@dataclass(frozen=True)
class Failure:
    settings: Any  # those of the request
    error: Exception


Event = Snapshot | Progress | Failure
