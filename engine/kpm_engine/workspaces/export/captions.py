"""Word the settings behind a figure, so that a reader can make it again."""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import asdict

from kpm_engine.datasets.sources import Generated
from kpm_engine.workspaces.explore.snapshot import Snapshot
from kpm_engine.workspaces.explore.verdict import summary
from kpm_engine.workspaces.scenes.scene import Scene

SYMBOLS = {"sigma": "σ", "penalty": "λ", "size": "points"}
# They choose what is on show, and not what is computed.
UNSAID = ("page", "name")


def caption_of(scene: Scene, snapshot: Snapshot | None) -> str:
    """Describe the workspace on show. `snapshot` is Explore's, if that is the one and has a fit."""
    if scene.workspace == "explore":
        return _of_fit(snapshot) if snapshot else Path(scene.explore.source.name).name
    settings = getattr(scene, scene.workspace)
    if scene.workspace == "labs":
        settings = getattr(settings, settings.page)
    return f"Settings: {_listed(settings)}."


def _of_fit(snapshot: Snapshot) -> str:
    sample, source, kernel = snapshot.sample, snapshot.settings.source, snapshot.fit.kernel
    data = [sample.title, f"{len(sample.x):,} training and {len(sample.x_test):,} test points"]
    if isinstance(source, Generated):
        data.append(f"noise {source.noise:g}, seed {source.seed}")
    model = [f"{kernel.title} kernel", *snapshot.settings.model.variant_names()]
    model[1:1] = [f"σ = {kernel.width:.3g}"] if kernel.width else []
    model += ["on a learned metric"] * snapshot.fit.has_metric
    # A step that hides the classifier or the rule's choice must not give it away here.
    chosen = summary(snapshot) if snapshot.show.choice else f"D = {snapshot.dimension}."
    return f"{', '.join(data)}. {', '.join(model)}. {chosen * snapshot.show.model}".strip()


def _listed(settings: Struct) -> str:
    words = []
    for name, value in asdict(settings).items():
        title = SYMBOLS.get(name, name.replace("_", " "))
        if isinstance(own := getattr(value, "name", None), str):  # a table, or other data
            value = Path(own).name
        if name in UNSAID or value is False or not isinstance(value, str | int | float):
            continue
        text = f"{value:.4g}" if isinstance(value, float) else value
        words.append(title if value is True else f"{title} = {text}")
    return ", ".join(words)
