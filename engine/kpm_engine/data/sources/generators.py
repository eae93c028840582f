"""The synthetic data sets. To add one, describe its pieces in `GENERATORS`."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from kpm_engine.data.sources.law import Law, Piece
from kpm_engine.runtime.arrays import Array


@dataclass(frozen=True)
class Generator:
    title: str
    noise: float  # the default standard deviation, in the units of the pieces
    pieces: tuple[Piece, ...]

    @property
    def n_features(self) -> int:
        return Law(self.pieces, self.noise, 0.5).n_features


def _point(label: int, centre: ArrayLike, spread: float = 1.0) -> Piece:
    return Piece(label, 0, lambda u: np.tile(np.asarray(centre, float), (len(u), 1)), spread)


def _segment(label: int, start: Array, end: Array) -> Piece:
    return Piece(label, 1, lambda u: start + u * (end - start))


def _square(label: int, corner: tuple[int, int]) -> Piece:
    return Piece(label, 2, lambda u: u + np.array(corner))


def _arc(
    label: int, centre: tuple[float, float], radii: tuple[float, float], degrees: tuple[int, int]
) -> Piece:
    """Make an arc whose radius and angle each run evenly from their first value to their second."""

    def shape(u: Array) -> Array:
        angle = np.radians(np.interp(u, (0, 1), degrees))
        direction = np.hstack([np.cos(angle), np.sin(angle)])
        return np.array(centre) + np.interp(u, (0, 1), radii) * direction

    return Piece(label, 1, shape)


def _wave(peak: int) -> Array:
    return np.maximum(6.0 - np.abs(np.arange(1, 22) - peak), 0)


GENERATORS: dict[str, Generator] = {
    "banana-like": Generator(
        "Banana-like mixture",
        0.26,
        (
            _arc(0, (0.0, -1.9), (0.7, 0.7), (40, 140)),
            _arc(0, (-1.5, 1.7), (1.3, 1.3), (-100, -15)),
            _arc(0, (-0.3, -0.7), (1.9, 1.9), (20, 65)),
            _arc(1, (0.0, -1.5), (1.55, 1.55), (85, 180)),
            _arc(1, (-0.2, -1.6), (1.6, 1.6), (0, 85)),
            _arc(1, (1.8, 2.9), (1.6, 1.6), (-155, -80)),
        ),
    ),
    "moons": Generator(
        "Moons", 0.3, (_arc(0, (0, 0), (1, 1), (0, 180)), _arc(1, (1, 0.5), (1, 1), (180, 360)))
    ),
    "circles": Generator(
        "Circles",
        0.18,
        (_arc(0, (0, 0), (1, 1), (0, 360)), _arc(1, (0, 0), (0.5, 0.5), (0, 360))),
    ),
    "spirals": Generator(
        "Spirals",
        0.24,
        (_arc(0, (0, 0), (0.4, 2.6), (0, 400)), _arc(1, (0, 0), (0.4, 2.6), (180, 580))),
    ),
    "xor": Generator(
        "XOR", 0.65, tuple(_point(int(a == b), (a, b)) for a in (-1, 1) for b in (-1, 1))
    ),
    "checkerboard": Generator(
        "Checkerboard",
        0.1,
        tuple(_square((a + b) % 2, (a, b)) for a in range(3) for b in range(3)),
    ),
    "gaussians": Generator("Two Gaussians", 1.0, (_point(0, (-1, -0.6)), _point(1, (1, 0.6)))),
    "two-scales": Generator(
        "Two scales",
        0.45,
        (
            *(_arc(k % 2, (0, 0), (2.6, 2.6), (90 * k + 20, 90 * k + 70)) for k in range(4)),
            # Each arm three times over, so that three fifths of the points are in the spiral.
            *(
                replace(_arc(k, (0, 0), (0.12, 0.8), (180 * k, 180 * k + 540)), spread=1 / 9)
                for k in (0, 1) * 3
            ),
        ),
    ),
    "breiman-twonorm": Generator(
        "Breiman's twonorm",
        1.0,
        (_point(0, np.full(20, -2 / np.sqrt(20))), _point(1, np.full(20, 2 / np.sqrt(20)))),
    ),
    "breiman-ringnorm": Generator(
        "Breiman's ringnorm",
        1.0,
        (_point(0, np.full(20, 1 / np.sqrt(20))), _point(1, np.zeros(20), spread=2.0)),
    ),
    # Breiman's three classes mix pairs of triangular waves. Here one stands against the others.
    "breiman-waveform": Generator(
        "Breiman's waveform",
        1.0,
        (
            _segment(1, _wave(7), _wave(15)),
            _segment(0, _wave(7), _wave(11)),
            _segment(0, _wave(11), _wave(15)),
        ),
    ),
}
