"""Read a column of dates as numbers of years, so that 2 July 2021 is about 2021.5."""

import re
import warnings
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache, lru_cache
from typing import Literal

import numpy as np

from kpm_engine.data.formats.spelling import is_gap
from kpm_engine.data.formats.table import Column
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.messages import Diagnostic
from kpm_engine.runtime.task import checkpoint

DateOrder = Literal["ymd", "dmy", "mdy"]

EPOCH = datetime(1970, 1, 1)
SECONDS_IN_YEAR = 365.2425 * 86_400
LAST_SHORT_YEAR = 2039  # a year of two digits is at most this, whenever the file is read
SCREENED_WORDS = 200
MIN_DATE_SHARE = 0.9  # of the words; the others are slips, and count as missing

_TIME = re.compile(r"(.*?)[\sT,]*(\d\d?:\d\d.*)?", re.DOTALL)
_DAY_AND_MONTH = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d\d|\d{4})")
_FULL_YEAR = r"(?:1[5-9]|2[01])\d\d"
_NUMERIC_DATE = re.compile(rf"{_FULL_YEAR}([-/.])\d\d?(\1\d\d?)?|\d\d?[-/]{_FULL_YEAR}")
_MONTH = re.compile(r"jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", re.IGNORECASE)
_YEAR = re.compile(rf"{_FULL_YEAR}|\d\D+\d\d")  # in full, or after a day
_RESPELLINGS: dict[re.Pattern[str], str | Callable[[re.Match[str]], str]] = {
    re.compile(r"^(\d{4})[- ]?Q([1-4])$"): lambda found: f"{found[1]}-{3 * int(found[2]) - 2}",
    re.compile(r"^Q([1-4])[- ](\d{4})$"): lambda found: f"{found[2]}-{3 * int(found[1]) - 2}",
    re.compile(r"^([A-Za-z]{3}-\d\d)$"): r"1-\1",  # Jan-21
    re.compile(r"^(\d{4})年(\d\d?)月(\d\d?)日"): r"\1-\2-\3",
    re.compile(r"( \d\d:\d\d.*)( \d{4})$"): r"\2\1",  # Fri Jan 01 09:30:00 2021
}


@lru_cache(maxsize=32)
def is_dates(words: tuple[str, ...]) -> bool:
    cells = [word for word in words[:SCREENED_WORDS] if not is_gap(word)]
    if not cells or sum(_has_date_shape(cell) for cell in cells) < MIN_DATE_SHARE * len(cells):
        return False
    return bool(np.isfinite(_parsed(tuple(cells), "dmy")).mean() >= MIN_DATE_SHARE)


def date_order(words: tuple[str, ...], usual: DateOrder | None = None) -> tuple[DateOrder, str]:
    """Say whether the day or the month comes first. If that is a guess, also give a doubtful cell.

    Where no cell decides, the order is the `usual` one of the training table.
    """
    if not (found := _with_day_and_month(words)):
        return usual or "ymd", ""
    firsts, seconds = ({int(match[place]) for match in found} for place in (1, 3))
    if (max(firsts) > 12) != (max(seconds) > 12):
        return "dmy" if max(firsts) > 12 else "mdy", ""
    doubtful = [m[0] for m in found if m[1] != m[3] and max(int(m[1]), int(m[3])) <= 12]
    if usual in ("dmy", "mdy") and max(firsts) <= 12:
        return usual, ""
    # In monthly data, the number that never changes is the day.
    return "mdy" if len(seconds) == 1 < len(firsts) else "dmy", min(doubtful, default="")


def diagnose_dates(column: Column, usual: DateOrder | None = None) -> list[Diagnostic]:
    order, cell = date_order(column.words, usual)
    message = (
        f"In the column {column.name!r}, a date such as {cell!r} can be read in two ways. The "
        f"{'day' if order == 'dmy' else 'month'} is taken to come first. If that is wrong, write "
        "the dates as 2024-01-31."
    )
    return [Diagnostic("date-order", message)] if cell else []


def years_of(words: tuple[str, ...], usual: DateOrder | None = None) -> Array:
    """Read each word as a date, or as NaN if it is none."""
    return _parsed(words, date_order(words, usual)[0])


def as_counted_in_r(years: Array, usual: float) -> Array:
    """Count the days since 1970, or the seconds if the `usual` count is too large for days."""
    seconds = np.round((years - EPOCH.year) * SECONDS_IN_YEAR, 3)
    return seconds if abs(usual) > 1e6 else seconds / 86_400


@lru_cache(maxsize=16)
def _with_day_and_month(words: tuple[str, ...]) -> list[re.Match[str]]:
    days = {_parts(word)[0] for word in words}
    return list(filter(None, map(_DAY_AND_MONTH.fullmatch, days)))


def _parts(word: str) -> tuple[str, str]:
    """Part a cell's day from its time of day."""
    word = word.strip()
    for pattern, usual in _RESPELLINGS.items():
        word = pattern.sub(usual, word)
    match = _TIME.fullmatch(word)
    assert match is not None
    return match[1], match[2] or ""


def _has_date_shape(word: str) -> bool:
    day = _parts(word)[0]
    is_numeric = _DAY_AND_MONTH.fullmatch(day) or _NUMERIC_DATE.fullmatch(day)
    return bool(is_numeric or (_MONTH.search(day) and _YEAR.search(day)))


@lru_cache(maxsize=16)
def _parsed(words: tuple[str, ...], order: DateOrder) -> Array:
    from dateutil import parser

    class FixedCentury(parser.parserinfo):
        def convertyear(self, year: int, century_specified: bool = False) -> int:
            return year if year > 99 else LAST_SHORT_YEAR - (LAST_SHORT_YEAR - year) % 100

    spelling = FixedCentury()

    @cache  # days and times each recur, even where no cell does
    def seconds(text: str, is_day_first: bool) -> float:
        checkpoint()
        if not text:
            return 0.0
        try:
            with warnings.catch_warnings(action="ignore"):  # of a time zone's unknown name
                moment = parser.parse(text, spelling, default=EPOCH, dayfirst=is_day_first)
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        except (ValueError, OverflowError):
            return np.nan

    @cache
    def start_of(day: str) -> float:
        is_day_first = order == "dmy" and bool(_DAY_AND_MONTH.fullmatch(day))
        return seconds(day, is_day_first) if _has_date_shape(day) else np.nan

    moments = [start_of(day) + seconds(time, False) for day, time in map(_parts, words)]
    return EPOCH.year + np.array(moments) / SECONDS_IN_YEAR
