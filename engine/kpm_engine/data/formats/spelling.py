"""Parse and compare the ways in which numbers, missing values ("gaps") and names are written."""

import math
import re
from unicodedata import normalize

MISSING = frozenset(("", "?", "na", "n/a", "nan", "null", "#n/a", "<na>", "<null>"))
# Among numbers these too mean a gap. Among words they may be a category or a class.
_GAP = re.compile(r"[-–—.*]+|none|missing|unknown|n\.?[ad]\.?|\\n|#[a-z/0]+[!?]", re.IGNORECASE)

_FORMATTED_NUMBER = re.compile(
    r"(?P<open>\()?(?P<sign>[-+−–])?\s?[$€£¥]?\s?(?P<inner>-)?(?P<digits>[.,]?\d[\d.,'’\s]*?)"
    r"(?P<power>[eE][-+−]?\d+)?\s?(?P<unit>[%$€£¥])?(?(open)\))"
)
_LIMIT = re.compile(r"([<>≤≥])=?(.+)")
_UNDETECTED = re.compile(r"<\s*(l?lo[dq]|m?dl)|b(dl|lq|ql|ld)", re.IGNORECASE)
_DIGITS = {
    mark: re.compile(rf"([1-9]\d{{0,2}}([{other}'’\s]\d{{3}})+|\d*)(\{mark}\d+)?")
    for mark, other in (".,", ",.")
}
_FULL_WIDTH = str.maketrans("０１２３４５６７８９．，－＋％＜＞", "0123456789.,-+%<>")
MAX_NUMBER_LENGTH = 60


def as_number(text: str, decimal: str = "") -> float | None:
    """Parse a number, or return None.

    `decimal` is the decimal mark in ambiguous forms. Without it, 1.234 is read and 1,234 is not.
    """
    if decimal != "," or "." not in text:
        try:
            return None if "_" in text else float(text)
        except ValueError:
            pass
    readings = _readings(text)
    if len(set(readings.values())) > 1:
        return readings.get(decimal or ("." if "." in text else ""))
    return next(iter(readings.values()), None)


def as_limit(text: str) -> float | None:
    """Read a value beyond an instrument's range: <0.5 as 0.25, <LOD as 0, and >100 as 100."""
    if _UNDETECTED.fullmatch(text := text.strip().translate(_FULL_WIDTH)):
        return 0.0
    if not (match := _LIMIT.fullmatch(text)) or (limit := as_number(match[2].strip())) is None:
        return None
    return limit / 2 if match[1] in "<≤" and limit > 0 else limit


def decimal_marks(text: str) -> str:
    """Return the decimal marks under which a text with a point or a comma is a number."""
    return "".join(_readings(text)) if "." in text or "," in text else ""


def _readings(text: str) -> dict[str, float]:
    if len(text) > MAX_NUMBER_LENGTH:
        return {}
    match = _FORMATTED_NUMBER.fullmatch(text.strip().translate(_FULL_WIDTH))
    if match is None:
        return {}
    is_negative = match["open"] or match["inner"] or match["sign"] not in (None, "+")
    factor = -1 if is_negative else 1
    power = (match["power"] or "").replace("−", "-")
    return {
        mark: factor
        * float(re.sub(rf"[^\d{mark}]", "", match["digits"]).replace(",", ".") + power)
        / (100 if match["unit"] == "%" else 1)
        for mark, form in _DIGITS.items()
        if form.fullmatch(match["digits"])
    }


def ambiguity_of(cell: str) -> str:
    return f"{cell.strip()!r} can be read in two ways; give the decimal mark, with --decimal"


def is_missing(text: str) -> bool:
    return text.strip().casefold() in MISSING


def is_gap(text: str) -> bool:
    return is_missing(text) or _GAP.fullmatch(text.strip()) is not None


def plain_number(value: float) -> str:
    """Return the shortest spelling that reads back exactly."""
    return repr(float(value) + 0.0).removesuffix(".0")


def class_key(name: str) -> tuple[float, str]:
    """Return a key shared by spellings of one number (1, 1.0, +1) or one word (Yes, yes).

    Numbers sort first.
    """
    number = as_number(name)
    if number is None or not math.isfinite(number):
        return math.inf, normalize("NFKC", name).strip().casefold()
    return number, ""


def plain_class(name: str) -> str:
    """Return a class's name, in its shortest spelling if it is a number."""
    number, word = class_key(name)
    return name if word else plain_number(number)


def name_key(name: str) -> str:
    """Return a key shared by headings that differ only in case, spaces and underscores."""
    return re.sub(r"[\s_]+", " ", normalize("NFKC", name).casefold()).strip("# ")


def words_of(heading: str) -> list[str]:
    """Split a heading such as HeartDisease or is_fraud into its words."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).lower())
