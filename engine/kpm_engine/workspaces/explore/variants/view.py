"""Define what a variant adds to Explore: a comparison, and the words and marks that show it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from kpm_engine.machine.settings import ModelSettings
from kpm_engine.plotting.marks import Plot
from kpm_engine.workspaces.explore.measures.held_out import TEST, error_on_test_rows
from kpm_engine.workspaces.explore.request import Request
from kpm_engine.workspaces.explore.snapshot import Part, Snapshot, Study

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class VariantView(Generic[T]):
    """The functions are called only while the variant is in use, with the value of its part."""

    is_in_use: Callable[[ModelSettings], bool]
    part: Part[T]
    caption: Callable[[Snapshot, T], str] = lambda *_: ""  # for the line above the boundary
    remark: Callable[[Snapshot, T], str] = lambda *_: ""  # for the status line
    mark_boundary: Callable[[Plot, Snapshot, T], None] = lambda *_: None
    mark_risk: Callable[[Plot, Snapshot, T], None] = lambda *_: None
    studies: tuple[Study, ...] = ()

    def values(self, snapshot: Snapshot) -> list[T]:
        """List the part's value, which may be stale, or nothing if the variant has none to show."""
        found = snapshot.get(self.part)
        return [] if found is None or not self.is_in_use(snapshot.settings.model) else [found]


def error_under(request: Request, model: ModelSettings) -> float | None:
    """Measure the test error that other settings would give."""
    return error_on_test_rows(request, request.fit(request.spec(model)))


def shown_error(snapshot: Snapshot) -> float | None:
    """Return the test error of the model on show, unless it is hidden or not yet known."""
    found = snapshot.current(TEST)
    return found.error if found and snapshot.show.test_error else None
