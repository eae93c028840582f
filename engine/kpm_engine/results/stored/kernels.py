"""A fitted kernel as plain values. The fields are keys of the scene file."""

from typing import Any

from msgspec import Struct

from kpm_engine.basis.joined import Stacked
from kpm_engine.basis.kernels import Kernel, Manhattan
from kpm_engine.basis.metric import Arcsinh, HalfPlain, Metric, Piecewise, WithMetric
from kpm_engine.basis.registry import KERNELS
from kpm_engine.runtime.arrays import Numbers

_KINDS: dict[str, type[Kernel]] = {**KERNELS, "manhattan": Manhattan}
_WARPS: dict[str, Any] = {"arcsinh": Arcsinh, "piecewise": Piecewise}


class StoredMetric(Struct, frozen=True, kw_only=True):
    stretches: Numbers
    mixing: Numbers | None = None
    warp: str | None = None  # its kind
    warp_arrays: tuple[Numbers, ...] = ()
    is_half_plain: bool = False

    @classmethod
    def of(cls, kernel: WithMetric) -> "StoredMetric":
        metric, warp = kernel.metric, kernel.metric.warp
        return cls(
            stretches=Numbers(metric.stretches),
            mixing=None if metric.mixing is None else Numbers(metric.mixing),
            warp=next((name for name, kind in _WARPS.items() if type(warp) is kind), None),
            warp_arrays=tuple(map(Numbers, vars(warp).values())) if warp else (),
            is_half_plain=isinstance(kernel, HalfPlain),
        )

    def applied_to(self, base: Kernel) -> Kernel:
        warp = _WARPS[self.warp](*(one.array for one in self.warp_arrays)) if self.warp else None
        mixing = None if self.mixing is None else self.mixing.array
        kind = HalfPlain if self.is_half_plain else WithMetric
        return kind(base, Metric(self.stretches.array, mixing, warp))


class StoredKernel(Struct, frozen=True, kw_only=True):
    name: str
    parameters: tuple[tuple[str, int | float], ...]
    anchors: int  # how many of the model's anchors are this kernel's
    metric: StoredMetric | None = None

    @classmethod
    def of(cls, kernel: Kernel, anchors: int) -> "StoredKernel":
        values = ((name, getattr(kernel.plain, name)) for name in kernel.plain.parameters())
        return cls(
            name=next(name for name, kind in _KINDS.items() if type(kernel.plain) is kind),
            parameters=tuple((n, int(v) if n == "degree" else float(v)) for n, v in values),
            anchors=anchors,
            metric=StoredMetric.of(kernel) if isinstance(kernel, WithMetric) else None,
        )

    def kernel(self) -> Kernel:
        plain = _KINDS[self.name](**dict(self.parameters))
        return self.metric.applied_to(plain) if self.metric else plain


def restore_kernel(stored: tuple[StoredKernel, ...]) -> Kernel:
    kernels = tuple(one.kernel() for one in stored)
    return Stacked(kernels, tuple(one.anchors for one in stored)) if stored[1:] else kernels[0]
