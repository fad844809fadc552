"""A name for a job's changes that is the same on every page that has just those changes.

It is made of marks, one for each thing that changed, which leave out where on the page that thing is. In
doubt it tells jobs apart, since a change that hides in a group would be approved unseen.
"""

from collections import Counter

import numpy as np
import xxhash

from workers.media.compare.cells import CELL, Box, Mask, Pixels, spots, spread
from workers.media.compare.moments import Moment

# Pixels of clear space that part one changed thing from the next.
GAP_DOWN, GAP_ACROSS = 4, 32
# Past this many changed things in a picture, the page is unlike any other.
MOST_SPOTS = 200
# Less than this that moves is one element, and is known by its pixels. More is the page giving way.
TALLEST_ELEMENT = 64
# The part of its outlines that a thing keeps when only its colour changes.
KEPT_OUTLINES = 0.7


class Signature:
    def __init__(self) -> None:
        self._marks: set[object] = set()
        self._cut_off: set[object] = set()
        self._tints: dict[tuple[int, ...], tuple[int, int, int]] = {}
        self._frames = xxhash.xxh3_64()
        self._seen: Mask | None = None
        self._moved = False

    def add(self, moment: Moment) -> None:
        """Stills must come before frames."""
        if moment.pictures:
            self._add_still(moment)
            fits = self._seen is not None and self._seen.shape == moment.changed.shape
            near = spread(moment.changed, 2, 2)
            self._seen = near | self._seen if fits and self._seen is not None else near
        elif not self._explained(moment.changed):
            self._frames.update(repr(moment.digests).encode())

    def add_shape(self, summary: str) -> None:
        """A page that has moved down may need another stop, which is no further change."""
        if not self._moved:
            self._marks.add(summary)

    def name(self) -> str:
        marks = (self._marks | set(self._tints.values())) or self._cut_off
        return xxhash.xxh3_64_hexdigest(repr((sorted(map(repr, marks)), self._frames.digest())).encode())

    def _explained(self, changed: Mask) -> bool:
        seen = self._seen
        return seen is not None and seen.shape == changed.shape and not (changed & ~seen).any()

    def _add_still(self, moment: Moment) -> None:
        before, after = moment.pictures
        height, width = before.shape
        noise = moment.noise.repeat(CELL, axis=0).repeat(CELL, axis=1)[:height, :width]
        if noise.any():
            before, after = np.where(noise, 0, before), np.where(noise, 0, after)
        differs = before != after
        if not differs.any() or self._add_move(before, after, Box.around(differs)):
            return
        found = spots(differs, GAP_DOWN, GAP_ACROSS)
        for spot in found if len(found) <= MOST_SPOTS else [Box.around(differs)]:
            if not self._add_recolouring(before[spot.grown(1, 1).index], after[spot.grown(1, 1).index]):
                changed = differs[spot.index]
                mark = _digest(changed, before[spot.index][changed], after[spot.index][changed])
                # The next or the last stop of a tour shows whole what the window's edge cuts off here.
                cut = (spot.top == 0 and self._seen is not None) or spot.bottom == height
                (self._cut_off if cut and spot.height < TALLEST_ELEMENT else self._marks).add(mark)

    def _add_move(self, before: Pixels, after: Pixels, box: Box) -> bool:
        """When the page gave way to something, mark the rows that came or went and not those that moved."""
        if box.height <= TALLEST_ELEMENT:
            return False
        old, new = ([_digest(row) for row in it[:, box.left : box.right]] for it in (before, after))
        counts = Counter(old)
        was_at = {row: y for y, row in enumerate(old) if counts[row] == 1}
        votes = Counter(y - was_at[row] for y, row in enumerate(new) if row in was_at and was_at[row] != y)
        if not votes:
            return False
        [(by, agreeing)] = votes.most_common(1)
        if agreeing < sum(counts[row] == 1 for row in old[box.top : box.bottom]) / 4:
            return False
        for picture, rows, others, shift in ((before, old, set(new), by), (after, new, set(old), -by)):
            # Rows that moved across the window's edge are missing from the other picture, and are not new.
            first = box.top + (max(0, -shift) if self._moved else 0)
            last = min(box.bottom, len(rows) - max(0, shift))
            if novel := [y for y in range(first, last) if rows[y] not in others]:
                self._marks.add((picture is after, _digest(picture[novel])))
        if not self._moved:
            # With no new rows, what lies above the move is all that tells it from another.
            above = list(dict.fromkeys(_digest(row) for row in before[: box.top][::-1]))[:8]
            self._marks.add((by, *([] if self._marks else above)))
        self._moved = True
        return True

    def _add_recolouring(self, before: Pixels, after: Pixels) -> bool:
        """A bar in another colour is one change, whatever each page writes on it."""
        outlines = [
            np.r_[(it[1:] != it[:-1]).ravel(), (it[:, 1:] != it[:, :-1]).ravel()] for it in (before, after)
        ]
        if (outlines[0] & outlines[1]).sum() < KEPT_OUTLINES * (outlines[0] | outlines[1]).sum():
            return False
        old, new = (it[before != after] for it in (before, after))
        shifts = new.view(np.uint8).reshape(-1, 4).astype(np.int16) - old.view(np.uint8).reshape(-1, 4)
        sizes = np.abs(shifts).sum(axis=1)
        most = int(sizes.argmax())
        if (shifts * np.sign(shifts[most]) < -1).any():
            return False
        tint = (int(sizes[most]), int(old[most]), int(new[most]))
        if (sizes == sizes[most]).mean() > 0.5:
            self._marks.add(tint)
        else:
            # Thin strokes show only a blend of their colour, so the strongest speaks for all of that hue.
            hue = tuple(np.sign(shifts[most]).tolist())
            self._tints[hue] = max(tint, self._tints.get(hue, tint))
        return True


def _digest(*arrays: Mask | Pixels) -> int:
    return xxhash.xxh3_64_intdigest(b"".join(it.tobytes() for it in arrays))
