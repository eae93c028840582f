"""Real data sets that come with scikit-learn, and so need no network."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from kpm_engine.data.dataset import Dataset
from kpm_engine.data.task import Classes


@dataclass(frozen=True)
class BundledSet:
    title: str
    loader: str  # a function of sklearn.datasets
    classes: tuple[str, ...] = ()  # those offered first
    standardize: bool = True  # False where all features share one unit


BUNDLED: dict[str, BundledSet] = {
    "wdbc": BundledSet("Breast cancer (Wisconsin)", "load_breast_cancer"),
    "wine": BundledSet("Wine", "load_wine"),
    "iris": BundledSet("Iris", "load_iris"),
    "digits": BundledSet("Digits", "load_digits", classes=("8", "3"), standardize=False),
}


@cache
def load_bundled(name: str) -> Dataset:
    import sklearn.datasets

    bunch = getattr(sklearn.datasets, BUNDLED[name].loader)()
    return Dataset.of(
        np.asarray(bunch.data, dtype=float),
        np.asarray(bunch.target, dtype=np.intp),
        Classes(tuple(str(name) for name in bunch.target_names)),
        tuple(str(name) for name in bunch.feature_names),
    )
