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
SUMMARY_NAMES = ("total", "totals", "sum")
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
        has_header = _is_header([first[column] for column in filled])
        body = rows[has_header:]
        return _to_table(
            body, _find_columns(first if has_header else [""] * len(first), filled, body)
        )


def _is_header(cells: list[str]) -> bool:
    """All words, or the column numbers that pandas writes."""
    cells = [cell for cell in cells if cell]
    return cells == list(map(str, range(len(cells)))) or all(as_number(c) is None for c in cells)


def is_model_header(cells: list[str]) -> bool:
    return {"complexity", "risk"} <= _named_roles(cells).keys()


def _named_roles(header: list[str]) -> dict[str, int]:
    keys = [re.sub(r"[\W_]", "", cell.casefold()) for cell in header]
    found = {role: [i for i, key in enumerate(keys) if key in ROLES[role]] for role in ROLES}
    return {role: places[0] for role, places in found.items() if len(places) == 1}


def _find_columns(header: list[str], filled: list[int], body: list[Row]) -> list[int]:
    """The columns of the four roles: in their usual order, or by their headings."""
    named = _named_roles(header)
    if len(filled) == len(ROLES) + 1 and header[0] == "" and any(header):
        filled = filled[1:]  # the row names that R and pandas write
    usual = dict(zip(ROLES, filled, strict=False))
    if len(filled) == len(ROLES) and named.items() <= usual.items():
        return filled
    others = [column for column in filled if column not in named.values()]
    if "name" not in named and len(others) == 1:
        numbers = (as_number(cells[others[0]]) for _, cells in body)
        if all(number is None or number.is_integer() for number in numbers):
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


def _to_table(rows: list[Row], columns: list[int]) -> ModelTable:
    if rows and (last := rows[-1][1][columns[0]]).casefold() in SUMMARY_NAMES:
        raise InputError(
            f"Line {rows[-1][0]}, {last!r}, looks like a summary. Remove or rename it."
        )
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
