"""A fitted kernel as plain values. The fields are keys of the scene file."""

from msgspec import Struct

from kpm_engine.basis.joined import Stacked
from kpm_engine.basis.kernels import Kernel
from kpm_engine.basis.metric import Metric, WithMetric
from kpm_engine.basis.registry import KERNELS, kernel_name
from kpm_engine.basis.warped_metric import AtTwoScales, Warp, WarpedMetric
from kpm_engine.runtime.arrays import Numbers


class StoredWarp(Struct, frozen=True, kw_only=True):
    means: Numbers
    centres: Numbers
    widths: Numbers
    gains: Numbers
    shifts: Numbers
    shares: Numbers
    narrow_share: float


class StoredKernel(Struct, frozen=True, kw_only=True):
    name: str
    parameters: tuple[tuple[str, int | float], ...]
    anchors: int  # how many of the model's anchors are this kernel's
    stretches: Numbers | None = None  # of a learned metric
    mixing: Numbers | None = None
    warp: StoredWarp | None = None  # of a metric that was learned for regression

    @classmethod
    def of(cls, kernel: Kernel, anchors: int) -> "StoredKernel":
        plain, stretches, mixing, warp = kernel.plain, None, None, None
        values = ((name, getattr(plain, name)) for name in plain.parameters())
        if isinstance(kernel, WithMetric):
            stretches, metric = Numbers(kernel.metric.stretches), kernel.metric
            mixing = None if metric.mixing is None else Numbers(metric.mixing)
            if isinstance(kernel, AtTwoScales) and isinstance(metric, WarpedMetric):
                arrays = {
                    "means": metric.means,
                    "shares": metric.warped_shares,
                    **vars(metric.warp),
                }
                numbers = {name: Numbers(array) for name, array in arrays.items()}
                warp = StoredWarp(narrow_share=float(kernel.narrow_share), **numbers)
        return cls(
            name=kernel_name(kernel),
            parameters=tuple((n, int(v) if n == "degree" else float(v)) for n, v in values),
            anchors=anchors,
            stretches=stretches,
            mixing=mixing,
            warp=warp,
        )

    def kernel(self) -> Kernel:
        plain = KERNELS[self.name](**dict(self.parameters))
        if self.stretches is None:
            return plain
        mixing, warp = None if self.mixing is None else self.mixing.array, self.warp
        if warp is None:
            return WithMetric(plain, Metric(self.stretches.array, mixing))
        bend = Warp(warp.centres.array, warp.widths.array, warp.gains.array, warp.shifts.array)
        parts = (warp.means.array, bend, warp.shares.array)
        metric = WarpedMetric(self.stretches.array, mixing, *parts)
        return AtTwoScales(plain, metric, warp.narrow_share)


def store_kernels(kernel: Kernel, anchors: int) -> tuple[StoredKernel, ...]:
    if isinstance(kernel, Stacked):
        return tuple(map(StoredKernel.of, kernel.kernels, kernel.counts))
    return (StoredKernel.of(kernel, anchors),)


def restore_kernel(stored: tuple[StoredKernel, ...]) -> Kernel:
    kernels = tuple(one.kernel() for one in stored)
    return Stacked(kernels, tuple(one.anchors for one in stored)) if stored[1:] else kernels[0]
