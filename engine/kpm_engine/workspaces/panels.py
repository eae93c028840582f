"""List every panel by name, so that the window and a saved figure show the same things."""

from collections.abc import Mapping
from typing import Any

from kpm_engine.plotting.panel import Panel
from kpm_engine.workspaces import any_curve, labs, spectrum
from kpm_engine.workspaces.explore import panels as explore

PANELS_BY_WORKSPACE: dict[str, Mapping[str, Panel[Any, Any]]] = {
    "explore": explore.PANELS,
    "spectrum": {**spectrum.PANELS, **spectrum.TABLE_PANELS},
    "curve": any_curve.PANELS,
    "labs": labs.PANELS,
}
