"""Convert what format 2 stored. A model keeps giving exactly the answers that it gave."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from kpm_engine.basis.registry import KERNELS
from kpm_engine.data.columns.encoding import Encoding
from kpm_engine.data.far_rows import Coverage, indicators_of
from kpm_engine.data.sources.data_file import DataFile
from kpm_engine.results.stored.model import StoredModel
from kpm_engine.runtime.arrays import Numbers
from kpm_engine.runtime.messages import InputError
from kpm_engine.workspaces.scenes.scene import Scene, name_the_tab

NARROWING = 3.0  # a regression's kernel was a mixture of k(z, z′) and k(3z, 3z′)


def scene_from_format_2(scene: Scene) -> Scene:
    """Free the kernel, since format 2 could not tell the Gaussian from no choice at all."""
    if scene.explore.model.kernel == "gaussian":
        scene = replace(scene, explore=scene.explore.changed("model", kernel=None))
    return replace(scene, worksheet=scene.worksheet.with_scenes(scene_from_format_2))


def with_label_of(model: StoredModel | None, scene: Scene) -> Scene:
    """Name the label and the task that format 2 guessed, where today's guess is another."""
    source = scene.explore.source
    if model is None or not isinstance(source, DataFile):
        return scene
    label = [column.number for column in source.table.columns].index(model.encoding.label.number)
    with suppress(InputError):
        today = source.meaning()
        if today.label == label and (today.amounts is None) == bool(model.class_names):
            return scene
    roles = tuple(sorted({**dict(source.roles), label: "label"}.items()))
    task = "classification" if model.class_names else "regression"
    return replace(scene, explore=scene.explore.changed("source", roles=roles, task=task))


def model_from_format_2(
    plain: dict[str, Any], scene: dict[str, Any] | None, find: Callable[[str], Numbers]
) -> dict[str, Any]:
    """Convert a model's keys, given those of its scene and a way to find an array by its name."""
    anchors, expansion = (find(plain[key]).array for key in ("anchors", "expansion"))
    kernels, rows, factors, start = [], list[int](), [], 0
    for old in plain["kernels"]:
        for metric, share in _metrics(old, find):
            same = {key: old[key] for key in ("name", "parameters", "anchors")}
            kernels.append(same | {"metric": metric})
            rows += range(start, start + old["anchors"])
            factors += [share] * old["anchors"]
        start += old["anchors"]
    old, encoding = plain["coverage"], msgspec.convert(plain["encoding"], Encoding)
    known, low, high = (find(old[key]) for key in ("known", "low", "high"))
    spread = Coverage.around(
        known.array[: old["sampled"]], low.array, high.array, indicators_of(encoding)
    )
    return plain | {
        "kernels": kernels,
        "anchors": Numbers(anchors[rows]),
        "expansion": Numbers(expansion[rows] * np.c_[factors]),
        "coverage": msgspec.structs.asdict(replace(spread, limit=old["limit"])),
        "known_rows": known,
        "link": None if plain["class_names"] else {},
        "method": "average" if _was_average(plain, scene, expansion.shape[1]) else "projection",
    }


def _was_average(model: dict[str, Any], scene: dict[str, Any] | None, functions: int) -> bool:
    asked = (scene or {}).get("explore", {}).get("model", {})
    by_hand = [asked.get(key) is not None for key in ("dim", "penalty", "stretch", "norm_bound")]
    is_asked_for = asked.get("select") == "auto" and not any(by_hand)
    return is_asked_for or functions > max(model["dimensions"])


def _metrics(
    kernel: dict[str, Any], find: Callable[[str], Numbers]
) -> list[tuple[dict[str, Any] | None, float]]:
    """List the metrics of today's kernels that add up to this one, each with its share."""
    if kernel.get("stretches") is None:
        return [(None, 1.0)]
    if (old := kernel.get("warp")) is None:
        same = {key: kernel[key] for key in ("stretches", "mixing")}
        return [(same | {"is_half_plain": True}, 1.0)]
    keys = ("centres", "widths", "gains", "shifts", "shares", "means")
    centres, widths, gains, shifts, shares, means = (find(old[key]).array for key in keys)
    arrays = (centres, widths, shares * gains, shares * shifts - means, 1 - shares)
    warp = {"warp": "arcsinh", "warp_arrays": [*map(Numbers, arrays)]}
    stretches = find(kernel["stretches"]).array
    narrow = old["narrow_share"] if KERNELS[kernel["name"]].is_radial else 0.0
    parts = ((1.0, 1 - narrow), (NARROWING, narrow))
    return [(warp | {"stretches": Numbers(k * stretches)}, share) for k, share in parts if share]


def views_from_format_2(plain: Any) -> None:
    """Convert the tabs of a scene and of its lessons. One that was only the default closes."""
    if isinstance(plain, dict) and isinstance(view := plain.get("view"), dict):
        is_set = {"penalty": plain.get("model", {}).get("penalty"), "columns": view.get("column")}
        if not is_set.get(view.get("study", ""), True):
            view["study"] = ""
        name_the_tab(view)
    elif isinstance(plain, dict | list):
        for part in plain.values() if isinstance(plain, dict) else plain:
            views_from_format_2(part)
