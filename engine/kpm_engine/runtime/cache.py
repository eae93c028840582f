"""Results of stages by key, bounded in bytes."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, is_dataclass
from itertools import count
from typing import Any, TypeVar

T = TypeVar("T")

DEFAULT_CAPACITY = 24_000_000
BYTES_PER_ENTRY = 2_000


@dataclass(eq=False, slots=True)
class _Entry:
    value: Any
    size: int = 0  # until it is measured
    last_use: int = 0


class Cache:
    """Keys are deep tuples and slow to hash, so each use looks its key up only once."""

    def __init__(self, capacity: int = DEFAULT_CAPACITY) -> None:
        self.capacity = capacity
        self.nbytes = 0
        self._entries: dict[Hashable, _Entry] = {}
        self._in_use: set[_Entry] = set()
        self._clock = count()
        self.before_slow_work: Callable[[], None] | None = None

    def __contains__(self, key: Hashable) -> bool:
        return key in self._entries

    def get(self, key: Hashable, compute: Callable[[], T], is_slow: bool = False) -> T:
        """The stored value, else the computed one. Nothing is stored if `compute` raises."""
        if (entry := self._entries.get(key)) is None:
            if is_slow and self.before_slow_work is not None:
                self.before_slow_work()
            entry = self._entries.setdefault(key, _Entry(compute()))
        entry.last_use = next(self._clock)
        self._in_use.add(entry)
        return entry.value

    def trim(self) -> None:
        """Drop the oldest values down to capacity, sparing those used since the last trim.

        So a result larger than the whole cache still survives while the user works with it.
        """
        for entry in self._in_use:
            # A value that reports its own size, such as a path, can grow after it is stored.
            if not entry.size or hasattr(entry.value, "nbytes"):
                size = BYTES_PER_ENTRY + _size(entry.value)
                self.nbytes, entry.size = self.nbytes + size - entry.size, size
        if self.nbytes > self.capacity:
            for key, entry in sorted(self._entries.items(), key=lambda item: item[1].last_use):
                if self.nbytes <= self.capacity or entry in self._in_use:
                    break
                self.nbytes -= entry.size
                del self._entries[key]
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
