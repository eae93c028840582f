"""Several kernels in one span (section 6.2.3 of the thesis).

A further kernel is written as a width, a name, or both as "name:width".
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

from kpm_engine.basis.eigenfunctions import Basis
from kpm_engine.basis.expansion import Expansion
from kpm_engine.basis.joined import Joined
from kpm_engine.basis.kernels import Kernel
from kpm_engine.basis.registry import KERNELS
from kpm_engine.data.dataset import Dataset
from kpm_engine.machine.spec import BasisSpec
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.cache import Memo
from kpm_engine.runtime.messages import Diagnostic, SettingError

MAX_EXTRA_KERNELS = 5

Entry = float | str


@dataclass(frozen=True)
class JoinedKernels(BasisSpec):
    parts: tuple[BasisSpec, ...]

    rank_cause = "the kernels' further functions add nothing to the span"

    @property
    def is_estimated(self) -> bool:  # type: ignore[override]
        return self.parts[0].is_estimated

    @property
    def kernels(self) -> tuple[Kernel, ...]:
        return tuple(kernel for part in self.parts for kernel in part.kernels)

    def map_kernels(self, change: Callable[[Kernel], Kernel]) -> Self:
        return replace(self, parts=tuple(part.map_kernels(change) for part in self.parts))

    def build(self, sample: Dataset, size: int, memo: Memo) -> Basis:
        return memo(Joined.of, [part.build(sample, size, memo) for part in self.parts], size)

    def features(self, sample: Dataset, memo: Memo) -> list[Expansion]:
        return [one for part in self.parts for one in part.features(sample, memo)]

    def points(self, sample: Dataset) -> Array:
        return self.parts[0].points(sample)

    def unlabelled_points(self, sample: Dataset) -> Array:
        return self.parts[0].unlabelled_points(sample)

    def nbytes(self, sample: Dataset, size: int) -> float:
        functions = 8.0 * len(self.points(sample)) * size
        return self.parts[0].nbytes(sample, size) + len(self.parts) * functions

    def diagnose(self, sample: Dataset) -> tuple[Diagnostic, ...]:
        return self.parts[0].diagnose(sample)

    def describe(self, sample: Dataset, taus: list[float]) -> list[str]:
        return self.parts[0].describe(sample, taus)


def entry_of(text: str) -> Entry:
    try:
        return float(text)
    except ValueError:
        return text


def entries_text(entries: tuple[Entry, ...]) -> str:
    return " ".join(entry if isinstance(entry, str) else f"{entry:g}" for entry in entries)


def name_and_width(entry: Entry, first_name: str) -> tuple[str, float | None]:
    """Read an entry. A bare width is of the first kernel's kind, and a bare name has no width."""
    name, width = first_name, entry
    if isinstance(entry, str):
        name, colon, text = entry.partition(":")
        if name in KERNELS and not colon:
            return name, None
        width = entry_of(text)
    if name not in KERNELS or isinstance(width, str):
        raise SettingError(
            "extra_kernels",
            f"must be widths, names ({', '.join(KERNELS)}) or name:width, not {entry!r}.",
        )
    if "sigma" not in KERNELS[name].parameters():
        raise SettingError("extra_kernels", f"cannot give the {name} kernel a width.")
    return name, width


def kernel_label(kernel: Kernel, among: tuple[Kernel, ...]) -> str:
    """Name a kernel briefly, but so that it can be told from the others."""
    sigma = kernel.width
    if sigma is None:
        return kernel.title
    is_alike = {other.title for other in among} == {kernel.title}
    return f"σ = {sigma:.3g}" if is_alike else f"{kernel.title[:3]}. σ {sigma:.3g}"
