"""Choose the shortcuts that differ between systems, and spell any shortcut as the system does.

Keys are written in Qt's spelling, separated by spaces. On macOS, Qt reads Ctrl as Command.
"""

import sys

from PySide6.QtGui import QKeySequence

# On macOS the function keys need Fn, and Alt with a letter types a character.
_MACOS = {
    "redo": "Ctrl+Shift+Z",
    "present": "Ctrl+Return F5",
    "keys": "Ctrl+/ F1",
    "quit": "Ctrl+Q Ctrl+W",
    **dict.fromkeys(("File", "Export", "Lessons", "View"), ""),
}
_OTHERS = {
    "redo": "Ctrl+Shift+Z Ctrl+Y",
    "present": "F5 Ctrl+Return",
    "keys": "F1 Ctrl+/",
    "quit": "Ctrl+Q",
    "File": "Alt+F",
    "Export": "Alt+E",
    "Lessons": "Alt+L",
    "View": "Alt+V",
}
_BY_SYSTEM = {"darwin": _MACOS, "win32": _OTHERS | {"redo": "Ctrl+Y Ctrl+Shift+Z"}}
SYSTEM = sys.platform


def keys_for(command: str) -> str:
    """Return this system's keys for a command or a menu, with the usual ones first."""
    return _BY_SYSTEM.get(SYSTEM, _OTHERS)[command]


def sequences(keys: str) -> list[QKeySequence]:
    return [QKeySequence(key) for key in keys.split()]


def spelt(keys: str) -> list[str]:
    return [one.toString(QKeySequence.SequenceFormat.NativeText) for one in sequences(keys)]


def with_keys(text: str, keys: str) -> str:
    """Return a tooltip's text, followed by the first of the keys."""
    return f"{text} ({spelt(keys)[0]})" if keys else text
