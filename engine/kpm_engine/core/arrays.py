"""Array types, and a way to work through many rows in bounded memory."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from kpm_engine.core.task import checkpoint

Array = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

BLOCK_ENTRIES = 250_000


def row_blocks(rows: int, columns: int) -> Iterator[slice]:
    """Cut a rows × columns computation into blocks of a few megabytes, each one cancellable."""
    height = max(1, BLOCK_ENTRIES // max(columns, 1))
    for start in range(0, rows, height):
        checkpoint()
        yield slice(start, start + height)
