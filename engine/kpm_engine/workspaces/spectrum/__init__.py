"""Compare a sample's spectrum with the true one. The window takes the names below from here."""

from kpm_engine.basis.kernels import MAX_DEGREE
from kpm_engine.basis.unit_kernels import UnsuitedKernel
from kpm_engine.theory.bounds import LEGEND
from kpm_engine.theory.populations import LAWS, SCALED_LAWS
from kpm_engine.theory.settings import ALL_KERNELS, REPEATS_AT_A_TIME, SHOWN, SpectrumSettings
from kpm_engine.workspaces.spectrum import bounds, eigenfunctions, eigenvalues, table
from kpm_engine.workspaces.spectrum.snapshot import SpectrumPanel

__all__ = [
    "ALL_KERNELS",
    "LAWS",
    "LEGEND",
    "MAX_DEGREE",
    "PANELS",
    "REPEATS_AT_A_TIME",
    "SCALED_LAWS",
    "SHOWN",
    "TABLE_PANELS",
    "TABS",
    "SpectrumSettings",
    "UnsuitedKernel",
]

PANELS: dict[str, SpectrumPanel] = {
    panel.name: panel for panel in (*eigenfunctions.PANELS, *eigenvalues.PANELS, *bounds.PANELS)
}
TABLE_PANELS = {panel.name: panel for panel in table.PANELS}
TABS = {  # each page's title and tooltip
    "functions": ("Eigenfunctions", "Empirical functions against true ones"),
    "values": ("Eigenvalues", "Eigenvalues, gaps and reconstruction errors"),
    "table": ("Table", "The spectrum of a table with no label"),
    "bounds": ("Bounds", "What the theorems promise, against what is observed"),
}
