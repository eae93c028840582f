"""Define the settings of a comparison between empirical and true spectra."""

from msgspec import Struct
from msgspec.structs import replace

from kpm_engine.basis.kernels import MAX_DEGREE, Kernel
from kpm_engine.basis.registry import KERNELS, check_kernel_parameters
from kpm_engine.basis.unit_kernels import BERNOULLI, Brownian, Sobolev
from kpm_engine.data.formats.layout import LABEL_NAMES
from kpm_engine.data.formats.spelling import name_key
from kpm_engine.data.sources.data_file import DataFile
from kpm_engine.data.sources.sources import Source
from kpm_engine.runtime.messages import require_number, require_one_of, require_whole

ALL_KERNELS: dict[str, type[Kernel]] = {**KERNELS, "sobolev": Sobolev, "brownian": Brownian}
SIGMA_RANGE = (1e-30, 1e30)
MAX_POINTS = 5_000
SHOWN = 20  # eigenpairs
COMPUTED = 28  # more than are shown, so that a repeated eigenvalue has all its functions
MAX_REPEATS = 100_000
REPEATS_AT_A_TIME = 50
PAGES = ["functions", "values", "bounds", "table"]


class SpectrumSettings(Struct, frozen=True, kw_only=True):
    """Defaults to the thesis's Figure 6.1, except that the figure has `in_rkhs` on."""

    law: str | Source = "gaussian"
    scale: float = 1.0
    n: int = 500
    seed: int = 1
    kernel: str = "gaussian"
    sigma: float | None = 3.0  # None for a width that suits the law
    degree: int = 3
    order: int = 1
    kernel_params: tuple[tuple[str, float], ...] = ()  # a kernel's own, by name
    centred: bool = False
    in_rkhs: bool = False  # functions have unit RKHS norm, not unit L2 norm
    d: int = 2
    confidence: float = 0.95
    k: float = 2.0
    repeats: int = 0  # of the convergence experiment
    page: str = "functions"
    first: int = 1  # the number of the first function on show
    resample: bool = False
    bound: int = 0  # the index of the bound that is plotted against n
    axes: tuple[int, int] = (0, 1)  # the components on which a table's rows are drawn
    colour: int | None = None  # the index of the table's column that colours them

    @property
    def is_table(self) -> bool:
        """Whether the law is a table with no label, all of whose rows are the sample."""
        return isinstance(self.law, DataFile) and self.law.task == "no label"

    @property
    def shown_page(self) -> str:
        """A table has one page, and a law has the others."""
        return "table" if self.is_table else PAGES[0] if self.page == "table" else self.page

    def for_table(self, table: DataFile) -> "SpectrumSettings":
        """Begin on a table with ordinary kernel PCA, coloured by any column that was left out."""
        unused = (index for index, role in table.roles if role in ("ignored", "label"))
        named = (k for k, name in enumerate(table.table.names) if name_key(name) in LABEL_NAMES)
        colour = next(named, next(unused, None))
        return SpectrumSettings(
            law=table, sigma=None, centred=True, repeats=self.repeats, colour=colour
        )

    @property
    def subject(self) -> str:
        return self.law if isinstance(self.law, str) else self.law.name

    def check(self) -> None:
        require_whole("n", self.n, 2, MAX_POINTS)
        require_whole("seed", self.seed, 0)
        require_one_of("kernel", self.kernel, list(ALL_KERNELS))
        if self.sigma is not None:
            require_number("sigma", self.sigma, *SIGMA_RANGE)
        require_whole("degree", self.degree, 1, MAX_DEGREE)
        require_whole("order", self.order, 1, max(BERNOULLI))
        check_kernel_parameters(self.kernel_params)
        require_whole("d", self.d, 1, SHOWN)
        require_number("confidence", self.confidence, 0.5, 0.9999)
        require_number("K", self.k, 1.001, 1e6)
        require_whole("repeats", self.repeats, 0, MAX_REPEATS)
        require_whole("first", self.first, 1, SHOWN)
        require_one_of("page", self.page, PAGES)
        require_whole("bound", self.bound, 0)
        for index in (*self.axes, self.colour or 0):
            require_whole("The number of a component or a column", index, 0)

    def make_kernel(self, usual_sigma: float | None = None) -> Kernel:
        return ALL_KERNELS[self.kernel].from_settings(
            replace(self, sigma=self.sigma or usual_sigma)
        )
