"""Round numbers for an axis, and how to write them."""

import math

from kpm_engine.plotting.marks import Axis

MAX_NAMES = 12
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def round_step(least: float) -> float:
    """Return the smallest of 1, 2 or 5 times a power of ten that is at least `least`."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(step * power for step in (1, 2, 5, 10) if step * power >= least * (1 - 1e-9))


def ticks(axis: Axis, most: float, letters: float = math.inf) -> list[tuple[float, str]]:
    """Return about `most` ticks or fewer, as positions (see `Axis.place`) and labels.

    Names are cut to `letters` characters.
    """
    if axis.names:
        stride = math.ceil(len(axis.names) / MAX_NAMES)
        room = max(letters, 2)
        cut = [name if len(name) <= room else name[: int(room) - 1] + "…" for name in axis.names]
        return [(float(lane), cut[lane]) for lane in range(0, len(cut), stride)]
    low, high = axis.place([axis.low, axis.high])
    if axis.is_log and high - low < 3 and -3.01 < low < high < 3.4:
        return _within_decades(low, high, most)
    least = (high - low) / max(most, 1.5)
    if axis.is_log:
        step = float(math.ceil(least))
    else:
        step = round_step(max(least, 1) if axis.is_whole else least)
    multiples = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    return [(index * step, _label(index * step, step, axis.is_log)) for index in multiples]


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
        text = f"{value:.10g}"
    return text.replace("-", "−")
