"""The Matérn kernel, whose smoothness lies between the Laplacian's and the Gaussian's."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from kpm_engine.basis.kernels import MAX_EXPONENT, Kernel, Parameter, distances
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.messages import SettingError


@dataclass(frozen=True)
class Matern(Kernel):
    sigma: float
    nu: float

    title = "Matérn"
    formula = "(1 + t) exp(−t) for ν = 1.5, (1 + t + t²/3) exp(−t) for 2.5; t = √(2ν) ‖x − x′‖ / σ"
    is_radial = True
    own_parameters: ClassVar = {
        "nu": Parameter(
            "Smoothness ν", "The Matérn kernel's smoothness: 1.5 or 2.5", 1.5, 1.5, 2.5, steps=1
        )
    }

    def __post_init__(self) -> None:
        if self.nu not in (1.5, 2.5):
            raise SettingError("nu", f"must be 1.5 or 2.5, not {self.nu!r}.")

    def __call__(self, left: Array, right: Array) -> Array:
        t = distances(left, right, "euclidean") * (math.sqrt(2 * self.nu) / self.sigma)
        np.minimum(t, MAX_EXPONENT, out=t)
        return (1 + t if self.nu == 1.5 else 1 + t + t**2 / 3) * np.exp(-t)
