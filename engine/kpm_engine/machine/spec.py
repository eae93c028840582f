"""What `fit` is asked to do, as frozen values. Settings compile to these, in `compilation.py`."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar, Protocol, Self

import numpy as np

from kpm_engine.basis.eigenfunctions import Basis, basis_bytes, basis_for_fit
from kpm_engine.basis.expansion import Expansion, landmark_features
from kpm_engine.basis.kernels import Kernel
from kpm_engine.data.dataset import Dataset
from kpm_engine.machine.selection.selector import Selector
from kpm_engine.machine.solvers.loss import Loss
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.cache import Memo
from kpm_engine.runtime.messages import Diagnostic

if TYPE_CHECKING:
    from kpm_engine.machine.model import Fit

# Bases come in a few sizes, so that a small change of the largest D reuses the cached one.
BASIS_SIZES = (64, 128, 320)
# A sample of up to the larger number of rows is used whole. A smooth kernel needs fewer of more.
SMOOTH_LANDMARKS, MAX_LANDMARKS = 1_000, 1_500


class BasisSpec(ABC):
    """Says which functions the classifier is built from."""

    rank_cause = "that is the kernel matrix's numerical rank"  # why D can go no further
    is_estimated = True  # from points, so that the functions can be compared with the true ones

    @property
    @abstractmethod
    def kernels(self) -> tuple[Kernel, ...]: ...

    @abstractmethod
    def map_kernels(self, change: Callable[[Kernel], Kernel]) -> Self: ...

    @abstractmethod
    def build(self, sample: Dataset, size: int, memo: Memo) -> Basis:
        """Compute the first `size` functions at the training points, or as many as there are."""

    def features(self, sample: Dataset, memo: Memo) -> list[Expansion]:
        """Give, for each kernel, features whose inner products come near to that kernel."""
        return [memo(_scaled_functions, self.build(sample, BASIS_SIZES[-1], memo))]

    def points(self, sample: Dataset) -> Array:
        """Return the points whose kernel matrix is decomposed."""
        return sample.x

    def unlabelled_points(self, sample: Dataset) -> Array:
        """Return the points without a label that it reads."""
        return sample.x_unlabelled[:0]

    def tau_bound(self, basis: Basis, dimension: int) -> float:
        """Bound the largest ratio of sup norm to L2 norm in the span of the first functions."""
        return math.inf

    def nbytes(self, sample: Dataset, size: int) -> float:
        """Estimate the most memory that `build` takes."""
        return basis_bytes(len(sample.x), size)

    def diagnose(self, sample: Dataset) -> tuple[Diagnostic, ...]:
        return ()

    def describe(self, sample: Dataset, taus: list[float]) -> list[str]:
        """Word what sets this basis apart, for the report of `fit`."""
        return []


@dataclass(frozen=True)
class OneKernel(BasisSpec):
    kernel: Kernel

    @property
    def kernels(self) -> tuple[Kernel, ...]:
        return (self.kernel,)

    def map_kernels(self, change: Callable[[Kernel], Kernel]) -> Self:
        return replace(self, kernel=change(self.kernel))


@dataclass(frozen=True)
class KernelPCA(OneKernel):
    """The empirical eigenfunctions of the training points."""

    def build(self, sample: Dataset, size: int, memo: Memo) -> Basis:
        return memo(basis_for_fit, self.kernel, sample.x, size)

    def features(self, sample: Dataset, memo: Memo) -> list[Expansion]:
        count = MAX_LANDMARKS if len(sample.x) <= MAX_LANDMARKS else SMOOTH_LANDMARKS
        return [memo(landmark_features, self.kernel, sample.x, count)]


def _scaled_functions(basis: Basis) -> Expansion:
    return Expansion.of(basis, basis.size).combined(np.diag(np.sqrt(basis.eigenvalues)))


class Tuning(Protocol):
    """Adjusts a Spec to the data. The Spec that it is given holds only the tunings after it."""

    def tune(self, sample: Dataset, spec: "Spec", memo: Memo) -> "Spec": ...


class Method(Protocol):
    """A way to get from a tuned Spec to a model: `Projection`, `Average` or `Stored`."""

    suits_threads: ClassVar[bool]  # its work releases the GIL, or else it needs processes

    def fit(self, sample: Dataset, spec: "Spec", memo: Memo) -> "Fit": ...


@dataclass(frozen=True)
class Spec:
    """Whatever the method, the basis, the loss and the selector describe a projection machine."""

    method: Method
    basis: BasisSpec
    basis_size: int
    loss: Loss
    selector: Selector
    sigma: float  # the first kernel's width, which it may share with others or have no use for
    tunings: tuple[Tuning, ...] = ()
    may_balance: bool = False  # the classes, if the plain fit all but ignores the smaller ones
    notes: tuple[Diagnostic, ...] = ()  # what the program changed in the user's request, and why

    def with_sigma(self, sigma: float) -> "Spec":
        """Give that width to every kernel that shares the Spec's own."""
        old = self.sigma
        basis = self.basis.map_kernels(lambda k: k.with_width(sigma) if k.width == old else k)
        return replace(self, basis=basis, sigma=sigma)

    def with_selector(self, selector: Selector, n: int) -> "Spec":
        """Swap the selector, and enlarge the basis of n points if the new one needs that."""
        size = max(self.basis_size, basis_size_for(selector.max_dim, n))
        return replace(self, selector=selector, basis_size=size)


def basis_size_for(max_dim: int, n: int) -> int:
    needed = max_dim + 1  # one more, to see a repeated eigenvalue at the end
    return min(n, next((size for size in BASIS_SIZES if size >= needed), needed))
