"""The variance made visible: the boundaries that fresh samples give, at the D on show."""

from collections.abc import Iterator

from msgspec import structs

from kpm_engine.data.dataset import Dataset
from kpm_engine.data.sources.sources import Generated
from kpm_engine.machine.compilation import compile_settings
from kpm_engine.machine.fitting import fit
from kpm_engine.plotting.field import contour_line
from kpm_engine.plotting.marks import Plot, Stroke
from kpm_engine.plotting.palette import Ink
from kpm_engine.plotting.plane import Slice
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.cache import Cache
from kpm_engine.runtime.task import announce_slow_work, part_of
from kpm_engine.workspaces.explore.picture.regions import trace
from kpm_engine.workspaces.explore.request import Request
from kpm_engine.workspaces.explore.snapshot import Part, Snapshot

SAMPLES = 20
MOST_CACHED = 2_000  # points in a sample; the fits of larger ones are not kept
THIN = Stroke(Ink.ACCENT, 1.1)


def can_resample(snapshot: Snapshot) -> bool:
    is_drawn = isinstance(snapshot.plane, Slice) and not snapshot.is_wide
    return is_drawn and isinstance(snapshot.settings.source, Generated)


def fresh_sample(request: Request, number: int, size: int | None = None) -> Dataset:
    """Draw from the generator on show, with a seed that the user will not come upon."""
    source = request.settings.source
    assert isinstance(source, Generated)
    seed = 1_000_003 * (source.seed + 1) + number
    return request.cache(structs.replace(source, seed=seed, size=size or source.size).load)


def _boundaries(request: Request, snapshot: Snapshot) -> Iterator[list[Array]]:
    plane, model, lines = snapshot.plane, snapshot.model, list[Array]()
    if not (request.view.resampled and can_resample(snapshot) and isinstance(plane, Slice)):
        return
    model = structs.replace(model, dim=snapshot.dimension) if snapshot.shows_machine else model
    for number in range(SAMPLES):
        with part_of("Resampling", number, SAMPLES):
            cache = request.cache if snapshot.size <= MOST_CACHED else Cache()
            sample, spec = compile_settings(model, fresh_sample(request, number), cache)
            result = fit(sample, spec, cache)
            lines.append(
                trace(result, plane, snapshot.boundary.bounds, Cache(), is_quick=True).line
            )
        yield [*lines]
        announce_slow_work()


RESAMPLED = Part(_boundaries)


def add_resampled(plot: Plot, snapshot: Snapshot) -> None:
    if (lines := snapshot.get(RESAMPLED)) is not None:
        for number, line in enumerate(lines, 1):
            plot.marks[f"sample {number}"] = contour_line(
                line, THIN, 0.45 * snapshot.opacity(RESAMPLED)
            )
        plot.legend.append((THIN, f"{len(lines)} fresh samples"))
