"""Locate the program's assets, and the folder in which it keeps its state between runs."""

from pathlib import Path

from platformdirs import user_state_path

_PACKAGES = Path(__file__).parents[2]
_INSTALLED = _PACKAGES / "kpm_gui" / "assets"
# Inside the window's package when installed from a wheel, at the top of a checkout otherwise.
ASSETS = _INSTALLED if _INSTALLED.is_dir() else _PACKAGES.parent / "assets"


def state_folder() -> Path:
    return user_state_path("kpm-explorer", appauthor=False)
