"""What a scene keeps of the fit behind its model, so that opening it need fit nothing again.

It is trusted only by the release that wrote it, and is no part of a model for sharing.
"""

from dataclasses import replace

from msgspec import Struct

from kpm_engine.basis.kernels import Kernel
from kpm_engine.machine.model import Fit
from kpm_engine.machine.solvers.loss import HingeLoss
from kpm_engine.machine.spec import Spec
from kpm_engine.machine.tuning.curve_length import CurveLength
from kpm_engine.results.stored.kernels import StoredKernel
from kpm_engine.runtime.arrays import Array, Numbers
from kpm_engine.runtime.messages import Diagnostic
from kpm_engine.runtime.version import __version__


class FitRecord(Struct, frozen=True, kw_only=True):
    release: str
    kernel: StoredKernel | None  # as it was tuned, unless there were several
    sigma: float
    is_balanced: bool
    title: str
    description: tuple[str, ...]
    kernel_shares: tuple[tuple[str, float], ...]
    notes: tuple[Diagnostic, ...]
    diagnostics: tuple[Diagnostic, ...]
    held_out: Numbers | None = None  # the scores of the validation

    @classmethod
    def of(cls, result: Fit, held_out: Array | None = None) -> "FitRecord":
        spec = result.spec
        has_one = len(spec.basis.kernels) == 1
        return cls(
            release=__version__,
            kernel=StoredKernel.of(result.kernel, 0) if has_one else None,
            sigma=spec.sigma,
            is_balanced=spec.loss.balanced,
            title=result.title,
            description=tuple(result.describe()),
            kernel_shares=tuple(result.kernel_shares.items()),
            notes=spec.notes,
            diagnostics=result.diagnostics,
            held_out=None if held_out is None else Numbers(held_out),
        )

    def tuned(self, spec: Spec, kernel: Kernel) -> Spec:
        """Settle what the fit settled, given its `kernel`. Only the curve's length stays open."""
        loss = (
            replace(spec.loss, balanced=self.is_balanced)
            if isinstance(spec.loss, HingeLoss)
            else spec.loss
        )
        tunings = tuple(one for one in spec.tunings if isinstance(one, CurveLength))
        basis = spec.basis.map_kernels(lambda _: kernel)
        return replace(
            spec,
            basis=basis,
            sigma=self.sigma,
            loss=loss,
            tunings=tunings,
            may_balance=False,
            notes=self.notes,
        )
