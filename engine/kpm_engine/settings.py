"""What the user asks of the machine."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from kpm_engine.basis.kernels import KERNELS, LARGEST_DEGREE, Kernel
from kpm_engine.datasets.dataset import MIN_POINTS
from kpm_engine.model.extra_kernels import MAX_EXTRA_KERNELS, name_and_width
from kpm_engine.runtime.messages import (
    InputError,
    SettingError,
    require_number,
    require_one_of,
    require_whole,
)
from kpm_engine.selection.rule import Rule
from kpm_engine.selection.rules import RULES

SIGMA_RANGE = (1e-100, 1e100)
LARGEST_PENALTY = 1e6
NORM_RANGE = (1e-12, 1e12)
SEMI_SUPERVISED = ["alone", "pooled"]
COMBINATIONS = ["join", "choose"]


class ModelSettings(Struct, frozen=True, kw_only=True):
    """None leaves a value to the data or to the rule. Each of `dim`, `penalty`, `stretch` and
    `select` overrides those after it."""

    kernel: str = "gaussian"
    sigma: float | Literal["auto"] | None = None
    degree: int = 3
    select: str = "auto"
    dim: int | None = None
    penalty: float | None = None
    stretch: tuple[int, int] | None = None  # where the user says that the risk is straight
    max_dim: int | None = None
    balanced: bool = False
    true_basis: bool = False  # build on the law's eigenfunctions, not the sample's
    seed: int | None = None  # of the folds
    known_labels: int | None = None  # the other training points lose theirs
    semi_supervised: str | None = None  # build on the unlabelled points: alone, or pooled
    extra_kernels: tuple[float | str, ...] = ()  # see `model.extra_kernels`
    combine: str = "join"  # the kernels in one span; or choose one of them with D
    norm_bound: float | None = None  # R

    def check(self) -> None:
        require_one_of("kernel", self.kernel, list(KERNELS))
        require_one_of("select", self.select, list(RULES))
        require_whole("degree", self.degree, 1, LARGEST_DEGREE)
        if self.sigma is not None and not self.seeks_sigma:
            require_number("sigma", self.sigma, *SIGMA_RANGE)
        if self.dim is not None:
            require_whole("dim", self.dim, 1)
        if self.max_dim is not None:
            require_whole("max_dim", self.max_dim, 1)
        if self.penalty is not None:
            require_number("penalty", self.penalty, 0, LARGEST_PENALTY)
        if self.seed is not None:
            require_whole("seed", self.seed, 0)
        if self.stretch is not None:
            if not isinstance(self.stretch, tuple) or len(self.stretch) != 2:
                raise SettingError("stretch", f"must be two dimensions, not {self.stretch!r}.")
            require_whole("the stretch's start", self.stretch[0], 1)
            require_whole("the stretch's end", self.stretch[1], self.stretch[0] + 1)
        self._check_variants()

    def _check_variants(self) -> None:
        if self.known_labels is not None:
            require_whole("known_labels", self.known_labels, MIN_POINTS)
        if self.semi_supervised is not None:
            require_one_of("semi_supervised", self.semi_supervised, SEMI_SUPERVISED)
            if self.true_basis:
                raise InputError("Use the true eigenfunctions or the unlabelled points, not both.")
        if self.norm_bound is not None:
            require_number("norm_bound", self.norm_bound, *NORM_RANGE)
        require_one_of("combine", self.combine, COMBINATIONS)
        extras = self.extra_kernels
        if not isinstance(extras, tuple) or len(extras) > MAX_EXTRA_KERNELS:
            demand = f"must be a list of at most {MAX_EXTRA_KERNELS}, not {extras!r}."
            raise SettingError("extra_kernels", demand)
        for entry in extras:
            width = name_and_width(entry, self.kernel)[1]
            if width is not None or not isinstance(entry, str):
                require_number("An extra kernel's width", width, *SIGMA_RANGE)

    @property
    def chooses_kernel(self) -> bool:
        return bool(self.extra_kernels) and self.combine == "choose"

    @property
    def joins_kernels(self) -> bool:
        return bool(self.extra_kernels) and self.combine == "join"

    @property
    def seeks_sigma(self) -> bool:
        return isinstance(self.sigma, str) and self.sigma == "auto"

    @property
    def is_set_by_hand(self) -> bool:
        return any(value is not None for value in (self.dim, self.penalty, self.stretch))

    @property
    def rule(self) -> Rule:
        return RULES[self.select]

    def make_kernel(self) -> Kernel:
        """The kernel, once `sigma` has been resolved."""
        return KERNELS[self.kernel].from_settings(self)

    def for_each_kernel(self) -> "list[ModelSettings]":
        """These settings with one kernel at a time."""
        first = replace(self, extra_kernels=())
        pairs = (name_and_width(entry, self.kernel) for entry in self.extra_kernels)
        return [first, *(replace(first, kernel=k, sigma=s or self.sigma) for k, s in pairs)]

    def make_kernels(self) -> tuple[Kernel, ...]:
        return tuple(settings.make_kernel() for settings in self.for_each_kernel())

    def ceiling(self, n: int) -> int:
        """The largest D that these settings can need on n points."""
        return max(self.max_dim or self.rule.ceiling(n), self.dim or 1)
