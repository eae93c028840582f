"""The built-in generators, and the true spectra of their laws."""

import secrets
from collections.abc import Callable

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_array

from kpm_engine.data.sources.functions import FUNCTIONS
from kpm_engine.data.sources.generators import GENERATORS
from kpm_engine.data.sources.sources import Generated, find_source
from kpm_engine.estimators.inputs import own_kernel
from kpm_engine.runtime.arrays import Array, Labels
from kpm_engine.runtime.messages import InputError, require_one_of, require_whole
from kpm_engine.theory.populations import LAWS, make_population
from kpm_engine.theory.settings import SHOWN, SpectrumSettings
from kpm_engine.theory.truth import truth_of


def make_data(
    name: str, n_samples: int = 400, *, noise: float | None = None, random_state: int | None = 1
) -> tuple[Array, Labels]:
    """Draw X and y from a generator, just as the window does. Classes are −1 and 1."""
    seed = secrets.randbits(31) if random_state is None else random_state
    data = replace(_generator(name, noise), size=n_samples, seed=seed).load()
    return data.x, data.task.scaled_targets(data.labels)[0][:, 0].astype(data.labels.dtype)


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
    settings = SpectrumSettings(law=law, kernel=own_kernel(kernel), sigma=sigma)
    settings.check()
    population = make_population(law, 1.0)
    basis = truth_of(settings.make_kernel(), population, n_components, False).basis
    count = min(n_components, basis.size)

    def functions(X: ArrayLike) -> Array:
        points = check_array(X, dtype=np.float64)
        if points.shape[1] != population.n_features:
            raise InputError(
                f"The law has {population.n_features} features, not {points.shape[1]}."
            )
        return basis.evaluate(points, count)

    return basis.eigenvalues[:count].copy(), functions


def _generator(name: str, noise: float | None) -> Generated:
    require_one_of("name", name, [*GENERATORS, *FUNCTIONS])
    source = find_source(name)
    assert isinstance(source, Generated)
    return source if noise is None else replace(source, noise=noise)
