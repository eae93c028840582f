"""The kernels on offer. The window, the command line and the estimators all read this table."""

from kpm_engine.basis.kernels import Gaussian, Kernel, Laplacian, Linear, Parameter, Polynomial
from kpm_engine.basis.matern import Matern
from kpm_engine.runtime.messages import require_number, require_one_of

KERNELS: dict[str, type[Kernel]] = {
    "gaussian": Gaussian,
    "laplacian": Laplacian,
    "matern": Matern,
    "polynomial": Polynomial,
    "linear": Linear,
}


def kernel_name(kernel: Kernel) -> str:
    return next(name for name, kind in KERNELS.items() if type(kernel.plain) is kind)


def kernel_parameters() -> dict[str, Parameter]:
    """Collect, by name, the parameters that belong to a single kernel."""
    return {name: one for kind in KERNELS.values() for name, one in kind.own_parameters.items()}


def check_kernel_parameters(given: tuple[tuple[str, float], ...]) -> None:
    known = kernel_parameters()
    for name, value in given:
        require_one_of("A kernel's parameter", name, list(known))
        require_number(name, value, known[name].low, known[name].high)
