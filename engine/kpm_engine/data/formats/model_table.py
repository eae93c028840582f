"""Read a table of models from any method: a name, a penalty shape, a complexity and a risk."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kpm_engine.data.columns.traits import is_whole
from kpm_engine.data.formats.collector import list_lines
from kpm_engine.data.formats.reading import read_table
from kpm_engine.data.formats.table import Table
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.files import naming
from kpm_engine.runtime.messages import Diagnostic, InputError, quoted_list

MIN_MODELS = 10
MAX_MODELS = 2_000
MAX_VALUE = 1e100
ROLES = {
    "name": ("name", "model", "models", "modelname"),
    "penalty shape": ("pen", "penalty", "shape", "penshape", "penaltyshape"),
    "complexity": ("complexity", "dimension", "dim", "df"),
    "risk": ("risk", "contrast", "loss", "empiricalrisk"),
}


class ModelTableError(InputError):
    """A table of models was opened as if it held points."""


@dataclass(frozen=True, eq=False)
class ModelTable:
    """Models in order of complexity. The penalty shape rises with it."""

    names: tuple[str, ...]
    shape: Array
    complexity: Array
    risk: Array
    diagnostics: tuple[Diagnostic, ...] = ()


def read_model_table(path: Path) -> ModelTable:
    table = read_table(path)
    with naming(str(path)):
        return as_models(table)


def as_models(table: Table) -> ModelTable:
    if table.height > MAX_MODELS:
        raise InputError(f"There are {table.height:,} rows, and the limit is {MAX_MODELS:,}.")
    return _to_table(table, _find_columns(table))


def is_model_header(cells: Sequence[str]) -> bool:
    return {"complexity", "risk"} <= _named_roles(cells).keys()


def _named_roles(header: Sequence[str]) -> dict[str, int]:
    keys = [re.sub(r"[\W_]", "", cell.casefold()) for cell in header]
    found = {role: [i for i, key in enumerate(keys) if key in ROLES[role]] for role in ROLES}
    return {role: places[0] for role, places in found.items() if len(places) == 1}


def _find_columns(table: Table) -> list[int]:
    """Find the columns of the four roles, by their usual order or by their headings."""
    header = [column.heading for column in table.columns]
    named, filled = _named_roles(header), list(range(len(header)))
    if len(filled) == len(ROLES) + 1 and header[0] == "" and any(header):
        filled = filled[1:]  # the row names that R and pandas write
    usual = dict(zip(ROLES, filled, strict=False))
    if len(filled) == len(ROLES) and named.items() <= usual.items():
        return filled
    others = [column for column in filled if column not in named.values()]
    if "name" not in named and len(others) == 1 and is_whole(table.numbers(others[0])):
        named["name"] = others.pop()
    if is_model_header(header) and (not others or "penalty shape" in named):
        return [named.get(role, named["complexity"]) for role in ROLES]
    problem = f"There are {len(filled)} columns."
    if named and others:
        problem = f"It is unclear what the column {header[others[0]]!r} holds."
    raise InputError(
        f"{problem} A table of models has four, in this order or under these headings: "
        f"{', '.join(ROLES)}."
    )


def _to_table(table: Table, columns: list[int]) -> ModelTable:
    roles = list(zip(ROLES, columns, strict=True))[1:]
    values = np.column_stack([_read_values(table, role, index) for role, index in roles])
    lines = table.lines.array
    is_complete = ~np.isnan(values).any(axis=1)
    diagnostics = [*table.diagnostics]
    if not is_complete.all():
        message = f"Left out for a missing value: {list_lines(lines[~is_complete].tolist())}."
        diagnostics.append(Diagnostic("missing-values", message))

    order = np.flatnonzero(is_complete)
    order = order[np.lexsort((values[order, 2], values[order, 1]))]
    is_first = np.diff(values[order, 1], prepend=-np.inf) > 0
    kept, repeats = order[is_first], order[~is_first]
    if len(repeats):
        message = (
            "Of models with equal complexity only the lowest risk counts. "
            f"Left out: {list_lines(lines[repeats].tolist())}."
        )
        diagnostics.append(Diagnostic("repeated-complexity", message))
    if len(kept) < MIN_MODELS:
        raise InputError(
            f"Too few models: {len(kept)} with all their values and a complexity of their own, "
            f"and a slope needs {MIN_MODELS}."
        )
    shape, complexity, risk = values[kept].T
    texts = table.texts(columns[0], slice(None))
    names = tuple(texts[row] or f"line {lines[row]}" for row in kept)
    _check_directions(names, shape, risk)
    return ModelTable(names, shape, complexity, risk, tuple(diagnostics))


def _read_values(table: Table, role: str, index: int) -> Array:
    numbers, lines = table.numbers(index), table.lines.array
    for row in np.flatnonzero(table.has_word(index, gaps_too=False))[:1]:
        cell = table.texts(index, slice(row, row + 1))[0]
        raise InputError(
            f"Line {lines[row]}: the {role} {cell[:40]!r} is not a number. Write it as in 1234.5."
        )
    for line in lines[np.abs(numbers) > MAX_VALUE][:1]:
        raise InputError(f"Line {line}: the {role} is infinite, or beyond ±{MAX_VALUE:g}.")
    return numbers


def _check_directions(names: tuple[str, ...], shape: Array, risk: Array) -> None:
    if len(faults := np.flatnonzero(np.diff(shape) <= 0)):
        pair = quoted_list(names[faults[0] : faults[0] + 2])
        raise InputError(f"The penalty shape must grow with complexity, and does not at {pair}.")
    third = len(risk) // 3
    if risk.min() >= risk[0] or np.median(risk[-third:]) > np.median(risk[:third]):
        raise InputError(
            f"The risk {'is constant' if np.ptp(risk) == 0 else 'rises with complexity'}, so "
            "there is no slope to measure. It must be a loss on the training data: "
            "negate a log-likelihood or a score."
        )
