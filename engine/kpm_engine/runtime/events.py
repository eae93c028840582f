"""Define what a workspace asks of its worker, and the events that the worker sends back."""

from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar


class WorkspaceSettings(Protocol):
    """Holds all that the user has chosen in one workspace, as a frozen value."""

    @property
    def subject(self) -> str:
        """Return the name of the data."""


class WorkspaceResult(Protocol):
    """Holds what has been computed so far for one request."""

    @property
    def settings(self) -> WorkspaceSettings:
        """Return the settings of that request."""

    @property
    def is_finished(self) -> bool:
        """Return whether this is the request's last result."""


SettingsT = TypeVar("SettingsT", bound=WorkspaceSettings)
ResultT = TypeVar("ResultT", bound=WorkspaceResult)


@dataclass(frozen=True)
class Progress:
    activity: str
    fraction: float


@dataclass(frozen=True)
class Failure(Generic[SettingsT]):
    settings: SettingsT  # of the request that failed
    error: Exception
