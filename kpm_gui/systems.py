"""Make the few calls that Windows and macOS need, and that Qt does not make for us."""

import ctypes
import os
import sys
from contextlib import suppress
from pathlib import Path

NAME = "KPM Explorer"
UTF_8 = 0x08000100  # in Core Foundation's numbering
ERROR_ICON = 0x10


def load_system_icu() -> None:
    """On Windows, load the system's Unicode library. Call this before importing PySide6.

    Qt asks for icuuc.dll by name. Anaconda has a file of that name, which lacks the functions that
    Qt needs, and which would be found first. A library that is loaded already wins over both.
    """
    if sys.platform == "win32":
        system = Path(os.environ.get("SYSTEMROOT", "C:/Windows"), "System32")
        with suppress(OSError):  # older Windows has none, and older Qt needs none
            ctypes.WinDLL(str(system / "icuuc.dll"))


def name_the_process() -> None:
    """Show our name and icon, not Python's. Call this before the QApplication is made."""
    if sys.platform == "win32":
        ctypes.WinDLL("shell32").SetCurrentProcessExplicitAppUserModelID("KPM.Explorer")
    elif sys.platform == "darwin":
        _name_the_bundle()


def show_error(message: str) -> None:
    """On Windows, show a message without a console and without Qt, which may be what failed."""
    if sys.platform == "win32":
        ctypes.WinDLL("user32").MessageBoxW(None, message, NAME, ERROR_ICON)


def _name_the_bundle() -> None:
    """Rename the main bundle in memory, since macOS takes an application's name from there."""
    library = ctypes.CDLL("/System/Library/Frameworks/CoreFoundation.framework/CoreFoundation")

    def call(name: str, *arguments: object) -> ctypes.c_void_p:
        function = getattr(library, name)
        function.restype = ctypes.c_void_p
        return ctypes.c_void_p(function(*arguments))

    bundle = call("CFBundleGetMainBundle")
    if bundle and (entries := call("CFBundleGetInfoDictionary", bundle)):
        key, value = (
            call("CFStringCreateWithCString", None, text.encode(), UTF_8)
            for text in ("CFBundleName", NAME)
        )
        call("CFDictionarySetValue", entries, key, value)
