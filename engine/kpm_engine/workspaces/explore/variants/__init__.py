"""What Explore shows of each variant. A new one is a module here, and a line in `VARIANTS`."""

from typing import Any

from kpm_engine.workspaces.explore.variants import (
    extra_kernels,
    norm_bound,
    semi_supervised,
    true_basis,
)
from kpm_engine.workspaces.explore.variants.view import VariantView

VARIANTS: tuple[VariantView[Any], ...] = (
    true_basis.VIEW,
    extra_kernels.VIEW,
    semi_supervised.VIEW,
    norm_bound.VIEW,
)
