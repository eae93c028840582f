"""Let any script be drawn: in a font that has its letters, and in its own direction."""

import re
import unicodedata
from contextlib import suppress
from functools import cache

from matplotlib.artist import Artist
from matplotlib.font_manager import findfont, findSystemFonts, fontManager
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text as Label

from kpm_engine.runtime.messages import quoted_list

OWN_FONT = "DejaVu Sans"  # which comes with matplotlib
MARK = "\N{LEFT-TO-RIGHT MARK}"
_LETTERS = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"  # of the scripts that run from the right
_RUN = re.compile(f"[{_LETTERS}]+(?:[ _]+[{_LETTERS}]+)*")


def in_own_direction(text: str) -> str:
    """Let a user's own sentences run in the direction of their first letter."""
    return (
        f"\N{FIRST STRONG ISOLATE}{text}\N{POP DIRECTIONAL ISOLATE}" if _RUN.search(text) else text
    )


def in_order(text: str) -> str:
    """Keep each name that runs from the right apart, or it would swallow the number after it."""
    return (
        MARK + _RUN.sub(rf"\g<0>{MARK}", text) if _RUN.search(text) and MARK not in text else text
    )


def set_fonts(artist: Artist) -> tuple[list[str], str]:
    """Prepare all the text in a figure or its axes. Return the fonts, and the letters none has."""
    labels = artist.findobj(Label)
    families, missing = fonts_for("".join(label.get_text() for label in labels))
    for label in labels:
        label.set_text(in_order(label.get_text()))
        label.set_fontfamily([*label.get_fontfamily(), *families])
    return families, missing


def fonts_for(text: str) -> tuple[list[str], str]:
    """Find the system's fonts that the text needs beside ours, and the letters that none has."""
    wanted = {ord(one) for one in text if not unicodedata.category(one).startswith(("C", "Z"))}
    wanted -= _letters_of(str(findfont(OWN_FONT)))[1]
    families = []
    for path in sorted(findSystemFonts(), key=_preference) if wanted else ():
        family, letters = _letters_of(path)
        if wanted & letters:
            wanted -= letters
            families.append(family)
            fontManager.addfont(path)  # its list is kept on disk, and may be older than the font
        if not wanted:
            break
    return families, "".join(sorted(map(chr, wanted)))


def missing_note(letters: str) -> str:
    """Say which letters were drawn as boxes, if any were."""
    names = [unicodedata.name(one, f"U+{ord(one):04X}").lower() for one in sorted(set(letters))]
    return (
        f"No font here has {quoted_list(names, 2)}, so boxes stand in. Install one."
        if names
        else ""
    )


def _preference(path: str) -> tuple[bool, bool, str]:
    name = path.lower()
    return bool(re.search("bold|italic|oblique|last.?resort", name)), "sans" not in name, name


@cache
def _letters_of(path: str) -> tuple[str, frozenset[int]]:
    with suppress(RuntimeError, OSError):  # such as a font of coloured pictures
        font = FT2Font(path)
        if font.scalable and "resort" not in font.family_name.lower():
            return font.family_name, frozenset(font.get_charmap())
    return "", frozenset()
