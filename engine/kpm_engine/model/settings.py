"""What the user asks of the machine."""

from typing import Literal

from msgspec import Struct

from kpm_engine.core.messages import SettingError, require_number, require_one_of, require_whole
from kpm_engine.selection.rule import Rule
from kpm_engine.selection.rules import RULES
from kpm_engine.spectrum.kernels import KERNELS, LARGEST_DEGREE, Kernel

SIGMA_RANGE = (1e-100, 1e100)
LARGEST_PENALTY = 1e6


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

    def ceiling(self, n: int) -> int:
        """The largest D that these settings can need on n points."""
        return max(self.max_dim or self.rule.ceiling(n), self.dim or 1)
