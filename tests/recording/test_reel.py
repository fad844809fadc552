"""Whatever pictures come and when, the clip shows the right one on every frame."""

import io
from functools import cache
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from tests.support.clips import duration, frames, near
from workers.media.reel import Reel
from workers.media.stills import SHEET_TILES, Samples


@cache
def grey(shade):
    file = io.BytesIO()
    Image.new("RGB", (33, 17), (shade,) * 3).save(file, "JPEG")
    return file.getvalue()


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    pictures=st.lists(
        st.tuples(st.integers(0, 70), st.sampled_from([0, 80, 160, 240])), min_size=1, max_size=20
    ),
    tail=st.integers(0, 70),
    fps=st.sampled_from([1, 24, 30, 60]),
    eager=st.booleans(),
)
def test_each_frame_shows_the_latest_picture(tmp_path_factory, pictures, tail, fps, eager):
    path = tmp_path_factory.mktemp("reel") / "clip.mp4"
    frame = first = 100
    reel, expected = Reel([path], (34, 18), fps, first, eager), {}
    for gap, shade in pictures:
        frame += gap if expected else 0
        reel.add(frame, grey(shade))
        expected[frame - first] = shade
    reel.cut(frame + 1 + tail)
    reel.finish([])
    assert duration(path) == pytest.approx((frame + 1 + tail - first) / fps, abs=0.002)
    stored = {round(time * fps): picture for time, picture in frames(path)}
    for number in stored.keys() | expected.keys():
        shown = stored[max(it for it in stored if it <= number)]
        assert near(shown, expected[max(it for it in expected if it <= number)], 4)


def test_a_long_clip_keeps_few_samples_from_all_of_its_length():
    samples = Samples(30)
    for frame in range(18_000):
        samples.offer(frame, grey(frame * 250 // 18_000))
    kept = [frame for frame, _ in samples._kept]
    assert len(kept) <= 2 * SHEET_TILES
    assert (kept[0], kept[-1]) == (0, 17_999)
    assert max(after - before for before, after in pairwise(kept)) < 18_000 / SHEET_TILES
