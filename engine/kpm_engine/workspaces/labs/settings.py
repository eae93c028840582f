"""Define all that the user can set in the Labs workspace."""

import math
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from kpm_engine.data.columns.cells import MAX_FEATURE
from kpm_engine.runtime.messages import require_number, require_one_of, require_whole
from kpm_engine.theory.labs.curves import OPERATORS
from kpm_engine.theory.labs.laws import RIPPLES
from kpm_engine.theory.labs.ridge import PENALTIES
from kpm_engine.theory.labs.stability import GRID_SIZES
from kpm_engine.theory.labs.white_noise import COEFFICIENTS
from kpm_engine.workspaces.labs.oracle.settings import REPEATS, OracleSettings
from kpm_engine.workspaces.labs.table import MAX_ROWS, MIN_ROWS, CurveTable

RIDGE_PAGES = ["stability", "generalisation"]  # these share their settings
PAGES = ["noise", "oracle", *RIDGE_PAGES]
MORE_PLOTS = ("errors", "winner", "rates")  # of the white-noise lab, which are shown on request
SMOOTHNESS_RANGE = (0.25, 6.0)
ORDER_RANGE = (0.5, 3.0)
ZETA_RANGE = (1e-24, 1e4)
PENALTY_RANGE = (float(PENALTIES[0]), float(PENALTIES[-1]))


class NoiseSettings(Struct, frozen=True, kw_only=True):
    smoothness: float = 2.5
    n: int = 100
    seed: int = 30
    order: float = 1.0
    dimension: int | None = None  # None for the penalty's choice
    zeta: float | None = None  # None for the best
    more_plots: bool = False

    def check(self) -> None:
        require_number("The smoothness s", self.smoothness, *SMOOTHNESS_RANGE)
        require_whole("n", self.n, 2, 100_000)
        require_whole("The seed", self.seed, 0, 10**9)
        require_number("The order γ", self.order, *ORDER_RANGE)
        if self.dimension is not None:
            require_whole("The dimension D", self.dimension, 1, COEFFICIENTS)
        if self.zeta is not None:
            require_number("The penalty ζ", self.zeta, *ZETA_RANGE)


class Swap(Struct, frozen=True, kw_only=True):
    """Describes what replaces one training example. Numbers are in the data's own units."""

    example: int = 1  # from 1; lowered to the last if there are fewer
    draw: int = 0  # which fresh example replaces it; 0 for none
    input: float | None = None  # where it is moved to, along the input on show
    lift: float = 0.0  # added to its whole curve

    def check(self) -> None:
        require_whole("The example", self.example, 1, MAX_ROWS)
        require_whole("The draw", self.draw, 0, 10**9)
        for name, value in (("The input", self.input or 0), ("The lift", self.lift)):
            require_number(name, value, -10 * MAX_FEATURE, 10 * MAX_FEATURE)


class StabilitySettings(Struct, frozen=True, kw_only=True):
    table: CurveTable | None = None  # None for generated waves; m, noise and grid_points are theirs
    m: int = 16
    noise: float = 0.15
    grid_points: int = 48
    seed: int = 4
    operator: str = "identity"
    sigma: float = 0.15  # on inputs that are scaled to [0, 1]
    penalty: float | None = 0.02  # None for the choice of leave-one-out
    swap: Swap = Swap(example=9, lift=1.8)
    shown_input: int = 1  # from 1; lowered to the last if there are fewer
    shown_share: float = 0.1  # where along the curves, from 0 to 1, the dots are read

    def check(self) -> None:
        if self.table is not None:
            self.table.check()
        require_whole("The number of examples m", self.m, MIN_ROWS, MAX_ROWS)
        require_number("The noise", self.noise, 0, 10)
        require_whole("The number of grid points", self.grid_points, RIPPLES, int(GRID_SIZES[-1]))
        require_whole("The seed", self.seed, 0, 10**9)
        require_one_of("The operator", self.operator, list(OPERATORS))
        require_number("The width σ", self.sigma, 0.01, 100)
        if self.penalty is not None:
            require_number("The penalty λ", self.penalty, *PENALTY_RANGE)
        self.swap.check()
        require_whole("The input on show", self.shown_input, 1)
        require_number("The cut", self.shown_share, 0, 1)


class LabSettings(Struct, frozen=True, kw_only=True):
    page: str = "noise"
    noise: NoiseSettings = NoiseSettings()
    oracle: OracleSettings = OracleSettings()
    stability: StabilitySettings = StabilitySettings()

    @property
    def subject(self) -> str:
        if self.page == "noise":
            return "white noise"
        if self.page == "oracle":
            return "a target with jumps"
        return "waves" if self.stability.table is None else self.stability.table.name

    def check(self) -> None:
        require_one_of("The page", self.page, PAGES)
        self.noise.check()
        self.oracle.check()
        self.stability.check()

    def with_noise(self, **fields: Any) -> "LabSettings":
        return replace(self, noise=replace(self.noise, **fields))

    def with_oracle(self, **fields: Any) -> "LabSettings":
        """Change the oracle lab. Anything but a new penalty restarts a cancelled experiment."""
        if not self.oracle.repeats and fields.keys() - {"rule", "constant"}:
            fields = {"repeats": REPEATS} | fields
        return replace(self, oracle=replace(self.oracle, **fields))

    def with_stability(self, **fields: Any) -> "LabSettings":
        return replace(self, stability=replace(self.stability, **fields))


def with_table(settings: LabSettings, table: CurveTable) -> LabSettings:
    """Return settings for a new table, with λ by leave-one-out and a σ that suits its inputs."""
    stability = replace(
        settings.stability,
        table=table,
        sigma=round(0.2 * math.sqrt(table.inputs), 2),
        penalty=None,
        swap=Swap(),
        shown_input=1,
        shown_share=0.5,
    )
    page = settings.page if settings.page in RIDGE_PAGES else "stability"
    return replace(settings, page=page, stability=stability)
