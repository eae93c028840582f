"""What a drag on a plot, or an opened table, does to the labs' settings."""

import math

import numpy as np
from msgspec.structs import replace

from kpm_engine.workspaces.labs.explorer import LabSnapshot
from kpm_engine.workspaces.labs.settings import ZETA_RANGE, LabSettings, Swap
from kpm_engine.workspaces.labs.stability import StabilitySnapshot
from kpm_engine.workspaces.labs.table import CurveTable

DRAG_DECIMALS = 3  # below the leading digit of the data's range: finer than a pixel


def dragged_setting(snapshot: LabSnapshot, field: str, x: float) -> dict[str, float]:
    """The change of a setting whose line is dragged to x."""
    if isinstance(snapshot, StabilitySnapshot):
        if field == "shown_share":
            nearest = np.abs(snapshot.effect.positions - x).argmin()
            return {field: round(float(snapshot.effect.shares[nearest]), 4)}
        if field == "m" and snapshot.settings.stability.table is not None:
            return {}
    if field in ("dimension", "m"):
        return {field: max(round(x), 1)}
    return {field: max(float(f"{x:.3g}"), ZETA_RANGE[0])}


def picked_up(
    snapshot: StabilitySnapshot, x: float, y: float, reach: tuple[float, float]
) -> Swap | None:
    """Choose the nearest example, if one is within that reach along x and y."""
    effect = snapshot.effect
    inputs, values = effect.inputs.copy(), effect.curves[:, effect.cut].copy()
    inputs[effect.row], values[effect.row] = effect.new_input, effect.new_curve[effect.cut]
    distances = np.hypot((inputs - x) / reach[0], (values - y) / reach[1])
    if distances[effect.row] <= 1:  # its dot covers the others
        return snapshot.settings.stability.swap
    return Swap(example=int(distances.argmin()) + 1) if distances.min() <= 1 else None


def moved_to(snapshot: StabilitySnapshot, swap: Swap, x: float, y: float) -> Swap:
    """Take the example to input x, and lift its curve to y at the cut."""
    effect, shown = snapshot.effect, snapshot.settings.stability.swap
    # The snapshot may be from before this example was picked up.
    unlifted = effect.curves[min(swap.example, len(effect.curves)) - 1, effect.cut]
    if swap.draw:
        unlifted = effect.new_curve[effect.cut] - shown.lift
    return replace(
        swap, input=_rounded(x, np.ptp(effect.line)), lift=_rounded(y - unlifted, effect.height)
    )


def with_table(settings: LabSettings, table: CurveTable) -> LabSettings:
    """Start afresh, with leave-one-out's λ and a σ that grows with the distances."""
    stability = replace(
        settings.stability,
        table=table,
        sigma=round(0.2 * math.sqrt(table.inputs), 2),
        penalty=None,
        swap=Swap(),
        shown_input=1,
        shown_share=0.5,
    )
    page = "stability" if settings.page == "noise" else settings.page
    return replace(settings, page=page, stability=stability)


def _rounded(value: float, extent: float) -> float:
    return round(float(value), DRAG_DECIMALS - math.floor(math.log10(extent)))
