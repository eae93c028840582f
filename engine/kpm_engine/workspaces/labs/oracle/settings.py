"""Define what the user can set in the lab on the oracle inequality."""

import math

from msgspec import Struct
from msgspec.structs import replace

from kpm_engine.runtime.messages import InputError, require_number, require_one_of, require_whole

SIZES = (50, 100, 200, 400, 800, 1_600)
MARGIN_RANGE = (0.05, 0.5)
CONSTANT_RANGE = (1e-4, 1e4)
JUMPS = (2, 4, 6, 8)
MAX_ORDER = 2  # a smoother kernel needs a C at which libsvm crawls
REPEATS, MAX_REPEATS = 20, 1_000
RULES = {"plain": "λ = c / n", "theorem": "λ = c log n / (h₀ n)", "slope": "Slope heuristic"}


class OracleSettings(Struct, frozen=True, kw_only=True):
    margin: float = 0.3
    jumps: int = 2
    n: int = 200  # of the panels that show one size
    rule: str = "plain"
    constant: float = 2.0
    order: int = 1
    largest_n: int = 800  # raised to n if it is less
    repeats: int = REPEATS  # 0 keeps the samples that were fitted before a cancellation
    seed: int = 1

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(size for size in SIZES if size <= max(self.largest_n, self.n, SIZES[1]))

    def check(self) -> None:
        require_number("The margin h₀", self.margin, *MARGIN_RANGE)
        for name, value, allowed in (
            ("The number of jumps", self.jumps, JUMPS),
            ("n", self.n, SIZES),
            ("The largest n", self.largest_n, SIZES[1:]),
        ):
            if value not in allowed:
                listed = ", ".join(map(str, allowed))
                raise InputError(f"{name} must be one of {listed}, not {value}.")
        require_one_of("The penalty's rule", self.rule, list(RULES))
        require_number("The constant c", self.constant, *CONSTANT_RANGE)
        require_whole("The order γ", self.order, 1, MAX_ORDER)
        require_whole("The number of samples", self.repeats, 0, MAX_REPEATS)
        require_whole("The seed", self.seed, 0, 10**9)

    def scaled_penalty(self, margin: float, n: int) -> float:
        """Return nλ under a rule that has a constant."""
        return self.constant * (math.log(n) / margin if self.rule == "theorem" else 1)

    def with_scaled_penalty(self, wanted: float) -> "OracleSettings":
        """Set the constant that gives this nλ here. The slope heuristic gives way to c/n."""
        unit = replace(self, rule="plain" if self.rule == "slope" else self.rule, constant=1.0)
        constant = float(f"{wanted / unit.scaled_penalty(self.margin, self.n):.3g}")
        return replace(unit, constant=min(max(constant, CONSTANT_RANGE[0]), CONSTANT_RANGE[1]))

    def with_rule(self, rule: str) -> "OracleSettings":
        """Change the rule, and convert the constant so that λ stays the same at this h₀ and n."""
        changed = replace(self, rule=rule).with_scaled_penalty(
            self.scaled_penalty(self.margin, self.n)
        )
        return replace(changed, rule=rule)
