"""Save panels or data in the format that the name's ending says."""

from pathlib import Path

from kpm_engine.data.dataset import Dataset
from kpm_engine.data.formats.writing import save_rows
from kpm_engine.data.own_rows import own_rows
from kpm_engine.plotting.figure_style import FigureStyle
from kpm_engine.plotting.numbers import number_rows
from kpm_engine.plotting.panel import DrawnPanel
from kpm_engine.runtime.files import write_atomically

PICTURES = {".pdf": "PDF", ".svg": "SVG", ".png": "PNG"}
ENDINGS = (*PICTURES, ".csv")


def picture(
    parts: list[DrawnPanel], kind: str, style: FigureStyle | None = None
) -> tuple[bytes, str]:
    """Draw a figure. Return its bytes, and a note on any letters that could not be drawn."""
    # matplotlib takes half a second to import.
    from kpm_engine.plotting.page import render
    from kpm_engine.plotting.scripts import missing_note

    drawn, missing = render(parts, kind, style or FigureStyle())
    return drawn, missing_note(missing)


def save_parts(parts: list[DrawnPanel], path: Path, style: FigureStyle | None = None) -> str:
    """Save a figure or its numbers, and return any note for the user."""
    if (ending := path.suffix.lower()) not in PICTURES:
        save_rows(path, number_rows(parts))
        return ""
    drawn, note = picture(parts, ending[1:], style)
    write_atomically(path, drawn)
    return note


def save_data(data: Dataset, path: Path) -> None:
    """Write the rows in use, in the user's own columns. The file opens again as a table."""
    save_rows(path, own_rows(data))
