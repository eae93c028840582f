"""What the studies and the SVM have found so far."""

from dataclasses import dataclass, field

from kpm_engine.runtime.arrays import Array, Indices


@dataclass(frozen=True, eq=False)
class Firmness:
    present: int  # the largest D in use
    farthest: int
    cuts: list[int]  # other largest D
    by_cut: list[int]  # the D chosen under each
    by_draw: list[int]  # the D chosen on each resample


@dataclass(frozen=True)
class Verdict:
    dimension: int
    is_doubted: bool
    test_error: float | None


@dataclass(frozen=True, eq=False)
class RuleChoices:
    verdicts: dict[str, Verdict]


@dataclass(frozen=True, eq=False)
class WidthMap:
    widths: Array  # rising; empty if the kernel has none
    values: Array  # [width, D − 1]; NaN where unsolved, or beyond the rank
    penalty: float


@dataclass(frozen=True, eq=False)
class BoundMap:
    dimensions: Indices  # evenly spaced on a log scale, but for rounding
    bounds: Array  # likewise
    errors: Array  # [R, D], with a last row for no bound; NaN where unsolved
    norms: Array  # of the unbounded classifier at each D
    is_tested: bool  # else the errors are on the training points
    reaches_svm: bool


Finding = Firmness | RuleChoices | WidthMap | BoundMap


@dataclass(frozen=True, eq=False)
class Counterpart:
    """A fit without one of the variants."""

    line: Array
    test_error: float | None


@dataclass(frozen=True, eq=False)
class Variants:
    supervised: Counterpart | None = None
    tau: float | None = None  # the bound on τ_D; None where the theorem does not apply
    tau_reach: int = 0  # the largest D at which it is finite
    curves: dict[str, Array] = field(default_factory=dict)  # each kernel's own risk, by its label
    errors_alone: dict[str, float] = field(default_factory=dict)  # of joined kernels, likewise
    norm: float | None = None  # the classifier's, under a bound
    chosen: str = ""  # the label of the kernel that won


@dataclass(frozen=True)
class SvmScore:
    cost: float
    clipped_risk: float
    test_error: float | None
    test_risk: float | None  # clipped


@dataclass(frozen=True, eq=False)
class Rival:
    """The SVM. The one on show is None until its C is known."""

    score: SvmScore | None
    line: Array | None
    curve: list[SvmScore]  # along the grid of C
    held_out: list[float]  # the cross-validated error there
    validated_cost: float | None
