"""H.264 in MP4, and VP9 in WebM, from frames that carry their own times."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
from av.video.frame import PictureType
from av.video.reformatter import ColorRange

# Chromium's JPEGs are sRGB with the BT.601 matrix. Saying so is free; converting to BT.709 is not.
PRIMARIES_BT709, TRANSFER_SRGB, MATRIX_BT601 = 1, 13, 6

# Measured on scrolling text and animation: a constant quantiser skips what stands still, at under half the
# cost of `veryfast`, and these few tools win the size back.
# Key frames are finer, since a still page is little else.
X264 = "cabac=1:8x8dct=1:subme=2:me=hex:partitions=p8x8,i8x8:ipratio=2.2:keyint=150:bframes=0"
# One thread gives the most clips for each core. With no B-frames, a frame's duration is the gap to the next.
CODECS = {
    ".mp4": ("libx264", {"preset": "ultrafast", "qp": "28", "x264-params": X264, "threads": "1"}),
    ".webm": ("libvpx-vp9", {"deadline": "realtime", "cpu-used": "8", "crf": "28", "b": "0", "threads": "1"}),
}

EncodeError = av.FFmpegError


@dataclass(frozen=True)
class Chapter:
    frame: int
    title: str
    named: bool = False
    """By the user, with `mark`."""


class Encoder:
    def __init__(self, path: Path, size: tuple[int, int], fps: int) -> None:
        codec, options = CODECS[path.suffix]
        self._tick = Fraction(1, fps)
        self._file = av.open(str(path), "w", options={"movflags": "+faststart"} if codec == "libx264" else {})
        stream = self._file.add_stream(codec, rate=fps, options=options)
        assert isinstance(stream, av.VideoStream)
        stream.width, stream.height = size
        stream.pix_fmt = "yuv420p"
        context = stream.codec_context
        context.time_base = self._tick
        context.color_range = ColorRange.MPEG
        context.color_primaries = PRIMARIES_BT709
        context.color_trc = TRANSFER_SRGB
        context.colorspace = MATRIX_BT601
        self._stream = stream

    def write(self, number: int, picture: av.VideoFrame, key: bool = False) -> None:
        picture.pts, picture.time_base = number, self._tick
        # A decoded JPEG is marked as an intra frame, which the encoder would obey.
        picture.pict_type = PictureType.I if key else PictureType.NONE
        self._mux(picture)

    def finish(self, frames: int, chapters: Sequence[Chapter]) -> None:
        self._mux(None)
        ends = [chapter.frame for chapter in chapters[1:]] + [frames]
        self._file.set_chapters(
            [
                {
                    "id": index,
                    "start": it.frame,
                    "end": end,
                    "time_base": self._tick,
                    "metadata": {"title": it.title},
                }
                for index, (it, end) in enumerate(zip(chapters, ends, strict=False))
            ]
        )
        self._file.close()

    def _mux(self, picture: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(picture):
            packet.duration = 1
            self._file.mux(packet)
