"""The command `spectrum` on a table with no label."""

import argparse
import json
from contextlib import suppress
from itertools import chain
from pathlib import Path

from msgspec.structs import replace

from kpm_engine.cli.progress import progress_bars
from kpm_engine.data.columns.roles import assign_roles
from kpm_engine.data.formats.writing import save_rows
from kpm_engine.data.sources.data_file import DataFile
from kpm_engine.runtime.cache import Cache
from kpm_engine.runtime.files import check_target
from kpm_engine.runtime.messages import InputError
from kpm_engine.theory.settings import SpectrumSettings
from kpm_engine.theory.table_spectrum import LEVEL
from kpm_engine.workspaces.spectrum import table


def as_unlabelled(source: DataFile) -> DataFile:
    """Take the table as having no label, unless it has a column of classes."""
    with suppress(InputError):
        if assign_roles(source.table, source.roles, source.task).task != "regression":
            return source
    return replace(source, task="no label")


def run(settings: SpectrumSettings, arguments: argparse.Namespace) -> None:
    for flag in ("n", "repeats", "confidence"):
        if getattr(arguments, flag) is not None:
            raise InputError(
                f"--{flag} does not apply to a table with no label: every row is used."
            )
    if arguments.coordinates is not None:
        check_target(arguments.coordinates, [".csv"], [Path(arguments.law)])
    with progress_bars():
        snapshot = table.compute(replace(settings, sigma=arguments.sigma), Cache())
        if arguments.coordinates is not None:
            listing = table.rows_listing(snapshot)
            save_rows(arguments.coordinates, chain([listing.header], listing.records()))
    spectrum, data = snapshot.spectrum, snapshot.data
    result = {
        "n": len(data.x),
        "n_features": data.x.shape[1],
        "sigma": snapshot.settings.make_kernel(snapshot.suitable_width).width,
        "empirical": spectrum.eigenvalues.tolist(),
        "empirical_tails": spectrum.tails.tolist(),
        "intervals": spectrum.intervals.tolist(),
        "angles": spectrum.angles.tolist(),
        "trusted": spectrum.trusted,
        **dict.fromkeys(["true", "errors", "truth", "true_tails", "reconstruction_errors"]),
        "bounds": [],
        "warnings": [diagnostic.as_dict() for diagnostic in data.diagnostics],
    }
    print(json.dumps(result) if arguments.json else _describe(snapshot))


def _describe(snapshot: table.TableSnapshot) -> str:
    spectrum, data = snapshot.spectrum, snapshot.data
    headings = ("eigenvalue", f"{LEVEL:.0%} from", "to", "error left", "turn (°)")
    rows = zip(
        spectrum.eigenvalues, *spectrum.intervals.T, spectrum.tails, spectrum.angles, strict=True
    )
    return "\n".join(
        [
            f"{data.title}, with no label. Features: {data.x.shape[1]:,}. {snapshot.summary}",
            "",
            f"{'j':>3}" + "".join(f"{heading:>12}" for heading in headings),
            *(f"{j:>3}" + "".join(f"{v:>12.4g}" for v in row) for j, row in enumerate(rows, 1)),
            *(f"Warning: {diagnostic.message}" for diagnostic in data.diagnostics),
        ]
    )
