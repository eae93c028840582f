"""Give Qt's widgets the colours that the plots use."""

from dataclasses import dataclass
from functools import cache
from string import Template
from typing import NamedTuple

from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication, QWidget

from kpm_engine.plotting.palette import Ink
from kpm_engine.runtime.folders import ASSETS

FONT_PIXELS = 13
PRESENTER_ZOOM = 1.5

_Role = QPalette.ColorRole
_ROLES = {
    Ink.WINDOW: (_Role.Window, _Role.AlternateBase),
    Ink.PANEL: (_Role.Base, _Role.Button, _Role.ToolTipBase, _Role.HighlightedText),
    Ink.TEXT: (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText),
    Ink.MUTED: (_Role.PlaceholderText,),
    Ink.ACCENT: (_Role.Highlight, _Role.Link),
}


@dataclass
class _Appearance:
    is_dark: bool = False
    is_large: bool = False


_appearance = _Appearance()  # asking Qt for it would slow every frame


def is_dark() -> bool:
    return _appearance.is_dark


class Look(NamedTuple):
    """Hold the theme and the scale that marks are drawn with."""

    dark: bool
    pixel_ratio: float
    zoom: float  # of type, lines and symbols

    @property
    def scale(self) -> float:
        """Return the number of device pixels in one unit of a mark's size."""
        return self.pixel_ratio * self.zoom


def look_of(widget: QWidget) -> Look:
    return Look(
        is_dark(), widget.devicePixelRatioF(), PRESENTER_ZOOM if _appearance.is_large else 1.0
    )


def color(ink: Ink) -> QColor:
    return QColor(ink.hex(is_dark()))


@cache
def icon(name: str) -> QIcon:
    return QIcon(str(ASSETS / "icons" / f"{name}.svg"))


def set_large(window: QWidget, is_large: bool) -> None:
    _appearance.is_large = is_large
    apply_sheet(window)


def apply_theme(dark: bool) -> None:
    """Set the application's colours. A window must then be given its sheet again."""
    application, _appearance.is_dark = QApplication.instance(), dark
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


def apply_sheet(window: QWidget) -> None:
    """Style a window and its dialogs. Qt takes five times as long to restyle an application."""
    names = ["style.qss", "presenter.qss"] if _appearance.is_large else ["style.qss"]
    sheet = Template("".join((ASSETS / name).read_text(encoding="utf-8") for name in names))
    inks = {ink.name.lower(): ink.hex(is_dark()) for ink in Ink}
    window.setStyleSheet(sheet.substitute(inks, icons=(ASSETS / "icons").as_posix()))
