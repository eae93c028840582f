"""What any worker reports besides its results."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Progress:
    activity: str
    fraction: float


@dataclass(frozen=True)
class Failure:
    settings: Any  # those of the request
    error: Exception
