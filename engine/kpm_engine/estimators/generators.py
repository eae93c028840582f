"""The built-in generators, and the true spectra of their laws."""

from collections.abc import Callable

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike

from kpm_engine.datasets.functions import FUNCTIONS
from kpm_engine.datasets.generators import GENERATORS
from kpm_engine.datasets.sources import Generated, find_source
from kpm_engine.runtime.arrays import Array, Labels
from kpm_engine.runtime.messages import require_one_of, require_whole
from kpm_engine.theory.populations import LAWS, make_population
from kpm_engine.theory.settings import SHOWN, SpectrumSettings
from kpm_engine.theory.truth import truth_of


def make_data(
    name: str, n_samples: int = 400, *, noise: float | None = None, random_state: int = 1
) -> tuple[Array, Labels]:
    """Draw X and y from a generator, just as the window does. Classes are −1 and 1."""
    data = replace(_generator(name, noise), size=n_samples, seed=random_state).load()
    return data.x, data.labels if data.is_regression else 2 * data.labels - 1


def true_spectrum(
    name: str,
    n_components: int = SHOWN,
    *,
    sigma: float = 1.0,
    kernel: str = "gaussian",
    noise: float | None = None,
) -> tuple[Array, Callable[[ArrayLike], Array]]:
    """Return a law's eigenvalues, and a function that gives its eigenfunctions at the rows of X.

    `name` is a generator or a law of the command `spectrum`. The functions have unit L2 norm.
    """
    require_whole("n_components", n_components, 1, 100)
    law = name if name in LAWS else _generator(name, noise)
    settings = SpectrumSettings(law=law, kernel=kernel, sigma=sigma)
    settings.check()
    basis = truth_of(settings.make_kernel(), make_population(law, 1.0), n_components, False).basis
    count = min(n_components, basis.size)
    return basis.eigenvalues[:count].copy(), lambda X: basis.evaluate(np.asarray(X, float), count)


def _generator(name: str, noise: float | None) -> Generated:
    require_one_of("name", name, [*GENERATORS, *FUNCTIONS])
    source = find_source(name)
    assert isinstance(source, Generated)
    return source if noise is None else replace(source, noise=noise)
