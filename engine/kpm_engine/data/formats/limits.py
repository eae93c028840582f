"""The limits on a table's size. Each reader checks them before it allocates memory."""

from kpm_engine.runtime.messages import InputError

MAX_ROWS = 2_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 260_000_000
MAX_BYTES = 1_000_000_000
MAX_CLASSES = 50


def check_bytes(size: int, unpacked: bool = False) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"The file {'unpacks to' if unpacked else 'has'} {size / 1e6:,.0f} MB or more, "
            f"and the limit is {MAX_BYTES / 1e6:,.0f} MB."
        )


def check_shape(rows: int, columns: int) -> None:
    check_count(rows, MAX_ROWS, "rows")
    check_count(columns, MAX_COLUMNS, "columns")
    check_count(rows * columns, MAX_CELLS, "cells")


def check_count(count: int, most: int, things: str) -> None:
    if count > most:
        raise InputError(f"The table has {count:,} {things} or more, and the limit is {most:,}.")
