"""How classes and their points look."""

import re

from kpm_engine.data.formats.spelling import plain_class
from kpm_engine.plotting.marks import Points, Shape, Symbol
from kpm_engine.plotting.palette import CLASS_INKS, Ink
from kpm_engine.runtime.arrays import Array, Indices

SHAPES: tuple[Shape, ...] = ("circle", "triangle", "square", "diamond", "wedge")
GROWTH = {"circle": 0.0, "triangle": 1.5, "square": -0.5, "diamond": 2.0, "wedge": 1.5}
UNLABELLED = Symbol(Ink.MUTED, 4.5)
MANY_POINTS = 1_500


def class_symbol(code: int, size: float, has_halo: bool = True) -> Symbol:
    """Colours and shapes repeat at different rates, so that fifty classes all differ."""
    round_, place = divmod(code, len(CLASS_INKS))
    shape = SHAPES[(code + round_) % len(SHAPES)]
    return Symbol(CLASS_INKS[place][0], size + GROWTH[shape], shape, has_halo=has_halo)


def class_wash(code: int) -> Ink:
    return CLASS_INKS[code % len(CLASS_INKS)][1]


def shown_name(name: str) -> str:
    is_long_number = re.fullmatch(r"[-+]?\d\.\d+[eE][-+]\d+", name)
    return re.sub(r"^-(?=\d)", "−", plain_class(name) if is_long_number else name)


def class_points(
    coordinates: Array,
    labels: Indices,
    names: tuple[str, ...],
    codes: list[int],
    size: float | None = None,
    opacity: float = 1.0,
) -> Points:
    """`codes` gives each class's look."""
    is_large = len(labels) > MANY_POINTS or size is not None
    size = size or (4 if is_large else 7)
    symbols = tuple(class_symbol(code, size, not is_large) for code in codes)
    return Points(coordinates[:, 0], coordinates[:, 1], symbols, labels, opacity, names)


def unlabelled_points(coordinates: Array) -> Points:
    symbol = Symbol(UNLABELLED.ink, 3) if len(coordinates) > MANY_POINTS else UNLABELLED
    return Points(coordinates[:, 0], coordinates[:, 1], (symbol,), opacity=0.55)


def class_legend(names: tuple[str, ...], codes: list[int]) -> list[tuple[Symbol, str]]:
    return [(class_symbol(c, 8), shown_name(n)) for c, n in zip(codes, names, strict=True)]
