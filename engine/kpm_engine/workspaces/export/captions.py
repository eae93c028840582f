"""Word the settings behind a figure, so that a reader can make it again."""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import asdict

from kpm_engine.data.sources.sources import Generated
from kpm_engine.theory.settings import SpectrumSettings
from kpm_engine.workspaces.explore.choosing.verdict import summary
from kpm_engine.workspaces.explore.snapshot import Snapshot
from kpm_engine.workspaces.scenes.scene import Scene

SYMBOLS = {"sigma": "σ", "penalty": "λ"}
# They choose what is on show, and not what is computed.
UNSAID = ("name", "more_plots", "close_up", "shown_input", "shown_share")


def caption_of(scene: Scene, snapshot: Snapshot | None) -> str:
    """Describe the workspace on show. `snapshot` is Explore's, if that is the one and has a fit."""
    if scene.workspace == "explore":
        return _of_fit(snapshot) if snapshot else Path(scene.explore.source.name).name
    if scene.workspace == "spectrum":
        return _of_spectrum(scene.spectrum)
    settings = getattr(scene, scene.workspace)
    if scene.workspace == "labs":
        settings = getattr(settings, settings.page)
    return f"Settings: {_listed(settings)}."


def kernel_of(settings: SpectrumSettings, usual_sigma: float | None = None) -> str:
    sigma = settings.sigma or usual_sigma
    kernel = settings.make_kernel(sigma or 1.0)
    width = f", σ = {sigma:.3g}" if sigma else ", with the σ that suits the data"
    return f"{'Centred ' * settings.centred}{kernel.title} kernel{width * bool(kernel.width)}"


def _of_spectrum(settings: SpectrumSettings) -> str:
    law = Path(settings.subject).name
    if not settings.is_table:
        law = f"Law {law}, scale {settings.scale:g}, n = {settings.n:,}, seed {settings.seed}"
    bounds = f" d = {settings.d}, confidence {settings.confidence:g}."
    return f"{law}. {kernel_of(settings)}.{bounds * (settings.shown_page == 'bounds')}"


def _of_fit(snapshot: Snapshot) -> str:
    sample, source, kernel = snapshot.sample, snapshot.settings.source, snapshot.fit.kernel
    data = [sample.title, f"{len(sample.x):,} training and {len(sample.x_test):,} test points"]
    if isinstance(source, Generated):
        data.append(f"noise {source.noise:g}, seed {source.seed}")
    model = [f"{kernel.title} kernel", *snapshot.settings.model.variant_names()]
    model[1:1] = [f"σ = {kernel.width:.3g}"] if kernel.width else []
    model += ["on a learned metric"] if kernel.has_metric else []
    # A step that hides the classifier or the rule's choice must not give it away here.
    chosen = summary(snapshot) if snapshot.show.choice else f"D = {snapshot.dimension}."
    own = "" if snapshot.fit.kernel_shares else f"{', '.join(model)}."  # or the summary names them
    return " ".join(
        filter(None, [f"{', '.join(data)}.", own, chosen if snapshot.show.model else ""])
    )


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
