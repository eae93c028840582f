"""Locate the folder in which the program keeps its state between runs."""

from pathlib import Path

from platformdirs import user_state_path


def state_folder() -> Path:
    return user_state_path("kpm-explorer", appauthor=False)
