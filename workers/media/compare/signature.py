"""A name for a job's changes that is the same on every page that has just those changes.

It is made of marks, one for each thing that changed, which leave out where on the page that thing is. In
doubt it tells jobs apart, since a change that hides in a group would be approved unseen.
"""

import numpy as np
import xxhash

from workers.media.compare import edits
from workers.media.compare.cells import CELL, Box, Mask, Pixels, spots, spread
from workers.media.compare.moments import Moment

# Pixels of clear space that part one changed thing from the next.
GAP_DOWN, GAP_ACROSS = 4, 32
# Past this many changed things in a picture, they are taken as one.
MOST_SPOTS = 200
# Less than this that moves is one element, and is known by its pixels. More is the page giving way.
TALLEST_ELEMENT = 64
# A page that is still loading shows what changed in places where it will not stay.
LOADING_SECONDS = 0.1


class Signature:
    def __init__(self) -> None:
        self._marks: set[object] = set()
        self._cut_off: set[object] = set()
        self._tints: dict[tuple[int, ...], tuple[int, ...]] = {}
        self._frames = xxhash.xxh3_64()
        self._seen: Mask | None = None
        """The cells in or near which a still has changed."""
        self._moved = False

    def add(self, moment: Moment) -> None:
        """Stills must come before frames."""
        seen = self._seen if self._seen is not None and self._seen.shape == moment.changed.shape else None
        if moment.pictures:
            self._add_still(moment)
            self._seen = spread(moment.changed, 2, 2) | (False if seen is None else seen)
        elif seen is None or (moment.end > LOADING_SECONDS and (moment.changed & ~seen).any()):
            self._frames.update(repr(moment.digests).encode())

    def add_shape(self, summary: str) -> None:
        """A page that has moved down may need another stop, which is no further change."""
        if not self._moved:
            self._marks.add(summary)

    def name(self) -> str:
        marks = (self._marks | set(self._tints.values())) or self._cut_off
        return xxhash.xxh3_64_hexdigest(repr((sorted(map(repr, marks)), self._frames.digest())).encode())

    def _add_still(self, moment: Moment) -> None:
        before, after = moment.pictures
        if moment.noise.any():
            noise = moment.noise.repeat(CELL, axis=0).repeat(CELL, axis=1)[: len(before), : before.shape[1]]
            before, after = np.where(noise, 0, before), np.where(noise, 0, after)
        differs = before != after
        if not differs.any():
            return
        whole = Box.around(differs)
        if whole.height > TALLEST_ELEMENT and (by := edits.move(before, after, whole)):
            self._add_move(before, after, whole, by)
            return
        found = spots(differs, GAP_DOWN, GAP_ACROSS)
        for spot in found if len(found) <= MOST_SPOTS else [whole]:
            self._add_spot(before, after, spot)

    def _add_spot(self, before: Pixels, after: Pixels, spot: Box) -> None:
        around = spot.grown(1, 1).index
        if recoloured := edits.recolouring(before[around], after[around]):
            # A bar in another colour is one change, whatever each page writes on it.
            tint, solid = recoloured
            if solid:
                self._marks.add(tint)
            else:
                # Thin strokes show only a blend of their colour, so the strongest speaks for its hue.
                hue = tuple(round(part / max(map(abs, tint))) for part in tint)
                self._tints[hue] = max(tint, self._tints.get(hue, tint), key=lambda it: sum(map(abs, it)))
            return
        small = spot.height <= TALLEST_ELEMENT
        if small and (edit := edits.pushing_edit(before[around], after[around])):
            mark = edits.digest(*edit)
        else:
            differs = before[spot.index] != after[spot.index]
            mark = edits.digest(differs, before[spot.index][differs], after[spot.index][differs])
        # Another stop of a tour shows whole what the window's edge cuts off here.
        cut = (spot.top == 0 and self._seen is not None) or spot.bottom == len(before)
        (self._cut_off if cut and small else self._marks).add(mark)

    def _add_move(self, before: Pixels, after: Pixels, box: Box, by: int) -> None:
        """When the page gave way to something, mark the rows that came or went and not those that moved."""
        for picture, other, shift in ((before, after, by), (after, before, -by)):
            novel = edits.novel_rows(picture, other, shift)
            # Rows that moved across the window's edge are missing from the other picture, and are not new.
            novel[: box.top + (max(0, -shift) if self._moved else 0)] = False
            novel[box.bottom - max(0, shift) :] = False
            if novel.any():
                self._marks.add((picture is after, edits.digest(picture[novel])))
        if not self._moved:
            # With no new rows, what lies above the move is all that tells it from another.
            above = list(dict.fromkeys(map(edits.digest, before[: box.top][::-1])))[:8]
            self._marks.add((by, *([] if self._marks else above)))
        self._moved = True
