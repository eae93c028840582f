"""Show the file dialogs, questions and messages that several parts of the window share."""

import os
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QInputDialog, QMessageBox, QWidget

from kpm_engine.data.formats.reading import ENDINGS
from kpm_engine.workspaces.scenes.archive import ENDING
from kpm_gui.systems import NAME

_PATTERNS = " ".join(f"*.{ending}" for ending in ENDINGS)
TABLES = f"Tables ({_PATTERNS})"
TABLES_AND_SCENES = f"Tables and scenes ({_PATTERNS} *{ENDING})"

Answers = dict[str, Callable[[], object] | None]


def ask_for_file(
    parent: QWidget, title: str, kinds: str, beside: Path | None = None
) -> Path | None:
    folder = str(beside.parent) if beside else ""
    name, _ = QFileDialog.getOpenFileName(parent, title, folder, f"{kinds};;All files (*)")
    return Path(name) if name else None


def ask_for_benchmarks(parent: QWidget) -> Path | None:
    return ask_for_file(parent, "Your copy of benchmarks.mat", "MATLAB files (*.mat)")


def ask_where_to_save(
    parent: QWidget, title: str, kinds: dict[str, str], suggested: Path | str
) -> Path | None:
    """Ask for a file name, and add the chosen type's ending if the name lacks one.

    `kinds` maps each ending to its description. Return None if the user cancels.
    """
    filters = {f"{name} (*{ending})": ending for ending, name in kinds.items()}
    name, kind = QFileDialog.getSaveFileName(parent, title, str(suggested), ";;".join(filters))
    if not name or Path(name).suffix.lower() in kinds:
        return Path(name) if name else None
    path = Path(name + filters.get(kind, next(iter(kinds))))
    if os.path.lexists(path):  # the dialog asked about another name
        tell(parent, f"{path.name} exists. Choose it by that name to replace it.")
        return None
    return path


def ask_for_text(parent: QWidget, question: str, text: str, act: Callable[[str], None]) -> None:
    dialog = QInputDialog(parent.window())
    dialog.setWindowTitle(NAME)
    dialog.setLabelText(question)
    dialog.setTextValue(text)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.textValueSelected.connect(act)
    dialog.open()


def tell(parent: QWidget, text: str) -> None:
    ask(parent, text, {"OK": None})


def ask(parent: QWidget, text: str, answers: Answers) -> None:
    """Show a question without waiting. The first answer is the default; Esc gives the last."""
    box = QMessageBox(parent.window())
    box.setWindowTitle(NAME)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(text)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    buttons = [box.addButton(name, QMessageBox.ButtonRole.ActionRole) for name in answers]
    box.setDefaultButton(buttons[0])
    box.setEscapeButton(buttons[-1])

    def answer() -> None:
        clicked = box.clickedButton()
        if clicked is not None and (act := answers[clicked.text()]) is not None:
            act()

    box.finished.connect(answer)
    box.open()
