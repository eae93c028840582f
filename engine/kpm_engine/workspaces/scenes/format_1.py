"""Convert a scene of format 1. What the user chose or saw stays, and mere defaults move on."""

from typing import Any

from msgspec.structs import replace

from kpm_engine.data.columns.levels import count_levels
from kpm_engine.data.columns.traits import (
    is_remark,
    is_split_column,
    is_text_column,
    is_whole,
    max_classes,
)
from kpm_engine.data.formats.layout import LABEL_NAMES
from kpm_engine.data.formats.spelling import name_key
from kpm_engine.data.formats.table import Table
from kpm_engine.data.sources.data_file import DataFile
from kpm_engine.data.sources.sources import Benchmark
from kpm_engine.workspaces.scenes.scene import Scene

MAX_DIM = 50
LIKELY_NAMES = ("y", "labels", "classes", "outcome", "diagnosis", "species", "variety", "response")


def from_format_1(scene: Scene) -> Scene:
    model = scene.explore.model
    changes: dict[str, Any] = {}
    if not model.balanced and not model.is_set_by_hand:
        changes["balanced"] = None  # format 1 could not say "not set"
    # A λ or a stretch was chosen on a curve that ended at D = 50, and gives its D only there.
    reads_curve = model.dim is None and model.is_set_by_hand and model.rule_name != "auto"
    if reads_curve and model.max_dim is None and not isinstance(scene.explore.source, Benchmark):
        changes["max_dim"] = MAX_DIM
    explore = replace(scene.explore, source=_with_its_label(scene.explore.source))
    spectrum = replace(scene.spectrum, law=_with_its_label(scene.spectrum.law))
    return replace(scene, explore=explore.changed("model", **changes), spectrum=spectrum)


def _with_its_label(source: Any) -> Any:
    """Name the label, which format 1 left to a guess, and say that it holds classes."""
    if not isinstance(source, DataFile):
        return source
    roles, columns = dict(source.roles), source.table.columns
    free = [i for i, c in enumerate(columns) if c.declared != "ignored"]
    if "label" not in roles.values() and (
        free := [i for i in free if roles.get(i, "other") == "other"]
    ):
        roles[_label(source.table, free)] = "label"
    return replace(source, roles=tuple(sorted(roles.items())), task="classification")


def _label(table: Table, free: list[int]) -> int:
    """Find the column that was the label when the scene was saved."""
    keys, most = {i: name_key(table.columns[i].heading) for i in free}, max_classes(table)
    declared = [i for i in free if table.columns[i].declared == "label"]
    if named := declared or [i for i in free if keys[i] in LABEL_NAMES]:
        return named[-1]
    counts = {i: count_levels(table, i, most) for i in free}
    varied = [
        i for i in free if counts[i] > 1 and not (is_split_column(table, i) or is_remark(table, i))
    ]
    last, few = (varied or free)[-1], [i for i in varied if counts[i] <= most]
    texts = [i for i in few if is_text_column(table, i)]
    suited = [i for i in few if i in (last, *texts) or is_whole(table.numbers(i))]
    likely = [i for i in suited if keys[i] in LIKELY_NAMES]
    if "x" in keys.values() or last in texts:
        likely = [i for i in likely if i == last or i in texts]
    return likely[-1] if likely else last if last in suited else (texts or suited or [last])[0]
