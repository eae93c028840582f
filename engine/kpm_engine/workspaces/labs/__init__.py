"""Run the white-noise, oracle and stability labs. The window takes the names below from here."""

from typing import cast

from kpm_engine.plotting.panel import Panel
from kpm_engine.theory.labs.curves import OPERATORS
from kpm_engine.workspaces.labs import generalisation, noise, noise_rates, stability, swap
from kpm_engine.workspaces.labs.oracle import panels as oracle
from kpm_engine.workspaces.labs.settings import LabSettings
from kpm_engine.workspaces.labs.snapshot import LabSnapshot

__all__ = ["OPERATORS", "PANELS", "TABS"]

# The cast holds because a panel is only ever drawn from a snapshot of its own page.
PANELS: dict[str, Panel[LabSnapshot, LabSettings]] = {
    panel.name: cast(Panel[LabSnapshot, LabSettings], panel)
    for feature in (noise, noise_rates, oracle, swap, stability, generalisation)
    for panel in feature.PANELS
}
TABS = {  # each page's title and tooltip
    "noise": ("Projection against Tikhonov", "Two ways to clean a signal in white noise"),
    "oracle": ("Oracle inequality", "How near the selected D comes to the best D: Theorem 6.2.1"),
    "stability": ("Stability", "How far one example can move a ridge regression onto curves"),
    "generalisation": ("Generalisation", "Choose that regression's λ, and see what stability buys"),
}
