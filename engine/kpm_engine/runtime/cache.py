"""Remember what functions return, under keys that are derived from their arguments."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, is_dataclass
from hashlib import sha256
from itertools import count
from types import FunctionType, MethodType
from typing import Any, ParamSpec, Protocol, TypeVar
from weakref import ref

import numpy as np

P = ParamSpec("P")
T = TypeVar("T")

DEFAULT_CAPACITY = 24_000_000
BYTES_PER_ENTRY = 2_000
_PLAIN = frozenset({int, float, str, bool, type(None)})


class Memo(Protocol):
    """Returns `function(*args)`, perhaps from memory."""

    def __call__(self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T: ...


@dataclass(eq=False, slots=True)
class _Result:
    value: Any
    size: int = 0  # until it is measured
    last_use: int = 0


class Cache:
    """A memo that is bounded in bytes. Threads may share it, but not while it is trimmed.

    The key is the function and all its arguments, so no input can be forgotten. Arrays count by
    their contents, and must not be changed afterwards. Frozen values count by equality, and any
    other object by its identity. A closure is refused, because it hides some of its inputs.
    """

    def __init__(self, capacity: int = DEFAULT_CAPACITY) -> None:
        self.capacity = capacity
        self.nbytes = 0
        self._results: dict[Hashable, _Result] = {}
        self._in_use: set[_Result] = set()
        self._clock = count()
        self._tokens: dict[int, tuple[ref[Any], Hashable]] = {}

    def __call__(self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Return the stored result, or else compute it. Nothing is stored if the call raises."""
        key = self._key_of_call(function, args, kwargs)
        if (result := self._results.get(key)) is None:
            result = self._results.setdefault(key, _Result(function(*args, **kwargs)))
        return self._use(result)

    def holds(self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> bool:
        return self._key_of_call(function, args, kwargs) in self._results

    def trim(self) -> None:
        """Drop the oldest results down to capacity, sparing those used since the last trim.

        So a result larger than the whole cache still survives while the user works with it.
        """
        for result in self._in_use:
            # A value that reports its own size, such as a path, can grow after it is stored.
            if not result.size or hasattr(result.value, "nbytes"):
                size = BYTES_PER_ENTRY + _size(result.value)
                self.nbytes, result.size = self.nbytes + size - result.size, size
        if self.nbytes > self.capacity:
            for key, result in sorted(self._results.items(), key=lambda item: item[1].last_use):
                if self.nbytes <= self.capacity or result in self._in_use:
                    break
                self.nbytes -= result.size
                del self._results[key]
            self._tokens = {at: kept for at, kept in self._tokens.items() if kept[0]() is not None}
        self._in_use.clear()

    def _use(self, result: _Result) -> Any:
        result.last_use = next(self._clock)
        self._in_use.add(result)
        return result.value

    def _key_of_call(self, function: Any, args: tuple[Any, ...], kwargs: Any) -> Hashable:
        if isinstance(function, MethodType):
            function, args = function.__func__, (function.__self__, *args)
        if isinstance(function, FunctionType) and "<locals>" in function.__qualname__:
            raise TypeError(f"{function.__qualname__} is a closure, so it cannot be cached")
        return function, self._key(args), self._key(tuple(kwargs.items())) if kwargs else ()

    def _key(self, value: Any) -> Hashable:
        kind: Any = type(value)
        if kind in _PLAIN:
            return value
        if kind is tuple or kind is list:
            return tuple([self._key(item) for item in value])
        if kind is not np.ndarray and kind.__hash__ is not object.__hash__:
            return value
        # A token stands in, so that an array is hashed once and a key keeps nothing alive.
        kept = self._tokens.get(id(value))
        if kept is None or kept[0]() is not value:
            token = _digest(value) if kind is np.ndarray else object()
            kept = self._tokens[id(value)] = ref(value), token
        return kept[1]


def _digest(array: np.ndarray[Any, Any]) -> Hashable:
    contents = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    return array.shape, array.dtype.str, sha256(contents.data).digest()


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
