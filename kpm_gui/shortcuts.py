"""Show the list of keyboard shortcuts."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QGridLayout, QHBoxLayout, QWidget

from kpm_gui.keys import keys_for, spelt
from kpm_gui.widgets.labels import plain_label


def _sheet() -> tuple[dict[str, dict[str, str]], ...]:
    """Return the columns of the sheet: groups of keys, each with its effect."""
    return (
        {
            "Anywhere": {
                "Ctrl+1 Ctrl+2": "And so on, for each workspace",
                "Tab Shift+Tab": "Move between controls",
                "Up Down": "Step the slider in focus",
                "Ctrl+Z": "Undo",
                keys_for("redo"): "Redo",
                "Esc": "Undo a zoom; stop presenting",
                "Ctrl+T": "Light or dark theme",
                keys_for("keys"): "This sheet",
                keys_for("quit"): "Quit",
            },
            "Explore": {
                "[ ]": "Lower or raise D",
                "{ }": "Narrow or widen σ",
                "Ctrl+R": "Resample",
                "Ctrl+B": "Paint",
                "Space": "Use the brush, which the arrows move",
                "S Ctrl+C": "In the rows: sort by this column, copy",
                "Ctrl+P": "Play or stop",
            },
        },
        {
            "Files": {
                f"{keys_for('File')} {keys_for('Export')}": "The File and Export menus",
                "Ctrl+N Ctrl+O": "New scene, open",
                "Ctrl+V": "Paste a table",
                "Ctrl+S Ctrl+Shift+S": "Save, save as",
                "Ctrl+E Ctrl+Shift+C": "Export or copy the view",
            },
            "Teaching": {
                f"{keys_for('Lessons')} {keys_for('View')}": "The Lessons and View menus",
                "Right PgDown": "Next step",
                "Left PgUp": "Step before",
                "A B C": "Choose a prediction",
                keys_for("present"): "Present",
                "P": "When presenting: play or stop",
                "C": "All controls, or only the few",
            },
        },
    )


def show_shortcuts(parent: QWidget) -> None:
    dialog = QDialog(parent)
    dialog.setWindowTitle("Keys")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    columns = QHBoxLayout(dialog)
    columns.setContentsMargins(22, 8, 22, 18)
    columns.setSpacing(34)
    for groups in _sheet():
        grid = QGridLayout()
        grid.setHorizontalSpacing(14)
        grid.setVerticalSpacing(5)
        for title, entries in groups.items():
            heading = plain_label(title, "heading")
            heading.setContentsMargins(0, 10, 0, 0)
            grid.addWidget(heading, grid.rowCount(), 0)
            for keys, effect in entries.items():
                if names := spelt(keys):
                    row = grid.rowCount()
                    grid.addWidget(plain_label(", ".join(names), "task"), row, 0)
                    grid.addWidget(plain_label(effect), row, 1)
        grid.setRowStretch(grid.rowCount(), 1)
        columns.addLayout(grid)
    dialog.open()
