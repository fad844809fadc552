"""From Chromium's JPEG to a limited-range yuv420p picture of the clip's size."""

import struct

import av
import numpy as np
from av.video.reformatter import ColorRange, Interpolation, VideoReformatter
from numpy.typing import NDArray

BLACK = (16, 128, 128)


def planes(picture: av.VideoFrame) -> list[NDArray[np.uint8]]:
    """Writable views of Y, U and V."""
    return [
        np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, -1)[:, : plane.width]
        for plane in picture.planes
    ]


def copy(picture: av.VideoFrame) -> av.VideoFrame:
    twin = av.VideoFrame(picture.width, picture.height, "yuv420p")
    for target, source in zip(planes(twin), planes(picture), strict=True):
        target[:] = source
    return twin


class Developer:
    def __init__(self, size: tuple[int, int]) -> None:
        self._size = size
        self._decoder = av.CodecContext.create("mjpeg", "r")
        self._decoder.thread_count = 1
        self._reformatter = VideoReformatter()
        self.placement = (0, 0, *size)
        """Left, top, width and height of the page within the last picture."""

    def develop(self, jpeg: bytes) -> av.VideoFrame:
        (source,) = self._decoder.decode(av.Packet(_with_even_size(jpeg)))
        full_width, full_height = self._size
        zoom = min(full_width / source.width, full_height / source.height)
        width, height = (max(2, round(side * zoom / 2) * 2) for side in (source.width, source.height))
        picture = self._reformatter.reformat(
            source,
            width,
            height,
            "yuv420p",
            interpolation=Interpolation.BICUBIC,
            src_color_range=ColorRange.JPEG,
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )
        left, top = (full_width - width) // 4 * 2, (full_height - height) // 4 * 2
        self.placement = (left, top, width, height)
        if (width, height) == self._size:
            return picture
        # Another shape gets black bars: stretching or cropping would not be what the page showed.
        canvas = av.VideoFrame(full_width, full_height, "yuv420p")
        for target, part, black, shrink in zip(
            planes(canvas), planes(picture), BLACK, (1, 2, 2), strict=True
        ):
            target[:] = black
            target[top // shrink :, left // shrink :][: part.shape[0], : part.shape[1]] = part
        return canvas


def _with_even_size(jpeg: bytes) -> bytes:
    """H.264 needs even sides. A JPEG already repeats its last row and column to fill its blocks,
    so declaring it one pixel larger pads it, with no scaling to blur the text."""
    at = 2
    while jpeg[at + 1] != 0xC0:
        at += 2 + int.from_bytes(jpeg[at + 2 : at + 4])
    height, width = struct.unpack_from(">HH", jpeg, at + 5)
    if not (height | width) & 1:
        return jpeg
    return jpeg[: at + 5] + struct.pack(">HH", height + height % 2, width + width % 2) + jpeg[at + 9 :]
