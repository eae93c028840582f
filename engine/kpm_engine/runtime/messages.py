"""The engine's errors, which stop the work, and its warnings, which come with a result."""

import math
from dataclasses import dataclass
from numbers import Integral, Real


class InputError(ValueError):
    """The data or a setting cannot be used. The message is one line that names the cause."""


class SettingError(InputError):
    """A value is out of range. `name` is kept apart, so that the window can use its own label."""

    def __init__(self, name: str, demand: str) -> None:
        super().__init__(name, demand)
        self.name, self.demand = name, demand

    def __str__(self) -> str:
        return f"{self.name} {self.demand}"


@dataclass(frozen=True)
class Remedy:
    """A change to one of the model's settings that may resolve a warning."""

    text: str
    setting: str
    value: str | int | bool


@dataclass(frozen=True)
class Diagnostic:
    """A warning about a result. Programs rely on `code`; `message` is for people."""

    code: str
    message: str
    remedies: tuple[Remedy, ...] = ()
    is_doubt: bool = True  # False if it only says what the program did

    @property
    def sentence(self) -> str:
        return f"{'Warning' if self.is_doubt else 'Note'}: {self.message}"

    def as_dict(self) -> dict[str, str]:
        return {"code": self.code, "message": self.message}


def require_whole(name: str, value: object, low: int, high: float = math.inf) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        span = f"of at least {low:,}" if high == math.inf else f"from {low:,} to {high:,}"
        raise SettingError(name, f"must be a whole number {span}, not {value!r}.")


def require_number(name: str, value: object, low: float, high: float) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        raise SettingError(name, f"must be a number from {low:g} to {high:g}, not {value!r}.")


def require_one_of(name: str, value: object, options: list[str]) -> None:
    if not isinstance(value, str) or value not in options:
        raise SettingError(name, f"must be one of {', '.join(options)}, not {value!r}.")


def quoted_list(names: list[str] | tuple[str, ...], most: int = 12) -> str:
    listed = ", ".join(repr(name) for name in names[:most])
    return listed if len(names) <= most else f"{listed} and {len(names) - most:,} more"
