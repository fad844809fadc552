"""What was done to a piece of a picture, told apart from what the page around it happens to hold."""

from collections import Counter

import numpy as np
import xxhash
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from workers.media.compare.cells import Box, Mask, Pixels

# The part of its outlines that a thing keeps when only its colour changes.
KEPT_OUTLINES = 0.7
# Columns of a page move on their own, as a sticky sidebar does, so rows are matched in strips this wide.
STRIP = 32
# Curves and thin lines that are drawn again elsewhere come out this many levels off in a few pixels.
REDRAWN_ERROR = 24
# Text lands on fractions of a pixel. Blurred this wide, text that only moved differs by less than this.
BLUR, BLURRED_ERROR = 5, 48
SHORTEST_TAIL, FARTHEST_PUSH = 40, 240


def digest(*arrays: Mask | Pixels) -> int:
    return xxhash.xxh3_64_intdigest(b"".join(it.tobytes() for it in arrays))


def recolouring(before: Pixels, after: Pixels) -> tuple[tuple[int, ...], bool] | None:
    """If only a colour changed: by how much in each channel, and whether it fills an area."""
    old, new = (
        np.r_[(it[1:] != it[:-1]).ravel(), (it[:, 1:] != it[:, :-1]).ravel()] for it in (before, after)
    )
    if (old & new).sum() < KEPT_OUTLINES * (old | new).sum():
        return None
    differs = before != after
    shifts = _channels(after[differs]) - _channels(before[differs])
    sizes = np.abs(shifts).sum(axis=1)
    strongest = shifts[sizes.argmax()]
    if (shifts * np.sign(strongest) < -1).any():
        return None
    return tuple(strongest.tolist()), bool((sizes == sizes.max()).mean() > 0.5)


def pushing_edit(before: Pixels, after: Pixels) -> tuple[Pixels, Pixels] | None:
    """If a line was edited at its start and the rest only pushed along: what stood there, and what does."""
    width = before.shape[1]
    if width < 2 * SHORTEST_TAIL:
        return None
    padding = ((0, 0), (FARTHEST_PUSH + BLUR - 1, FARTHEST_PUSH))
    old, new = (
        sliding_window_view(np.pad(_channels(it)[..., 1], padding, "edge"), BLUR, axis=1).mean(axis=2)
        for it in (before, after)
    )
    old = old[:, FARTHEST_PUSH:-FARTHEST_PUSH]
    misfits = np.abs(sliding_window_view(new.mean(axis=0), width) - old.mean(axis=0))
    at = int(misfits.sum(axis=1).argmin())
    unmatched = np.flatnonzero(np.abs(new[:, at : at + width] - old).max(axis=0) > BLURRED_ERROR)
    push = at - FARTHEST_PUSH
    if not push or not unmatched.size:
        return None
    if width - unmatched[-1] - max(0, push) < SHORTEST_TAIL:
        return None
    # Rounded down, so as to end before whatever follows the edit.
    was, now = (max(8, (int(unmatched[-1]) + by) // 8 * 8) for by in (0, push))
    return _inked_rows(before[:, :was]), _inked_rows(after[:, :now])


def move(before: Pixels, after: Pixels, box: Box) -> int:
    """How many pixels down most of what is in the box has moved; 0 if it has not."""
    old, new = (_strips(it[:, box.left : box.right]) for it in (before, after))
    votes: Counter[int] = Counter()
    voters = 0
    for was, now in zip(old.T, new.T, strict=True):
        values, rows, counts = np.unique(was, return_index=True, return_counts=True)
        values, rows = values[counts == 1], rows[counts == 1]
        _, among_old, among_new = np.intersect1d(values, now, return_indices=True)
        votes.update(by for by in (among_new - rows[among_old]).tolist() if by)
        voters += int((now[rows] != values).sum())
    by, agreeing = votes.most_common(1)[0] if votes else (0, 0)
    return by if agreeing >= voters / 4 else 0


def novel_rows(picture: Pixels, other: Pixels, by: int) -> Mask:
    """Rows with something that the other picture, which has moved `by` down, has nowhere above or below."""
    pairs = zip(_strips(picture).T, _strips(other).T, strict=True)
    novel: Mask = np.asarray(np.any([~np.isin(own, others) for own, others in pairs], axis=0))
    moved = np.roll(other, -by, axis=0)[novel]
    errors = np.abs(_channels(picture[novel]) - _channels(moved)).max(axis=2)
    novel[novel] = (errors.max(axis=1) > REDRAWN_ERROR) | ((errors > 1).sum(axis=1) > STRIP)
    return novel


def _inked_rows(picture: Pixels) -> Pixels:
    inked: Pixels = picture[(picture != picture[:, :1]).any(axis=1)]
    return inked


def _strips(picture: Pixels) -> NDArray[np.uint64]:
    """A checksum for each row of each strip."""
    weights = np.random.default_rng(0).integers(1, 2**63, STRIP, np.uint64)
    strips = (picture[:, left : left + STRIP] for left in range(0, picture.shape[1], STRIP))
    return np.column_stack([strip @ weights[: strip.shape[1]] for strip in strips])


def _channels(pixels: Pixels) -> NDArray[np.int16]:
    return pixels[..., None].view(np.uint8)[..., :3].astype(np.int16)
