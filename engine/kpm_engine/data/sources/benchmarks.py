"""Gunnar Rätsch's 13 benchmarks: their published parameters, and the file that holds them."""

import warnings
from dataclasses import dataclass
from functools import lru_cache
from math import sqrt
from pathlib import Path

import numpy as np

from kpm_engine.runtime.arrays import Array, Indices
from kpm_engine.runtime.messages import InputError


@dataclass(frozen=True)
class Published:
    width: float  # Rätsch's w = 2σ²
    cost: float  # his C for the SVM
    splits: int = 100
    max_dim: int | None = None  # from Zwald's thesis
    dimension: int | None = None  # the fixed D of its Table 5.1

    @property
    def sigma(self) -> float:
        return round(sqrt(self.width / 2), 4)  # as the thesis prints it


BENCHMARKS: dict[str, Published] = {
    "banana": Published(1, 316.2, max_dim=50, dimension=15),
    "breast-cancer": Published(50, 15.19, max_dim=50, dimension=24),
    "diabetis": Published(20, 1, max_dim=50, dimension=11),
    "flare-solar": Published(30, 1.023, max_dim=32, dimension=6),
    "german": Published(55, 3.162, max_dim=50, dimension=14),
    "heart": Published(120, 3.162, max_dim=32, dimension=10),
    "image": Published(30, 500, splits=20),
    "ringnorm": Published(10, 1e9),
    "splice": Published(70, 1_000, splits=20),
    "thyroid": Published(3, 10),
    "titanic": Published(2, 1e5),
    "twonorm": Published(40, 3.162),
    "waveform": Published(20, 1),
}


class BenchmarksUnavailable(InputError):
    """The benchmarks' file is missing or damaged. The user can supply a copy."""


@dataclass(frozen=True, eq=False)
class BenchmarkSet:
    """One benchmark's rows and its official splits.

    Five sets store each distinct row once, so row numbers repeat within and across splits.
    """

    x: Array
    labels: Indices
    train: Indices  # (splits, rows), from 0
    test: Indices


def read_benchmark(path: Path, name: str) -> BenchmarkSet:
    try:
        status = path.stat()
        return _read(path, name, (status.st_mtime_ns, status.st_size))
    except Exception as error:  # scipy raises many kinds on a damaged file
        raise BenchmarksUnavailable(
            f"{path} is damaged or is not Rätsch's benchmarks.mat: "
            f"the set {name!r} cannot be read ({error})."
        ) from error


@lru_cache(maxsize=2)
def _read(path: Path, name: str, revision: tuple[int, int]) -> BenchmarkSet:
    from scipy.io import loadmat

    variable = name.replace("-", "_")
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        contents = loadmat(file, variable_names=[variable])
    if variable not in contents:
        raise ValueError("it is not in the file")
    record = contents[variable][0, 0]
    x, signs = np.array(record["x"], dtype=float, order="C"), record["t"].ravel()
    train, test = (record[part].astype(np.intp) - 1 for part in ("train", "test"))
    if x.ndim != 2 or len(signs) != len(x) or not np.isin(signs, (-1, 1)).all():
        raise ValueError("its labels are not one ±1 for each row")
    if not np.isfinite(x).all():
        raise ValueError("it holds NaN or infinity")
    if len(train) != len(test) or any(s.min() < 0 or s.max() >= len(x) for s in (train, test)):
        raise ValueError("its splits do not match its rows")
    return BenchmarkSet(x, (signs > 0).astype(np.intp), train, test)
