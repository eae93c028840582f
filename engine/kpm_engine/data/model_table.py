"""Read a table of models from any method: a name, a penalty shape, a complexity and a risk."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kpm_engine.core.arrays import Array
from kpm_engine.core.messages import InputError, Notice, quoted_list
from kpm_engine.data.delimited import Row, filled_columns, naming, read_rows
from kpm_engine.data.spelling import MISSING, as_number

FEWEST_MODELS = 10
MOST_MODELS = 2_000
LARGEST_VALUE = 1e100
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
    """In order of complexity, with which the shape rises."""

    names: tuple[str, ...]
    shape: Array
    complexity: Array
    risk: Array
    notices: tuple[Notice, ...] = ()


def read_model_table(path: Path) -> ModelTable:
    with naming(path):
        rows = read_rows(path)
        if len(rows) > MOST_MODELS + 1:
            raise InputError(f"There are {len(rows):,} rows, and the limit is {MOST_MODELS:,}.")
        filled, first = filled_columns(rows), rows[0][1]
        words = [c for c in first if c.casefold() not in MISSING and as_number(c) is None]
        # The first row of a table with no header holds at most one word: its name.
        has_header = len(words) > 1
        columns = _find_columns(first if has_header else [""] * len(first), filled)
        return _to_table(rows[has_header:], columns)


def is_model_header(cells: list[str]) -> bool:
    return {"complexity", "risk"} <= _named_roles(cells).keys()


def _named_roles(header: list[str]) -> dict[str, int]:
    keys = [re.sub(r"[\W_]", "", cell.casefold()) for cell in header]
    found = {role: [i for i, key in enumerate(keys) if key in ROLES[role]] for role in ROLES}
    return {role: places[0] for role, places in found.items() if len(places) == 1}


def _find_columns(header: list[str], filled: list[int]) -> list[int]:
    """The columns of the four roles: by their headings, and the others in order."""
    named = _named_roles(header)
    if len(filled) == len(ROLES) + 1 and header[0] == "" and any(header):
        filled = filled[1:]  # the row names that R and pandas write
    others = [column for column in filled if column not in named.values()]
    if len(filled) == len(ROLES):
        return [named[role] if role in named else others.pop(0) for role in ROLES]
    if is_model_header(header) and (len(named) == len(ROLES) or len(others) <= 1):
        complexity = named["complexity"]
        if "name" not in named and others:
            named["name"] = others.pop()
        if not others or len(named) == len(ROLES):
            return [named.get(role, complexity) for role in ROLES]
    raise InputError(
        f"There are {len(filled)} columns. A table of models has four, in this order or under "
        f"these headings: {', '.join(ROLES)}."
    )


def _to_table(rows: list[Row], columns: list[int]) -> ModelTable:
    values = np.array([list(_read_values(row, columns)) for row in rows]).reshape(-1, 3)
    lines = np.array([line for line, _ in rows])
    is_whole = ~np.isnan(values).any(axis=1)
    notices = []
    if not is_whole.all():
        message = f"Left out for a missing value: {_lines(lines[~is_whole].tolist())}."
        notices.append(Notice("missing-values", message))

    order = np.flatnonzero(is_whole)
    order = order[np.lexsort((values[order, 2], values[order, 1]))]
    is_first = np.diff(values[order, 1], prepend=-np.inf) > 0
    kept, repeats = order[is_first], order[~is_first]
    if len(repeats):
        message = (
            "Of models with equal complexity only the lowest risk counts. "
            f"Left out: {_lines(sorted(lines[repeats].tolist()))}."
        )
        notices.append(Notice("repeated-complexity", message))
    if len(kept) < FEWEST_MODELS:
        raise InputError(
            f"Too few models: {len(kept)} with all their values and a complexity of their own, "
            f"and a slope needs {FEWEST_MODELS}."
        )
    shape, complexity, risk = values[kept].T
    names = tuple(rows[row][1][columns[0]] or f"line {lines[row]}" for row in kept)
    _check_directions(names, shape, risk)
    return ModelTable(names, shape, complexity, risk, tuple(notices))


def _read_values(row: Row, columns: list[int]) -> Iterator[float]:
    line, cells = row
    for role, column in list(zip(ROLES, columns, strict=True))[1:]:
        cell = cells[column]
        number = np.nan if cell.casefold() in MISSING else as_number(cell)
        if number is None:
            raise InputError(
                f"Line {line}: the {role} {cell[:40]!r} is not a number. Write it as in 1234.5."
            )
        if abs(number) > LARGEST_VALUE:
            raise InputError(f"Line {line}: the {role} is infinite, or beyond ±{LARGEST_VALUE:g}.")
        yield number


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


def _lines(numbers: list[int]) -> str:
    listed = ", ".join(map(str, numbers[:8])) + (" and more" if len(numbers) > 8 else "")
    return f"line {listed}" if len(numbers) == 1 else f"lines {listed}"
