"""Round numbers for an axis, and how to write them."""

import math
from os.path import commonprefix

from kpm_engine.plotting.marks import Axis

MIN_LETTERS = 3  # of a name that is cut
GAP_LETTERS = 0.8
ROOMY_LETTERS = 9
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def round_step(least: float) -> float:
    """Return the smallest of 1, 2 or 5 times a power of ten that is at least `least`."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(step * power for step in (1, 2, 5, 10) if step * power >= least * (1 - 1e-9))


def names_across(axis: Axis, letters: float) -> list[tuple[float, str]]:
    """Label the lanes of an x axis that is as wide as so many letters. Skip some if need be."""
    each, longest = letters / len(axis.names), max(map(len, axis.names))
    stride = math.ceil((min(longest, MIN_LETTERS) + GAP_LETTERS) / each)
    return _names(axis, range(0, len(axis.names), stride), stride * each - GAP_LETTERS)


def names_up(axis: Axis, lines: float, letters: float) -> list[tuple[float, str]]:
    """Label the lanes of a y axis that is as high as so many lines, in at most so many letters."""
    low, high = sorted([axis.low, axis.high])
    lanes = range(max(math.ceil(low), 0), min(math.floor(high) + 1, len(axis.names)))
    return _names(axis, lanes[:: max(math.ceil(len(lanes) / max(lines, 1)), 1)], letters)


def _names(axis: Axis, lanes: range, letters: float) -> list[tuple[float, str]]:
    room, names = max(int(letters), 2), [" ".join(axis.names[lane].split()) for lane in lanes]
    # A name's end stays too, if there is room for it or if the names differ only there.
    starts_differ = len({name[: room - 1] for name in names}) == len(set(names))
    end = 0 if starts_differ and room < ROOMY_LETTERS else max(room // 3, 1)
    cut = [n if len(n) <= room else f"{n[: room - end - 1]}…{n[len(n) - end :]}" for n in names]
    for lane, name in enumerate(names):
        alike = [n for n in names if n != name and _ends(n, room, end) == _ends(name, room, end)]
        if alike and len(name) > room:  # show where it differs from those that look the same
            shared = len(commonprefix([name, *alike]))  # noqa: RUF071 (these are no paths)
            start = max(min(shared, len(name) - room + 1), 0)
            rest = name[start:]
            cut[lane] = "…" + (rest if len(rest) < room else rest[: max(room - 2, 1)] + "…")
    return list(zip(map(float, lanes), cut, strict=True))


def _ends(name: str, room: int, end: int) -> tuple[str, str]:
    return name[: room - end - 1], name[len(name) - end :]


def ticks(axis: Axis, most: float) -> list[tuple[float, str]]:
    """Return about `most` ticks or fewer, as positions (see `Axis.place`) and labels."""
    low, high = axis.place([axis.low, axis.high])
    if axis.ticks:
        inside = [tick for tick in axis.ticks if min(low, high) <= tick[0] <= max(low, high)]
        return inside[:: max(math.ceil(len(inside) / max(1.4 * most, 1)), 1)]
    if axis.is_log and high - low < 3 and -3.01 < low < high < 3.4:
        return _within_decades(low, high, most)
    least = (high - low) / max(most, 1.5)
    if axis.is_log:
        step = float(math.ceil(least))
    else:
        step = round_step(max(least, 1) if axis.is_whole else least)
    multiples = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    if len(multiples) < 2 and most < 6 and not axis.is_log:  # one tick gives no scale
        finer = ticks(axis, most + 1)
        return finer if len(finer) <= max(2 * most, 2) else [finer[0], finer[-1]]
    places = [index * step for index in multiples]
    if axis.is_percent:
        return [(place, _label(100 * place, 100 * step, False) + "%") for place in places]
    return [
        (place, _label(place, step, axis.is_log) if axis.has_numbers else "") for place in places
    ]


def _within_decades(low: float, high: float, most: float) -> list[tuple[float, str]]:
    decades = range(math.floor(low), math.ceil(high) + 1)
    leads = (1, 3) if 2 * (high - low) <= most else (1,)
    places = [decade + math.log10(lead) for decade in decades for lead in leads]
    return [(p, f"{10**p:.4g}".replace("-", "−")) for p in places if low - 1e-9 <= p <= high + 1e-9]


def _label(value: float, step: float, is_log: bool) -> str:
    if is_log:
        return "10" + str(round(value)).translate(_SUPERSCRIPTS) if value else "1"
    if 1e-4 <= step < 1e6:
        text = f"{value:.{max(0, -math.floor(math.log10(step)))}f}"
    else:
        digits = math.floor(math.log10(abs(value) / step)) if value else 0
        mantissa, _, power = f"{value:.{max(digits, 0) + 1}e}".partition("e")
        text = f"{mantissa.rstrip('0').rstrip('.')}e{int(power)}" if value else "0"
    return text.replace("-", "−")
