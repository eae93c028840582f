"""Read Parquet, SPSS, Stata and R files, each through its own library."""

import warnings
from collections import Counter
from collections.abc import Iterable
from functools import partial
from typing import Any, BinaryIO

import numpy as np
from msgspec.structs import replace

from kpm_engine.data.formats.frames import Named, as_objects, columns_of, table_of_columns
from kpm_engine.data.formats.limits import check_bytes, check_shape
from kpm_engine.data.formats.table import Column, Table
from kpm_engine.data.formats.transcript import Transcript
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.extras import import_extra
from kpm_engine.runtime.messages import Diagnostic, InputError, quoted_list

R_DATES = {"Date": 86_400_000, "POSIXct": 1_000}  # the milliseconds in each one's unit


def read_parquet(file: BinaryIO, transcript: Transcript | None) -> Table:
    parquet = import_extra("pyarrow.parquet", "parquet", "Parquet files").ParquetFile(file)
    stated = parquet.metadata
    check_shape(stated.num_rows, stated.num_columns)
    groups = map(stated.row_group, range(stated.num_row_groups))
    check_bytes(sum(group.total_byte_size for group in groups), unpacked=True)
    parts = columns_of(parquet.read(use_threads=False))
    named = [("index" if name == "__index_level_0__" else name, values) for name, values in parts]
    return table_of_columns(named, "Parquet", transcript)


def read_statistical(file: BinaryIO, kind: str, transcript: Transcript | None) -> Table:
    """Read an "SPSS" or a "Stata" file. A column whose codes all have labels is categorical."""
    import pyreadstat

    read = pyreadstat.read_sav if kind == "SPSS" else pyreadstat.read_dta
    stated = read(file, metadataonly=True, output_format="dict")[1]
    check_shape(stated.number_rows or 0, stated.number_columns)
    check_bytes((stated.number_rows or 0) * sum(stated.variable_storage_width.values()), True)
    file.seek(0)
    columns, stated = read(file, output_format="dict")
    parts = [(name, _narrowest(values)) for name, values in columns.items()]
    table, labels = table_of_columns(parts, kind, transcript), stated.variable_value_labels
    labelled = (
        _with_labels(column, table.numbers(index), labels.get(column.heading, {}))
        for index, column in enumerate(table.columns)
    )
    return replace(table, columns=tuple(labelled))


def _with_labels(column: Column, numbers: Array, labels: dict[Any, str]) -> Column:
    """Name a column's codes. They stay numbers too, so that any file suits any model's use."""
    names = {float(code): text for code, text in labels.items() if isinstance(code, int | float)}
    if not names:
        return column
    is_coded = np.isin(numbers[~np.isnan(numbers)], list(names)).all()
    return replace(column, spellings=tuple(names.items()), declared="text" if is_coded else None)


def read_r(file: BinaryIO, chosen: str | None, transcript: Transcript | None) -> Table:
    """Read a data frame or a matrix from an unpacked .rda or .rds file. No R code is run."""
    rdata = import_extra("rdata", "r", "R files")
    raw = file.read()
    is_workspace = raw.startswith(b"RD")
    with warnings.catch_warnings(action="ignore"):
        parsed = rdata.parser.parse_data(raw, extension=".rda" if is_workspace else ".rds")
        dates = {name: partial(_r_dates, unit) for name, unit in R_DATES.items()}
        classes = {**rdata.conversion.DEFAULT_CLASS_MAP, **dates}
        found = rdata.conversion.convert(parsed, classes, default_encoding="utf-8")
    objects = found if isinstance(found, dict) else {"data": found}
    frames = {
        str(name): one for name, one in objects.items() if len(getattr(one, "shape", ())) == 2
    }
    if not frames:
        raise InputError("This R file holds no data frame or matrix.")
    if chosen is not None and chosen not in frames:
        raise InputError(f"There is no table {chosen!r}. There are {quoted_list([*frames])}.")
    name = chosen or max(frames, key=lambda name: ("test" not in name.lower(), frames[name].size))
    others = [other for other in frames if other != name and chosen is None]
    table = table_of_columns(_r_columns(frames[name]), "R", transcript)
    unused = Diagnostic("unused-arrays", f"The table is {name!r}. Not read: {quoted_list(others)}.")
    return replace(
        table,
        reading=replace(table.reading, sheet=name),
        sheets=tuple(frames),
        diagnostics=(unused,) if others else (),
    )


def _r_dates(unit: int, counts: Any, attributes: Any) -> Any:
    """Turn R's days or seconds since 1970 into dates."""
    return np.ma.filled(counts * float(unit), np.nan).round().astype("datetime64[ms]")


def _r_columns(frame: Any) -> list[Named]:
    if hasattr(frame, "to_pandas"):  # a matrix with names
        frame = frame.to_pandas()
    for name in getattr(frame, "columns", ()):
        if hasattr(column := frame[name], "cat"):
            frame[name] = column.cat.rename_categories(_told_apart(column.cat.categories))
    return columns_of(frame)


def _told_apart(levels: Iterable[object]) -> list[str]:
    """Number a factor's levels that differ only in letter case, or they would be read as one."""
    seen: Counter[str] = Counter()
    names = []
    for level in map(str, levels):
        seen[key := level.casefold()] += 1
        names.append(level if seen[key] == 1 else f"{level} ({seen[key]})")
    return names


def _narrowest(values: list[Any]) -> np.ndarray:
    is_numeric = set(map(type, values)) <= {int, float, type(None)}
    return np.array(values, dtype=float) if is_numeric else as_objects(values)
