"""What the user asks of the machine, and the kernels and rules that there are to ask for."""

from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from kpm_engine.basis.kernels import MAX_DEGREE as MAX_DEGREE
from kpm_engine.basis.kernels import Kernel
from kpm_engine.basis.registry import KERNELS as KERNELS
from kpm_engine.basis.registry import check_kernel_parameters
from kpm_engine.basis.registry import kernel_parameters as kernel_parameters
from kpm_engine.data.dataset import MIN_POINTS
from kpm_engine.machine.average import Average
from kpm_engine.machine.selection.diagnostics import MAX_CURVE_LENGTH as MAX_CURVE_LENGTH
from kpm_engine.machine.selection.rules import RULES
from kpm_engine.machine.selection.selector import Rule
from kpm_engine.machine.variants.extra_kernels import MAX_EXTRA_KERNELS, name_and_width
from kpm_engine.machine.variants.extra_kernels import entries_text as entries_text
from kpm_engine.machine.variants.extra_kernels import entry_of as entry_of
from kpm_engine.runtime.messages import (
    InputError,
    SettingError,
    require_number,
    require_one_of,
    require_whole,
)

SIGMA_RANGE = (1e-100, 1e100)
MAX_PENALTY = 1e100  # a squared error is in the square of the target's unit
NORM_RANGE = (1e-12, 1e12)
SEMI_SUPERVISED = ["alone", "pooled"]
COMBINATIONS = ["join", "choose"]
# What `select` can be: a rule of the projection machine, or the average.
WAYS: dict[str, type[Rule] | type[Average]] = {**RULES, "auto": Average}


