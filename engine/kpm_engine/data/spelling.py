"""How numbers and class names may be written."""

import math
from unicodedata import normalize

MISSING = ("", "?", "na", "n/a", "nan", "null")


def as_number(text: str) -> float | None:
    try:
        return None if "_" in text else float(text.replace("−", "-"))
    except ValueError:
        return None


def class_key(name: str) -> tuple[float, str]:
    """Equal for spellings of one number (1, 1.0, +1) or one word (Yes, yes); numbers sort first."""
    number = as_number(name)
    return (math.inf, normalize("NFKC", name).casefold()) if number is None else (number, "")
