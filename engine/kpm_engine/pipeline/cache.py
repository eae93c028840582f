"""Results of stages by key, bounded in bytes."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import is_dataclass
from typing import Any, TypeVar

T = TypeVar("T")

DEFAULT_CAPACITY = 24_000_000
BYTES_PER_ENTRY = 2_000


class Cache:
    def __init__(self, capacity: int = DEFAULT_CAPACITY) -> None:
        self.capacity = capacity
        self._values: OrderedDict[Hashable, Any] = OrderedDict()
        self._sizes: dict[Hashable, int] = {}
        self._in_use: set[Hashable] = set()
        self.before_slow_work: Callable[[], None] | None = None

    @property
    def nbytes(self) -> int:
        return sum(self._sizes.values())

    def __contains__(self, key: Hashable) -> bool:
        return key in self._values

    def get(self, key: Hashable, compute: Callable[[], T], is_slow: bool = False) -> T:
        """The stored value, else the computed one. Nothing is stored if `compute` raises."""
        if key not in self._values:
            if is_slow and self.before_slow_work is not None:
                self.before_slow_work()
            self._values[key] = compute()
        self._values.move_to_end(key)
        self._in_use.add(key)
        return self._values[key]

    def trim(self) -> None:
        """Drop the oldest values down to capacity, sparing those used since the last trim.

        So a result larger than the whole cache still survives while the user works with it.
        """
        for key in self._in_use:
            value = self._values[key]
            # A value that reports its own size, such as a path, can grow after it is stored.
            if key not in self._sizes or hasattr(value, "nbytes"):
                self._sizes[key] = BYTES_PER_ENTRY + _size(value)
        excess = self.nbytes - self.capacity
        for key in list(self._values):
            if excess <= 0 or key in self._in_use:
                break
            excess -= self._sizes.pop(key)
            del self._values[key]
        self._in_use.clear()


def _size(value: Any) -> int:
    if hasattr(value, "nbytes"):
        return int(value.nbytes)
    if is_dataclass(value):
        return sum(map(_size, vars(value).values()))
    if isinstance(value, dict):
        return sum(map(_size, value.values()))
    if isinstance(value, tuple | list):
        return sum(map(_size, value))
    return 0
