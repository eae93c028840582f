"""Provide the window. Only `explore` is public."""

from typing import TYPE_CHECKING, Any

from kpm_gui.systems import load_system_icu

if TYPE_CHECKING:
    from kpm_engine import Model

__all__ = ["explore"]

load_system_icu()  # here, because it must come before any module's import of PySide6


def explore(X: Any, y: Any = None) -> "Model | None":
    """Open the window on your rows. When it is closed, return the model that it showed.

    `X` is a matrix, or a pandas or Polars frame. `y` holds the labels, or names the column of `X`
    that does; without it the label is guessed. The result is None if there is no model to show.
    """
    from kpm_gui.from_python import explore_rows  # Qt takes a while to import

    return explore_rows(X, y)
