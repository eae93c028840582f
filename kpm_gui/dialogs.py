"""Questions that more than one workspace asks."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

TABLES = "Tables (*.csv *.tsv *.txt)"


def ask_for_file(
    parent: QWidget, title: str, kinds: str, beside: Path | None = None
) -> Path | None:
    folder = str(beside.parent) if beside else ""
    name, _ = QFileDialog.getOpenFileName(parent, title, folder, f"{kinds};;All files (*)")
    return Path(name) if name else None


def ask_for_benchmarks(parent: QWidget) -> Path | None:
    return ask_for_file(parent, "Your copy of benchmarks.mat", "MATLAB files (*.mat)")
