"""Draw more samples of the same size, to show how much the empirical spectrum varies."""

from dataclasses import replace
from time import monotonic

import numpy as np

from kpm_engine.basis.eigenfunctions import Basis
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.cache import Cache
from kpm_engine.runtime.task import report
from kpm_engine.theory.draws import draw
from kpm_engine.theory.populations import Population
from kpm_engine.workspaces.spectrum.snapshot import (
    Domain,
    Publish,
    SpectrumSnapshot,
    Spread,
)

DRAWS = 40
SECONDS_BETWEEN_UPDATES = 0.15


def with_spread(
    snapshot: SpectrumSnapshot, population: Population, true: Basis, cache: Cache, publish: Publish
) -> SpectrumSnapshot:
    """Return the snapshot with the spread of `DRAWS` other samples. Publish it as it grows."""
    settings, pictures = snapshot.settings, snapshot.pictures
    sample = (population, true, settings.n, settings.seed, settings.centred)
    shown = (pictures.stage, pictures.columns, settings.in_rkhs, len(snapshot.figures.true))
    rows, next_update = [], 0.0
    for number in range(1, DRAWS + 1):
        if monotonic() >= next_update and not cache.holds(_resample, sample, number, *shown):
            publish(snapshot)
            next_update = monotonic() + SECONDS_BETWEEN_UPDATES
        report("Resampling", (number - 1) / DRAWS)
        rows.append(cache(_resample, sample, number, *shown))
        snapshot = replace(snapshot, spread=Spread(*map(np.array, zip(*rows, strict=True))))
    return snapshot


def _resample(
    sample: tuple[Population, Basis, int, int, bool],
    number: int,
    domain: Domain,
    columns: range,
    in_rkhs: bool,
    size: int,
) -> list[Array]:
    """Draw one sample, and return its row of each array of `Spread`.

    `sample` holds the arguments of `draw`. A function beyond the sample's rank is 0.
    """
    comparison = draw(*sample, number)
    functions = np.zeros((len(columns), *domain.shape))
    if present := [column for column in columns if column < comparison.size]:
        mixture = comparison.mixture(in_rkhs)[:, present]
        functions[: len(present)] = domain.evaluate(comparison.empirical, mixture)
    rows = (comparison.matches, comparison.empirical.eigenvalues)
    return [functions, *(np.append(row, np.full(size, np.nan))[:size] for row in rows)]
