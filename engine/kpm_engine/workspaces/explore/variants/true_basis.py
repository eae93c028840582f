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
    is_told = snapshot.show.test_error and OWN_BASIS_ERROR not in snapshot.pending
    return "true eigenfunctions" + f"; the sample's own give test {error:.1%}" * is_told


VIEW = VariantView(is_in_use=lambda model: model.true_basis, part=OWN_BASIS_ERROR, caption=_caption)