class ModelSettings(Struct, frozen=True, kw_only=True):
    """None leaves a value to the data or to the rule. Each of `dim`, `penalty`, `stretch` and
    `select` overrides those after it."""

    kernel: str | None = None  # None: the Gaussian, which the average may add others to
    sigma: float | Literal["auto"] | None = None
    degree: int = 3
    kernel_params: tuple[tuple[str, float], ...] = ()  # the kernels' own, by name
    learn_metric: bool | None = None  # None: see `learns_metric`
    select: str = "auto"
    dim: int | None = None
    penalty: float | None = None
    stretch: tuple[int, int] | None = None  # where the user says that the risk is straight
    max_dim: int | None = None
    balanced: bool | None = None  # None weighs a table's classes equally where it must
    true_basis: bool = False  # build on the law's eigenfunctions, not the sample's
    seed: int | None = None  # of the folds
    known_labels: int | None = None  # the other training points lose theirs
    semi_supervised: str | None = None  # build on the unlabelled points: alone, or pooled
    extra_kernels: tuple[float | str, ...] = ()  # see `variants.extra_kernels`
    combine: str = "join"  # the kernels in one span; or choose one of them with D
    norm_bound: float | None = None  # R

    def check(self) -> None:
        require_one_of("kernel", self.kernel_name, list(KERNELS))
        require_one_of("select", self.select, list(WAYS))
        require_whole("degree", self.degree, 1, MAX_DEGREE)
        if self.sigma is not None and not self.seeks_sigma:
            require_number("sigma", self.sigma, *SIGMA_RANGE)
        if self.learn_metric not in (None, True, False):
            demand = f"must be True, False or None, not {self.learn_metric!r}."
            raise SettingError("learn_metric", demand)
        if self.dim is not None:
            require_whole("dim", self.dim, 1)
        if self.max_dim is not None:
            require_whole("max_dim", self.max_dim, 1)
        if self.penalty is not None:
            require_number("penalty", self.penalty, 0, MAX_PENALTY)
        if self.seed is not None:
            require_whole("seed", self.seed, 0)
        if self.stretch is not None:
            if not isinstance(self.stretch, tuple) or len(self.stretch) != 2:
                raise SettingError("stretch", f"must be two dimensions, not {self.stretch!r}.")
            require_whole("the stretch's start", self.stretch[0], 1)
            require_whole("the stretch's end", self.stretch[1], self.stretch[0] + 1)
        self._check_variants()
        check_kernel_parameters(self.kernel_params)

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
            width = name_and_width(entry, self.kernel_name)[1]
            if width is not None or not isinstance(entry, str):
                require_number("An extra kernel's width", width, *SIGMA_RANGE)

    @property
    def kernel_name(self) -> str:
        return "gaussian" if self.kernel is None else self.kernel

    @property
    def chooses_kernel(self) -> bool:
        return bool(self.extra_kernels) and self.combine == "choose"

    @property
    def seeks_sigma(self) -> bool:
        return isinstance(self.sigma, str) and self.sigma == "auto"

    @property
    def is_set_by_hand(self) -> bool:
        return any(value is not None for value in (self.dim, self.penalty, self.stretch))

    @property
    def rule_name(self) -> str:
        """The rule in use. The average's members set their own norms, so it takes no bound."""
        return "cv-dim" if self.select == "auto" and self.norm_bound is not None else self.select

    @property
    def rule(self) -> type[Rule]:
        """The rule of the projection machine. Beside the average, that shows its slope."""
        return RULES.get(self.rule_name, RULES["slope"])

    @property
    def averages(self) -> bool:
        return self.rule_name == "auto" and not self.is_set_by_hand

    @property
    def uses_folds(self) -> bool:
        rule = self.rule.of(self.max_dim, None, None)
        return not self.averages and rule.bases_kept(MIN_POINTS) > 0

    def learns_metric(self, data_have_sigma: bool) -> bool:
        """Unless the user says, only the average does, and only if no σ is given."""
        if self.learn_metric is not None:
            return self.learn_metric
        return self._is_left_to_the_data(data_have_sigma) and KERNELS[self.kernel_name].is_radial

    def adds_kernels(self, data_have_sigma: bool) -> bool:
        """Say whether a rough and a linear kernel are weighed beside the smooth one."""
        is_free = self.kernel is None and self.learn_metric is not False
        return is_free and self._is_left_to_the_data(data_have_sigma)

    def _is_left_to_the_data(self, data_have_sigma: bool) -> bool:
        is_plain = not (self.variant_names() or self.true_basis)
        return self.averages and is_plain and not data_have_sigma and self.sigma is None

    def by_rule(self) -> "ModelSettings":
        """Drop the D, the penalty and the stretch that are set by hand."""
        return replace(self, dim=None, penalty=None, stretch=None)

    def make_kernel(self) -> Kernel:
        """Make the first kernel. `sigma` must be a number by now."""
        return KERNELS[self.kernel_name].from_settings(self)

    def for_each_kernel(self) -> "list[ModelSettings]":
        """Repeat these settings with one kernel at a time."""
        first = replace(self, extra_kernels=())
        pairs = (name_and_width(entry, self.kernel_name) for entry in self.extra_kernels)
        return [first, *(replace(first, kernel=k, sigma=s or self.sigma) for k, s in pairs)]

    def for_varying_sigma(self) -> "ModelSettings":
        """Keep to the kernel that has σ, and to the sample's functions, which are quick."""
        model = replace(self, true_basis=False)
        return model.for_each_kernel()[0] if self.chooses_kernel else model

    def variant_arguments(self) -> dict[str, Any]:
        """Give the estimator's arguments for the variants that are in use."""
        arguments = {
            "semi_supervised": self.semi_supervised,
            "extra_kernels": list(self.extra_kernels),
            "combine": self.extra_kernels and self.combine,
            "norm_bound": self.norm_bound,
        }
        return {name: value for name, value in arguments.items() if value}

    def changes(self) -> list[str]:
        """Name briefly whatever sets this model apart from the default one, but for its rule."""
        return [
            *([self.kernel] if self.kernel else []),
            *([f"σ = {self.sigma}"] if self.sigma is not None else []),
            *([f"D ≤ {self.max_dim}"] if self.max_dim is not None else []),
            *(["true basis"] if self.true_basis else []),
            *(f"{name} = {value:g}" for name, value in self.kernel_params),
            *(["balanced"] if self.balanced else []),
            *self.variant_names(),
        ]

    def variant_names(self) -> list[str]:
        verb = "or" if self.chooses_kernel else "joined with"
        return [
            *([f"{self.known_labels:,} labels"] if self.known_labels else []),
            *([f"unlabelled {self.semi_supervised}"] if self.semi_supervised else []),
            *([f"{verb} {entries_text(self.extra_kernels)}"] if self.extra_kernels else []),
            *([f"R = {self.norm_bound:g}"] if self.norm_bound else []),
        ]
