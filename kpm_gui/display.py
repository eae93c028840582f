"""Say what to do when Qt cannot start. Left alone, it aborts the process."""

import ctypes
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kpm_engine.cli.commands import BAD_INPUT, print_error
from kpm_engine.runtime.messages import InputError

DEBIAN_PACKAGES = (
    "libegl1 libgl1 libglib2.0-0 libfontconfig1 libdbus-1-3 libxkbcommon-x11-0 libxcb-cursor0 "
    "libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 fonts-dejavu-core"
)
WITHOUT_A_SCREEN = (
    "Run it in a desktop session or over ssh -X, or use fit, benchmark or --screenshot."
)


def prepare(needs_screen: bool) -> None:
    """Check that Qt loads and has somewhere to draw."""
    is_unix = sys.platform not in ("win32", "darwin")
    names = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if is_unix and needs_screen and not any(os.environ.get(name) for name in names):
        raise InputError(f"There is no display to open the window on. {WITHOUT_A_SCREEN}")
    if is_unix and not needs_screen:
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    try:
        import PySide6.QtWidgets  # noqa: F401
    except ImportError as error:
        raise InputError(_library_advice(str(error))) from error


@contextmanager
def explaining_failure() -> Iterator[None]:
    """Wrap the creation of the QApplication, where a platform plug-in can fail to load."""
    from PySide6.QtCore import QtMsgType, qInstallMessageHandler

    def handle(kind: QtMsgType, context: object, message: str) -> None:
        if kind == QtMsgType.QtFatalMsg:  # Qt aborts as soon as this returns
            print_error(InputError(_platform_advice()))
            sys.stderr.flush()
            os._exit(BAD_INPUT)

    qInstallMessageHandler(handle)
    try:
        yield
    finally:
        qInstallMessageHandler(None)


def _platform_advice() -> str:
    from PySide6.QtCore import QLibraryInfo

    platform = os.environ.get("QT_QPA_PLATFORM")
    if platform and platform != "xcb":
        return f"Qt cannot start on the platform {platform!r}. Unset QT_QPA_PLATFORM and try again."
    if sys.platform in ("win32", "darwin"):
        return (
            "Qt cannot load its plug-in for this system. If QT_PLUGIN_PATH or "
            "QT_QPA_PLATFORM_PLUGIN_PATH is set, it may lead to another Qt: unset it and try again."
        )
    plugins = Path(QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath))
    plugin = plugins / "platforms" / "libqxcb.so"
    if plugin.exists():
        try:
            ctypes.CDLL(str(plugin))
        except OSError as error:
            return _library_advice(str(error))
    screen = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY") or "in use"
    return f"Qt cannot connect to the display {screen}. {WITHOUT_A_SCREEN}"


def _library_advice(cause: str) -> str:
    missing = re.search(r"(lib[\w.+-]+\.so[\d.]*): cannot open", cause)
    if sys.platform == "win32" and "DLL load failed" in cause:
        return (
            f"Qt cannot be loaded ({cause}). It needs 64-bit Windows 10 or 11, and no other Qt or "
            "icuuc.dll in the same process. Start it with main.py from a new prompt; if that "
            "fails, use Python from python.org."
        )
    if missing is None:
        return f"Qt cannot be loaded ({cause}). Install PySide6-Essentials again."
    return (
        f"Qt needs the system library {missing[1]}, which is missing. Install it with your "
        f"package manager. On Debian or Ubuntu: sudo apt install {DEBIAN_PACKAGES}"
    )
