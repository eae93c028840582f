"""Compare a sample's spectrum with the true one. The window takes the names below from here."""

from kpm_engine.basis.kernels import MAX_DEGREE
from kpm_engine.basis.unit_kernels import UnsuitedKernel
from kpm_engine.theory.populations import LAWS, SCALED_LAWS
from kpm_engine.theory.questions import QUESTIONS, question_of
from kpm_engine.theory.settings import ALL_KERNELS, REPEATS_AT_A_TIME, SHOWN, SpectrumSettings
from kpm_engine.workspaces.spectrum import bound_plot, eigenfunctions, eigenvalues, table
from kpm_engine.workspaces.spectrum.snapshot import SpectrumPanel

__all__ = [
    "ALL_KERNELS",
    "LAWS",
    "MAX_DEGREE",
    "PANELS",
    "QUESTIONS",
    "REPEATS_AT_A_TIME",
    "SCALED_LAWS",
    "SHOWN",
    "TABLE_PANELS",
    "TABS",
    "SpectrumSettings",
    "UnsuitedKernel",
    "question_of",
]

PANELS: dict[str, SpectrumPanel] = {
    panel.name: panel for panel in (*eigenfunctions.PANELS, *eigenvalues.PANELS, *bound_plot.PANELS)
}
TABLE_PANELS = {panel.name: panel for panel in table.PANELS}
TABS = {  # each page's title and tooltip
    "functions": ("Eigenfunctions", "Empirical functions against true ones"),
    "values": ("Eigenvalues", "Eigenvalues, gaps and reconstruction errors"),
    "table": ("Table", "The spectrum of a table with no label"),
    "bounds": ("Bounds", "What the theorems promise, against what is observed"),
}
