"""Where the icons, lessons and presets are."""

from pathlib import Path

_PACKAGES = Path(__file__).parents[2]
_INSTALLED = _PACKAGES / "kpm_gui" / "assets"
# Inside the window's package when installed from a wheel, at the top of a checkout otherwise.
ASSETS = _INSTALLED if _INSTALLED.is_dir() else _PACKAGES.parent / "assets"
