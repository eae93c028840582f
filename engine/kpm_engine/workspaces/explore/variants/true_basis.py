"""Compare the fit on the true eigenfunctions with the fit on the sample's own."""

from collections.abc import Iterator

from msgspec.structs import replace

from kpm_engine.workspaces.explore.request import Request
from kpm_engine.workspaces.explore.snapshot import Part, Snapshot
from kpm_engine.workspaces.explore.variants.view import VariantView, error_under


def _own_basis_error(request: Request, snapshot: Snapshot) -> Iterator[float]:
    if snapshot.model.true_basis:
        yield error_under(request, replace(snapshot.model, true_basis=False)) or 0.0


OWN_BASIS_ERROR = Part(_own_basis_error)


def _caption(snapshot: Snapshot, error: float) -> str:
    if not snapshot.show.test_error or OWN_BASIS_ERROR in snapshot.pending:
        return "true eigenfunctions"
    return f"true eigenfunctions; the sample's own: test error {error:.1%}"


VIEW = VariantView(is_in_use=lambda model: model.true_basis, part=OWN_BASIS_ERROR, caption=_caption)
