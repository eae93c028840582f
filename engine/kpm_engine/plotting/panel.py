"""A panel as a plain record, from which the window, `figure` and the exports are all built."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from kpm_engine.plotting.marks import Content, Plot

Result = TypeVar("Result")  # the snapshot that a workspace computes
Chosen = TypeVar("Chosen")  # its settings


@dataclass(frozen=True, kw_only=True)
class Panel(Generic[Result, Chosen]):
    """One panel: its texts, its plot, and what the mouse does in it.

    `drag`, `click` and `hover` take the settings, the plot and the pointer's x and y, and return
    the new settings. A change by `hover` is no step to undo.
    """

    name: str  # as `figure --panel` and lessons know it
    title: str
    help: str
    plot: Callable[[Result], Content]
    page: str | None = None  # the tab that it is under
    is_shown: Callable[[Result], bool] = lambda _: True
    parts: tuple[Any, ...] = ()  # results that are computed only while it is open
    drag: Callable[[Chosen, Plot, float, float], Chosen] | None = None
    click: Callable[[Chosen, Plot, float, float], Chosen] | None = None
    hover: Callable[[Chosen, Plot, float, float], Chosen] | None = None
    grip: Callable[[Chosen, Plot, str, float], Chosen] | None = None  # takes its name and its x
    has_side_labels: bool = False  # its curves are named in a margin on the right
    is_wide: bool = False  # it lies along the bottom, at full width
    width: float = 1.0  # beside the others under its tab


@dataclass(frozen=True, eq=False)
class DrawnPanel:
    """One part of a figure."""

    name: str
    title: str
    content: Content
    aspect: float | None = None  # of the frame, where distances must keep their proportions
    is_wide: bool = False  # a plot that takes a whole row of the page
