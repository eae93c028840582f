"""Hold what the Spectrum workspace has computed, as plain records for its panels."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kpm_engine.basis.eigenfunctions import Basis
from kpm_engine.plotting.panel import Panel
from kpm_engine.plotting.thumbnails import Canvas
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.messages import Diagnostic
from kpm_engine.theory.convergence import ConvergenceCurve
from kpm_engine.theory.settings import SpectrumSettings

ON_A_LINE = 6  # functions shown at once
IN_A_PLANE = 4


@dataclass(frozen=True, eq=False)
class Domain:
    """Holds the line or plane on which a law's functions are drawn.

    It does not depend on the sample, so the axes keep still when n or the seed changes.
    """

    x: Array | None  # on a line
    density: Array | None
    canvas: Canvas | None  # in a plane
    caption: str = ""

    @property
    def page_length(self) -> int:
        return ON_A_LINE if self.canvas is None else IN_A_PLANE

    @property
    def shape(self) -> tuple[int, ...]:
        """Return the shape of one function's values."""
        if self.canvas is not None:
            return self.canvas.grid.shape
        assert self.x is not None
        return self.x.shape

    def evaluate(self, basis: Basis, mixture: Array) -> Array:
        """Evaluate the combinations of the basis's functions in the columns of `mixture`.

        The result has the shape (combinations, *self.shape).
        """
        count = int(np.flatnonzero(mixture.any(axis=1))[-1]) + 1
        if self.canvas is None:
            assert self.x is not None
            return (basis.evaluate(self.x[:, None], count) @ mixture[:count]).T
        fields = basis.evaluate_on_grid(self.canvas.grid, slice(count))
        return np.tensordot(mixture[:count].T, fields, 1)


@dataclass(frozen=True, eq=False)
class Pictures:
    """Holds the values on the domain of the eigenfunctions on show, one function in each row."""

    stage: Domain
    columns: range  # the functions on show, from 0
    empirical: Array
    true: Array


@dataclass(frozen=True, eq=False)
class Spread:
    """Holds the results of other samples of the same size. The first axis is the sample."""

    functions: Array
    matches: Array  # NaN beyond a draw's rank
    eigenvalues: Array  # NaN beyond a draw's rank


@dataclass(frozen=True, eq=False)
class Figures:
    """Holds the numbers that the panels plot. Each array starts at j = 1, or at d = 1."""

    empirical: Array
    true: Array
    empirical_tails: Array
    true_tails: Array
    reconstruction_errors: Array
    matches: Array
    cosines: Array
    points: Array  # the sample's first feature
    coordinates: Array  # on the first two empirical functions


@dataclass(frozen=True, eq=False)
class ShownBound:
    """Holds the bound on show: on this sample, and on a typical sample of each of `sizes`."""

    observed: float | None
    value: float | None  # None where the theorem does not apply
    trivial: float
    remark: str
    sizes: Array
    values: Array | None = None
    rate: float | None = None  # over the sizes of the experiment
    informative_from: int | None = None  # None if it is vacuous at every n
    conditions_from: int | None = None


@dataclass(frozen=True, eq=False)
class SpectrumSnapshot:
    settings: SpectrumSettings
    truth_name: str
    summary: str
    diagnostics: tuple[Diagnostic, ...]
    suitable_width: float  # the σ to use when none is set
    figures: Figures
    pictures: Pictures
    spread: Spread | None = None
    bound: ShownBound | None = None
    no_bounds: str = ""  # why `bound` is None, if the bounds cannot be computed
    curves: list[ConvergenceCurve] | None = None
    has_old_curves: bool = False  # they are the previous experiment's, as this one has none yet
    is_finished: bool = False


Publish = Callable[[SpectrumSnapshot], None]
SpectrumPanel = Panel[SpectrumSnapshot, SpectrumSettings]
