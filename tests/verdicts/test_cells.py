import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from workers.media.compare.cells import CELL, Box, exact_difference, spots

masks = arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=30), fill=st.just(False))
quick = settings(derandomize=True, max_examples=60, deadline=None, database=None)


@quick
@given(masks)
def test_a_cell_differs_exactly_when_one_of_its_pixels_does(pixels):
    cells = exact_difference(pixels.astype(np.uint32), np.zeros(pixels.shape, np.uint32))
    assert {tuple(it) for it in np.argwhere(cells >= 1)} == {tuple(it) for it in np.argwhere(pixels) // CELL}


@quick
@given(masks, st.integers(0, 9), st.integers(0, 9))
def test_spots_hold_each_cell_once_wherever_they_lie(mask, down, across):
    held = np.zeros(mask.shape, int)
    for spot in spots(mask):
        held[spot.index] += 1
    assert (held[mask] == 1).all()
    moved = [Box(it.top + down, it.left + across, it.bottom + down, it.right + across) for it in spots(mask)]
    assert spots(np.pad(mask, ((down, 1), (across, 1)))) == moved
