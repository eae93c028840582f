"""The settings through which Play runs, one for each frame."""

import numpy as np
from msgspec.structs import replace

from kpm_engine.data.sources.sources import Generated
from kpm_engine.runtime.messages import InputError
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.explore.snapshot import Snapshot

SWEEPS = {"dim": "D", "sigma": "σ", "size": "n"}
MAX_FRAMES = 50
FRAME_MS = 160
WIDTHS = np.geomspace(3, 0.12, 36)  # times the data's own
SIZES = np.geomspace(30, 2_000, 32).round().astype(int)


def obstacle(snapshot: Snapshot, sweep: str) -> str:
    """Say why that sweep cannot be made, or return nothing if it can."""
    if sweep == "sigma" and snapshot.fit.kernel.width is None:
        return "This kernel has no width to sweep."
    if sweep == "size" and not isinstance(snapshot.settings.source, Generated):
        return "Only a generator's number of points can be swept."
    return ""


def frames_of(settings: Settings, snapshot: Snapshot, sweep: str) -> list[Settings]:
    """List the frames, given the snapshot of these settings. Its axes stay as they are."""
    if reason := obstacle(snapshot, sweep):
        raise InputError(reason)
    view = replace(settings.view, bounds=snapshot.boundary.bounds)
    if sweep == "sigma" and snapshot.plane_name == "metric":
        settings = settings.changed("model", learn_metric=True)  # or the plane would go with it
    still, model = replace(settings, view=view), settings.model
    if sweep == "size":
        # Where labels are hidden, every frame must have some points without one.
        sizes = SIZES + len(snapshot.sample.x) * bool(len(snapshot.sample.x_unlabelled))
        return [replace(still, source=replace(settings.source, size=n)) for n in sizes.tolist()]
    if sweep == "sigma":
        widths = (float(f"{snapshot.default_sigma * share:.3g}") for share in WIDTHS)
        return [replace(still, model=replace(model, sigma=sigma)) for sigma in widths]
    last = len(snapshot.eigenvalues)
    dimensions = np.linspace(1, last, min(last, MAX_FRAMES)).round().astype(int).tolist()
    model = replace(settings.choosing(dim=1).model, balanced=snapshot.model.balanced)
    return [replace(still, model=replace(model, dim=dimension)) for dimension in dimensions]
