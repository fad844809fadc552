"""Where two pictures differ, on a grid of small cells."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from farm.model.verdict import Region

CELL = 8

Value = TypeVar("Value", bound=np.generic)
Mask = NDArray[np.bool_]
Scores = NDArray[np.float32]
"""For each cell. From 1 up, the pictures differ there."""
Pixels = NDArray[np.uint32]
"""RGBA, one number a pixel."""
Planes = Sequence[NDArray[np.uint8]]

# What compression alone can do to the mean of a square, by its side in samples: this many levels on a flat
# area, and more with the contrast nearby. Two clips of scrolling coloured text differ by about 0.6 of it.
FLAT_ERRORS = {2: 16, 4: 8, 8: 4}
CONTRAST_ERROR = 0.08


@dataclass(frozen=True, order=True)
class Box:
    """In cells. `bottom` and `right` lie outside it."""

    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def around(cls, mask: Mask) -> "Box":
        rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
        return cls(int(rows[0]), int(columns[0]), int(rows[-1]) + 1, int(columns[-1]) + 1)

    @classmethod
    def holding(cls, boxes: Iterable["Box"]) -> "Box":
        tops, lefts, bottoms, rights = zip(
            *((it.top, it.left, it.bottom, it.right) for it in boxes), strict=True
        )
        return cls(min(tops), min(lefts), max(bottoms), max(rights))

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def area(self) -> int:
        return self.height * self.width

    @property
    def index(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def meets(self, other: "Box") -> bool:
        down = self.top < other.bottom and other.top < self.bottom
        return down and self.left < other.right and other.left < self.right

    def grown(self, down: int, across: int) -> "Box":
        return Box(
            max(0, self.top - down), max(0, self.left - across), self.bottom + down, self.right + across
        )

    def region(self, size: tuple[int, int]) -> Region:
        width, height = size
        x, y = self.left * CELL / width, self.top * CELL / height
        right, bottom = min(1, self.right * CELL / width), min(1, self.bottom * CELL / height)
        return Region(x=round(x, 4), y=round(y, 4), width=round(right - x, 4), height=round(bottom - y, 4))


def exact_difference(one: Pixels, other: Pixels) -> Scores:
    """For each cell, how many pixels differ."""
    return _reduce(np.add, (one != other).view(np.uint8), CELL).astype(np.float32)


def lossy_difference(one: Planes, other: Planes) -> Scores:
    """For each cell of two decoded frames, their difference in units of what compression could explain."""
    scores = []
    for first, second, side in zip(one, other, (CELL, CELL // 2, CELL // 2), strict=True):
        high = _reduce(np.maximum, np.maximum(first, second), side)
        low = _reduce(np.minimum, np.minimum(first, second), side)
        allowance = CONTRAST_ERROR * spread(high - low)
        sums = np.subtract(first, second, dtype=np.int16)
        for square, flat in FLAT_ERRORS.items():
            if square <= side:
                sums = _reduce(np.add, sums, 2)
                error = _reduce(np.maximum, np.abs(sums), side // square) / square**2
                scores.append(error / (flat + allowance))
    return np.asarray(np.maximum.reduce(scores), np.float32)


def spread(cells: NDArray[Value], down: int = 1, across: int = 1) -> NDArray[Value]:
    """Each cell takes the highest value near it."""
    for reach in (down, across):
        wide = cells.copy()
        for by in range(1, reach + 1):
            np.maximum(wide[by:], cells[:-by], out=wide[by:])
            np.maximum(wide[:-by], cells[by:], out=wide[:-by])
        cells = wide.T
    return cells


def runs(line: Mask | np.bool_, gap: int = 0) -> list[tuple[int, int]]:
    """The start and end of each stretch that is set, across gaps of up to `gap`."""
    places = np.flatnonzero(line)
    if not places.size:
        return []
    breaks = np.flatnonzero(np.diff(places) > gap + 1)
    return list(
        zip(places[np.r_[0, breaks + 1]].tolist(), (places[np.r_[breaks, -1]] + 1).tolist(), strict=True)
    )


def spots(mask: Mask, down: int = 0, across: int = 1) -> list[Box]:
    """Tight boxes, parted by clear bands wider than `down` or `across`. They do not depend on where in the
    picture they lie."""
    found, waiting = [], [(0, 0, mask)]
    while waiting:
        y, x, part = waiting.pop()
        pieces = [
            (top, left, bottom, right)
            for top, bottom in runs(part.any(axis=1), down)
            for left, right in runs(part[top:bottom].any(axis=0), across)
        ]
        if pieces == [(0, 0, *part.shape)]:
            found.append(Box(y, x, y + part.shape[0], x + part.shape[1]))
        else:
            waiting += [
                (y + top, x + left, part[top:bottom, left:right]) for top, left, bottom, right in pieces
            ]
    return sorted(found)


def _reduce(join: np.ufunc, values: NDArray[Value], side: int) -> NDArray[Value]:
    """One value for each square. Joining strided slices is several times quicker than `reduceat`."""
    for _ in range(2):
        joined = values[::side].copy()
        for offset in range(1, side):
            part = values[offset::side]
            join(joined[: len(part)], part, out=joined[: len(part)])
        values = joined.T
    return values
