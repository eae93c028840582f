"""How large a table may be. Each reader asks before it allocates."""

from kpm_engine.core.messages import InputError

MOST_ROWS = 2_000_000
MOST_COLUMNS = 20_000
MOST_CELLS = 260_000_000
MOST_BYTES = 1_000_000_000


def check_bytes(size: int, unpacked: bool = False) -> None:
    if size > MOST_BYTES:
        raise InputError(
            f"The file {'unpacks to' if unpacked else 'has'} {size / 1e6:,.0f} MB, "
            f"and the limit is {MOST_BYTES / 1e6:,.0f} MB."
        )


def check_shape(rows: int, columns: int) -> None:
    for count, most, things in (
        (rows, MOST_ROWS, "rows"),
        (columns, MOST_COLUMNS, "columns"),
        (rows * columns, MOST_CELLS, "cells"),
    ):
        if count > most:
            raise InputError(
                f"The table has {count:,} {things} or more, and the limit is {most:,}."
            )
