"""What a clip really holds."""

from bisect import bisect_left
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import Interpolation
from numpy.typing import NDArray

Picture = NDArray[np.uint8]

# An encoder that refines a repeated picture moves hardly any pixel this far; motion moves thousands.
CHANGED_LEVELS = 40
CHANGED_PIXELS = 100
# Without these, the conversion itself is off by a level or two.
EXACT = Interpolation.BILINEAR | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT


def frames(clip: Path) -> Iterator[av.VideoFrame]:
    with av.open(str(clip)) as file:
        yield from file.decode(video=0)


def length(clip: Path) -> float:
    with av.open(str(clip)) as file:
        return (file.duration or 0) / av.time_base


def rgb(frame: av.VideoFrame) -> Picture:
    """By the matrix and range that the stream is tagged with."""
    return np.asarray(frame.to_ndarray(format="rgb24", interpolation=EXACT), np.uint8)


def motion(clip: Path, seconds: float) -> list[float]:
    """The times of the distinct frames in the stretch of that length that has the most."""
    times: list[float] = []
    before = None
    for frame in frames(clip):
        plane = frame.planes[0]
        luma = np.frombuffer(memoryview(plane), np.uint8).reshape(-1, plane.line_size)
        sample = luma[: frame.height : 2, : frame.width : 2].astype(np.int16)
        if before is None or np.count_nonzero(abs(sample - before) > CHANGED_LEVELS) >= CHANGED_PIXELS:
            times.append(frame.time)
        before = sample
    stretches = (times[start : bisect_left(times, at + seconds - 0.001)] for start, at in enumerate(times))
    return max(stretches, key=len, default=[])
