"""Read Parquet, SPSS, Stata, SAS and R files, each through its own library."""

import warnings
from collections import Counter
from functools import partial
from typing import Any, BinaryIO

import numpy as np
from msgspec.structs import replace

from kpm_engine.data.formats.arrays import Frame, Tree
from kpm_engine.data.formats.frames import (
    Categories,
    Named,
    as_column,
    columns_of,
    spread,
    table_of_columns,
)
from kpm_engine.data.formats.limits import MAX_CELLS, MAX_ROWS, check_bytes, check_shape
from kpm_engine.data.formats.spelling import as_number
from kpm_engine.data.formats.table import Column, Table
from kpm_engine.data.formats.transcript import Transcript
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.extras import import_extra
from kpm_engine.runtime.task import checkpoint

BATCH_ROWS = 500


def read_parquet(file: BinaryIO, transcript: Transcript | None) -> Table:
    parquet = import_extra("pyarrow.parquet", "parquet", "Parquet files").ParquetFile(file)
    _check_parquet(parquet)
    parts = []
    frame = (parquet.schema_arrow.pandas_metadata or {}).get("columns", ())
    factors = {one.get("field_name") for one in frame if one["pandas_type"] == "categorical"}
    for name, values in columns_of(parquet.read(use_threads=False)):
        heading = "index" if name == "__index_level_0__" else name
        parts += spread(heading, values.view(Categories) if name in factors else values)
    return table_of_columns(parts, "Parquet", transcript)


def _check_parquet(parquet: Any) -> None:
    stated = parquet.metadata
    groups = [stated.row_group(k) for k in range(stated.num_row_groups)]
    cells = sum(group.column(k).num_values for group in groups for k in range(group.num_columns))
    check_shape(stated.num_rows, cells // max(stated.num_rows, 1))
    check_bytes(sum(group.total_byte_size for group in groups), unpacked=True)
    # A text that repeats is stored once, so only unpacking it, a little at a time, shows its size.
    types = {field.name: str(field.type) for field in parquet.schema_arrow}
    texts = [n for n, t in types.items() if ("string" in t or "binary" in t) and "dict" not in t]
    size = 0
    for batch in parquet.iter_batches(BATCH_ROWS, None, texts, False) if texts else ():
        checkpoint()
        check_bytes(size := size + batch.nbytes, unpacked=True)


def read_statistical(file: BinaryIO, kind: str, title: str, transcript: Transcript | None) -> Table:
    """Read a `kind` of file that pyreadstat knows. Codes that all have labels are categories."""
    import pyreadstat

    read = partial(getattr(pyreadstat, f"read_{kind}"), file, output_format="dict")
    stated = read(metadataonly=True)[1]
    check_shape(stated.number_rows or 0, stated.number_columns)
    check_bytes((stated.number_rows or 0) * sum(stated.variable_storage_width.values()), True)
    file.seek(0)
    # Portable files do not state their length.
    columns, stated = read(row_limit=min(MAX_ROWS, MAX_CELLS // stated.number_columns) + 1)
    labels, parts = stated.variable_value_labels, []
    for name, values in columns.items():
        column, has_codes = as_column(values), name in labels and isinstance(values[0], str)
        parts.append((name, column.view(Categories) if has_codes else column))
    table = table_of_columns(parts, title, transcript)
    labelled = (
        _with_labels(column, table.numbers(index), labels.get(column.heading, {}))
        for index, column in enumerate(table.columns)
    )
    return replace(table, columns=tuple(labelled))


def _with_labels(column: Column, numbers: Array, labels: dict[Any, str]) -> Column:
    """Name a column's codes. They are kept too, so that any file suits any model's use."""
    if labels.keys() & column.words:
        words = tuple(labels.get(word, word) for word in column.words)
        column = replace(column, words=words, unlabelled_words=column.words)
    names = {n: text for code, text in labels.items() if (n := as_number(str(code))) is not None}
    if names and np.isin(numbers[~np.isnan(numbers)], list(names)).all():
        column = replace(column, declared="text", has_levels=True)
    return replace(column, spellings=tuple(names.items())) if names else column


def read_r(file: BinaryIO) -> Tree:
    """Read the objects in an unpacked .rda or .rds file. No R code is run."""
    rdata = import_extra("rdata", "r", "R files")
    raw = file.read()
    classes = {
        "data.frame": lambda columns, _: Frame(_r_columns("", columns)),
        "factor": _r_factor,
        "Date": partial(_r_dates, 86_400_000),
        "POSIXct": partial(_r_dates, 1_000),
    }
    with warnings.catch_warnings(action="ignore"):
        parsed = rdata.parser.parse_data(raw, extension=".rda" if raw[:2] == b"RD" else ".rds")
        found = rdata.conversion.convert(parsed, classes, default_encoding="utf-8")
    return _r_object(found if isinstance(found, dict) else {"data": found})


def _r_object(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(name): _r_object(one) for name, one in value.items()}
    if hasattr(value, "to_pandas"):  # an array with names
        is_matrix = value.ndim == 2
        return Frame(columns_of(value.to_pandas()), is_matrix) if is_matrix else value.to_numpy()
    if isinstance(value, np.ma.MaskedArray):
        values = value.data.astype(object if value.dtype == bool else float)
        return np.where(value.mask, np.nan, values)
    return as_column(value) if isinstance(value, list) else value


def _r_columns(name: str, value: Any) -> list[Named]:
    """Take a frame's columns apart. One may be a matrix, as spectra are, or another frame."""
    value = _r_object(value)
    if isinstance(value, dict | Frame):
        parts = value.items() if isinstance(value, dict) else value.columns
    elif np.ndim(value) > 1:
        parts = columns_of(value.reshape(len(value), -1))
    else:
        return [(name, value)]
    names = (f"{name}.{key or k}" if name else key for k, (key, _) in enumerate(parts, 1))
    return [c for key, (_, one) in zip(names, parts, strict=True) for c in _r_columns(key, one)]


def _r_dates(unit: int, counts: Any, attributes: Any) -> Any:
    """Turn R's days or seconds since 1970 into dates, given the milliseconds in one."""
    return (_r_object(counts) * float(unit)).round().astype("datetime64[ms]")


def _r_factor(codes: Any, attributes: Any) -> Categories:
    """Number the levels that differ only in letter case, or they would be read as one."""
    seen: Counter[str] = Counter()
    names = []
    for level in attributes["levels"]:
        seen[key := str(level).casefold()] += 1
        names.append(level if seen[key] == 1 else f"{level} ({seen[key]})")
    places = np.nan_to_num(_r_object(codes)).astype(int)
    return as_column([None, *names])[places].view(Categories)
