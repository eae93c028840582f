"""Dress Qt in the palette that the plots use."""

from functools import cache
from pathlib import Path
from string import Template
from typing import NamedTuple

from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication, QWidget

from kpm_engine.plots.palette import Ink

_PACKAGE = Path(__file__).parent
# Inside the package when installed from a wheel, beside it in a checkout.
ASSETS = _PACKAGE / "assets" if (_PACKAGE / "assets").is_dir() else _PACKAGE.parent / "assets"
FONT_PIXELS = 13

_Role = QPalette.ColorRole
_ROLES = {
    Ink.WINDOW: (_Role.Window, _Role.AlternateBase),
    Ink.PANEL: (_Role.Base, _Role.Button, _Role.ToolTipBase, _Role.HighlightedText),
    Ink.TEXT: (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText),
    Ink.MUTED: (_Role.PlaceholderText,),
    Ink.ACCENT: (_Role.Highlight, _Role.Link),
}


def is_dark() -> bool:
    return QApplication.palette().color(_Role.Window).lightness() < 128


class Look(NamedTuple):
    """What a pen needs to know of the screen."""

    dark: bool
    pixel_ratio: float


def look_of(widget: QWidget) -> Look:
    return Look(is_dark(), widget.devicePixelRatioF())


def color(ink: Ink) -> QColor:
    return QColor(ink.hex(is_dark()))


@cache
def icon(name: str) -> QIcon:
    return QIcon(str(ASSETS / "icons" / f"{name}.svg"))


def apply_theme(dark: bool, with_sheet: bool = True) -> None:
    """Widgets are built sooner without the style sheet, which can follow them."""
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    if application.font().pixelSize() != FONT_PIXELS:
        application.setStyle("Fusion")
        font = application.font()
        font.setPixelSize(FONT_PIXELS)
        application.setFont(font)
    palette = QPalette(QColor(Ink.PANEL.hex(dark)), QColor(Ink.WINDOW.hex(dark)))
    for ink, roles in _ROLES.items():
        for role in roles:
            palette.setColor(role, QColor(ink.hex(dark)))
    application.setPalette(palette)
    if not with_sheet:
        return
    sheet = Template((ASSETS / "style.qss").read_text(encoding="utf-8"))
    inks = {ink.name.lower(): ink.hex(dark) for ink in Ink}
    application.setStyleSheet(sheet.substitute(inks, icons=(ASSETS / "icons").as_posix()))
