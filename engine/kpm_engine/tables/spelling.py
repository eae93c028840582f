"""How numbers, gaps and names may be written."""

import math
import re
from unicodedata import normalize

MISSING = frozenset(("", "?", "na", "n/a", "nan", "null", "#n/a", "<na>", "<null>"))
# Among numbers these too mean a gap. Among words they may be a category or a class.
_GAP = re.compile(r"[-–—.*]+|none|missing|unknown|n\.?[ad]\.?|\\n|#[a-z/0]+[!?]", re.IGNORECASE)

_DRESSED = re.compile(
    r"(?P<open>\()?(?P<sign>[-+−–])?\s?[$€£¥]?\s?(?P<inner>-)?(?P<digits>[.,]?\d[\d.,'’\s]*?)"
    r"(?P<power>[eE][-+−]?\d+)?\s?(?P<unit>[%$€£¥])?(?(open)\))"
)
_DIGITS = {
    mark: re.compile(rf"([1-9]\d{{0,2}}([{other}'’\s]\d{{3}})+|\d*)(\{mark}\d+)?")
    for mark, other in (".,", ",.")
}
LONGEST_NUMBER = 60


def as_number(text: str, decimal: str = "") -> float | None:
    """`decimal` settles forms such as 1,234. Without it, only a point is read in them."""
    if decimal != "," or "." not in text:
        try:
            return None if "_" in text else float(text)
        except ValueError:
            pass
    readings = _readings(text)
    if len(set(readings.values())) > 1:
        return readings.get(decimal or ("." if "." in text else ""))
    return next(iter(readings.values()), None)


def decimal_marks(text: str) -> str:
    """Those under which a number that has a point or a comma can be read."""
    return "".join(_readings(text)) if "." in text or "," in text else ""


def _readings(text: str) -> dict[str, float]:
    match = _DRESSED.fullmatch(text.strip()) if len(text) <= LONGEST_NUMBER else None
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


def is_missing(text: str) -> bool:
    return text.strip().casefold() in MISSING


def is_gap(text: str) -> bool:
    return is_missing(text) or _GAP.fullmatch(text.strip()) is not None


def plain_number(value: float) -> str:
    """The shortest spelling that reads back exactly."""
    return repr(float(value) + 0.0).removesuffix(".0")


def class_key(name: str) -> tuple[float, str]:
    """Equal for spellings of one number (1, 1.0, +1) or one word (Yes, yes); numbers sort first."""
    number = as_number(name)
    if number is None or not math.isfinite(number):
        return math.inf, normalize("NFKC", name).strip().casefold()
    return number, ""


def plain_class(name: str) -> str:
    """A class that is a number, in its plain spelling."""
    number, word = class_key(name)
    return name if word else plain_number(number)


def name_key(name: str) -> str:
    """Equal for headings that differ only in letter case, spaces and underscores."""
    return re.sub(r"[\s_]+", " ", normalize("NFKC", name).casefold()).strip("# ")
