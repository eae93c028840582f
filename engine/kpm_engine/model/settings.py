"""What the user asks of the machine."""

from msgspec import Struct

from kpm_engine.core.messages import require_number, require_one_of, require_whole
from kpm_engine.selection.rule import Rule
from kpm_engine.selection.rules import RULES
from kpm_engine.spectrum.kernels import KERNELS, Kernel

SIGMA_RANGE = (1e-100, 1e100)
LARGEST_DEGREE = 10
LARGEST_PENALTY = 1e6


class ModelSettings(Struct, frozen=True, kw_only=True):
    """None leaves a value to the data or to the rule. `dim` overrides `penalty`, and both
    override `select`."""

    kernel: str = "gaussian"
    sigma: float | None = None
    degree: int = 3
    select: str = "auto"
    dim: int | None = None
    penalty: float | None = None
    max_dim: int | None = None
    balanced: bool = False

    def check(self) -> None:
        require_one_of("kernel", self.kernel, list(KERNELS))
        require_one_of("select", self.select, list(RULES))
        require_whole("degree", self.degree, 1, LARGEST_DEGREE)
        if self.sigma is not None:
            require_number("sigma", self.sigma, *SIGMA_RANGE)
        if self.dim is not None:
            require_whole("dim", self.dim, 1)
        if self.max_dim is not None:
            require_whole("max_dim", self.max_dim, 1)
        if self.penalty is not None:
            require_number("penalty", self.penalty, 0, LARGEST_PENALTY)

    @property
    def rule(self) -> Rule:
        return RULES[self.select]

    def make_kernel(self) -> Kernel:
        """The kernel, once `sigma` has been resolved."""
        kind = KERNELS[self.kernel]
        return kind(**{name: getattr(self, name) for name in kind.parameters()})

    def ceiling(self, n: int) -> int:
        """The largest D that these settings can need on n points."""
        return max(self.max_dim or self.rule.ceiling(n), self.dim or 1)
